"""Another layout, with generators and named tuples, other tie-breaks and another use of rng."""

from py_maze.board import *  # noqa: F403
from py_maze.files import *  # noqa: F403
from py_maze.games.loop import *  # noqa: F403
from py_maze.games.rules import *  # noqa: F403
from py_maze.making import *  # noqa: F403
