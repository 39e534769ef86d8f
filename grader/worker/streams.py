"""Replaces `sys.stdin`, `sys.stdout` and `sys.stderr` for the student's code.

`job.py` calls `install` once. Output then goes into two *sinks*, which are buffers in memory, and
`printed` collects it for a reply, as in `{"printed": "hi"}`. Reading input raises `NoInput`, unless
the check supplies input. The same streams serve every case in a job, so they survive being closed
or detached by student code.
"""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from typing import Any

# A sink stops keeping output once it has more than this many bytes.
MAX_KEPT = 1_000_000


class NoInput(EOFError):
    """The code asked for input where none is given."""


class Breakpoint(Exception):
    """The code called `breakpoint()`. A debugger would take the check's input for its commands."""


def _refuse_breakpoint(*_: object, **__: object) -> None:
    raise Breakpoint


class Sink(io.RawIOBase):
    """Keeps the start of what is written. A flood costs time, but no memory."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.name = "<stdout>" if descriptor == 1 else "<stderr>"
        self.kept = bytearray()
        # While a console records a program's output, this function fetches the output from the
        # console.
        self.elsewhere: Callable[[], bytes] | None = None

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def close(self) -> None:
        """Stays open for the next case."""

    def write(self, data: Any) -> int:
        if len(self.kept) <= MAX_KEPT:
            self.kept += data[: MAX_KEPT + 1]
        return len(data)

    def take(self) -> str:
        """Returns what was kept, and forgets it."""
        text = self.kept.decode(errors="replace")
        self.kept.clear()
        return text


class _Silence(io.RawIOBase):
    """Standard input. Reading raises `NoInput` unless a check has set `keyboard`."""

    name = "<stdin>"
    keyboard: io.RawIOBase | io.BytesIO | None = None  # for a check that has `stdin` or a `player`
    on_read: Callable[[], None] | None = None  # set while a module is being imported

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def close(self) -> None:
        """Stays open for the next case, though `exit()` closes it."""

    def readinto(self, buffer: Any) -> int:
        if self.keyboard:
            return self.keyboard.readinto(buffer) or 0
        if self.on_read:
            self.on_read()
        raise NoInput("there is no input to read")


def _text_stream(raw: Any) -> io.TextIOWrapper:
    stream = io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="\n")
    vars(stream)["detach"] = lambda: raw  # and stays usable for the next case
    return stream


out, err = Sink(1), Sink(2)
silence = _Silence()
stdin, stdout, stderr = _text_stream(silence), _text_stream(out), _text_stream(err)
_usual: Any = stdout  # what `sys.stdout` is when a case starts
_replaced: list[object] = []  # a stream that was freed would close its descriptor


def install() -> None:
    """Puts these streams in place of the real ones."""
    _replaced.extend((sys.stdin, sys.stdout, sys.stderr))
    restore()
    vars(sys).update(__stdin__=stdin, __stdout__=stdout, __stderr__=stderr)
    sys.breakpointhook = _refuse_breakpoint


def restore() -> None:
    """Undoes a case's replacement of a stream."""
    sys.stdin, sys.stdout, sys.stderr = stdin, _usual, stderr


def settle() -> None:
    """Makes a `sys.stdout` that student code set on import the stream that each case starts with.

    A stream opened directly on descriptor 1 would bypass the sink, so ours is put back instead.
    """
    global _usual
    beneath = getattr(sys.stdout, "buffer", None)
    beneath = getattr(beneath, "raw", beneath)
    if isinstance(beneath, io.FileIO) and beneath.name == 1:
        _replaced.append(sys.stdout)
        sys.stdout = stdout
    _usual = sys.stdout


def flush() -> None:
    """Moves what is buffered into the sinks."""
    try:
        if sys.stdout is not stdout:
            sys.stdout.flush()
        stdout.flush()
        stderr.flush()
    except Exception:  # the student replaced or detached a stream, or a signal came mid-write
        pass


def printed(limit: int = 2000) -> dict[str, str]:
    """What was written since the last call, as fields of a reply."""
    flush()
    if out.elsewhere:
        out.write(out.elsewhere())
    if not (out.kept or err.kept):
        return {}
    sinks = (("printed", out), ("stderr", err))
    return {name: sink.take()[:limit] for name, sink in sinks if sink.kept}
