"""Sets up standard input, output and error for a check that runs a whole program.

The descriptors 0, 1 and 2 become temporary files, so that `os.write(1, ...)` and child processes
work too. Reads go through a `Console`, which supplies the check's input and records the prompts.
The console in turn calls `printed` and `take_stderr` here, to learn what the program wrote before
each read.
"""

from __future__ import annotations

import builtins
import contextlib
import io
import os
import sys
from typing import Any

from grader.worker import setup, streams
from grader.worker.run.console import Console


class ProgramStreams:
    """Replaces the process's streams for the rest of its life. `typed` is the program's input."""

    def __init__(self, typed: str) -> None:
        self._files = [_file_at(0, typed.encode(errors="replace")), _file_at(1), _file_at(2)]
        self._stdout = open(1, "w", encoding="utf-8", closefd=False)  # noqa: SIM115
        self._stderr = _Messages(streams.err, "utf-8", "backslashreplace", newline="\n")

    def install(self, console: Console) -> None:
        """Has each read of standard input go through the console."""
        real_read = os.read

        def read(descriptor: int, count: int, /) -> bytes:
            return real_read(descriptor, count) if descriptor else console.read(count, real_read)

        replacements = {"stdin": console.open(0), "stdout": self._stdout, "stderr": self._stderr}
        for name, stream in replacements.items():
            vars(sys).update({name: stream, f"__{name}__": stream})
        vars(builtins).update(input=console.input, open=console.open)
        vars(io).update(open=console.open)
        vars(os).update(read=read)
        streams.out.elsewhere = console.unreported

    def printed(self, start: int = 0) -> bytes:
        """Standard output from `start` on, up to one byte more than may be kept."""
        for stream in (sys.stdout, self._stdout, sys.stderr, self._stderr):
            try:
                stream.flush()
            except (OSError, ValueError, AttributeError, RuntimeError):
                continue  # it is closed, replaced, over the limit or in mid-write
        return _content(self._files[1], start)

    def take_stderr(self) -> dict[str, str]:
        """What was written to `sys.stderr` since the last call."""
        return self._stderr.take()

    def low_level_stderr(self) -> str:
        """What was written straight to descriptor 2, as by a child process."""
        return _content(self._files[2]).decode(errors="replace")

    def complain(self, message: object) -> None:
        """Does what Python does with the argument of `sys.exit("message")`."""
        self._stderr.write_own(f"{message}\n")


class _Messages(io.TextIOWrapper):
    """Standard error, which tells the program's own messages from a library's, such as a log's."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._own: list[str] = []
        self._room = streams.MAX_KEPT  # for what is kept of the whole run
        self._own_room = streams.MAX_KEPT

    def write(self, text: str, /) -> int:
        # A message is the program's own if the code that writes it is in the job's folder.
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
    file = _temporary_file()
    file.write(content)
    file.seek(0)
    os.dup2(file.fileno(), descriptor)
    return file


def _temporary_file() -> Any:
    """An unbuffered file that has no name, on the disk of the job's folder."""
    # Where this works, it saves a tenth of a short program's time. `tempfile` loads three libraries
    # for compression, and each fork would have to copy their mappings.
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return io.FileIO(os.open(setup.folder, os.O_TMPFILE | os.O_RDWR, 0o600), "r+")
    import tempfile

    return tempfile.TemporaryFile(buffering=0, dir=setup.folder)


def _content(file: io.RawIOBase, start: int = 0) -> bytes:
    """Reads a file, and leaves its position at the end, where the program goes on writing."""
    size = file.seek(0, os.SEEK_END)
    file.seek(start)
    content = file.read(max(0, min(size - start, streams.MAX_KEPT + 1))) or b""
    file.seek(0, os.SEEK_END)
    return content
