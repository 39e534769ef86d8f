"""What the student's code gets for a file of the test's, or for its standard input."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from typing import Any

from grader.wire.operators import FILE_ATTRIBUTES, FILE_METHODS


class _LentFile:
    """Passes on what is done to it. A base class from `io` would close the file unasked."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        """`ask` takes an attribute's name, or a method's with its arguments."""
        self._ask = ask

    def __getattr__(self, name: str) -> Any:
        if name in FILE_ATTRIBUTES:
            return self._ask(name)
        # Only a few files have these, and code may look for them to tell which it has.
        is_optional = name in ("read1", "peek", "getvalue", "reconfigure")
        if name not in FILE_METHODS or (is_optional and not self._ask(name)):
            raise AttributeError(f"The file has no attribute {name!r}")
        return lambda *arguments, **keywords: self._ask(name, arguments, keywords)

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")

    def __iter__(self) -> _LentFile:
        return self

    def __next__(self) -> Any:
        return self._ask("__next__", (), {})

    def __enter__(self) -> _LentFile:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


# Each `multiprocessing` child closes its standard input, and a child has no channel to ask on.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(_LentFile, "close", lambda _: None))


@io.TextIOBase.register
class LentText(_LentFile):
    """A file of text."""


@io.BufferedIOBase.register
class LentBytes(_LentFile):
    """A file of bytes."""

    def readinto(self, space: Any) -> int:
        """Fills a buffer from the file, and returns the number of bytes read."""
        view = memoryview(space).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)
