"""Part 10: three games, played a line at a time."""

from collections.abc import Callable, Collection
from .grid import Cell, Grid
from .quest import Quest


class Game:
    """A walk from the entrance to the exit."""

    collected: int

    def play(self) -> str:
        """Play to the end, and return "won", "quit" or "caught"."""
        raise NotImplementedError


def plain_game(grid: Grid, collectibles: Collection[Cell]) -> Game:
    """A game with only walls and pickups."""
    raise NotImplementedError


def chase_game(
    grid: Grid, collectibles: Collection[Cell], chase_point: float = 50, chase_speed: float = 1
) -> Game:
    """A game in which a chaser sets off from the entrance."""
    raise NotImplementedError


def quest_game(
    grid: Grid, collectibles: Collection[Cell], content: Quest | None = None, quest_stages: int = 3
) -> Game:
    """A game of the quest `content`, or else of a new one with that many doors."""
    raise NotImplementedError


MODES = ...  # TODO


def game_mode(name: str) -> Callable[..., Game]:
    """The function that builds the game with this name. Raises ValueError if there is none."""
    raise NotImplementedError
