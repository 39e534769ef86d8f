"""Records a line-by-line trace of the student's code, for a report to show.

`trials.py` starts a `Tracer` before a call when the grader asks for a trace. An entry such as
`["lab.py", 4, "total", "n = 3"]` says that line 4, in the function `total`, set `n` to 3. The entry
of an `if` or a loop also says which way the code went. In this file, a *step* is one such entry.
"""

from __future__ import annotations

import _ast
import contextlib
import functools
import os
import reprlib
import sys
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple
from warnings import catch_warnings

from grader.worker import setup

# A longer trace would not help a student, and is left out altogether.
_MOST_STEPS = 300
# The most variables that one step shows.
_MOST_CHANGES = 4

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxset = _brief.maxdict = 10
_brief.maxstring = _brief.maxother = 40


_SIGNS = {"Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=", "Eq": "==", "NotEq": "!="}
_SIGNS |= {"In": "in", "NotIn": "not in"}
# Reading or indexing a value of these types runs none of the student's code.
_PLAIN = (int, float, bool, str, list, tuple, dict, set, type(None))


class _Branch(NamedTuple):
    """An `if`, a `while` or a `for`, with the lines of its heading and of its body."""

    node: Any
    heading: range
    body: range

    def outcome(self, line: int, rounds: dict[range, int], frame: FrameType) -> str:
        """What it means that `line` runs after the heading. `rounds` counts each loop's rounds."""
        is_taken = line in self.body
        count = rounds[self.body] = rounds.get(self.body, 0) + is_taken
        if not is_taken and not isinstance(self.node, _ast.If):
            return f"the loop ran {count} time{'s' * (count != 1)}"
        if isinstance(self.node, _ast.For):
            return ""
        return _with_values(self.node.test, frame) + str(is_taken)


def _with_values(test: Any, frame: FrameType) -> str:
    """`5 < 5 is ` for the test `x < seq[i]`. Empty unless it only compares plain variables."""
    plain = {name: value for name, value in frame.f_locals.items() if type(value) in _PLAIN}
    with contextlib.suppress(Exception):
        (operator,), (right,) = test.ops, test.comparators
        sides = [_compiled(side) for side in (test.left, right)]
        names = {name for side in sides for name in side.co_names}
        # A comprehension has code of its own, which could call anything.
        is_nested = any(hasattr(part, "co_names") for side in sides for part in side.co_consts)
        if names <= {*plain, "len"} and not is_nested:
            one, other = (_text(eval(side, plain)) for side in sides)
            return f"{one} {_SIGNS[type(operator).__name__]} {other} is "
    return ""


@functools.cache
def _compiled(expression: Any) -> CodeType:
    return compile(_ast.Expression(expression), "", "eval")


class Tracer:
    """Each entry of the trace is a file, a line, a function, and what running the line did."""

    def __init__(self, files: list[str]) -> None:
        self._files = {os.path.join(setup.folder, *name.split("/")): name for name in files}
        self._branches: dict[str, dict[int, _Branch]] = {}  # by file, and by a heading's line
        self.steps: list[list[Any]] = []

    def enter(self, frame: FrameType, event: str, value: Any) -> Any:
        """The argument for `sys.settrace`. Returns the function that traces a new call's lines."""
        code = frame.f_code
        # Comprehensions are functions only in some versions of Python.
        if code.co_filename not in self._files or code.co_name.startswith("<"):
            return None
        branches = self._branches_of(code.co_filename)
        rounds: dict[range, int] = {}
        is_raising = False
        variables = _variables(frame)
        step = self._add(frame, code.co_firstlineno)
        # A call's first step is its `def` line, and shows the arguments.
        step[3] = _listed(variables)

        def follow(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal variables, step, is_raising
            before, variables = variables, _variables(frame)
            line = frame.f_lineno if event == "line" else 0
            branch = None if is_raising or event == "exception" else branches.get(step[1])
            # A `for` sets its variable in each round, even to the value that it already had.
            if branch and line in branch.body:
                before.pop(getattr(getattr(branch.node, "target", None), "id", ""), None)
            changed = {name: text for name, text in variables.items() if before.get(name) != text}
            # An event comes before its line runs, so these changes belong to the previous step.
            step[3] = _listed(changed) or step[3]
            if event == "exception" and value[0] is not StopIteration:
                is_raising, step[3] = True, f"raises {value[0].__name__}"
            if branch and line not in branch.heading:
                step[3] = _joined(step[3], branch.outcome(line, rounds, frame))
            if event == "return" and not is_raising:
                ending = "the function ends and gives" if branch else "gives"
                step[3] = _joined(step[3], f"{ending} {_text(value)}")
            elif line and line != step[1]:
                # A loop that is reached from outside counts from 0 again.
                if (ahead := branches.get(line)) and not line <= step[1] < ahead.body.stop:
                    rounds.pop(ahead.body, 0)
                is_raising, step = False, self._add(frame, line)
            return follow

        return follow

    def _branches_of(self, path: str) -> dict[int, _Branch]:
        if path not in self._branches:
            found = self._branches[path] = {}
            # The code may have changed its own file. The import has already given any warning.
            with (
                contextlib.suppress(Exception),
                open(path, "rb") as file,
                catch_warnings(record=True),
            ):
                for branch in _branches_in(compile(file.read(), path, "exec", _ast.PyCF_ONLY_AST)):
                    found.update(dict.fromkeys(branch.heading, branch))
        return self._branches[path]

    def _add(self, frame: FrameType, line: int) -> list[Any]:
        code = frame.f_code
        self.steps.append([self._files[code.co_filename], line, code.co_name, ""])
        if len(self.steps) > _MOST_STEPS:  # too long to be of help, so the rest runs at full speed
            sys.settrace(None)
        return self.steps[-1]

    def report(self) -> dict[str, Any]:
        """The steps as fields of a reply, unless there were too many."""
        return {"trace": self.steps} if len(self.steps) <= _MOST_STEPS else {}


def _branches_in(node: Any) -> Iterator[_Branch]:
    """The branches in a syntax tree. A branch whose body shares its line has an empty heading."""
    if (kind := type(node).__name__) in ("If", "While", "For"):
        body = range(node.body[0].lineno, node.body[-1].end_lineno + 1)
        last = (node.iter if kind == "For" else node.test).end_lineno
        yield _Branch(node, range(node.lineno, body.start if last < body.start else 0), body)
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        for inner in getattr(node, field, ()):
            yield from _branches_in(inner)


def _joined(*effects: str) -> str:
    return "; ".join(filter(None, effects))


def _variables(frame: FrameType) -> dict[str, str]:
    return {name: _text(value) for name, value in frame.f_locals.items() if not callable(value)}


def _listed(variables: dict[str, str]) -> str:
    return ", ".join(f"{name} = {text}" for name, text in list(variables.items())[:_MOST_CHANGES])


def _text(value: object) -> str:
    if type(value).__repr__ is object.__repr__:
        return f"<{type(value).__name__}>"
    try:
        return _brief.repr(value)[:80]
    except Exception:
        return "?"
