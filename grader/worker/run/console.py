"""A program's standard streams. It notes what was shown before each read, as at a terminal."""

from __future__ import annotations

import builtins
import io
import itertools
import os
import sys
import tempfile
from typing import Any

from grader.worker import budget, setup, streams, tracebacks

_MAX_READS = 10_000  # later ones are served, and not noted
_MAX_READS_AT_END = 1000  # code that goes on reading after these is asking again and again
_MAX_PROMPT = 5000


class Console:
    """Takes over the process's streams, `input`, and the other ways to read descriptor 0."""

    def __init__(self, typed: str) -> None:
        data = typed.encode(errors="replace")
        self._typed = typed
        self.keyboard = _Keyboard(data, self)
        self.reads: list[dict[str, Any]] = []
        self._cuts: list[int] = []  # how much had been printed at each read
        self._is_in_input = False
        self._open, self._read = io.open, os.read
        # Real files, for child processes and for code that writes to a descriptor.
        self._files = [_file_at(0, data), _file_at(1), _file_at(2)]
        self._stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
        self._stderr = _Messages(streams.err, "utf-8", "backslashreplace", newline="\n")
        for name, stream in (
            ("stdin", self.open(0)),
            ("stdout", self._stdout),
            ("stderr", self._stderr),
        ):
            vars(sys).update({name: stream, f"__{name}__": stream})
        vars(builtins).update(input=self.input, open=self.open)
        vars(io).update(open=self.open)
        vars(os).update(read=self.read)
        streams.out.elsewhere = self.unreported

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
            return self._open(file, mode, *arguments, **options)
        reader = io.BufferedReader(self.keyboard)
        return reader if "b" in mode else io.TextIOWrapper(reader, "utf-8")

    def read(self, descriptor: int, count: int, /) -> bytes:
        """Stands in for `os.read`."""
        if descriptor == 0:
            self.note_read()
        return self._read(descriptor, count)

    def note_read(self, prompt: str = "") -> None:
        """Notes that the program reads now. `prompt`, from `input`, is kept apart from output."""
        if self._is_in_input or len(self.reads) == _MAX_READS:
            return
        self._flush()
        self._cuts.append(self._files[1].seek(0, os.SEEK_END))
        frames = tracebacks.stack(sys._getframe())[-4:]
        self.reads.append(
            {
                "line": self.keyboard.lines_read,
                "prompt": prompt[-_MAX_PROMPT:],
                "places": [[file, line] for file, line, _ in frames],
                **self._stderr.take(),
            }
        )

    def complain(self, message: object) -> None:
        """Does what Python does with the argument of `sys.exit("message")`."""
        self._stderr.write_own(f"{message}\n")

    def printed(self, start: int = 0) -> bytes:
        """Standard output from `start` on, or one byte more than may be kept."""
        self._flush()
        return _content(self._files[1], start)

    def unreported(self) -> bytes:
        """What a terminal would show of a run that is stopped: output, prompts and input."""
        *pieces, closing = self._pieces(self.printed())
        typed = self._typed.splitlines(keepends=True)
        ends = [*(read["line"] for read in self.reads[1:]), self.keyboard.lines_read]
        shown = (
            piece + read["prompt"] + ("".join(typed[read["line"] : end]) or "^D\n")
            for piece, read, end in zip(pieces, self.reads, ends, strict=False)
        )
        return ("".join(shown) + closing).encode(errors="replace")

    def transcript(self, printed: bytes) -> dict[str, Any]:
        """The reply's fields: `pieces` were printed before, between and after the `reads`."""
        pieces = self._pieces(printed)
        last, lines_read = self._stderr.take(), self.keyboard.lines_read
        last["stderr"] += _content(self._files[2]).decode(errors="replace")
        return {"pieces": pieces, "reads": self.reads, "lines_read": lines_read, **last}

    def _pieces(self, printed: bytes) -> list[str]:
        spans = itertools.pairwise([0, *self._cuts, len(printed)])
        return [printed[start:end].decode(errors="replace") for start, end in spans]

    def _flush(self) -> None:
        for stream in (sys.stdout, self._stdout, sys.stderr, self._stderr):
            try:
                stream.flush()
            except (OSError, ValueError, AttributeError, RuntimeError):
                # It is closed, replaced, over the limit or in mid-write.
                continue


class _Keyboard(io.RawIOBase):
    """Gives a line at a time, so that no buffer above it reads ahead."""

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
        self._reads_at_end += not line
        if self._reads_at_end > _MAX_READS_AT_END:
            budget.stop("input", sys._getframe())
        return len(line)

    def readall(self) -> bytes:
        self._console.note_read()
        rest = self.source.read()
        self.lines_read += len(rest.splitlines())
        return rest


class _Messages(io.TextIOWrapper):
    """Standard error, which tells the program's own messages from a library's, such as a log's."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._own: list[str] = []
        self._room = streams.MAX_KEPT  # for what is kept of the whole run
        self._own_room = streams.MAX_KEPT

    def write(self, text: str, /) -> int:
        if sys._getframe(1).f_code.co_filename.startswith(setup.folder):
            return self.write_own(text)
        return super().write(text)

    def write_own(self, text: str) -> int:
        """Writes a message that is the program's own."""
        count = super().write(text)
        if self._own_room > 0:
            self._own.append(text[: self._own_room])
            self._own_room -= count
        return count

    def take(self) -> dict[str, str]:
        """What was written since the last call: all of it, and the program's own part."""
        taken = {"stderr": streams.err.take()[: self._room], "messages": "".join(self._own)}
        self._room -= len(taken["stderr"])
        self._own.clear()
        return taken


def _file_at(descriptor: int, content: bytes = b"") -> Any:
    """Puts a temporary file with this content at a descriptor."""
    file = tempfile.TemporaryFile(buffering=0, dir=setup.folder)  # noqa: SIM115
    file.write(content)
    file.seek(0)
    os.dup2(file.fileno(), descriptor)
    return file


def _content(file: io.RawIOBase, start: int = 0) -> bytes:
    """Reads a file, and leaves its position at the end, where the program goes on writing."""
    size = file.seek(0, os.SEEK_END)
    file.seek(start)
    content = file.read(max(0, min(size - start, streams.MAX_KEPT + 1))) or b""
    file.seek(0, os.SEEK_END)
    return content
