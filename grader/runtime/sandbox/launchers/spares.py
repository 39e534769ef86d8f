"""A *spare* is a suspended fork of a job that has imported a submission. It becomes the next job.

This saves importing a slow submission again for each check. But the process runs student code,
which might fake the fork to pass data from a hidden check to a visible check.

So the grader inspects the spare from outside, once before the job learns its check and again after
that job has ended. The spare is used only if it shares nothing but files with the job, has not run
in between, and finds those files unchanged.
"""

from __future__ import annotations

import os
import stat
from typing import Any

from grader.runtime.sandbox.confine import users
from grader.runtime.sandbox.job import History
from grader.runtime.sandbox.launchers.inspection import OpenFile, Process
from grader.runtime.sandbox.launchers.pipes import Pipes
from grader.runtime.sandbox.scratch import Scratch
from grader.runtime.sandbox.snapshot import Snapshot


class Unfit(Exception):
    """The process can't be a spare: it could leak data between checks, or isn't a complete copy."""


class Spare:
    """A spare that has passed inspection.

    `label` says what it has loaded, and `history` has the requests that loaded it.
    """

    def __init__(
        self,
        process: Process,
        job: Process,
        pipes: Pipes,
        scratch: Scratch,
        label: Any,
        history: History,
    ) -> None:
        """Inspects a fork of `job`. Both are suspended. Raises Unfit or OSError."""
        self.process, self.pipes, self.label, self.history = process, pipes, label, history
        self._scratch = scratch
        if not (process.is_alone() and job.is_alone()):
            raise Unfit("threads or children")
        before, of_job, after = process.sizes(), job.sizes(), process.sizes()
        if of_job in (before, after):
            raise Unfit("one memory for both, as after `vfork`")
        with users.inspecting(process.pid):
            if process.shares_memory(scratch.root):
                raise Unfit("shared memory")
            self._files = process.open_files()
        channel = pipes.inodes()
        if not all(_is_plain(file) or _is_among(file, channel) for file in self._files.values()):
            raise Unfit("a pipe, a socket or a file without a name")
        self._folder = Snapshot(scratch.path)
        self._activity = process.activity()

    def library_files(self) -> list[tuple[int, str, int]]:
        """The spare's open files outside its folder, such as fonts, for the job to reopen."""
        return [
            (descriptor, file.path, file.position)
            for descriptor, file in self._files.items()
            if stat.S_ISREG(file.mode) and file.flags & os.O_ACCMODE == os.O_RDONLY
            if self._scratch.root not in file.path
        ]

    def recover(self) -> bool:
        """Removes the traces of the job that has ended. Returns False if any trace would remain."""
        try:
            self.pipes.drain()
            if not self.process.is_stopped() or self.process.activity() != self._activity:
                return False
            with users.inspecting(self.process.pid):
                if self.process.open_files() != self._files:
                    return False
            return self._folder.restore()
        except (OSError, RecursionError):
            return False


def _is_plain(file: OpenFile) -> bool:
    """Whether `OpenFile` and a snapshot of the folder together capture all of this file's state."""
    return file.is_named and (stat.S_ISREG(file.mode) or stat.S_ISCHR(file.mode))


def _is_among(file: OpenFile, inodes: set[int]) -> bool:
    return file.inode in inodes and (stat.S_ISFIFO(file.mode) or stat.S_ISSOCK(file.mode))
