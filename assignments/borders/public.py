"""How the visible checks judge what drivers.py saw, and draw a layout."""

import reprlib
from collections import Counter

from dungeon import Cell, Side

from grader.grid import Position, draw, is_position

SIDE_NAMES = {(0, -1): "north", (1, 0): "east", (0, 1): "south", (-1, 0): "west"}

Reading = tuple[int, list[list[tuple[Side, str]]]]
"""A BorderList's length, and the (side, border) pairs of two loops over it."""


def gives_each_cell(seen: list[Cell], cells: list[Cell]) -> None:
    assert all(isinstance(cell, Cell) for cell in seen) and Counter(seen) == Counter(cells), (
        f"This loop over the room gives {reprlib.repr(seen)}, but should give each cell once."
    )


def by_side(reading: Reading, xy: Position) -> dict[Side, str]:
    """Assert that there is one border for each side, and return them."""
    length, (first, second) = reading
    for side, _ in first:
        assert is_position(side) and side in SIDE_NAMES, (
            f"Cell{xy} has a border whose side is {reprlib.repr(side)}. "
            f"A side is one of the tuples {', '.join(map(str, SIDE_NAMES))}."
        )
    counts = Counter(side for side, _ in first)
    for side, name in SIDE_NAMES.items():
        assert counts[side] == 1, (
            f"Cell{xy} has {counts[side]} borders to the {name}, on side {side}, "
            "but should have one on each side."
        )
    assert length == 4, f"The len of the borders of Cell{xy} is {length}, but should be 4."
    assert len(second) == 4 and dict(second) == dict(first), (
        f"A second loop over the borders of Cell{xy} gives {reprlib.repr(second)}, "
        "but should give the same four as the first."
    )
    return dict(first)


def same_borders(reading: Reading, wanted: Reading, xy: Position) -> None:
    borders = by_side(reading, xy)
    for side, border in by_side(wanted, xy).items():
        assert borders[side] == border, (
            f"To the {SIDE_NAMES[side]} of Cell{xy}, on side {side}, the border is "
            f"{reprlib.repr(borders[side])}, but should be {border!r}."
        )


def same_map(readings: dict[Position, Reading], wanted: dict[Position, Reading]) -> None:
    for xy in wanted:
        same_borders(readings[xy], wanted[xy], xy)


def draw_plan(plan: list[str]) -> str:
    return f"{draw(plan)}\nEach letter is a room, and # is rock. Cell(0, 0) is the top left."
