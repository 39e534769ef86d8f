"""Code that runs beside yours. It makes the calls that a report lists, and notes their answers."""

import contextlib
import io
import runpy
import sys
from collections.abc import Iterator
from random import Random
from typing import Any

from grader import show

Cell = tuple[int, int]
Grid = list[list[bool]]
Answers = list[tuple[str, object]]

_SIZES = {"easy": (6, 6), "medium": (9, 7), "hard": (14, 10)}


def grid_of(*rows: str) -> Grid:
    return [[mark == "*" for mark in row] for row in rows]


def example() -> Grid:
    """The maze in the handout."""
    return grid_of(
        "* ***********",
        "* *     *   *",
        "* *** * *** *",
        "*   * *     *",
        "*** * *******",
        "*   *       *",
        "* *** ***** *",
        "*   * *   * *",
        "*** * * *** *",
        "*   *   *   *",
        "* ******* * *",
        "*         * *",
        "*********** *",
    )


def two_rounds() -> list[Random]:
    """Generators with the seeds 0 to 9, and then the same again."""
    return [Random(seed) for seed in [*range(10), *range(10)]]


def saved_as_text(save: tuple[object, ...]) -> str:
    from py_maze import save_lines

    return "\n".join(save_lines(*save))


def saved_as_json(save: tuple[object, ...]) -> object:
    from py_maze import save_json

    return save_json(*save)


def play_chase(
    chaser_class: Any, grid: Grid, point: int, speed: int, moves: list[tuple[float, Cell]]
) -> Answers:
    """Each move is a time, and where the player then stands."""
    show(f"chaser = Chaser((1, 0), {point}, {speed})")
    chaser, calls = chaser_class((1, 0), point, speed), []
    for now, cell in moves:
        calls += [f"chaser.chasing({now}, grid, {cell})", f"chaser.advance({now}, grid, {cell})"]
    answers = _answers(calls, chaser=chaser, grid=grid)
    return [*answers, ("[cell for cell in cells if chaser.catches(cell)]", _caught(chaser, grid))]


def pursue(chaser_class: Any, grid: Grid, start: Cell, target: Cell) -> list[list[Cell]]:
    """The cells that the chaser catches at first, and after each second until it stops."""
    way_out = len(grid[0]) - 2, len(grid) - 1
    show(f"chaser = Chaser({start}, 50, 0)")
    chaser = chaser_class(start, 50, 0)
    _answers([f"chaser.chasing(0, grid, {way_out})"], chaser=chaser, grid=grid)
    seen = [_caught(chaser, grid)]
    while len(seen) < sum(map(len, grid)) and seen[-1] != [target] and seen[-1] not in seen[:-1]:
        _answers([f"chaser.advance({len(seen) + 0.5}, grid, {target})"], chaser=chaser, grid=grid)
        seen.append(_caught(chaser, grid))
    return seen


def played(game: Any, lines: list[str]) -> dict[str, object]:
    """How the game ends when these lines are typed, and what it prints before each read."""
    with _typing(lines) as keyboard:
        outcome = game.play()
    return {"screens": keyboard.screens, "outcome": outcome, "collected": game.collected}


def command(arguments: str) -> dict[str, object]:
    """Runs `python -m py_maze` with no input, on a new copy of the package."""
    show(f"# python -m py_maze {arguments}")
    loaded = {name: module for name, module in sys.modules.items() if name.startswith("py_maze")}
    for name in loaded:
        del sys.modules[name]
    argv, sys.argv, failed = sys.argv, ["py_maze", *arguments.split()], False
    try:
        with _typing([]) as keyboard:
            runpy.run_module("py_maze", run_name="__main__", alter_sys=True)
    except SystemExit as request:
        failed = request.code not in (None, 0)
    finally:
        sys.argv = argv
        sys.modules.update(loaded)
    return {"printed": keyboard.printed.getvalue(), "failed": failed}


def beside_library(options: dict[str, Any]) -> dict[str, object]:
    """What the command prints for these options, and what your own functions make of them."""
    import py_maze

    words = [name if value is True else f"{name} {value}" for name, value in options.items()]
    seen = command(" ".join(words))
    size, algorithm = _SIZES[options.get("-d", "easy")], options.get("--algorithm", "backtracker")
    generator = py_maze.MazeGenerator(*size, options["--seed"], algorithm)
    grid = generator.generate()
    count = options.get("--collectibles")
    pickups = py_maze.place_collectibles(grid, count, generator.random) if count else set()
    route = py_maze.solve_maze(grid) if "--solve" in options else []
    stats = py_maze.maze_stats(grid) if "--stats" in options else {}
    return {**seen, "size": size, "grid": grid, "pickups": pickups, "route": route, "stats": stats}


class _Keyboard(io.StringIO):
    """Standard input, which keeps what was printed between one read and the next."""

    def __init__(self, lines: list[str]) -> None:
        super().__init__("".join(f"{line}\n" for line in lines))
        self.printed = io.StringIO()
        self.screens: list[str] = []

    def readline(self, size: int = -1) -> str:
        self.screens.append(self.printed.getvalue()[sum(map(len, self.screens)) :])
        return super().readline(size)


@contextlib.contextmanager
def _typing(lines: list[str]) -> Iterator[_Keyboard]:
    stdin, sys.stdin = sys.stdin, _Keyboard(lines)
    try:
        with contextlib.redirect_stdout(sys.stdin.printed):
            yield sys.stdin
    finally:
        sys.stdin = stdin


def _caught(chaser: Any, grid: Grid) -> list[Cell]:
    return [(x, y) for y, row in enumerate(grid) for x in range(len(row)) if chaser.catches((x, y))]


def _answers(calls: list[str], **names: object) -> Answers:
    """Runs the text that it shows, so that a report lists exactly what was called."""
    answers = []
    for call in calls:
        show(call)
        answers.append((call, eval(call, names)))
    return answers
