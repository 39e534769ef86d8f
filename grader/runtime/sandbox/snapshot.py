"""Detects whether a job has changed the files in its folder, and removes any that it added."""

from __future__ import annotations

import functools
import hashlib
import mmap
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator

_CLOCK_TICK = 0.011  # two changes within this time may leave the same stamp
_DAY_NS = 86_400 * 10**9


class Snapshot:
    """The state of a folder at one moment. No process may be using the folder at that moment."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._size = os.stat(folder).st_size
        self._trusts_times = stamps_every_write(os.path.dirname(os.path.dirname(folder)))
        paths = list(_paths_in(folder))
        if any([_hide_reading(path) for path in paths]):  # noqa: C419
            time.sleep(_CLOCK_TICK)
        self._stamps = {path: self._stamp(path) for path in paths}

    def restore(self) -> bool:
        """Removes new entries at the folder's top level.

        Returns False if anything else has changed.
        """
        for entry in list(os.scandir(self._folder)):
            if entry.path not in self._stamps:
                remove = shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink
                remove(entry.path)
        os.utime(self._folder)  # or its time would reveal whether the job added anything
        stamps = {path: self._stamp(path) for path in _paths_in(self._folder)}
        return stamps == self._stamps and os.stat(self._folder).st_size == self._size

    def _stamp(self, path: str) -> tuple[object, ...]:
        file = os.stat(path)
        stamp = (file.st_ino, file.st_size, file.st_ctime_ns, file.st_atime_ns)
        if self._trusts_times or not stat.S_ISREG(file.st_mode):
            return stamp
        with open(path, "rb") as content:
            return (*stamp, hashlib.sha256(content.read()).digest())


@functools.cache
def stamps_every_write(folder: str) -> bool:
    """Whether a write through `mmap` updates a file's time in this folder. On tmpfs it doesn't."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"0")
        os.utime(file.fileno(), (0, 0))
        with mmap.mmap(file.fileno(), 1) as memory:
            memory[0] = memory[0] + 1
        return os.fstat(file.fileno()).st_mtime > 0


def _hide_reading(path: str) -> bool:
    """Sets a file's access time in the future, so that reading the file no longer updates it.

    Returns True if the file changed so recently that a further change could get the same time.
    """
    file, now = os.stat(path), time.time_ns()
    if file.st_atime_ns > now:
        return now - file.st_ctime_ns < _CLOCK_TICK * 10**9
    os.utime(path, ns=(now + _DAY_NS, file.st_mtime_ns))
    return True


def _paths_in(folder: str) -> Iterator[str]:
    for entry in list(os.scandir(folder)):
        yield entry.path
        if entry.is_dir(follow_symlinks=False):
            yield from _paths_in(entry.path)
