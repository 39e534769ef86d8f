"""Hypothesis strategies for mazes, for staff.

Mazes are carved to order, since random walls seldom leave a long route. Only sizes come from
`integers`, which building narrows; every other choice is a `sampled_from` or a boolean.
"""

from dataclasses import dataclass
from typing import TypeVar

from hypothesis import assume
from hypothesis import strategies as st

from .routes import Position, neighbours, open_neighbours
from .solvers import distances, has_loop, path_length, reachable, shortest_route

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Layout:
    """A maze for an assignment to turn into its own types. Its ends are open and differ."""

    width: int
    height: int
    open_cells: frozenset[Position]
    start: Position
    end: Position

    def rows(
        self, *, wall: _Value, floor: _Value, start: _Value | None = None, end: _Value | None = None
    ) -> list[list[_Value]]:
        """The maze as `rows[y][x]`. An end with no value of its own is floor."""
        rows = [[wall] * self.width for _ in range(self.height)]
        for x, y in self.open_cells:
            rows[y][x] = floor
        for (x, y), value in [(self.start, start), (self.end, end)]:
            if value is not None:
                rows[y][x] = value
        return rows

    def walled(self) -> "Layout":
        """The same maze with a wall all round it."""

        def shift(cell: Position) -> Position:
            return cell[0] + 1, cell[1] + 1

        open_cells = frozenset(map(shift, self.open_cells))
        return Layout(
            self.width + 2, self.height + 2, open_cells, shift(self.start), shift(self.end)
        )


def layouts(
    *,
    min_side: int = 1,
    max_side: int = 6,
    loops: bool | None = None,
    solvable: bool | None = None,
) -> st.SearchStrategy[Layout]:
    """Mazes in which any cell may be a wall, from winding passages to open rooms.

    `loops` and `solvable` demand or rule out that feature; None mixes both kinds.
    """
    # A loop needs 2 × 2 cells, as do two ends apart; both together need 3 × 3.
    room_needed = 1 + (loops is True) + (solvable is False)
    _check_sides(min_side, max_side, needed=max(room_needed, 2))
    return _layouts(max(min_side, room_needed), max_side, loops, solvable)


def lattice_layouts(
    *, min_side: int = 1, max_side: int = 5, loops: bool | None = None
) -> st.SearchStrategy[Layout]:
    """Solvable mazes of W × H rooms with walls between them, so 2H + 1 rows of 2W + 1.

    The sides count rooms. The start is a gap in the top wall, one in from the left, and the end a
    gap in the bottom wall, one in from the right. With `loops=False` the maze is perfect.
    """
    room_needed = 2 if loops else 1
    _check_sides(min_side, max_side, needed=room_needed)
    return _lattice_layouts(max(min_side, room_needed), max_side, loops)


def _check_sides(min_side: int, max_side: int, *, needed: int) -> None:
    least = max(min_side, needed)
    if max_side < least:
        raise ValueError(f"max_side={max_side} is too small for such a maze. Use {least} or more.")


@st.composite
def _layouts(
    draw: st.DrawFn, min_side: int, max_side: int, loops: bool | None, solvable: bool | None
) -> Layout:
    width = draw(_sides(min_side, max_side))
    height = draw(_sides(max(min_side, 2 if width == 1 else 1), max_side))
    area = {(x, y) for x in range(width) for y in range(height)}

    open_cells = _carve_passages(draw, area)
    in_a_passage = min(open_cells)
    if loops or (loops is None and draw(st.sampled_from([False, True, True]))):
        open_cells |= _some_of(draw, area - open_cells)

    if solvable is None:
        solvable = len(area) == 2 or draw(st.sampled_from([True, True, True, False]))
    # Opening a wall can leave a sealed pocket, which is no place for an end.
    start, end = _choose_ends(draw, reachable(open_cells, in_a_passage), apart=not solvable)
    while not solvable and (route := shortest_route(open_cells, start, end)):
        open_cells.remove(draw(st.sampled_from(route[1:-1])))

    while loops and not has_loop(open_cells):
        spare_walls = [
            wall
            for wall in sorted(area - open_cells)
            if solvable or path_length(open_cells | {wall}, start, end) is None
        ]
        assume(spare_walls)
        open_cells.add(draw(st.sampled_from(spare_walls)))
    return Layout(width, height, frozenset(open_cells), start, end)


@st.composite
def _lattice_layouts(draw: st.DrawFn, min_side: int, max_side: int, loops: bool | None) -> Layout:
    width = 2 * draw(_sides(min_side, max_side)) + 1
    height = 2 * draw(_sides(min_side, max_side)) + 1
    rooms = {(x, y) for x in range(1, width, 2) for y in range(1, height, 2)}
    doors = {_between(room, other) for room in rooms for other in _next_rooms(room) & rooms}

    path = [draw(st.sampled_from(sorted(rooms)))]
    open_cells = set(path)
    while path:
        if unvisited := (_next_rooms(path[-1]) & rooms) - open_cells:
            room = draw(st.sampled_from(sorted(unvisited)))
            open_cells |= {_between(path[-1], room), room}
            path.append(room)
        else:
            path.pop()

    if loops or (loops is None and draw(st.booleans())):
        open_cells |= _some_of(draw, doors - open_cells)
    start, end = (1, 0), (width - 2, height - 1)
    return Layout(width, height, frozenset(open_cells | {start, end}), start, end)


def _sides(least: int, most: int) -> st.SearchStrategy[int]:
    """The larger of two draws, because there are few small mazes and many large ones."""
    return st.builds(max, st.integers(least, most), st.integers(least, most))


def _carve_passages(draw: st.DrawFn, area: set[Position]) -> set[Position]:
    """Dig depth first, which winds, and never into a cell that would close a loop."""
    path = [draw(st.sampled_from(sorted(area)))]
    dug = set(path)
    while path:
        diggable = [
            cell
            for cell in neighbours(path[-1])
            if cell in area and cell not in dug and len(open_neighbours(dug, cell)) == 1
        ]
        if diggable:
            path.append(draw(st.sampled_from(diggable)))
            dug.add(path[-1])
        else:
            path.pop()
    return dug


def _choose_ends(
    draw: st.DrawFn, open_cells: set[Position], *, apart: bool
) -> tuple[Position, Position]:
    """Ends that are `apart` have room for a wall between them. Half of all ends are farthest."""
    starts = [
        cell
        for cell in sorted(open_cells)
        if not apart or len(open_neighbours(open_cells, cell)) < len(open_cells) - 1
    ]
    start = draw(st.sampled_from(starts))
    min_moves = 2 if apart else 1
    ends = [cell for cell, moves in distances(open_cells, start).items() if moves >= min_moves]
    end = draw(st.sampled_from(ends))
    return start, ends[-1] if draw(st.booleans()) else end


def _some_of(draw: st.DrawFn, cells: set[Position]) -> set[Position]:
    """At least one of the cells, if there are any. Drawing the count first spreads it evenly."""
    if not cells:
        return set()
    left = sorted(cells)
    for _ in range(draw(st.sampled_from(range(1, len(cells) + 1)))):
        left.remove(draw(st.sampled_from(tuple(left))))
    return cells.difference(left)


def _next_rooms(room: Position) -> set[Position]:
    x, y = room
    return {(x, y - 2), (x - 2, y), (x + 2, y), (x, y + 2)}


def _between(room: Position, other: Position) -> Position:
    return (room[0] + other[0]) // 2, (room[1] + other[1]) // 2
