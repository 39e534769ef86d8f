"""Strategies for the maze library, and predicates that would give its answers away."""

import json
import math
import reprlib
from collections.abc import Collection
from fractions import Fraction
from itertools import pairwise
from typing import Any

from hypothesis import strategies as st
from public import Grid, draw_grid, ends, floor, is_as_short, is_carved, is_grid, picture_in

from grader.grid import Position, find_cells, neighbours, open_neighbours, solvers
from grader.grid.strategies import Layout, lattice_layouts, layouts

Route = list[Position]
Save = tuple[Grid, set[Position], int | None]

NAMES = ["backtracker", "prim", "division"]
_KEYS = {(0, -1): "w", (-1, 0): "a", (0, 1): "s", (1, 0): "d"}


def mazes(
    min_side: int = 1, max_side: int = 4, loops: bool | None = None
) -> st.SearchStrategy[Grid]:
    """Grids as a carver leaves them, or with more walls opened."""
    return lattice_layouts(min_side=min_side, max_side=max_side, loops=loops).map(_grid)


def grids(max_side: int = 6) -> st.SearchStrategy[Grid]:
    """Any cell may be open, on the border too."""
    return layouts(max_side=max_side).map(_grid)


@st.composite
def cut_mazes(draw: st.DrawFn) -> Grid:
    """Perfect mazes with a wall put across the route."""
    grid = draw(mazes(min_side=2, max_side=3, loops=False))
    x, y = draw(st.sampled_from(route_of(grid)[2:-2:2]))
    grid[y][x] = True
    return grid


@st.composite
def combs(draw: st.DrawFn) -> Grid:
    """Perfect mazes whose dead ends lie side by side, so that one wall can cure two."""
    width = draw(st.sampled_from(range(3, 10)))
    rows = ["* " + "**" * width, "*" + "  " * width, *["* " * width] * 2, "**" * (width - 1) + "* "]
    return [[mark == "*" for mark in row[: 2 * width] + "*"] for row in rows]


def plain_mazes() -> st.SearchStrategy[Grid]:
    """Mazes with at most one route, so that no answer depends on a tie."""
    return st.sampled_from([mazes(loops=False)] * 3 + [cut_mazes()]).flatmap(lambda kind: kind)


def cells_in(grid: Grid) -> st.SearchStrategy[Position]:
    return st.sampled_from(find_cells(grid, False))


def pickups_in(grid: Grid) -> st.SearchStrategy[set[Position]]:
    return st.sets(cells_in(grid), max_size=3)


def overlays_on(grid: Grid) -> st.SearchStrategy[list[tuple[str, set[Position]]]]:
    cells = st.sets(st.sampled_from(find_cells(grid, True, False)), max_size=4)
    return st.lists(st.tuples(st.sampled_from(".$o@"), cells), max_size=3)


@st.composite
def routes_through(draw: st.DrawFn, grid: Grid) -> Route:
    """From the entrance to the exit, and not always by a shortest way."""
    (entrance, way_out), unseen = ends(grid), floor(grid)
    route = [entrance]
    while route[-1] != way_out:
        unseen.discard(route[-1])
        if onward := open_neighbours(unseen, route[-1]):
            route.append(draw(st.sampled_from(onward)))
        else:
            route.pop()
    return route


def routes() -> st.SearchStrategy[Route]:
    return mazes().flatmap(routes_through)


def rounds_clearly(open_count: int, junction_count: int, route: Route | None) -> bool:
    """Whether the difficulty is off a half, where the order of float arithmetic would decide."""
    if route is None:
        return True
    turns = sum(a[0] != c[0] and a[1] != c[1] for a, c in zip(route, route[2:], strict=False))
    parts = 1 - Fraction(len(route), open_count) + Fraction(turns, len(route) - 1)
    parts += min(Fraction(5 * junction_count, open_count), 1)
    return (100 * parts / 3).denominator != 2


def measures_clearly(grid: Grid, route: Route | None) -> bool:
    cells = floor(grid)
    junction_count = sum(len(open_neighbours(cells, cell)) >= 3 for cell in cells)
    return rounds_clearly(len(cells), junction_count, route)


def counts_before(grid: Grid) -> st.SearchStrategy[int | None]:
    """What a count of the dead ends may have been before braiding."""
    count = len(_dead_ends(grid))
    return st.sampled_from([None, count, count + 3])


@st.composite
def saves(draw: st.DrawFn) -> Save:
    grid = draw(mazes(max_side=3))
    return grid, draw(pickups_in(grid)), draw(st.sampled_from([None, 0, 7, 2024, -3]))


@st.composite
def texts_of(draw: st.DrawFn, save: Save) -> str:
    """The save in each way that the handout allows."""
    grid, pickups, seed = save
    if draw(st.booleans()):
        saved = {"py_maze": 1, "seed": seed, "collectibles": sorted(pickups), "grid": grid}
        keys = draw(st.permutations(list(saved)))
        return json.dumps(
            {key: saved[key] for key in keys}, indent=draw(st.sampled_from([None, 1]))
        )
    lines = [
        "".join("$" if (x, y) in pickups else " *"[is_wall] for x, is_wall in enumerate(row))
        for y, row in enumerate(grid)
    ]
    if seed is not None:
        lines = ["# py_maze save 1", f"# seed: {seed}", *lines]
    elif draw(st.booleans()):
        lines = ["# py_maze save 1", *lines]
    line_end = draw(st.sampled_from(["\n", "\r\n"]))
    return line_end.join(lines) + line_end * draw(st.sampled_from([0, 1, 2]))


def quest_mazes(stages: int) -> st.SearchStrategy[Grid]:
    perfect = mazes(min_side=2 + stages // 2, max_side=5, loops=False)
    return perfect.filter(lambda grid: len(route_of(grid)) - 1 >= 4 * (stages + 1))


@st.composite
def quest_boxes(draw: st.DrawFn) -> dict[Position, int]:
    items = range(1, draw(st.sampled_from([1, 2, 3])) + 1)
    return {(1, 2 * item): item for item in draw(st.permutations(items))}


def doors_for(boxes: dict[Position, int]) -> st.SearchStrategy[dict[Position, int]]:
    """Neither their order in the dict nor that of their cells is the order of their items."""
    return st.permutations([((9 - 2 * item, 1), item) for item in boxes.values()]).map(dict)


def quest_cells() -> st.SearchStrategy[Position]:
    """Every cell on which those two may put a box or a door."""
    return st.sampled_from([(1, 2), (1, 4), (1, 6), (3, 1), (5, 1), (7, 1)])


@st.composite
def quests_in(draw: st.DrawFn, grid: Grid) -> tuple[dict, dict, Position | None]:
    """The arguments of a Quest in a perfect maze. A box may lie behind its own door."""
    route = route_of(grid)
    gates = draw(st.lists(st.sampled_from(route[2:-1]), min_size=1, max_size=2, unique=True))
    free = st.sampled_from(sorted(floor(grid).difference(gates, route[-1:])))
    spots = draw(st.lists(free, min_size=len(gates), max_size=len(gates), unique=True))
    boxes = {cell: item for item, cell in enumerate(spots, 1)}
    doors = {cell: item for item, cell in enumerate(gates, 1)}
    return boxes, doors, draw(st.none() | free)


def pickups_off_ends(grid: Grid) -> st.SearchStrategy[set[Position]]:
    return st.sets(st.sampled_from(sorted(floor(grid).difference(ends(grid)))), max_size=3)


@st.composite
def typed_lines(draw: st.DrawFn, grid: Grid, stops: Collection[Position] = ()) -> list[str]:
    """Walks to the stops, to other cells and to the exit, with bumps and waits on the way."""
    here, way_out = ends(grid)
    cells = floor(grid)
    detours = draw(st.lists(st.sampled_from(sorted(cells - {way_out})), max_size=3))
    lines = []
    for goal in [*stops, *detours, way_out]:
        bumps = [key for (x, y), key in _KEYS.items() if (here[0] + x, here[1] + y) not in cells]
        lines += draw(st.lists(st.sampled_from([*bumps, "", "x"]), max_size=4))
        lines += _keys_along(solvers.shortest_route(cells, here, goal))
        here = goal
    ending = draw(st.sampled_from(["exit", "exit", "quit", "no more input"]))
    if ending == "exit":
        return lines
    lines = lines[: draw(st.sampled_from(range(len(lines))))]
    return [*lines, "q", "s"] if ending == "quit" else lines


def command_options(*names: str) -> st.SearchStrategy[dict[str, object]]:
    """A seed, and some of these options. True stands for an option that takes no value."""
    values = {
        "-d": ["easy", "medium", "hard"],
        "--algorithm": NAMES,
        "--collectibles": [0, 1, 12],
        "--solve": [True],
        "--stats": [True],
        "--mode": ["plain"],
    }
    optional = {name: st.sampled_from(values[name]) for name in names}
    return st.fixed_dictionaries({"--seed": st.sampled_from([0, 7, 2024])}, optional=optional)


def points_for(grid: Grid) -> st.SearchStrategy[int]:
    """No cell is at exactly that point, where the order of float arithmetic would decide."""
    steps = len(route_of(grid)) - 1
    return st.sampled_from([point for point in range(21, 90) if point * steps % 100])


@st.composite
def timed_moves(draw: st.DrawFn, grid: Grid, speed: int) -> list[tuple[float, Position]]:
    """No two times are a whole number of steps apart, so none is the moment that one falls due."""
    rate, hundredths, moves = speed + 1, [1000], []
    gaps = st.sampled_from([40, 70, 90, 130, 170, 240, 320, 530])  # in hundredths of a step
    cells = st.sampled_from(route_of(grid)[:-5:-1]) | cells_in(grid)
    for gap, cell in draw(st.lists(st.tuples(gaps, cells), min_size=2, max_size=6)):
        now = hundredths[-1] + gap // rate
        while not all((now - then) * rate % 100 for then in hundredths):
            now += 1
        hundredths.append(now)
        moves.append((now / 100, cell))
    return moves


def route_of(grid: Grid) -> Any:
    return solvers.shortest_route(floor(grid), *ends(grid))


def is_perfect(grid: Any, width: int, height: int) -> None:
    is_carved(grid, width, height)
    cut_off = sorted(floor(grid) - solvers.reachable(floor(grid), ends(grid)[0]))
    assert not cut_off, f"No route leads from the entrance to {cut_off[0]}."
    assert not solvers.has_loop(floor(grid)), "The maze has a loop, so it is not perfect."


def are_frames(grid: Grid, frames: list[Any], wanted: list[Any]) -> None:
    for index, (frame, right) in enumerate(zip(frames, wanted, strict=False)):
        assert isinstance(frame, tuple) and len(frame) == 3, (
            f"A frame is a tuple (visited, frontier, path), but this is {reprlib.repr(frame)}."
        )
        where = f"In frame {index} (counting from 0)"
        for name, cells, right_cells in zip(["visited", "frontier"], frame, right, strict=False):
            assert cells == right_cells, (
                f"{where}, {name} is {reprlib.repr(cells)}, but should be {right_cells}."
            )
        assert frame[2] is None or index == len(wanted) - 1, f"{where}, path should be None."
    assert len(frames) == len(wanted), (
        f"The number of frames is {len(frames)}, but should be {len(wanted)}."
    )
    is_as_short(grid, frames[-1][2], wanted[-1][2])


def is_braided(before: Grid, after: Any, share: float) -> None:
    is_grid(after, len(before[0]), len(before))
    closed, opened = floor(before) - floor(after), floor(after) - floor(before)
    assert not closed, f"{min(closed)} was open, and is now a wall."
    blind = _dead_ends(before)
    for x, y in sorted(opened):
        assert 0 < x < len(before[0]) - 1 and 0 < y < len(before) - 1, (
            f"({x}, {y}) was opened, but it is on the border."
        )
        assert blind.intersection(neighbours((x, y))), f"({x}, {y}) is beside no dead end."
    exact = share * len(blind)
    least, most = math.ceil(exact - 0.5001), math.floor(exact + 0.5001)
    cured = len(blind - _dead_ends(after))
    asked = f"Dead ends at first: {len(blind)}. With a share of {share}"
    assert cured >= least, f"{asked}, {least} or more should go, but {cured} did."
    assert len(opened) <= most, (
        f"{asked}, {most} walls or fewer should open, but {len(opened)} did."
    )


def is_quest(grid: Grid, stages: int, quest: Any) -> None:
    assert quest is not None, "The answer is None, but the maze has a route."
    items, route = list(range(1, stages + 1)), route_of(grid)
    for name, places in [("doors", quest.doors), ("boxes", quest.boxes)]:
        assert isinstance(places, dict) and sorted(places.values(), key=repr) == items, (
            f"`{name}` is {reprlib.repr(places)}, but should map a cell to each item of {items}."
        )
    doors, boxes = (sorted(places, key=places.get) for places in [quest.doors, quest.boxes])
    for item, door in zip(items, doors, strict=True):
        assert door in route[1:-1], f"Door {item} at {door} is not on the route between its ends."
    assert doors == sorted(doors, key=route.index), "The route meets the doors out of order."
    earlier: set[Position] = set()
    for item, box in zip(items, boxes, strict=True):
        in_reach = solvers.reachable(floor(grid).difference(doors[item - 1 :]), route[0])
        assert box not in doors, f"Box {item} is on the door at {box}."
        assert box in in_reach, f"Box {item} at {box} can't be reached while door {item} is closed."
        assert box not in earlier, f"Box {item} at {box} can be reached before door {item - 1}."
        earlier = in_reach


def is_pursuit(grid: Grid, seen: list[list[Position]], start: Position, target: Position) -> None:
    for cells in seen:
        assert len(cells) == 1, f"catches should be true of one cell, but is of {cells}."
    assert seen[0] == [start], f"The chaser should start on {start}, but catches {seen[0][0]}."
    steps_left = solvers.distances(floor(grid), target)
    for (here,), (there,) in pairwise(seen):
        assert here != there, f"The chaser stayed on {here}, though a step was due."
        assert there in open_neighbours(steps_left, here), (
            f"One step was due, but the chaser went from {here} to {there}."
        )
        assert steps_left[there] < steps_left[here], (
            f"The step from {here} to {there} is not on a shortest route to {target}."
        )


def shows_doors(seen: Any, grid: Grid, stages: int) -> None:
    doors = "".join(picture_in("".join(seen["screens"]), len(grid))).count("D")
    assert doors == stages, f"The first picture has {doors} door(s), but should have {stages}."


def walks_out(program: Any, mode: str) -> None:
    """A player that makes for the exit of an easy maze, or quits if it sees a door."""
    picture = picture_in(program.printed, 13)
    has_door = "D" in "".join(picture)
    assert has_door == (mode == "quest"), "A quest, and no other game, should show doors."
    keys = ["q"] if has_door else _keys_along(route_of([[c == "*" for c in r] for r in picture]))
    has_chaser = False
    for key in keys:
        reply = program.type(key)
        if program.ended:
            break
        has_chaser = has_chaser or "C" in "".join(picture_in(reply, 13))
    assert program.ended, "The game is over, but the program waits for another line."
    assert has_chaser == (mode == "chase"), "A chase, and no other game, should show a chaser."


def draw_pursuit(grid: Grid, seen: Any, start: Position, target: Position) -> str:
    marks = {".": [cell for cells in seen or [] for cell in cells], "C": [start], "T": [target]}
    return draw_grid(grid, marks, "The chaser starts at C, and T is its target. Dots mark its way.")


def draw_braided(before: Grid, after: Any) -> str:
    if after is None:
        return draw_grid(before)
    return draw_grid(after.grid, {"o": floor(after.grid) - floor(before)}, "o marks opened walls.")


def draw_quest(grid: Grid, quest: Any) -> str:
    if quest is None:
        return draw_grid(grid)
    marks = {str(item): [cell] for cell, item in quest.doors.items()}
    marks |= {"abcdefghi"[item - 1]: [cell] for cell, item in quest.boxes.items()}
    return draw_grid(grid, marks, "Digits are doors. Box 1 is a, box 2 is b, and so on.")


def _keys_along(route: Route) -> list[str]:
    return [_KEYS[x - from_x, y - from_y] for (from_x, from_y), (x, y) in pairwise(route)]


def _grid(layout: Layout) -> Grid:
    return layout.rows(wall=True, floor=False)


def _dead_ends(grid: Grid) -> set[Position]:
    cells = floor(grid)
    return {cell for cell in cells if len(open_neighbours(cells, cell)) == 1} - set(ends(grid))
