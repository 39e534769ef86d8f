"""Works around harmless operations that older versions of Landlock can't allow a job.

Before Linux 6.12 a job may send no signals at all, so it asks the grader to signal its own
processes (see `runtime/sandbox/launchers/signal_proxy.py`). Before Linux 5.19 it may not rename a
file into another folder, so the file is copied and then deleted.
"""

from __future__ import annotations

import errno
import os
import signal
from typing import Any

CANNOT_RENAME = b"cannot rename"
MAX_OPEN_FILES = 256
_rename = os.rename
_proxy = -1


def enable(proxy: int) -> None:
    """Replaces the functions that signal and rename. `proxy` is the socket to the grader."""
    global _proxy
    _proxy = proxy
    vars(os).update(kill=_kill, rename=_Rename(), replace=_Rename())
    # Whichever thread gets a signal, Python handles it in the main one.
    vars(signal).update(
        raise_signal=lambda number: _kill(os.getpid(), number),
        pthread_kill=lambda _, number: _kill(os.getpid(), number),
    )


def _ask(request: bytes) -> None:
    os.write(_proxy, request)
    os.read(_proxy, 1)


def _kill(pid: int, number: int, /) -> None:
    group = os.getpgrp()  # this is also the fork server's process ID
    if pid <= 0 or pid == group or os.getpgid(pid) != group:
        raise PermissionError(errno.EPERM, os.strerror(errno.EPERM))
    _ask(b"%d %d" % (pid, number))


class _Rename:
    """Replaces `os.rename`. It is a class because `pathlib` would turn a function into a method."""

    def __call__(self, src: Any, dst: Any, **descriptors: int | None) -> None:
        try:
            return _rename(src, dst, **descriptors)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        source, target = (os.path.abspath(os.fsdecode(path)) for path in (src, dst))
        if target.startswith(source + "/"):
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL), src)
        if any(descriptors.values()) or _is_in_use(source):
            _ask(CANNOT_RENAME)
        _move_by_copying(source, target)


def _is_in_use(source: str) -> bool:
    """Whether `source` holds an open file or the working folder, which a copy would strand."""
    inner = [f"{folder}/{name}" for folder, _, names in os.walk(source) for name in names]
    files = [os.stat(path) for path in (source, *inner)]
    for descriptor in range(MAX_OPEN_FILES):
        try:
            opened = os.fstat(descriptor)
        except OSError:
            continue
        if any(os.path.samestat(opened, file) for file in files):
            return True
    return f"{os.getcwd()}/".startswith(source + "/")


def _move_by_copying(source: str, target: str) -> None:
    """Copies to beside the target and then renames, so an existing target is treated as usual."""
    import shutil

    is_folder = os.path.isdir(source)
    remove: Any = shutil.rmtree if is_folder else os.remove
    copy = f"{os.path.dirname(target)}/.moving-{os.urandom(8).hex()}"
    if is_folder:
        shutil.copytree(source, copy)
    else:
        shutil.copyfile(source, copy)
    try:
        _rename(copy, target)
    except OSError:
        remove(copy)
        raise
    remove(source)
