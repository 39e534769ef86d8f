"""Records a line-by-line trace of the student's code, for a report to show.

`trials.py` wraps a call with `Tracer.traced` when the grader asks for a trace. An entry such as
`["lab.py", 4, "total", "n = 3"]` says that line 4, in the function `total`, set `n` to 3. In this
file, a *step* is one such entry.
"""

from __future__ import annotations

import os
import reprlib
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from grader.worker import setup

# A longer trace would not help a student, and is left out altogether.
_MOST_STEPS = 300
# The most variables that one step shows.
_MOST_CHANGES = 4

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxset = _brief.maxdict = 10
_brief.maxstring = _brief.maxother = 40


class Tracer:
    """Each entry of the trace is a file, a line, a function, and what running the line did."""

    def __init__(self, files: list[str]) -> None:
        self._files = {os.path.join(setup.folder, *name.split("/")): name for name in files}
        self.steps: list[list[Any]] = []

    def traced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """The function, with its steps recorded."""

        def run(*arguments: Any) -> Any:
            sys.settrace(self._enter)
            try:
                return function(*arguments)
            finally:
                sys.settrace(None)

        return run

    def _enter(self, frame: FrameType, event: str, value: Any) -> Any:
        """Python calls this for each new call. Returns the function that traces its
        lines, if any.
        """
        code = frame.f_code
        # Comprehensions are functions only in some versions of Python.
        if code.co_filename not in self._files or code.co_name.startswith("<"):
            return None
        variables = _variables(frame)
        step = self._add(frame, code.co_firstlineno)
        # A call's first step is its `def` line, and shows the arguments.
        step[3] = _listed(variables)

        def follow(frame: FrameType, event: str, value: Any) -> Any:
            nonlocal variables, step
            before, variables = variables, _variables(frame)
            changed = {name: text for name, text in variables.items() if before.get(name) != text}
            # An event comes before its line runs, so these changes belong to the previous step.
            step[3] = _listed(changed) or step[3]
            if event == "return" and not sys.exc_info()[0]:
                step[3] = f"gives {_text(value)}"
            elif event == "line" and frame.f_lineno != step[1]:
                step = self._add(frame, frame.f_lineno)
            return follow

        return follow

    def _add(self, frame: FrameType, line: int) -> list[Any]:
        code = frame.f_code
        self.steps.append([self._files[code.co_filename], line, code.co_name, ""])
        if len(self.steps) > _MOST_STEPS:  # too long to be of help, so the rest runs at full speed
            sys.settrace(None)
        return self.steps[-1]

    def report(self) -> dict[str, Any]:
        """The steps as fields of a reply, unless there were too many."""
        return {"trace": self.steps} if len(self.steps) <= _MOST_STEPS else {}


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
