"""Part 7: save files, as text and as JSON."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from .drawing import FLOOR, PICKUP, WALL, collectible_overlay, maze_lines
from .grid import Cell, Grid
from .quest import Quest

_FORMAT = 1
_HEADER = f"# py_maze save {_FORMAT}"


class Save(tuple):
    """The tuple (grid, collectibles, seed), with an attribute for the quest."""

    quest: Quest | None = None  # starter: keep


class SaveFileError(ValueError):
    """The text is not a save that this package can read."""


def save_lines(
    grid: Grid, collectibles: Collection[Cell] = (), seed: int | None = None
) -> list[str]:
    """The text form, a line at a time, without line ends."""
    notes = [] if seed is None else [f"# seed: {seed}"]
    return [_HEADER, *notes, *maze_lines(grid, collectible_overlay(collectibles))]


def save_json(
    grid: Grid,
    collectibles: Collection[Cell] = (),
    seed: int | None = None,
    quest: Quest | None = None,
) -> str:
    """The JSON form."""
    saved = {"py_maze": _FORMAT, "seed": seed, "collectibles": sorted(collectibles), "grid": grid}
    if quest is not None:
        saved["quest"] = [list(quest.boxes.items()), list(quest.doors.items()), quest.guide]
    return json.dumps(saved)


def parse_save(text: str) -> Save:
    """(grid, collectibles, seed) from either form. Raises SaveFileError for a bad save."""
    save = _parse_json(text) if text.startswith("{") else _parse_text(text)
    grid = save[0]
    if not grid:
        raise SaveFileError("the save holds no maze")
    if any(len(row) != len(grid[0]) for row in grid):
        raise SaveFileError("the rows differ in length")
    return save


def write_save(
    path: str,
    grid: Grid,
    collectibles: Collection[Cell] = (),
    seed: int | None = None,
    form: str = "text",
    quest: Quest | None = None,
) -> None:
    """Write a save to the file, in the form "text" or "json"."""
    if form == "json":
        text = save_json(grid, collectibles, seed, quest)
    else:
        text = "\n".join(save_lines(grid, collectibles, seed))
    Path(path).write_text(text + "\n", encoding="utf-8")


def read_save(path: str) -> Save:
    """(grid, collectibles, seed) from a file of either form."""
    return parse_save(Path(path).read_text(encoding="utf-8"))


def _parse_text(text: str) -> Save:
    rows, seed = [], None
    for line in text.splitlines():
        if line.startswith("# py_maze save "):
            if line != _HEADER:
                raise SaveFileError(f"{line!r} names another format")
        elif match := re.fullmatch(r"# seed: (-?\d+)", line):
            seed = int(match[1])
        elif strays := set(line) - {WALL, FLOOR, PICKUP}:
            raise SaveFileError(f"{min(strays)!r} can't be part of a maze")
        elif line:
            rows.append(line)
    grid = [[mark == WALL for mark in row] for row in rows]
    pickups = {(x, y) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == PICKUP}
    return Save((grid, pickups, seed))


def _parse_json(text: str) -> Save:
    try:
        saved = json.loads(text)
    except json.JSONDecodeError as error:
        raise SaveFileError(f"the JSON is broken: {error}") from error
    if saved.get("py_maze") != _FORMAT:
        raise SaveFileError(f"the format is not {_FORMAT}")
    pickups = {(x, y) for x, y in saved.get("collectibles", [])}
    save = Save((saved.get("grid"), pickups, saved.get("seed")))
    if "quest" in saved:
        boxes, doors, guide = saved["quest"]
        save.quest = Quest(_by_cell(boxes), _by_cell(doors), tuple(guide) if guide else None)
    return save


def _by_cell(pairs: list[tuple[list[int], int]]) -> dict[Cell, int]:
    return {(x, y): item for (x, y), item in pairs}
