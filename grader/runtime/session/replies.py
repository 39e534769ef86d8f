"""Declares the shape of a reply, and checks it once, where it arrives.

A submission can write any line in place of a reply. Code that reads a checked reply needs no guard,
so an exception in it is a bug of the grader's, and is reported as a fault.

| Shape                       | Fits                                                        |
| --------------------------- | ----------------------------------------------------------- |
| `str`, `int`, `bool`, `None`| A value of just that type.                                  |
| `object`                    | Anything, such as an encoded value, which decoding checks.  |
| `[shape]`                   | A list of any length.                                       |
| `(shape, shape)`            | A list of just these items.                                 |
| `{"a": shape, "b?": shape}` | A mapping that has `a`, may have `b`, and has nothing else. |
| `OneOf(shape, shape)`       | What fits any of them.                                      |
| `Where(shape, test)`        | What fits the shape, and then passes the test.              |
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from grader.runtime.sandbox.job import Stopped, parse_reply

Shape = Any


class OneOf:
    """A shape that fits whatever one of its alternatives fits."""

    def __init__(self, *shapes: Shape) -> None:
        self.shapes = shapes


class Where:
    """A shape with a further test, which sees only values that fit the shape."""

    def __init__(self, shape: Shape, test: Callable[[Any], object]) -> None:
        self.shape = shape
        self.test = test


def _mapping_of(shape: Shape) -> Where:
    """The shape of a mapping with any keys, whose values all have this one."""
    return Where(dict, lambda mapping: all(fits(value, shape) for value in mapping.values()))


WRITTEN = _mapping_of(_mapping_of(str))
"""What code did to files. `compare.written.Written` says what the entries mean."""

FRAMES = [(str, int, str)]
"""The file, line and function of each frame in the job's own folder."""

OBSERVED = {"printed?": str, "stderr?": str, "shown?": [str]}
"""What `worker.tracebacks.observations` adds to a reply, as in `{"value": object, **OBSERVED}`."""

ERROR = {
    "names": Where([str], len),
    "text": str,
    "frames": FRAMES,
    "syntax?": (str, int, int),
    "name?": str,
    "near?": [str],
    "unused?": [str],
    "version_dependent?": bool,
    "suspects?": [str],
}
"""What `worker.tracebacks.describe` makes of an exception."""

_LAST_WORDS = {
    "stopped": str,
    "frames?": FRAMES,
    "text?": str,
    "hang?": str,
    "is_cut_short?": bool,
    **OBSERVED,
}


class Raised(NamedTuple):
    """An exception in the sandbox: a reply's part that has the shape `ERROR`."""

    names: list[str]  # of its class, and then of that class's bases
    text: str
    frames: list[list[Any]]
    syntax: tuple[str, int, int] | None = None  # a syntax error's file, line and column
    name: str = ""  # the variable or attribute that wasn't found
    near: Sequence[str] = ()  # the names that exist in its place
    unused: Sequence[str] = ()  # the parameters that the function with the unknown name never uses
    version_dependent: bool = False  # a newer Python might not have raised it
    suspects: Sequence[str] = ()  # the libraries' functions in which an OSError arose

    @classmethod
    def of(cls, error: dict[str, Any]) -> Raised:
        """Parses an error whose shape has been checked."""
        return cls(**{key: error[key] for key in cls._fields if key in error})


class LastWords(NamedTuple):
    """What a job said as it ended itself. This may come in place of any reply."""

    frames: Sequence[list[Any]] = ()
    hang: str = ""  # names the function that hung: see `worker/hangs.py`
    is_cut_short: bool = False  # it was stopped early, in a function that had hung before
    printed: str = ""
    stderr: str = ""
    shown: Sequence[str] = ()

    @classmethod
    def of(cls, stop: Stopped) -> LastWords:
        """Parses the stop's reply. A reply of another shape says nothing."""
        reply = stop.reply if fits(stop.reply, _LAST_WORDS) else {}
        return cls(**{key: reply[key] for key in cls._fields if key in reply})


def read_reply(line: bytes, shape: Shape) -> dict[str, Any]:
    """Parses a line from a job. Raises Stopped if the job stopped, or the reply doesn't fit."""
    reply = parse_reply(line)
    require_shape(reply, shape)
    return reply


def require_shape(value: Any, shape: Shape) -> None:
    """Raises `Stopped("garbled")` unless a reply, or a part of it that was decoded, fits."""
    if not fits(value, shape):
        raise Stopped("garbled")


def fits(value: Any, shape: Shape) -> bool:
    """Whether a value has the shape."""
    kind = type(value)
    if kind is shape or shape is object:
        return True
    form = type(shape)
    if form is dict:
        return kind is dict and _fields_fit(value, shape)
    if form is list:
        return kind is list and all(map(fits, value, repeat(shape[0])))
    if form is tuple:
        return kind is list and len(value) == len(shape) and all(map(fits, value, shape))
    if form is OneOf:
        return any(map(fits, repeat(value), shape.shapes))
    if form is Where:
        return fits(value, shape.shape) and bool(shape.test(value))
    return value is None and shape is None


def _fields_fit(fields: dict[Any, Any], shapes: dict[str, Shape]) -> bool:
    known = 0
    for key, shape in shapes.items():
        name = key.removesuffix("?")
        if name in fields:
            if type(fields[name]) is not shape and not fits(fields[name], shape):
                return False
            known += 1
        elif name == key:
            return False
    return known == len(fields)
