"""Runs checks on the variables that are live in a student's Jupyter kernel.

When a student calls `selfcheck.check()` in a notebook, `live.py` grades with `KernelCopies` as its
sandbox. Each job is a fork of the kernel, so a check sees all that the student has defined, without
running the cells again and without changing the real kernel's variables.

This runs on the student's own machine. It confines nothing, and is for Linux.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.model.files import write_tree
from grader.model.records import Files
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Job, Sandbox, Stopped
from grader.worker.notebook import live

# A job enforces its own timeout. If student code prevents that, the job is stopped after this
# many times its timeout by the clock, which leaves room for a busy machine.
_CLOCK_FACTOR = 4


class KernelCopies(Sandbox):
    """Forks this process, which is itself a fork of the kernel, for each job."""

    method = "none"

    def __init__(
        self, module: str, shell: Any, modules: dict[str, ModuleType], folder: Path
    ) -> None:
        """The notebook is imported as `module`. It lies in `folder`, and has loaded `modules`."""
        self._kernel = live.Kernel(module, shell, modules, str(folder))

    @contextlib.contextmanager
    def _launch(
        self, files: Files, memory_mb: int, deadline: float, may_signal: bool = True
    ) -> Iterator[Job]:
        with tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as scratch:
            write_tree(Path(scratch), files)
            job = _Copy(os.path.realpath(scratch), deadline, self._kernel)
            with contextlib.closing(job):
                yield job

    def close(self) -> None:
        """Nothing outlives a job."""


class _Copy(Job):
    """One job: a forked child that serves requests from one pipe, and replies on another."""

    def __init__(self, folder: str, deadline: float, kernel: live.Kernel) -> None:
        super().__init__(folder, deadline)
        requests, self._requests = os.pipe()
        self._replies, replies = os.pipe()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
            self._process = os.fork()
        if self._process == 0:
            try:
                os.close(self._requests)
                os.close(self._replies)
                # Start a process group, so that `_reap` can also end whatever the job starts.
                os.setsid()
                kernel.serve(requests, replies)
            finally:
                os._exit(1)
        os.close(requests)
        os.close(replies)
        os.set_blocking(self._requests, False)
        self._status: int | None = None
        self._since = clock.now()

    def allow(self, seconds: float) -> None:
        """Gives the job a new timeout, which counts from now."""
        super().allow(seconds)
        self._since = clock.now()

    def close(self) -> None:
        """Ends the job, and closes its pipes."""
        self._reap()
        os.close(self._requests)
        os.close(self._replies)

    def _reap(self) -> int:
        """Ends the job and what it started, and returns its exit status."""
        if self._status is None:
            with contextlib.suppress(ProcessLookupError):  # it has no group of its own yet
                os.killpg(self._process, signal.SIGKILL)
            os.kill(self._process, signal.SIGKILL)
            self._status = os.waitstatus_to_exitcode(os.waitpid(self._process, 0)[1])
        return self._status

    def _read(self) -> bytes:
        """Waits for the next bytes of a reply, and meanwhile sends the queued requests
        (`outgoing`).
        """
        while clock.now() < self.deadline:
            if clock.now() - self._since > self.seconds * _CLOCK_FACTOR + 2:
                raise Stopped("time")
            sending = [self._requests] if self.outgoing else []
            readable, writable, _ = select.select([self._replies], sending, [], 0.1)
            if readable:
                if data := os.read(self._replies, 1 << 16):
                    return data
                # The pipe has closed, so the job is over. SIGKILL is what `_reap` itself sends,
                # and so doesn't count as a crash.
                status = self._reap()
                raise self._ending(0 if status == -signal.SIGKILL else status, None)
            if writable:
                # If the job has died, the next read notices that.
                with contextlib.suppress(BrokenPipeError):
                    del self.outgoing[: os.write(self._requests, self.outgoing)]
        raise Stopped("deadline")
