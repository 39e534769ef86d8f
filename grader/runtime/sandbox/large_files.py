"""Writes each large file once, and hard-links it into the folder of every job that needs it."""

from __future__ import annotations

import contextlib
import os
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property

from grader.model.records import Files
from grader.runtime.sandbox.janitor import removed_if_killed
from grader.runtime.sandbox.snapshot import stamps_every_write

_LARGE = 1 << 20
_AGE_NS = 10**9  # files are backdated by this, so that any write changes their time


@dataclass
class _CachedFile:
    """A large file's content, its path, and its modification time when it was last linked."""

    data: bytes
    path: str
    modified_ns: int = 0


class LargeFiles:
    """A cache in a folder that no job can open. A file that a job has changed is written again."""

    def __init__(self, parent: str) -> None:
        self._parent = parent
        self._kept: dict[str, _CachedFile] = {}
        self._cleanup = contextlib.ExitStack()

    def takes(self, data: bytes) -> bool:
        """Whether this content is large, and the disk would reveal a job's change to it."""
        return len(data) >= _LARGE and stamps_every_write(self._parent)

    def link(self, name: str, files: Files, path: str) -> None:
        """Makes `files[name]` appear at `path`."""
        if not self._is_intact(name, files):
            for other in [other for other in self._kept if not self._is_intact(other, files)]:
                os.unlink(self._kept.pop(other).path)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
                file.write(files[name])
            os.chmod(file.name, 0o644)
            self._kept[name] = _CachedFile(files[name], file.name)
        kept = self._kept[name]
        os.utime(kept.path, ns=(time.time_ns() - _AGE_NS,) * 2)
        kept.modified_ns = os.stat(kept.path).st_mtime_ns
        os.link(kept.path, path)

    def close(self) -> None:
        """Removes the cache's folder."""
        self._cleanup.close()

    @cached_property
    def _folder(self) -> str:
        folder = tempfile.TemporaryDirectory(prefix="grader-", dir=self._parent)
        self._cleanup.enter_context(removed_if_killed(folder.name))
        return self._cleanup.enter_context(folder)

    def _is_intact(self, name: str, files: Files) -> bool:
        kept = self._kept.get(name)
        if kept is None or kept.data != files.get(name):
            return False
        file = os.stat(kept.path)
        return (file.st_size, file.st_mtime_ns) == (len(kept.data), kept.modified_ns)
