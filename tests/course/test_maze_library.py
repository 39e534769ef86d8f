import doctest
import importlib
import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
HANDOUT = REPOSITORY / "assignments/maze_library/README.md"
KNOWN_PICTURE = """\
* ***********
* *     *   *
* *** * *** *
*   * *     *
*** * *******
*   *       *
* *** ***** *
*   * *   * *
*** * * *** *
*   *   *   *
* ******* * *
*         * *
*********** *
"""


def grid_of(*rows):
    return [[mark == "*" for mark in row] for row in rows]


@pytest.fixture
def py_maze(monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY / "reference/maze_library")
    yield importlib.import_module("py_maze")
    for name in [name for name in sys.modules if name.partition(".")[0] == "py_maze"]:
        del sys.modules[name]


@pytest.fixture
def grid():
    return grid_of(*KNOWN_PICTURE.splitlines())


def test_the_known_route_has_35_cells(py_maze, grid):
    route = py_maze.solve_maze(grid)
    assert (route[0], route[-1], len(route)) == ((1, 0), (11, 12), 35)
    assert sum(py_maze.solution_runs(route)) == 34


def test_the_known_maze_has_the_known_figures(py_maze, grid):
    assert py_maze.maze_stats(grid) == {
        "cells": 169,
        "open": 73,
        "dead_ends": 3,
        "junctions": 3,
        "longest_corridor": 9,
        "solution": 34,
        "solution_share": 35 / 73,
        "difficulty": 36,
        "dead_ends_opened": None,
    }


def test_the_known_picture_loads_alone_and_is_drawn_the_same(py_maze, grid):
    assert py_maze.parse_save(KNOWN_PICTURE) == (grid, set(), None)
    assert py_maze.maze_lines(grid) == KNOWN_PICTURE.splitlines()


def test_the_handout_shows_the_known_maze_and_true_examples(py_maze):
    text = HANDOUT.read_text("utf-8")
    assert KNOWN_PICTURE in text
    transcript = "\n".join(re.findall(r"```python\n(.*?)```", text, re.S))
    names = {**vars(py_maze), "grid_of": grid_of}
    examples = doctest.DocTestParser().get_doctest(transcript, names, "handout", None, 0)
    results = doctest.DocTestRunner().run(examples)
    assert results.attempted and not results.failed


def test_the_chaser_keeps_the_handouts_timetable(py_maze, grid):
    chaser, way_out = py_maze.Chaser((1, 0), 50, 0), (11, 12)
    assert chaser.chasing(10, grid, way_out)
    times = [10.9, 11.7, 13.2, 16.5, 17.4, 17.5]
    assert [chaser.advance(now, grid, way_out) for now in times] == [0, 1, 2, 2, 0, 1]


def run_package(*arguments, typed=""):
    command = [sys.executable, "-B", "-m", "py_maze", *arguments]
    folder = REPOSITORY / "reference/maze_library"
    return subprocess.check_output(command, cwd=folder, input=typed, text=True).splitlines()


def test_the_command_prints_the_librarys_maze_with_its_route(py_maze):
    grid = py_maze.MazeGenerator(6, 6, 3).generate()
    route = py_maze.solution_overlay(py_maze.solve_maze(grid))
    assert run_package("-d", "easy", "--seed", "3", "--solve") == py_maze.maze_lines(grid, route)


def test_the_command_plays_a_game_to_the_exit(py_maze):
    route = py_maze.solve_maze(py_maze.MazeGenerator(6, 6, 3).generate())
    keys = {(0, -1): "w\n", (-1, 0): "a\n", (0, 1): "s\n", (1, 0): "d\n"}
    typed = "".join(keys[x - from_x, y - from_y] for (from_x, from_y), (x, y) in pairwise(route))
    lines = run_package("--seed", "3", "--mode", "plain", typed=typed)
    assert lines[0] == "*@***********"
    assert lines[-1].endswith("The end: won")
