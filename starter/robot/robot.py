"""A coin, and a robot that finds its own way. README.md has the details of each part."""

from collections.abc import Callable
from robot_world import (
    Edge,
    Empty,
    EndGame,
    Food,
    GameBuilder,
    Item,
    Robot,
    Room,
    Teleport,
    Urge,
    Wall,
)


class Coin(Item):
    """Something for the robot to collect."""

    symbol = ...  # TODO

    def interact(self, robot: Robot, room: Room) -> Room:
        """Let the robot collect this coin, and return the room where it ends up."""
        raise NotImplementedError


def solve(game: GameBuilder, arrived: Callable[[Room], bool]) -> str | None:
    """Return the moves of a shortest way to a room where `arrived` is true, or None."""
    raise NotImplementedError


def tour(game: GameBuilder) -> list[str]:
    """Eat all the food in reach, nearest first, and walk to the end. Return each leg's moves."""
    raise NotImplementedError
