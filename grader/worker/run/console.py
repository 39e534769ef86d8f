"""Feeds prepared input to student code, and records what was printed before each read.

A `Console` is installed by `program_streams.py` for a whole program, and by `typist.py` for a
function call. If the code prints "Hi", calls `input("Name? ")` and prints "Bye", then `transcript`
has the pieces `["Hi", "Bye"]` (with their newlines) and one read, with the prompt "Name? ". Keeping
prompts apart lets the grader treat them differently from other output.
"""

from __future__ import annotations

import builtins
import io
import itertools
import sys
from collections.abc import Callable
from typing import Any, Protocol

from grader.worker import budget, tracebacks

# Reads beyond this number still get input, but are not recorded.
_MAX_READS = 10_000
# Code that reads this often after the input has ended is stuck in a retry loop, and is stopped.
_MAX_READS_AT_END = 1000
_MAX_PROMPT = 5000


class Screen(Protocol):
    """Where the code's output goes."""

    def printed(self, start: int = 0) -> bytes:
        """Standard output from `start` on."""

    def take_stderr(self) -> dict[str, str]:
        """The `stderr` and the code's own `messages` on it, since the last call."""


class Console:
    """A keyboard with all of the input typed ahead, and a record of each read."""

    def __init__(self, typed: str, screen: Screen) -> None:
        self.keyboard = _Keyboard(typed.encode(errors="replace"), self)
        self.screen = screen
        self._typed = typed
        self._reads: list[dict[str, Any]] = []
        self._cuts = [0]  # how many bytes had been printed at the start, and at each read
        self._is_in_input = False
        self._real_open = builtins.open

    def input(self, prompt: object = "", /) -> str:
        """Stands in for the builtin `input`."""
        self.note_read(str(prompt))
        self._is_in_input = True
        try:
            line = sys.stdin.readline()
        finally:
            self._is_in_input = False
        if not line:
            raise EOFError("EOF when reading a line")
        return str(line).removesuffix("\n")

    def open(self, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        """Stands in for `open`, so that a read of standard input is noted however it is opened."""
        if type(file) not in (int, str) or file not in (0, "/dev/stdin"):
            return self._real_open(file, mode, *arguments, **options)
        reader = io.BufferedReader(self.keyboard)
        return reader if "b" in mode else io.TextIOWrapper(reader, "utf-8")

    def read(self, count: int, real_read: Callable[[int, int], bytes]) -> bytes:
        """Stands in for `os.read(0, count)`, which gets as much of the input as it asks for."""
        self.note_read()
        return real_read(0, count)

    def note_read(self, prompt: str = "") -> None:
        """Notes that the program reads now. `prompt`, from `input`, is kept apart from output."""
        # `input` has already recorded the read that it is making.
        if self._is_in_input or len(self._reads) == _MAX_READS:
            return
        self._cuts.append(self._cuts[-1] + len(self.screen.printed(self._cuts[-1])))
        # Record where the read happened: the four innermost calls in the job's own files.
        frames = tracebacks.stack(sys._getframe())[-4:]
        self._reads.append(
            {
                "line": self.keyboard.lines_read,
                "prompt": prompt[-_MAX_PROMPT:],
                "places": [[file, line] for file, line, _ in frames],
                **self.screen.take_stderr(),
            }
        )

    def unreported(self) -> bytes:
        """What a terminal would show of a run that is stopped: output, prompts and input."""
        *pieces, closing = self._pieces(self.screen.printed())
        typed = [f"{line}\n" for line in self._typed.splitlines()]
        ends = [*(read["line"] for read in self._reads[1:]), self.keyboard.lines_read]
        shown = (
            piece + read["prompt"] + ("".join(typed[read["line"] : end]) or "^D\n")
            for piece, read, end in zip(pieces, self._reads, ends, strict=False)
        )
        return ("".join(shown) + closing).encode(errors="replace")

    def transcript(self, printed: bytes) -> dict[str, Any]:
        """The dialogue, whose `pieces` were printed before, between and after the `reads`."""
        return {
            "pieces": self._pieces(printed),
            "reads": self._reads,
            "lines_read": self.keyboard.lines_read,
            **self.screen.take_stderr(),
        }

    def _pieces(self, printed: bytes) -> list[str]:
        spans = itertools.pairwise([*self._cuts, len(printed)])
        return [printed[start:end].decode(errors="replace") for start, end in spans]


class _Keyboard(io.RawIOBase):
    """Raw standard input. It gives a line at a time, so that buffering cannot hide later reads."""

    name = "<stdin>"

    def __init__(self, data: bytes, console: Console) -> None:
        self.lines_read = 0
        self._reads_at_end = 0
        self.source: io.BufferedIOBase = io.BytesIO(data)
        self._console = console

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def close(self) -> None:
        """Stays open, since several readers may share it."""

    def readinto(self, buffer: Any) -> int:
        self._console.note_read()
        line = self.source.readline(len(buffer))
        buffer[: len(line)] = line
        # The input's last line may have no line break. A line that fills the buffer goes on.
        self.lines_read += line.endswith(b"\n") or 0 < len(line) < len(buffer)
        self._stop_if_endless(line)
        return len(line)

    def readall(self) -> bytes:
        self._console.note_read()
        rest = self.source.read()
        self.lines_read += len(rest.splitlines())
        self._stop_if_endless(rest)
        return rest

    def _stop_if_endless(self, data: bytes) -> None:
        """Stops code that keeps reading although the input has ended, as a retry loop may."""
        self._reads_at_end += not data
        if self._reads_at_end > _MAX_READS_AT_END:
            budget.stop("input", sys._getframe())
