"""Ends a job early if it is certain that its loop will run until the time is up.

That is so for a `while` that only computes with plain data, once it is in the same state twice.
Any other loop gets its whole budget, so no score depends on this.
"""

from __future__ import annotations

import _thread
import ast
import signal
import sys
from types import FrameType
from typing import Any

from grader.worker import budget
from grader.worker.run.loop_states import States, is_pure

_BARE_LOOP = "while True:\n    pass"  # on one line, Python 3.10 traces no step of it
_MOST_STEPS = 300


def watch() -> None:
    """Has each budget from now on start with a look at the loop that is running."""
    budget.look_early(_look)


def _look(frame: FrameType) -> None:
    handlers = {signal.getsignal(number) for number in signal.valid_signals() - {signal.SIGPROF}}
    has_handler = any(map(callable, handlers - {signal.default_int_handler}))
    if has_handler or _thread._count() or sys.gettrace():
        return
    with open(frame.f_code.co_filename, "rb") as file:
        tree = ast.parse(file.read())
    loops = [node for node in ast.walk(tree) if isinstance(node, ast.While)]
    for loop in loops:  # the outermost comes first
        if frame.f_lineno in _lines(loop) and is_pure(loop):
            if ast.unparse(loop) == _BARE_LOOP:
                budget.stop("time", frame)
            watch = _Watch(loop)
            frame.f_trace = watch.step
            sys.settrace(watch.call)
            return


class _Watch:
    """Follows one pure loop for some steps."""

    def __init__(self, loop: ast.While) -> None:
        self._lines = _lines(loop)
        self._states = States(loop)
        self._seen: set[str] = set()
        self._has_called = False

    def call(self, *_: object) -> None:
        """The trace function for new frames, as of a property. What those do is not followed."""
        self._has_called = bool(self._seen)  # before the first step, it is the timer's handler

    def step(self, frame: FrameType, event: str, _: object) -> Any:
        """The frame's trace function."""
        is_in_loop = event == "line" and frame.f_lineno in self._lines
        if is_in_loop and not self._has_called and len(self._seen) < _MOST_STEPS:
            try:
                state = self._states.of(frame)
            except Exception:  # `NotPlain`, or a number too long to write
                state = ""
            if state in self._seen:
                budget.stop("time", frame)
            if state:
                self._seen.add(state)
                return self.step
        frame.f_trace = None
        sys.settrace(None)
        return None


def _lines(loop: ast.While) -> range:
    return range(loop.lineno, (loop.body[-1].end_lineno or loop.lineno) + 1)
