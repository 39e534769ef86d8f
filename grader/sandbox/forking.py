"""Confined jobs from a fork server, which costs a fork where a spawn costs a whole Python."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from grader.errors import Fault
from grader.records import Files
from grader.sandbox import clock, interpreter
from grader.sandbox.janitor import removed_if_killed
from grader.sandbox.job import Job, Sandbox, Stopped
from grader.sandbox.scratch import Scratch
from grader.sandbox.watchdog import TICK, Watchdog

_PATIENCE_MS = 4
_SERVER_TIMEOUT = 60


class Confinement(ABC):
    """A way to shut a fork server in."""

    @staticmethod
    @abstractmethod
    def obstacle() -> str:
        """Why it can't be used here; empty if it can."""

    @abstractmethod
    def prepare(self, cleanup: contextlib.ExitStack) -> tuple[Scratch, dict[str, Any]]:
        """Makes the server's scratch folder, and the arguments of `grader.worker.server.main`."""

    @abstractmethod
    def enter(self) -> None:
        """Runs in the new process, before it becomes the server."""


class ForkingSandbox(Sandbox):
    def __init__(self, method: str, confinement: Confinement) -> None:
        self.method = method
        self._confinement = confinement
        self._server: _Server | None = None

    def warm_up(self) -> None:
        self._server = self._server or _Server(self._confinement)

    @contextlib.contextmanager
    def job(self, files: Files, memory_mb: int, deadline: float) -> Iterator[Job]:
        server = self._server = self._server or _Server(self._confinement)
        job = None
        try:
            server.await_ready()
            server.scratch.fill(files)
            job = _ForkedJob(server, self.preload, memory_mb, deadline)
            yield job
        finally:
            if not (job and job.end() and server.scratch.empty()):
                self.close()

    def close(self) -> None:
        server, self._server = self._server, None
        if server:
            server.cleanup.close()


class _Server:
    def __init__(self, confinement: Confinement) -> None:
        with contextlib.ExitStack() as cleanup:
            self.scratch, arguments = confinement.prepare(cleanup)
            cleanup.enter_context(removed_if_killed(self.scratch.path))
            self.link, far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            cleanup.enter_context(self.link)
            try:
                with far_end, tempfile.TemporaryFile() as boot:
                    arguments["control"] = far_end.fileno()
                    boot.write(interpreter.boot_message("grader.worker.server", **arguments))
                    boot.seek(0)
                    self.process = subprocess.Popen(
                        interpreter.COMMAND,
                        stdin=boot,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.PIPE,
                        env=interpreter.environment(self.scratch.path),
                        pass_fds={far_end.fileno(), arguments["ruleset"]} - {0},
                        start_new_session=True,
                        preexec_fn=confinement.enter,
                    )
            except (OSError, subprocess.SubprocessError) as error:
                raise Fault(f"The sandbox could not be set up: {error}") from error
            assert self.process.stderr is not None
            self._errors = cleanup.enter_context(self.process.stderr)
            cleanup.callback(self._stop)
            self.cleanup = cleanup.pop_all()

    def await_ready(self) -> None:
        if not self._errors.closed and self.answer() != b"ready":
            os.killpg(self.process.pid, signal.SIGKILL)
            text = self._errors.read().decode(errors="replace").strip()
            raise Fault(f"Python did not start in the sandbox: {text[-1000:]}")
        self._errors.close()

    def answer(self) -> bytes:
        waiting = select.poll()
        waiting.register(self.link, select.POLLIN)
        try:
            return self.link.recv(64) if waiting.poll(_SERVER_TIMEOUT * 1000) else b""
        except OSError:
            return b""

    def _stop(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class _ForkedJob(Job):
    def __init__(
        self, server: _Server, preload: Sequence[str], memory_mb: int, deadline: float
    ) -> None:
        super().__init__(server.scratch.path, deadline)
        self._server = server
        self._watchdog = Watchdog(server.process.pid, server.scratch, memory_mb)
        self._status: int | None = None
        self._clean = False
        their_requests, self._requests = os.pipe()
        self._replies, their_replies = os.pipe()
        try:
            socket.send_fds(
                server.link, [" ".join(["job", *preload]).encode()], [their_requests, their_replies]
            )
        except OSError as error:
            raise Fault(f"The sandbox's server has gone: {error}") from error
        finally:
            os.close(their_requests)
            os.close(their_replies)
        os.set_blocking(self._requests, False)
        os.set_blocking(self._replies, False)

    def allow(self, seconds: float) -> None:
        super().allow(seconds)
        self._watchdog.allow(seconds)

    def end(self) -> bool:
        """Kills the job. False if it left something, so that the server has to go too."""
        self._reap()
        os.close(self._requests)
        os.close(self._replies)
        return self._clean

    def _reap(self) -> int:
        if self._status is None:
            self._status = 0
            with contextlib.suppress(OSError, ValueError):
                self._server.link.send(b"e")
                self._status, leftovers = map(int, self._server.answer().split())
                self._clean = not leftovers
        return self._status

    def _read(self) -> bytes:
        while True:
            self._write()
            waiting = select.poll()
            # Waking for each of 300 short replies would cost more than the calls themselves.
            # With no event asked for, only the job's end cuts the wait short.
            patient = self.finishing and self._watchdog.is_young()
            waiting.register(self._replies, 0 if patient else select.POLLIN)
            if self.outgoing:
                waiting.register(self._requests, select.POLLOUT)
            start = clock.now()
            waiting.poll(_PATIENCE_MS if patient else TICK * 1000)
            now = clock.now()
            try:
                data = os.read(self._replies, 1 << 16)
            except BlockingIOError:
                data = None
            if data == b"":
                raise Stopped("ended", status=self._reap())
            if now > self.deadline:
                raise Stopped("deadline")
            if why := self._watchdog.breach(now, waited=now - start):
                raise Stopped(why)
            if data:
                return data

    def _write(self) -> None:
        if self.outgoing:
            try:
                del self.outgoing[: os.write(self._requests, self.outgoing)]
            except BlockingIOError:
                pass
            except BrokenPipeError:
                self.outgoing.clear()
