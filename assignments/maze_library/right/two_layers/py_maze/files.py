"""Pictures and saves."""

import ast
import json
from collections import namedtuple

from py_maze.board import Point, find_entrance
from py_maze.games.rules import Quest


class Saved(namedtuple("Saved", "grid collectibles seed")):
    adventure = None

    @property
    def quest(self):
        return self.adventure and Quest(*ast.literal_eval(self.adventure))


def maze_lines(grid, overlays=()):
    canvas = [[" *"[wall] for wall in row] for row in grid]
    for marker, cells in reversed(overlays):
        for x, y in cells:
            canvas[y][x] = marker
    return list(map("".join, canvas))


def solution_overlay(path):
    return [(".", frozenset(path))] if path is not None else []


def collectible_overlay(collectibles):
    return [("$", collectibles)] * bool(collectibles)


class SaveFileError(ValueError):
    pass


class NewerFormatError(SaveFileError):
    pass


def save_lines(grid, collectibles=(), seed=None):
    lines = maze_lines(grid, [("$", collectibles)])
    if seed is not None:
        lines.insert(0, "# seed: " + str(seed))
    return ["# py_maze save 1", *lines]


def save_json(grid, collectibles=(), seed=None, quest=None):
    saved = {"grid": grid, "entrance": find_entrance(grid), "seed": seed, "py_maze": 1}
    saved["adventure"] = quest and repr((quest.boxes, quest.doors, quest.guide))
    return json.dumps(saved | {"collectibles": sorted(collectibles, reverse=True)}, indent=2)


def _as_document(text):
    saved = {"py_maze": 1, "seed": None, "collectibles": [], "grid": []}
    for line in filter(None, text.replace("\r", "").split("\n")):
        if line[0] == "#":
            saved["seed" if "seed:" in line else "py_maze"] = int(line.split()[-1])
        else:
            saved["collectibles"] += [
                (x, len(saved["grid"])) for x, c in enumerate(line) if c == "$"
            ]
            saved["grid"].append([{"*": True, " ": False, "$": False}[c] for c in line])
    return saved


def parse_save(text):
    try:
        saved = json.loads(text) if text[:1] == "{" else _as_document(text)
        (_,) = {len(row) for row in saved["grid"]}
    except (KeyError, ValueError) as error:
        raise SaveFileError("not a maze") from error
    if saved["py_maze"] != 1:
        raise NewerFormatError(saved["py_maze"])
    result = Saved(saved["grid"], {Point(*cell) for cell in saved["collectibles"]}, saved["seed"])
    result.adventure = saved.get("adventure")
    return result


def write_save(path, grid, collectibles=(), seed=None, solution=None, form="text", quest=None):
    with open(path, "w") as file:
        if form == "text":
            print(*save_lines(grid, collectibles, seed), sep="\n", file=file)
        else:
            file.write(save_json(grid, collectibles, seed, quest))


def read_save(path):
    with open(path) as file:
        return parse_save(file.read())
