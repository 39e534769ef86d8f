"""Works with your classes beside your code, and reports what it saw. A place is (row, column)."""

import contextlib
import importlib
import inspect
import random
import runpy
import sys
from collections import Counter, deque
from pathlib import Path

import pretend_tk
import spam_board
from spam_board import EMPTY, SPAM, WALL

from grader import show

_OFFSETS = {"N": (-1, 0), "S": (1, 0), "E": (0, 1), "W": (0, -1)}
_MOST_TIMERS = 500  # that may run between two cycles


def loaded(maze_class, rows, ending, reuse):
    """What a maze holds once it has read a file of these rows."""
    maze = _maze(maze_class, rows, ending, reuse)
    show("maze.rows, maze.columns, maze.maze")
    cells = [[(cell.row, cell.col, cell.contents) for cell in row] for row in maze.maze]
    return {"rows": maze.rows, "columns": maze.columns, "cells": cells}


def saved_and_loaded(maze_class, rows):
    """The text of a maze, and of the maze that is loaded from that text."""
    maze = _maze(maze_class, rows)
    show("Path('copy.txt').write_text(repr(maze))")
    Path("copy.txt").write_text(repr(maze), encoding="utf-8")
    show("repr(Maze('copy.txt'))")
    return repr(maze), repr(maze_class("copy.txt"))


def found(maze_class, rows, char):
    maze = _maze(maze_class, rows)
    show(f"maze.findMazeCell({char!r})")
    return _place(maze.findMazeCell(char))


def flagged_after_clearing(maze_class, rows):
    maze = _maze(maze_class, rows)
    show("for row in maze.maze:")
    show("    for cell in row: cell.visited, cell.parent = True, maze.maze[0][0]")
    for row in maze.maze:
        for cell in row:
            cell.visited, cell.parent = True, maze.maze[0][0]
    show("maze.clearFlags()")
    maze.clearFlags()
    return _flagged(maze)


def searched(maze_class, rows, destination, debug=False):
    """The cell that multiBFS returns from the head, and the maze that it leaves."""
    maze = _maze(maze_class, rows)
    if debug:
        show("DEBUG = True")
    sys.modules[maze_class.__module__].DEBUG = maze_class.DEBUG = debug
    r, c = next((r, row.index("S")) for r, row in enumerate(rows) if "S" in row)
    show(f"maze.multiBFS(maze.maze[{r}][{c}], {destination!r})")
    step = _place(maze.multiBFS(maze.maze[r][c], destination))
    return {"step": step, "board": _board(maze), "flagged": _flagged(maze)}


def new_game(maze_class):
    show("game = SpamMaze()")
    game = maze_class()
    kinds = {name: isinstance(getattr(game, name), deque) for name in ["pedeCells", "spamCells"]}
    return {**_state(game), "is_deque": kinds}


def series(maze_class, rows, seed, steps):
    """The state at first and after each step: "add", "remove", "reverse" or a direction.

    A step that the handout rules out is skipped. A move that may kill ends the series, so one into
    a wall or straight back is skipped too, unless it comes last.
    """
    show(f"mazeStrings[:] = {rows}")
    spam_board.mazeStrings[:] = rows
    if "add" in steps:
        show(f"random.seed({seed})")
    random.seed(seed)  # so that a series which is cut short meets the same cans
    show("game = SpamMaze()")
    game = maze_class()
    states = [_state(game)]
    for index, step in enumerate(steps, 1):
        board, pede = states[-1]["board"], states[-1]["pede"]
        if not all(isinstance(place, tuple) for place in pede):
            break
        counts = Counter("".join(board))
        if step in ("add", "remove", "reverse"):
            method = {"add": "addSpam", "remove": "removeSpam", "reverse": "reversePede"}[step]
            arguments, may_kill = [], False
            if step != "reverse" and not counts[EMPTY if step == "add" else SPAM]:
                continue
        else:
            method, arguments = "advancePede", [step]
            offsets = _OFFSETS.values() if step == "A" else [_OFFSETS[step]]
            ahead = [(pede[0][0] + down, pede[0][1] + right) for down, right in offsets]
            may_kill = all((r, c) in pede or board[r][c] not in (EMPTY, SPAM) for r, c in ahead)
            is_waste = all([(r, c)] == pede[1:2] or board[r][c] == WALL for r, c in ahead)
            if counts[EMPTY] < 2 or (is_waste and index < len(steps)):
                continue
        call = f"game.{method}({', '.join(map(repr, arguments))})"
        try:
            returned = getattr(game, method)(*arguments)
            state = {**_state(game), "step": step, "call": call}
        except Exception:
            for made in [*(state["call"] for state in states[1:]), call]:
                show(made)
            raise
        states.append({**state, "returned": returned} if step == "reverse" else state)
        if may_kill:
            break
    # Only the judge knows which call broke a rule, so it lists the series, and stops there.
    show("# and then the calls above")
    return states


def play(script, look=False):
    """The state of a new Spampede at first and after each word of the script but a key.

    A word is a key, "cycle" or "cycle*N", a method of the game, "fill" to add many cans, "clear" to
    remove them all, or "move" to advance the pede behind the game's back. `look` adds the picture.
    """
    game, cycles = _start_spampede()
    states, key, count = [_state(game.theMaze)], "", 0

    def record(step, when, **more):
        drawn = pretend_tk.rectangles() if look else []
        states.append({**_state(game.theMaze), "step": step, "when": when, "drawn": drawn, **more})

    for word in script.split():
        if len(word) == 1:
            show(f"# the key {word} is pressed")
            pretend_tk.press(key := word)
        elif word.startswith("cycle"):
            last = count + int(word.partition("*")[2] or 1)
            show(f"# cycle {last}" if last == count + 1 else f"# cycles {count + 1} to {last}")
            while count < last:
                count += 1
                by_timer = _run_cycle(game, cycles)
                record("cycle", f"cycle {count}", key=key, by_timer=by_timer)
                key = ""
        else:
            record(word, _act(game, word))
    return states


def run_script():
    _pretend("# python Spampede.py")
    with contextlib.suppress(SystemExit):
        runpy.run_path(str(Path("Spampede.py").absolute()), run_name="__main__")
    return {"after": bool(pretend_tk.screen.timers), "mainloop": pretend_tk.screen.has_looped}


def _pretend(line):
    show(line)
    pretend_tk.install()


def _start_spampede():
    """The game, and a counter of the calls of `_cycle` for each game."""
    _pretend("from Spampede import Spampede")
    sys.modules.pop("Spampede", None)
    game_class = importlib.import_module("Spampede").Spampede
    pretend_tk.screen.timers.clear()  # those of a game that the import started
    cycles, own_cycle = Counter(), game_class._cycle

    def counted_cycle(self, *arguments, **options):
        cycles[id(self)] += 1
        return own_cycle(self, *arguments, **options)

    game_class._cycle = counted_cycle
    takes_root = any(
        name in ("root", "master", "parent", "window")
        or (parameter.default is parameter.empty and "VAR" not in parameter.kind.name)
        for name, parameter in inspect.signature(game_class).parameters.items()
    )
    show("game = Spampede(Tk())" if takes_root else "game = Spampede()")
    return game_class(pretend_tk.Tk()) if takes_root else game_class(), cycles


def _run_cycle(game, cycles):
    """Lets the game's timers call `_cycle`. If they don't, calls it and returns False."""
    before = cycles[id(game)]
    for _ in range(_MOST_TIMERS):
        if not pretend_tk.run_next_timer():
            break
        if cycles[id(game)] > before:
            return True
    game._cycle()
    return False


def _act(game, word):
    maze = game.theMaze
    if word == "fill":
        show(call := "for _ in range(130): game.theMaze.addSpam()")
        for _ in range(130):
            maze.addSpam()
    elif word == "clear":
        show(call := "for _ in list(game.theMaze.spamCells): game.theMaze.removeSpam()")
        for _ in list(maze.spamCells):
            maze.removeSpam()
    elif word == "move":
        show(call := "game.theMaze.advancePede('S')")
        maze.advancePede("S")
    else:
        show(call := f"game.{word}()")
        getattr(game, word)()
    return call


def _maze(maze_class, rows, ending="\n", reuse=False):
    text = "\n".join(rows) + ending
    show(f"Path('board.txt').write_text({text!r})")
    Path("board.txt").write_text(text, encoding="utf-8")
    if not reuse:
        show("maze = Maze('board.txt')")
        return maze_class("board.txt")
    show("maze = Maze()")
    maze = maze_class()
    show("maze.loadMazeFromFile('board.txt')")
    maze.loadMazeFromFile("board.txt")
    return maze


def _place(cell):
    """Anything but a cell is described in words."""
    return (cell.row, cell.col) if hasattr(cell, "row") else repr(cell)[:80]


def _board(maze):
    return ["".join([cell.contents for cell in row]) for row in maze.maze]


def _flagged(maze):
    cells = [cell for row in maze.maze for cell in row]
    return [_place(cell) for cell in cells if cell.visited or cell.parent is not None]


def _state(maze):
    pede, cans = list(map(_place, maze.pedeCells)), list(map(_place, maze.spamCells))
    return {"board": _board(maze), "pede": pede, "cans": cans}
