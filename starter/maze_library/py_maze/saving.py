"""Part 7: save files, as text and as JSON."""

from collections.abc import Collection
from .grid import Cell, Grid
from .quest import Quest


class Save(tuple):
    """The tuple (grid, collectibles, seed), with an attribute for the quest."""

    quest: Quest | None = None


class SaveFileError(ValueError):
    """The text is not a save that this package can read."""


def save_lines(
    grid: Grid, collectibles: Collection[Cell] = (), seed: int | None = None
) -> list[str]:
    """The text form, a line at a time, without line ends."""
    raise NotImplementedError


def save_json(
    grid: Grid,
    collectibles: Collection[Cell] = (),
    seed: int | None = None,
    quest: Quest | None = None,
) -> str:
    """The JSON form."""
    raise NotImplementedError


def parse_save(text: str) -> Save:
    """(grid, collectibles, seed) from either form. Raises SaveFileError for a bad save."""
    raise NotImplementedError


def write_save(
    path: str,
    grid: Grid,
    collectibles: Collection[Cell] = (),
    seed: int | None = None,
    form: str = "text",
    quest: Quest | None = None,
) -> None:
    """Write a save to the file, in the form "text" or "json"."""
    raise NotImplementedError


def read_save(path: str) -> Save:
    """(grid, collectibles, seed) from a file of either form."""
    raise NotImplementedError
