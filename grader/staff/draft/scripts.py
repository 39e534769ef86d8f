"""Drafts the `program` check of a script, for `grader new --from`.

from_solution.py calls `draft_program`. To learn what input the script wants, staff's script is
run on trial lines such as "3" and "apple". If it ends without error after two numbers, the check
draws two numbers for `stdin`. `Undraftable` says why no check can be drafted.
"""

from __future__ import annotations

import ast
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from grader.model.edits import Edit
from grader.model.files import write_tree
from grader.staff.draft.functions import POINTS
from grader.staff.draft.observation.variations import reworded
from grader.staff.draft.solution import Solution
from grader.staff.draft.spec_text import Check, Rival, Value
from grader.staff.draft.strategies.parameters import Given
from grader.staff.draft.strategies.values import Undraftable
from grader.staff.syntax import Definition
from grader.wire.main_guard import is_main_guard

# The most lines that are tried, and the time limit of each try.
_MOST_READS = 8
_SECONDS = 5
_REWORDED = "<printing>"  # in place of the function that a rival changes
# Lines that commonly tell a script to stop reading.
_ENDINGS = ("", "0", "-1", "done", "quit", "q", "stop", "end")
# Drawn numbers go up to 20, or up to a number that the script compares with (as in `score >= 90`)
# if that is at most 200.
_MODEST, _LARGEST_THRESHOLD = 20, 200
_WORD = "sampled_from(['apple', 'Ann', 'level', 'sky'])"


def is_script(module: ast.Module) -> bool:
    """Whether running the file does more than define things."""
    return any(
        is_main_guard(statement)
        or isinstance(statement, ast.For | ast.While | ast.With)
        or any(_is_call_of(node, ("input", "print", "main")) for node in ast.walk(statement))
        for statement in module.body
        if not isinstance(statement, Definition)
    )


def draft_program(path: str, source: Solution) -> Check:
    """A check that gives the script as many numbers or words as it reads."""
    if b"argv" in source.solution[path] or b"argparse" in source.solution[path]:
        raise Undraftable("it takes arguments, whose form can't be told")
    with tempfile.TemporaryDirectory(prefix="grader-draft-") as folder:
        write_tree(Path(folder), source.files)
        given, stdin = _inputs(_Script(path, folder), _largest_threshold(source.solution[path]))
    keys: dict[str, Value] = {"program": path, "match": "words"}
    keys |= {"stdin": stdin} if stdin else {}
    return Check(f"{path} as a program", POINTS, keys, given, yielding=_by_numbers)


def reworded_script(path: str, source: Solution) -> Rival:
    """The script with other words in what it prints, as a *rival*: a solution that may be right.

    If this rival passes staff's tests, then the drafted check must not compare the words.
    """
    script = source.solution[path].decode(errors="replace")
    module = ast.parse(source.solution[path])
    for call in (node for node in ast.walk(module) if _is_call_of(node, ("print",))):
        for node in ast.walk(call):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                node.value = reworded(node.value)
    return Rival(Edit(replace=script, with_=ast.unparse(module), file=path), _REWORDED)


def _by_numbers(check: Check, rivals: list[Rival]) -> Check | None:
    """Replaces a check that failed rivals which pass staff's tests.

    If the rivals only reword the output, the check compares only numbers. Otherwise it is
    dropped.
    """
    if any(rival.function != _REWORDED for rival in rivals):
        return None
    remark = "The tests also pass with other words."
    return replace(check, keys=check.keys | {"match": "numbers"}, remark=remark)


class _Script:
    """Staff's script, written to a folder where it can be run on trial input."""

    def __init__(self, path: str, folder: str) -> None:
        self._path = path
        self._folder = folder

    def output(self, lines: list[str]) -> bytes | None:
        """What the script prints on this input, or None if it fails."""
        typed = "".join(f"{line}\n" for line in lines).encode()
        command = [sys.executable, self._path]
        try:
            done = subprocess.run(
                command, cwd=self._folder, input=typed, capture_output=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Undraftable("it doesn't end") from None
        return None if done.returncode else done.stdout

    def ends(self, lines: list[str]) -> bool:
        return self.output(lines) is not None


def _largest_threshold(script: bytes) -> int:
    """The largest modest number that the script compares something with, and at least 20."""
    comparisons = [node for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Compare)]
    sides = [side for node in comparisons for side in (node.left, *node.comparators)]
    constants = [side.value for side in sides if isinstance(side, ast.Constant)]
    return max([_MODEST, *(n for n in constants if type(n) is int and n <= _LARGEST_THRESHOLD)])


def _inputs(script: _Script, largest: int) -> tuple[list[Given], str]:
    """The strategies for the check's `given`, and the expression for its `stdin`."""
    strategy = f"lists(integers(1, {largest}), min_size=1, max_size=6)"
    numbers = Given("numbers", strategy, [f"from 1 to {largest}"])
    # The fewest lines of "3" with which the script ends well. None suggests that the script reads
    # until a stop word.
    count = next((n for n in range(_MOST_READS + 1) if script.ends(["3"] * n)), None)
    if count is None:
        for ending in _ENDINGS:
            if script.ends(["3", "4", ending]) and script.ends(["3", "4", "5", ending]):
                return [numbers], f"numbers + [{ending!r}]"
        raise Undraftable("no lines of numbers or words make it end")
    if count <= 1 and script.output(["3", "4", "5"]) != script.output(["3"]):  # it reads to the end
        return [numbers], "numbers"
    if count == 4 and not script.ends(["5", "3", "3", "3"]):  # the first says how many follow
        return [numbers], "[len(numbers), *numbers]"
    if count > 1:  # a threshold may be for another of the lines
        largest = _MODEST
    given = []
    for line in range(count):
        takes_word = script.ends(["3"] * line + ["apple"] + ["3"] * (count - line - 1))
        assumed = "a word" if takes_word else f"a whole number from 1 to {largest}"
        strategy = _WORD if takes_word else f"integers(1, {largest})"
        given.append(Given(f"line{line + 1}", strategy, [assumed]))
    return given, f"[{', '.join(each.name for each in given)}]" if given else ""


def _is_call_of(node: ast.AST, names: tuple[str, ...]) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in names
