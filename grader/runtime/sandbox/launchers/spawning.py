"""The spawn launcher: starts a new Python for each job.

It confines nothing. It needs no `fork`, signals or `resource`, so it also works on Windows.
"""

from __future__ import annotations

import contextlib
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from grader.model.errors import Fault
from grader.model.file_names import require_holdable
from grader.model.files import write_tree
from grader.model.records import Files
from grader.runtime.sandbox import capacity, clock, interpreter
from grader.runtime.sandbox.janitor import removed_if_killed
from grader.runtime.sandbox.job import Job, Sandbox, Stopped
from grader.runtime.sandbox.memory import MemoryLimit
from grader.runtime.sandbox.scratch import temporary_folder

if sys.platform == "win32":
    from grader.runtime.sandbox import windows

# A job normally enforces its own CPU budget. In case student code prevents that, the grader stops
# the job after this many times the budget, by the wall clock.
_CLOCK_FACTOR = 4
_SIGKILL = 9


class SpawningSandbox(Sandbox):
    """Starts a new, unconfined Python for each job."""

    method = "none"
    can_keep_a_job = True

    @contextlib.contextmanager
    def _launch(
        self, files: Files, memory_mb: int, deadline: float, may_signal: bool = True
    ) -> Iterator[Job]:
        with capacity.on_disk(temporary_folder()), _folder_with(files) as folder:
            job = _SpawnedJob(folder, memory_mb, deadline)
            try:
                job.boot()
                yield job
            finally:
                job.end()

    def close(self) -> None:
        """Does nothing, since no process is kept between jobs."""


@contextlib.contextmanager
def _folder_with(files: Files) -> Iterator[str]:
    require_holdable(files)
    with (
        tempfile.TemporaryDirectory(
            prefix="grader-", dir=temporary_folder(), ignore_cleanup_errors=True
        ) as scratch,
        removed_if_killed(scratch),
    ):
        folder = os.path.realpath(scratch)
        write_tree(Path(folder), files)
        yield folder


class _SpawnedJob(Job):
    def __init__(self, folder: str, memory_mb: int, deadline: float) -> None:
        super().__init__(folder, deadline)
        flags = 0
        if sys.platform == "win32":
            flags = windows.CREATE_SUSPENDED
        self._process = subprocess.Popen(
            interpreter.COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=interpreter.unconfined_environment(folder),
            start_new_session=True,
            creationflags=flags,
        )
        if sys.platform == "win32":
            self._group = windows.ProcessGroup(self._process.pid, memory_mb)
        self._memory = (
            MemoryLimit(memory_mb, self._process.pid) if sys.platform == "linux" else None
        )
        self._received: queue.Queue[bytes] = queue.Queue(maxsize=16)
        self._to_send: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._ended = False
        self._waited = 0.0
        # Windows can't wait on a pipe with a time-out, so threads do the blocking.
        for pump in (self._pump_in, self._pump_out):
            threading.Thread(target=pump, daemon=True).start()

    def boot(self) -> None:
        self.outgoing += interpreter.boot_message("grader.worker.job")
        try:
            self.line()
        except Stopped as stop:
            if stop.why == "deadline":
                raise
            raise Fault(f"Python did not start for the sandbox ({stop.why}).") from None

    def allow(self, seconds: float) -> None:
        super().allow(seconds)
        self._waited = 0

    def end(self) -> None:
        self._ended = True
        self._to_send.put(b"")
        if sys.platform == "win32":
            self._group.end()
        elif hasattr(os, "killpg"):
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, _SIGKILL)
        self._process.kill()
        self._process.wait()
        if self._memory:
            self._memory.close()

    def _read(self) -> bytes:
        if self.outgoing:
            self._to_send.put(bytes(self.outgoing))
            self.outgoing.clear()
        data = self._receive()
        if not data:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            status = self._process.returncode or 0
            if sys.platform == "win32":
                status = windows.unix_status(status)
            raise self._ending(status, self._memory)
        return data

    def _receive(self) -> bytes:
        """Waits for output in short steps, since one long timeout would count a suspension."""
        while clock.now() < self.deadline:
            start = clock.now()
            if self._waited > self.seconds * _CLOCK_FACTOR + 2:
                raise Stopped("time")
            try:
                return self._received.get(timeout=0.1)
            except queue.Empty:
                continue
            finally:
                self._waited += clock.now() - start
        raise Stopped("deadline")

    def _pump_in(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as replies:
            data = b"?"
            while data and not self._ended:
                data = replies.read(1 << 16)
                while not self._ended:
                    with contextlib.suppress(queue.Full):
                        self._received.put(data, timeout=0.2)
                        break

    def _pump_out(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin as requests:
            while data := self._to_send.get():
                while data:
                    data = data[requests.write(data) :]
