"""Turns exceptions and call stacks into JSON data, for the replies that the worker sends.

When student code raises, `describe` gives, for example, `{"names": ["KeyError", ...], "text":
"'a'", "frames": [["lab.py", 4, "lookup"]]}`. When it runs out of time, `stack` gives just the
frames. Only frames of files in the job's folder are kept, so students see no code of the grader or
of libraries. The grader words the failure from this data.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import CodeType, FrameType, ModuleType, TracebackType
from typing import Any

from grader.worker import setup, shown_calls, streams
from grader.worker.platform import refusals

_ENDS = 200  # frames kept at each end of a stack
# A driver (staff's code in the sandbox) can log calls for the report to show. A long log is cut to
# this many lines: the first `_FIRST_SHOWN`, and the rest from the end.
_MOST_SHOWN = 60
_FIRST_SHOWN = 10
_BUILTINS_SINCE_3_11 = ("BaseExceptionGroup", "ExceptionGroup", "PythonFinalizationError")
_IN_A_FUNCTION = 1  # inspect.CO_OPTIMIZED, without importing inspect


def observations(printed_limit: int = 2000) -> dict[str, Any]:
    """What the code has printed, and what a driver has shown, since the last call."""
    seen: dict[str, Any] = dict(streams.printed(printed_limit))
    calls = shown_calls.calls
    if calls:
        if len(calls) > _MOST_SHOWN:
            extra = len(calls) - _MOST_SHOWN
            calls[_FIRST_SHOWN : _FIRST_SHOWN + extra] = [f"# ... {extra} more lines"]
        seen["shown"] = [call[:1500] for call in calls]
        calls.clear()
    return seen


def describe(error: BaseException) -> dict[str, Any]:
    """An exception as plain data. `Raised` in `session/replies.py` explains the fields."""
    places = []
    link = error.__traceback__
    while link:
        places.append((link.tb_frame, link.tb_lineno))
        link = link.tb_next
    frames = _own_frames(places)
    if isinstance(error, MemoryError):
        places.clear()
        error.__traceback__ = None  # frees what the frames hold
    try:
        text = str.__str__(str(error))[:1000].replace(setup.folder + os.sep, "")
    except Exception:
        text = ""
    described: dict[str, Any] = {
        "names": [kind.__name__ for kind in type(error).__mro__[:-1]],
        "text": text,
        "frames": frames,
    }
    if isinstance(error, SyntaxError) and (file := path_in_folder(error.filename or "")):
        line = error.lineno if type(error.lineno) is int else 1
        column = error.offset if type(error.offset) is int else 0
        described.update(text=str(error.msg), syntax=[file, line, column])
    elif isinstance(error, AttributeError | NameError) and isinstance(error.name, str):
        described.update(name=error.name, near=_names_near(error, places))
        if isinstance(error, NameError) and places:
            described["unused"] = _unused_parameters(places[-1][0].f_code)
    # Note any sign that the sandbox's restrictions, and not the student, caused the error.
    if suspects := refusals.suspects(error):
        described["suspects"] = suspects
    if _may_need_newer_python(error):
        described["version_dependent"] = True
    return described


def _may_need_newer_python(error: BaseException) -> bool:
    """Whether the code might have worked on a newer Python than the Python that runs it."""
    if isinstance(error, SyntaxError | ImportError):
        return True
    link = _last_own_link(error.__traceback__)
    if link is None:
        return False
    if isinstance(error, AttributeError):
        return _is_standard(error.obj)
    code = link.tb_frame.f_code
    if isinstance(error, NameError):
        # From 3.14 on, an annotation may name what is defined further down.
        return error.name in _BUILTINS_SINCE_3_11 or not code.co_flags & _IN_A_FUNCTION
    if isinstance(error, TypeError):
        import opcode

        # A failed call may have used a newer argument. In some versions, a call's position points
        # at the CACHE slots after the instruction. Outside functions, an annotation may have
        # failed.
        step = opcode.opname[code.co_code[link.tb_lasti]]
        return "CALL" in step or step == "CACHE" or not code.co_flags & _IN_A_FUNCTION
    return False


def _last_own_link(link: TracebackType | None) -> TracebackType | None:
    """The innermost entry of a traceback that is in the job's folder."""
    last = None
    while link:
        if path_in_folder(link.tb_frame.f_code.co_filename):
            last = link
        link = link.tb_next
    return last


def _is_standard(owner: object) -> bool:
    """Whether this is a module or a class of the standard library, or an instance of one."""
    if owner is None:
        return False
    if type(owner) is ModuleType:
        module = vars(owner).get("__name__")
    else:
        kind = owner if issubclass(type(owner), type) else type(owner)
        module = getattr(kind, "__module__", "")
    return type(module) is str and module.partition(".")[0] in sys.stdlib_module_names


def stack(frame: FrameType | None) -> list[list[Any]]:
    """The file, line and function of each caller in the job's folder, outermost first."""
    places = []
    while frame:
        places.append((frame, frame.f_lineno or _line_before(frame)))
        frame = frame.f_back
    return _own_frames(places[::-1])


def _line_before(frame: FrameType) -> int:
    """Returns the nearest earlier line, for a frame whose instruction has no line number.

    A timeout's signal is often handled at the jump back to a loop's start, which may have none.
    """
    lines = (line for start, _, line in frame.f_code.co_lines() if line and start <= frame.f_lasti)
    return [frame.f_code.co_firstlineno, *lines][-1]


def _own_frames(places: list[tuple[FrameType, int]]) -> list[list[Any]]:
    if len(places) > 2 * _ENDS:
        places = places[:_ENDS] + places[-_ENDS:]
    frames = [
        [*locate(frame.f_code.co_filename, line or 0), frame.f_code.co_name]
        for frame, line in places
    ]
    return [frame for frame in frames if frame[0]]


def _in_folder(filename: str, line: int) -> tuple[str, int]:
    return path_in_folder(filename), line


locate: Callable[[str, int], tuple[str, int]] = _in_folder
"""Gives the student's file and line for a line of some code. The file is empty for other code."""


def path_in_folder(filename: str) -> str:
    """A file's path from the job's folder. Empty for a file that lies elsewhere."""
    folder = setup.folder + os.sep
    return filename[len(folder) :].replace(os.sep, "/") if filename.startswith(folder) else ""


def _names_near(error: Exception, places: list[tuple[FrameType, int]]) -> list[str]:
    """Lists the names that exist where a lookup failed, so a report can suggest a spelling."""
    names: list[str] = []
    if isinstance(error, AttributeError):
        owner = error.obj
        names = [*vars(owner)] if isinstance(owner, ModuleType) else [*object.__dir__(owner)]
    elif places:
        frame = places[-1][0]
        names = [*frame.f_code.co_varnames, *frame.f_globals, *frame.f_builtins]
    return [name for name in names if isinstance(name, str) and name[:2] != "__"][:400]


def _unused_parameters(code: CodeType) -> list[str]:
    """The parameters that a function never mentions. An unknown name may be meant for one."""
    import dis

    used = {"self", "cls", *code.co_cellvars}
    for step in dis.get_instructions(code):
        if "FAST" in step.opname:  # from Python 3.13 on, one instruction may have two variables
            used.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    return [name for name in code.co_varnames[: code.co_argcount] if name not in used]
