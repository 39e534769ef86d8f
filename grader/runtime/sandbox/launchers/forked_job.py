"""The `Job` of the fork launcher: talks to one forked process, and enforces its limits."""

from __future__ import annotations

import contextlib
import os
import select
import signal
from typing import Any

from grader.model.errors import Fault
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Job, Stopped
from grader.runtime.sandbox.launchers.fork_server import Server
from grader.runtime.sandbox.launchers.inspection import Process
from grader.runtime.sandbox.launchers.pipes import Pipes
from grader.runtime.sandbox.launchers.spares import Spare, Unfit
from grader.runtime.sandbox.launchers.watchdog import TICK, Watchdog
from grader.wire.protocol import FORK, GO_ON

_BULK_WAIT_MS = 4
_PIPE_BYTES = 1 << 16
_EXIT_POLL_MS = 20  # a spare keeps the pipe open, so the job's exit has to be polled for


class ForkedJob(Job):
    """A fresh fork of the server, or a spare that has been woken."""

    def __init__(self, server: Server, pipes: Pipes, deadline: float) -> None:
        super().__init__(server.scratch.path, deadline)
        self.exists = False  # true once the server has been told to start the job
        self.spare: Spare | None = None
        self._server = server
        self._pipes = pipes
        self._watchdog = Watchdog(server.process.pid, server.scratch)
        self._process: Process | None = None  # looked up only when the job is asked for a spare
        self._ended: tuple[int | None, bool] | None = None
        self._fills_the_pipe = False  # if so, delaying our reads would block the job

    def continue_from(self, spare: Spare) -> None:
        """Wakes the spare, which becomes this job's process."""
        self.started, self._history = True, spare.history
        os.kill(spare.process.pid, signal.SIGCONT)

    def allow(self, seconds: float) -> None:
        super().allow(seconds)
        self._watchdog.allow(seconds)

    def cpu_seconds(self) -> float:
        return self._watchdog.cpu_seconds()

    def pipes_to_lend(self) -> list[int]:
        pipes = self._pipes
        # A host can't serve the proxy.
        return [] if pipes.proxy else [pipes.requests, pipes.replies]

    def leave_spare(self, label: Any) -> bool:
        with contextlib.suppress(Unfit, OSError, RecursionError):
            job = self._new_child(known=set())
            if job.is_alone() and not job.catches(signal.SIGCHLD, signal.SIGCONT):
                self.spare = self._forked(job, label)
        if self.spare:
            self._watchdog.spare = self.spare.process.pid
            self._server.set_spare(self.spare.process.pid)
        return self.spare is not None

    def go_on(self) -> None:
        self.outgoing += GO_ON
        if self.spare and self.spare.library_files():
            self.request("run.spares.reopen", files=self.spare.library_files())

    def _forked(self, job: Process, label: Any) -> Spare:
        """Has the job fork, and returns the copy as a spare.

        A copy that fails inspection is killed.
        """
        self._process = job
        history = self._history.copy()
        self.outgoing += FORK
        self.line()
        self._history = history.copy()
        copy = None
        try:
            job.stop()
            copy = self._new_child(known={job.pid})
            copy.stop()
            spare = Spare(copy, job, self._pipes, self._server.scratch, label, history)
            self._require_children({job.pid, copy.pid})
            return spare
        except BaseException:
            if copy:
                copy.kill()
            raise
        finally:
            os.kill(job.pid, signal.SIGCONT)

    def _new_child(self, known: set[int]) -> Process:
        """The server's only child that is not among the `known`.

        Raises Unfit if there isn't one.
        """
        others = self._server.children() - known
        if len(others) != 1:
            raise Unfit("no copy, or further orphans")
        return Process(others.pop())

    def _require_children(self, expected: set[int]) -> None:
        if self._server.children() != expected:
            raise Unfit("further orphans")

    def end(self) -> bool:
        """Kills the job. Returns False if it left any process other than its spare."""
        status, has_leftovers = self._reap()
        if status is None or not (has_leftovers and self._process):
            self.spare = None
            return not has_leftovers
        left = self._server.children()
        if self.spare and self.spare.process.pid in left:
            return len(left) == 1
        self.spare = None
        return not left

    def _reap(self) -> tuple[int | None, bool]:
        if self._ended is None:
            self._ended = self._server.end_job()
        return self._ended

    def _read(self) -> bytes:
        while True:
            self._write()
            start = clock.now()
            self._wait()
            now = clock.now()
            data = self._receive()
            if data == b"":
                raise self._why_it_ended()
            why = self._watchdog.breach(now, waited=now - start)
            self.own_seconds = self._watchdog.own_seconds
            if now > self.deadline:
                raise Stopped("deadline")
            if why == "idle" and self._watchdog.saw_it_suspended:
                self.signal = signal.SIGSTOP
            if why:
                raise Stopped(why)
            if data:
                return data

    def _wait(self) -> None:
        """Waits briefly for a reply, for room to write, or for a request to the signal proxy."""
        pipes, waiting = self._pipes, select.poll()
        # Waking up for each of 300 short replies would cost more than the calls themselves. So a
        # young job's replies are read in bulk: with an empty mask, only the job's exit ends the
        # wait early.
        reads_in_bulk = self.finishing and self._watchdog.is_young() and not self._fills_the_pipe
        waiting.register(pipes.replies, 0 if reads_in_bulk else select.POLLIN)
        if self.outgoing:
            waiting.register(pipes.requests, select.POLLOUT)
        if pipes.proxy:
            waiting.register(pipes.proxy.link, select.POLLIN)
        longest = _EXIT_POLL_MS if self._process else TICK * 1000
        waiting.poll(_BULK_WAIT_MS if reads_in_bulk else longest)
        if pipes.proxy:
            pipes.proxy.serve()

    def _receive(self) -> bytes | None:
        """The bytes that have arrived.

        None if there are none yet, and empty if the job has ended.
        """
        has_ended = self._process is not None and self._process.has_ended()
        try:
            data = os.read(self._pipes.replies, _PIPE_BYTES)
        except BlockingIOError:
            return b"" if has_ended else None
        if len(data) > _PIPE_BYTES // 2:
            self._fills_the_pipe = True
        return data

    def _why_it_ended(self) -> Stopped:
        was_ending = self._watchdog.is_ending()
        status, _ = self._reap()
        if status is None:
            raise Fault("The sandbox's server was killed from outside.")
        if status == -signal.SIGKILL and not was_ending:
            status = 0  # the job only closed its pipe, and the grader sent the SIGKILL
        return self._ending(status, self._server.memory)

    def _write(self) -> None:
        if self.outgoing:
            with contextlib.suppress(BlockingIOError):
                del self.outgoing[: os.write(self._pipes.requests, self.outgoing)]
