"""How the visible checks judge and draw what your code returns."""

import json
import re
import reprlib
from typing import Any

from grader.grid import Position, draw, find_cells, has_length, is_position, is_route

Grid = list[list[bool]]


def floor(grid: Grid) -> set[Position]:
    return set(find_cells(grid, False))


def ends(grid: Grid) -> tuple[Position, Position]:
    """Where the entrance and the exit belong."""
    return (1, 0), (len(grid[0]) - 2, len(grid) - 1)


def is_grid(grid: Any, columns: int, rows: int) -> None:
    assert isinstance(grid, list) and all(isinstance(row, list) for row in grid), (
        f"A grid is a list of lists, but this is {reprlib.repr(grid)}."
    )
    assert len(grid) == rows, f"The grid has {len(grid)} rows, but should have {rows}."
    for y, row in enumerate(grid):
        assert len(row) == columns, f"Row {y} has {len(row)} cells, but should have {columns}."
        for x, value in enumerate(row):
            assert isinstance(value, bool), (
                f"({x}, {y}) holds {reprlib.repr(value)}, but should hold True or False."
            )


def is_carved(grid: Any, width: int, height: int) -> None:
    """Assert all that the handout says of a carved maze, except that it is perfect."""
    is_grid(grid, 2 * width + 1, 2 * height + 1)
    for x, y in find_cells(grid, True, False):
        if (x, y) in ends(grid):
            assert not grid[y][x], f"The {'exit' if y else 'entrance'} at ({x}, {y}) is closed."
        elif x in (0, 2 * width) or y in (0, 2 * height):
            assert grid[y][x], f"The border is open at ({x}, {y}), which is neither of the ends."
        elif x % 2 and y % 2:
            assert not grid[y][x], f"The room at ({x}, {y}) is a wall, but should be open."
        elif not x % 2 and not y % 2:
            assert grid[y][x], f"({x}, {y}) should be a wall, since x and y are both even."


def follows_seeds(answers: list[object]) -> None:
    """Judge the answers for the generators of `two_rounds`."""
    first, second = answers[:10], answers[10:]
    for seed in range(10):
        assert first[seed] == second[seed], (
            f"Two calls with Random({seed}) gave different answers. Make every choice with rng."
        )
    assert first.count(first[0]) < 10, "Ten different seeds all gave the same answer."


def is_as_short(grid: Grid, route: object, shortest: list[Position] | None) -> None:
    """Assert that the route joins the ends of this shortest one, and is no longer."""
    if shortest is None:
        assert route is None, "There is no route, so the answer should be None."
        return
    assert route is not None, "The answer is None, but there is a route."
    assert isinstance(route, list), f"A route is a list, but this is {reprlib.repr(route)}."
    is_route(floor(grid), route, shortest[0], shortest[-1])
    has_length(route, len(shortest) - 1)


def are_pickups(grid: Grid, cells: Any, count: int) -> None:
    assert isinstance(cells, set | frozenset), (
        f"The answer should be a set, but is {reprlib.repr(cells)}."
    )
    free = floor(grid).difference(ends(grid))
    for cell in sorted(cells, key=repr):
        assert is_position(cell), f"The set holds {reprlib.repr(cell)}, which is no (x, y) tuple."
        assert cell not in ends(grid), f"There is a pickup on {cell}, which is an end of the maze."
        assert cell in free, f"There is a pickup on {cell}, which is a wall or off the grid."
    wanted = min(count, len(free))
    assert len(cells) == wanted, f"The number of pickups is {len(cells)}, but should be {wanted}."


def is_same_json(text: object, wanted: str) -> None:
    """Assert that the text has these keys and values. The order of the pickups is free."""
    assert isinstance(text, str), f"The answer should be a string, but is {reprlib.repr(text)}."
    try:
        saved = json.loads(text)
    except ValueError as error:
        raise AssertionError(f"The text is not JSON: {error}.") from None
    for key, value in json.loads(wanted).items():
        assert isinstance(saved, dict) and key in saved, f'The JSON has no key "{key}".'
        found = saved[key]
        if key == "collectibles" and isinstance(found, list):
            found, value = sorted(found, key=repr), sorted(value, key=repr)
        assert json.dumps(found) == json.dumps(value), (
            f'"{key}" is {json.dumps(found)}, but should be {json.dumps(value)}.'
        )


def same_answers(answers: list[tuple[str, object]], wanted: list[tuple[str, object]]) -> None:
    """Assert that each call of a series gave what it should."""
    for index, ((call, value), (_, right)) in enumerate(zip(answers, wanted, strict=True)):
        # The report's first line makes the object.
        assert value == right and isinstance(value, bool) == isinstance(right, bool), (
            f"On line {index + 2}, {call} gave {reprlib.repr(value)}, but should give {right!r}."
        )


def picture_in(text: str, height: int) -> list[str]:
    """The first maze in the text, known by its top row. Other lines may stand round it."""
    lines = [line.rstrip() for line in text.splitlines()]
    tops = [index for index, line in enumerate(lines) if re.fullmatch(r"\*[ .@C?]\*{3,}", line)]
    assert tops, f"There is no picture of the maze in {reprlib.repr(text)}."
    return lines[tops[0] : tops[0] + height]


def is_same_picture(picture: list[str], wanted: list[str], when: str) -> None:
    assert picture == wanted, "\n".join([f"{when}, the picture is", *picture, "and not", *wanted])


def plays_alike(seen: Any, wanted: Any, grid: Grid, lines: list[str]) -> None:
    """Assert that the game shows the right picture before each read, and ends as it should."""
    screens, right_screens = seen["screens"], wanted["screens"]
    for turn, (screen, right) in enumerate(zip(screens, right_screens, strict=False)):
        when = f"After the lines {lines[:turn]}" if turn else "Before the first read"
        is_same_picture(picture_in(screen, len(grid)), picture_in(right, len(grid)), when)
    assert len(screens) == len(right_screens), (
        f"play() reads {len(screens)} time(s), but should return {wanted['outcome']!r} "
        f"after {len(right_screens)}."
    )
    for key, name in [("outcome", "The result of play()"), ("collected", "game.collected")]:
        assert seen[key] == wanted[key], (
            f"{name} is {reprlib.repr(seen[key])}, but should be {wanted[key]!r}."
        )


def prints_library_maze(seen: Any, options: dict[str, Any]) -> None:
    """Assert that the command printed what your own functions give, and no more figures."""
    assert not seen["failed"], "The command should end with the status 0."
    grid, (width, height) = seen["grid"], seen["size"]
    is_grid(grid, 2 * width + 1, 2 * height + 1)
    rows = [["*" if is_wall else " " for is_wall in row] for row in grid]
    player = [ends(grid)[0]] if "--mode" in options else []
    for marker, cells in [(".", seen["route"] or []), ("$", seen["pickups"]), ("@", player)]:
        for x, y in cells:
            rows[y][x] = marker
    wanted = ["".join(row) for row in rows]
    is_same_picture(picture_in(seen["printed"], len(grid)), wanted, "Going by your own functions")
    lines = [line.strip() for line in seen["printed"].splitlines()]
    for key, value in seen["stats"].items():
        assert f"{key}: {value}" in lines, f"With --stats, a line should read `{key}: {value}`."
    if "--stats" not in options:
        assert "longest_corridor:" not in seen["printed"], "It prints figures without --stats."


def draw_grid(grid: object, marks: dict[str, object] | None = None, key: str = "") -> str:
    """Open cells are blank, or `_` where no side walls would show how far they reach."""
    picture = draw(grid, marks=marks, symbols={True: "*", False: "_"})
    if all(line[:1] == line[-1:] == "*" for line in picture.splitlines()):
        picture = picture.replace("_", " ")
    return f"{picture}\n{key}".rstrip()


def draw_marked(grid: Grid, cells: object, marker: str = ".") -> str:
    """The grid with the cells that your code returned."""
    return draw_grid(grid, {marker: cells}, f"{marker} marks your answer." if cells else "")
