"""Makes the WebAssembly Python behave like Python on Linux, for things that coursework uses.

One kind of sandbox runs student code in a Python built for WASI, WebAssembly's system interface.
That Python is 32-bit, has no threads, and numbers its errors differently. A grade must not depend
on the kind of sandbox, so `install` patches those differences at start-up.
"""

from __future__ import annotations

import errno
import os
import sys
import threading
import time
from typing import Any

from grader.worker import import_hooks
from grader.worker.wasi.lacks import is_library

# What `os.system` returns when a command is not found: the exit code 127, as a wait status.
_COMMAND_NOT_FOUND = 127 << 8
# Seconds to sleep for a wait that never ends. The job's time limit comes long before.
_FOR_EVER = 1e6
_OWN_MAXSIZE = sys.maxsize
# Linux's number for each of WASI's common error numbers.
_ON_LINUX = {
    errno.ENOENT: 2,
    errno.EBADF: 9,
    errno.EEXIST: 17,
    errno.ENOTDIR: 20,
    errno.EISDIR: 21,
    errno.EINVAL: 22,
    errno.ENOTEMPTY: 39,
}


def install() -> None:
    """Fills in `os.system`, `sys.maxsize`, waiting for an event, and asyncio's loop."""
    vars(os)["system"] = lambda command: _COMMAND_NOT_FOUND  # no sandbox has a shell
    threading.Condition.wait = _wait_in_vain  # type: ignore[method-assign]
    # Without the attribute, each use calls `_attribute_of_sys`, which can see who is asking.
    del sys.maxsize
    vars(sys)["__getattr__"] = _attribute_of_sys
    import_hooks.after_import("asyncio", _adapt_asyncio)


def renumber(error: BaseException) -> None:
    """Gives a common error of the file system the number that it has on Linux."""
    if isinstance(error, OSError) and type(error.errno) is int and error.errno in _ON_LINUX:
        error.errno = _ErrorNumber(error.errno)


class _ErrorNumber(int):
    """Equals both numbers, and shows Linux's. A program may print it, or compare it with 2."""

    __hash__ = int.__hash__

    def __eq__(self, other: object) -> bool:
        return other in (int(self), _ON_LINUX[int(self)])

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return str(_ON_LINUX[int(self)])


def _attribute_of_sys(name: str) -> int:
    """Coursework takes `sys.maxsize` for infinity, while libraries need its true value."""
    if name != "maxsize":
        raise AttributeError(f"module 'sys' has no attribute {name!r}", name=name, obj=sys)
    return _OWN_MAXSIZE if is_library(sys._getframe(1).f_code) else (1 << 63) - 1


def _wait_in_vain(self: object, timeout: float | None = None) -> bool:
    """Sleeps for the whole timeout, since no other thread exists to end the wait.

    WASI's own wait would return at once.
    """
    time.sleep(_FOR_EVER if timeout is None else min(max(timeout, 0), _FOR_EVER))
    return False


def _adapt_asyncio(asyncio: Any) -> None:
    """The loop has a socket pair only to be woken by threads and signals, and there are none."""
    import selectors

    def select(self: object, timeout: float | None = None) -> list[Any]:
        _wait_in_vain(self, timeout)
        return []

    loop = asyncio.selector_events.BaseSelectorEventLoop
    loop._make_self_pipe = loop._close_self_pipe = loop._write_to_self = lambda self: None
    selectors.DefaultSelector.select = select  # type: ignore[method-assign]
