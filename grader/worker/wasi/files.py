"""Makes files and paths in the WebAssembly Python behave as they do on Linux.

One kind of sandbox runs student code in a Python built for WASI, WebAssembly's system interface,
and `entry.py` calls `install` there at start-up. `wit_world` has the functions of the process that
runs that Python. Where Linux cannot be imitated, `wit_world.lack` ends the job as a fault of
grading, so that the student loses no points.
"""

from __future__ import annotations

import builtins
import errno
import functools
import importlib
import io
import os
import sys
from collections.abc import Callable
from typing import Any

import wit_world

from grader.worker.wasi.lacks import is_library

_TAKE_A_PATH = "chdir listdir lstat mkdir open remove rename replace rmdir scandir stat unlink"


def install() -> None:
    """Replaces `open`, `os.chmod`, and the functions of `os` that take a path."""
    for name in _TAKE_A_PATH.split():
        vars(os)[name] = _with_linux_errors(vars(os)[name])
    vars(os)["chmod"] = _chmod
    # The built-in `open` can't be given another raw file class, but its twin in Python can.
    twin = importlib.import_module("_pyio")
    del sys.modules["_pyio"]
    vars(twin).update(
        {name: vars(io)[name] for name in io.__all__ if name != "open"}, FileIO=FileIO
    )
    vars(builtins)["open"] = vars(io)["open"] = twin.open


def _with_linux_errors(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a function of `os` to raise `FileNotFoundError` where Linux would.

    WASI treats an empty path as the working folder, and may raise `PermissionError` for a path
    whose folder does not exist.
    """

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        path = arguments[0] if arguments else options.get("path", ".")
        try:
            if not isinstance(path, str | bytes) or path:
                return function(*arguments, **options)
        except PermissionError:
            if os.path.isdir(os.path.dirname(os.path.abspath(path))):
                raise
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))

    return staticmethod(call)  # like a built-in function, it must not become a method in a class


def _chmod(*_arguments: Any, **_options: Any) -> None:
    """Replaces `os.chmod`, since WASI has no file permissions.

    A library's incidental call, as in `shutil.copy`, does nothing. A deliberate call ends the job.
    """
    caller = sys._getframe(1).f_code
    if not is_library(caller) or caller.co_name == "chmod":  # as in pathlib
        wit_world.lack("`os.chmod`")


class FileIO(io.FileIO):
    """The raw file beneath whatever `open` returns.

    WASI moves at most 64 KB in a call, and stays at the end of a file that has since grown. With
    `O_APPEND` it also loses the position for reading, so mode `a+` goes without that flag.
    """

    def __init__(self, file: Any, mode: str, closefd: bool, opener: Any) -> None:
        self._appends = "a" in mode and "+" in mode
        if self._appends and isinstance(file, int):
            wit_world.lack("the mode `a+` for a file descriptor")
        dropped = os.O_APPEND if self._appends else 0
        opener = opener or os.open
        super().__init__(file, mode, closefd, lambda path, flags: opener(path, flags & ~dropped))

    def read(self, size: int | None = -1, /) -> bytes:
        super().read(0)  # raises the usual error if the file is not open for reading
        return self.readall() if size is None else io.RawIOBase.read(self, size)

    def readall(self) -> bytes:
        self._forget_the_end()
        return super().readall()

    def readinto(self, buffer: Any, /) -> int:
        self._forget_the_end()
        return _repeat_until_done(super().readinto, buffer)

    def write(self, data: Any, /) -> int:
        if self._appends:
            self.seek(0, os.SEEK_END)
        is_discarded = self.name == os.devnull and self.writable()
        return _repeat_until_done(len if is_discarded else super().write, data)

    def _forget_the_end(self) -> None:
        """Seeks away and back, so that WASI notices data added since it reached the end."""
        if self.seekable():
            self.seek(1, os.SEEK_CUR)  # a seek to the same place would be skipped
            self.seek(-1, os.SEEK_CUR)


def _repeat_until_done(move: Callable[[memoryview], int | None], buffer: Any) -> int:
    """Reads into or writes all of a buffer, unless the file ends first. Returns the bytes moved."""
    with memoryview(buffer).cast("B") as view:
        done = count = move(view) or 0
        while count and done < len(view):
            count = move(view[done:]) or 0
            done += count
    return done
