"""Rats that explore a maze side by side. README.md has the details of each part."""

from __future__ import annotations
import asyncio
from typing import Protocol

Position = tuple[int, int]


class Maze:
    """Walls and open cells. x is the column and y the row."""

    width: int
    height: int

    def __init__(self, rows: list[str]) -> None:
        raise NotImplementedError

    @classmethod
    def from_text(cls, text: str) -> Maze:
        """Return the maze that the text shows, with "*" for a wall and " " for an open cell."""
        raise NotImplementedError

    def is_open(self, x: int, y: int) -> bool:
        """Return whether the cell is on the map and open."""
        raise NotImplementedError

    def entry(self) -> Position:
        """Return the first open cell in reading order. Raise ValueError if there is none."""
        raise NotImplementedError


class Recorder(Protocol):
    """All that a Rat may use of its blackboard. There is nothing to write here."""

    def claim(self, x: int, y: int) -> bool: ...
    def spawn(self, x: int, y: int) -> None: ...
    def log(self, message: str) -> None: ...
    def next_number(self) -> int: ...


class Rat:
    """One explorer. It has its `number`, and stands at `x`, `y`."""

    def __init__(self, blackboard: Recorder, x: int, y: int) -> None:
        raise NotImplementedError

    async def run(self) -> None:
        """Take turns until there is nowhere to go."""
        raise NotImplementedError


class Blackboard:
    """What the rats of one maze share. `visited` holds the cells that have been claimed."""

    def __init__(self, maze: Maze) -> None:
        raise NotImplementedError

    def claim(self, x: int, y: int) -> bool:
        """Return whether the caller gets this cell."""
        raise NotImplementedError

    def spawn(self, x: int, y: int) -> None:
        """Start a new rat on a cell that has been claimed for it."""
        raise NotImplementedError

    def log(self, message: str) -> None:
        """Keep or print a rat's message."""
        raise NotImplementedError

    def next_number(self) -> int:
        """Return 1, then 2, and so on."""
        raise NotImplementedError

    async def explore(self) -> None:
        """Send a rat in at the entry, and return when every rat has stopped."""
        raise NotImplementedError


def unreached(board: Blackboard) -> set[Position]:
    """Return the open cells that no rat reached."""
    raise NotImplementedError


class RacyRat:
    """A rat for a RacyBlackboard."""

    def __init__(self, blackboard: RacyBlackboard, x: int, y: int) -> None:
        raise NotImplementedError

    async def run(self) -> None:
        """Move as a Rat does."""
        raise NotImplementedError


class RacyBlackboard:
    """A blackboard that can give one cell to two rats. It has `visited` and `true_claims`."""

    def __init__(self, maze: Maze) -> None:
        raise NotImplementedError

    async def claim(self, x: int, y: int) -> bool:
        """Return whether the caller gets this cell, letting other rats run in the middle."""
        raise NotImplementedError

    def spawn(self, x: int, y: int) -> None:
        """Start a new RacyRat on a cell that has been claimed for it."""
        raise NotImplementedError

    async def explore(self) -> None:
        """Explore as a Blackboard does."""
        raise NotImplementedError
