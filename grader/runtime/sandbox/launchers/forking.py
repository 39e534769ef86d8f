"""The fork launcher: forks each job from a confined server, which is faster than a new Python."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

from grader.model.errors import Fault
from grader.model.records import Files
from grader.runtime.sandbox import capacity
from grader.runtime.sandbox.confine.base import Confinement
from grader.runtime.sandbox.job import Job, Sandbox
from grader.runtime.sandbox.launchers.fork_server import Server
from grader.runtime.sandbox.launchers.forked_job import ForkedJob
from grader.runtime.sandbox.launchers.pipes import Pipes
from grader.runtime.sandbox.launchers.signal_proxy import SignalProxy
from grader.runtime.sandbox.launchers.spares import Spare
from grader.wire.protocol import is_third_party


class ForkingSandbox(Sandbox):
    """Forks each job from a confined server, which is replaced if a job leaves anything behind."""

    forks = True
    can_keep_a_job = True

    def __init__(self, method: str, confinement: Confinement) -> None:
        self.method = method
        self._confinement = confinement
        self._server: Server | None = None
        self._spare: Spare | None = None
        self._unfit_preload: Sequence[str] = ()

    def warm_up(self) -> None:
        if self._server is None:
            self._server = Server(self._confinement)

    def spare_label(self) -> Any:
        return self._spare.label if self._spare else None

    @contextlib.contextmanager
    def _launch(
        self, files: Files, memory_mb: int, deadline: float, may_signal: bool = True
    ) -> Iterator[Job]:
        self._end_spare()
        server = self._ready_server(memory_mb)
        proxy = (
            None if self._confinement.is_complete() else SignalProxy(server.process.pid, may_signal)
        )
        pipes = Pipes(proxy)
        with self._running(server, pipes, deadline) as job:
            server.scratch.fill(files)
            with _needing_the_server():
                server.start_job()
                server.hand_over(pipes, may_signal)
            job.exists = True
            yield job

    @contextlib.contextmanager
    def _wake(self, deadline: float) -> Iterator[Job]:
        server, spare, self._spare = self._server, self._spare, None
        assert server is not None and spare is not None
        with self._running(server, spare.pipes, deadline) as job:
            with _needing_the_server():
                server.start_job(spare.process.pid)
                server.set_spare(0)
                job.continue_from(spare)
            job.exists = True
            yield job

    @contextlib.contextmanager
    def _running(self, server: Server, pipes: Pipes, deadline: float) -> Iterator[ForkedJob]:
        """Provides a job that has not started yet, and cleans up afterwards.

        Only a spare that passes inspection survives. If anything else can't be removed, the whole
        server is replaced.
        """
        disk = os.path.dirname(server.scratch.root)
        job = ForkedJob(server, pipes, deadline)
        try:
            capacity.require_disk(disk)
            yield job
        finally:
            is_clean = job.exists and job.end()
            self._spare = job.spare
            if not job.spare:
                pipes.close()
            if not (is_clean and (job.spare or server.scratch.empty())):
                self.close()
            elif job.spare and not job.spare.recover():
                self._end_spare()
            capacity.require_disk(disk)

    def _end_spare(self) -> None:
        server, spare, self._spare = self._server, self._spare, None
        if server and spare:
            spare.pipes.close()
            server.set_spare(0)
            with contextlib.suppress(OSError):  # `end_job` notices a dead server
                server.start_job(spare.process.pid)
            _, has_leftovers = server.end_job()
            if has_leftovers or not server.scratch.empty():
                self.close()

    def _ready_server(self, memory_mb: int) -> Server:
        """A server that has imported `preload`.

        If third-party packages leave the server unsafe to fork, it is restarted without them.
        """
        without_packages = [name for name in self.preload if not is_third_party(name)]
        preload = without_packages if self.preload == self._unfit_preload else list(self.preload)
        if self._server and not self._server.can_serve(preload, memory_mb):
            self.close()
        self.warm_up()
        server = self._server
        assert server is not None
        if server.memory is None:
            try:
                capacity.require_disk(os.path.dirname(server.scratch.root))
                server.get_ready(preload, memory_mb)
            except BaseException:
                self.close()
                raise
            if preload != without_packages and not server.is_fit_to_fork():
                self._unfit_preload = self.preload
                return self._ready_server(memory_mb)
        return server

    def close(self) -> None:
        server, spare = self._server, self._spare
        self._server = self._spare = None
        if spare:
            spare.pipes.close()
        if server:
            server.cleanup.close()


@contextlib.contextmanager
def _needing_the_server() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Fault(f"The sandbox's server has gone: {error}") from error
