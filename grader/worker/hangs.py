"""Names the function in which a job hangs, so that a later job can be stopped sooner there.

`budget.py` calls `mark_calls` halfway to a time limit, and `hanging_function` at the limit. A
function *hangs* if a single call lasted that whole time, and has reached a `while` loop. Code that
is merely slow usually looks different: it makes many short calls, recurses, or has only `for`
loops. Student code that misleads this module harms only its own score.
"""

from __future__ import annotations

import contextlib
import sys
from types import FrameType

from grader.worker import tracebacks

_DEEPEST_STACK = 200  # a deeper stack is a recursion, and walking it would take memory
# The student's files. A loop in staff's driver does not count, since it serves many functions.
own_files: list[str] = []
_mark: object = object()


def mark_calls(frame: FrameType | None) -> None:
    """Marks the calls that are in progress.

    Holding their frames would keep their variables alive, so the mark is put in `f_trace`, which
    Python ignores while nothing traces.
    """
    global _mark
    _mark = mark = lambda *_: None
    if not sys.gettrace():
        for call in _calls(frame):
            call.f_trace = mark


def hanging_function(frame: FrameType | None) -> str:
    """Names the function that hangs and its callers, as in `task.py:3 task.py:12`. May be empty."""
    calls = [call for call in _calls(frame) if call.f_trace is _mark and _file_of(call)]
    places = [f"{_file_of(call)}:{call.f_code.co_firstlineno}" for call in calls]
    is_recursive = len(set(places)) < len(places)
    if calls and not is_recursive and _is_own_function(calls[0]):
        with contextlib.suppress(OSError), open(calls[0].f_code.co_filename, "rb") as file:
            _, line, _ = tracebacks.stack(calls[0])[-1]
            lines = file.read().splitlines()[calls[0].f_code.co_firstlineno : line]
            if any(text.lstrip().startswith((b"while ", b"while(")) for text in lines):
                return " ".join(places)
    return ""


def _calls(frame: FrameType | None) -> list[FrameType]:
    """The frames of the stack, innermost first. Empty if the stack is very deep."""
    calls: list[FrameType] = []
    while frame and len(calls) < _DEEPEST_STACK:
        calls.append(frame)
        frame = frame.f_back
    return [] if frame else calls


def _file_of(call: FrameType) -> str:
    return tracebacks.path_in_folder(call.f_code.co_filename)


def _is_own_function(call: FrameType) -> bool:
    return _file_of(call) in own_files and call.f_code.co_name != "<module>"
