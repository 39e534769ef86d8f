"""A spare: a suspended copy of a job that has loaded a submission, which becomes the next job.

The process is the student's, and may do anything in place of forking. So it is inspected from
outside, before the job is told its check and again once that job has ended. It is used only if it
shares nothing with the job but files, has not run meanwhile, and finds those files as they were.
"""

from __future__ import annotations

import os
import stat
from typing import Any

from grader.runtime.sandbox.confine import users
from grader.runtime.sandbox.job import Past
from grader.runtime.sandbox.launchers.inspection import OpenFile, Process
from grader.runtime.sandbox.launchers.pipes import Pipes
from grader.runtime.sandbox.scratch import Scratch
from grader.runtime.sandbox.snapshot import Snapshot


class Unfit(Exception):
    """The process could pass something to another check, or a fork doesn't carry all of it."""


class Spare:
    """A process that was found fit. `label` says what it has loaded, and `past` how."""

    def __init__(
        self, process: Process, job: Process, pipes: Pipes, scratch: Scratch, label: Any, past: Past
    ) -> None:
        """Inspects a fork of `job`. Both are suspended. Raises Unfit or OSError."""
        self.process, self.pipes, self.label, self.past = process, pipes, label, past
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
        """The open files outside its folder, such as fonts, for `worker.run.spares.reopen`."""
        return [
            (descriptor, file.path, file.position)
            for descriptor, file in self._files.items()
            if stat.S_ISREG(file.mode) and file.flags & os.O_ACCMODE == os.O_RDONLY
            if self._scratch.root not in file.path
        ]

    def recover(self) -> bool:
        """Removes the traces of the job, which has ended. False if any would be left."""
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
    """Whether all its state is in what `OpenFile` and a snapshot of the folder hold."""
    return file.is_named and (stat.S_ISREG(file.mode) or stat.S_ISCHR(file.mode))


def _is_among(file: OpenFile, inodes: set[int]) -> bool:
    return file.inode in inodes and (stat.S_ISFIFO(file.mode) or stat.S_ISSOCK(file.mode))
