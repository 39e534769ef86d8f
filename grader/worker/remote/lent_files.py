"""The proxies that student code gets for a test's open file, and for standard input."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from typing import Any

from grader.wire.operators import FILE_ATTRIBUTES, FILE_METHODS


class _LentFile:
    """Forwards each operation to the host.

    It doesn't derive from `io.IOBase`, which would close the test's file when the proxy is garbage
    collected.
    """

    def __init__(self, ask: Callable[..., Any]) -> None:
        """`ask` takes the name of an attribute, or the name of a method and its arguments."""
        self._ask = ask

    def __getattr__(self, name: str) -> Any:
        if name in FILE_ATTRIBUTES:
            return self._ask(name)
        # Only some files have these methods, and code may test for them with `hasattr`.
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


# Each `multiprocessing` child closes its standard input, but a child can't reach the host.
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
