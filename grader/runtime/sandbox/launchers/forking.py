"""Confined jobs from a fork server, which costs a fork where a spawn costs a whole Python."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Sequence

from grader.model.errors import Fault
from grader.model.records import Files
from grader.runtime.sandbox import clock, interpreter, room
from grader.runtime.sandbox.confine import syscalls
from grader.runtime.sandbox.confine.base import Confinement
from grader.runtime.sandbox.janitor import removed_if_killed
from grader.runtime.sandbox.job import Job, Sandbox, Stopped
from grader.runtime.sandbox.launchers.proxy import Proxy
from grader.runtime.sandbox.launchers.watchdog import TICK, Watchdog
from grader.runtime.sandbox.memory import MemoryLimit

_PATIENCE_MS = 4
_SERVER_TIMEOUT = 60


class ForkingSandbox(Sandbox):
    """Forks each job from a confined server, which is replaced if a job leaves anything behind."""

    def __init__(self, method: str, confinement: Confinement) -> None:
        self.method = method
        self._confinement = confinement
        self._server: _Server | None = None

    def warm_up(self) -> None:
        if self._server is None:
            self._server = _Server(self._confinement)

    @contextlib.contextmanager
    def _launch(
        self, files: Files, memory_mb: int, deadline: float, may_signal: bool = True
    ) -> Iterator[Job]:
        if self._server and not self._server.can_serve(self.preload, memory_mb):
            self.close()
        self.warm_up()
        server = self._server
        assert server is not None
        job = None
        with room.on_disk(os.path.dirname(server.scratch.root)):
            try:
                server.get_ready(self.preload, memory_mb)
                server.scratch.fill(files)
                job = _ForkedJob(server, deadline, may_signal)
                yield job
            finally:
                if not (job and job.end() and server.scratch.empty()):
                    self.close()

    def close(self) -> None:
        server, self._server = self._server, None
        if server:
            server.cleanup.close()


class _Server:
    """The grader's end of `grader.worker.server`."""

    def __init__(self, confinement: Confinement) -> None:
        self.confinement = confinement
        self.memory: MemoryLimit | None = None
        self._preload: Sequence[str] = ()
        with contextlib.ExitStack() as cleanup:
            try:
                self._start(cleanup)
            except (OSError, subprocess.SubprocessError) as error:
                raise Fault(f"The sandbox could not be set up: {error}") from error
            self.cleanup = cleanup.pop_all()

    def _start(self, cleanup: contextlib.ExitStack) -> None:
        self.scratch, arguments = self.confinement.prepare(cleanup)
        cleanup.enter_context(removed_if_killed(self.scratch.root))
        self.link, control = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.handover, self._doorway = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        cleanup.enter_context(self.link)
        cleanup.enter_context(self.handover)
        cleanup.enter_context(self._doorway)
        with control, tempfile.TemporaryFile(dir=self.scratch.root) as boot:
            far_ends = {"control": control.fileno(), "handover": self._doorway.fileno()}
            boot.write(interpreter.boot_message("grader.worker.server", **arguments, **far_ends))
            boot.seek(0)
            self.process = subprocess.Popen(
                interpreter.COMMAND,
                stdin=boot,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=interpreter.environment(self.scratch.path),
                pass_fds=list(far_ends.values()),
                start_new_session=True,
                preexec_fn=self._enter,
            )
        assert self.process.stderr is not None
        self._errors = cleanup.enter_context(self.process.stderr)
        cleanup.callback(self._stop)

    def _enter(self) -> None:
        syscalls.volunteer_for_oom_killer()
        syscalls.fix_addresses()
        self.confinement.enter()

    def can_serve(self, preload: Sequence[str], memory_mb: int) -> bool:
        """Whether it is still new, or was made ready for just these and is in working order."""
        if self.memory is None:
            return True
        is_alike = (self._preload, self.memory.megabytes) == (preload, memory_mb)
        return is_alike and self.memory.is_in_force()

    def get_ready(self, preload: Sequence[str], memory_mb: int) -> None:
        if self.memory:
            return
        self._preload = preload
        with contextlib.suppress(OSError):  # its answer tells
            self.link.send(" ".join(["", *preload, ""]).encode())
        self.memory = MemoryLimit(memory_mb, self.process.pid, spared=self.process.pid)
        self.cleanup.callback(self.memory.close)
        if self.answer() != b"ready":
            os.killpg(self.process.pid, signal.SIGKILL)
            text = self._errors.read().decode(errors="replace").strip()
            raise Fault(f"Python did not start in the sandbox: {text[-1000:]}")
        # An empty job, since the server's first one leaves its heap changed for good.
        with contextlib.suppress(OSError):
            self.link.send(b"j")
            self.link.send(b"e")
            self.answer()

    def withdraw_handover(self) -> None:
        """Drops what was sent to a job that ended before it took it, or the next job would."""
        with contextlib.suppress(BlockingIOError):
            self._doorway.recv(1, socket.MSG_DONTWAIT)

    def answer(self) -> bytes:
        waiting = select.poll()
        waiting.register(self.link, select.POLLIN)
        deadline = clock.now() + _SERVER_TIMEOUT
        while clock.now() < deadline:
            if waiting.poll(TICK * 1000):
                with contextlib.suppress(OSError):
                    return self.link.recv(64)
                break
        return b""

    def _stop(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class _ForkedJob(Job):
    def __init__(self, server: _Server, deadline: float, may_signal: bool) -> None:
        super().__init__(server.scratch.path, deadline)
        self._server = server
        self._watchdog = Watchdog(server.process.pid, server.scratch)
        self._status: int | None = None
        self._reaped = self._clean = False
        is_complete = server.confinement.is_complete()
        self._proxy = None if is_complete else Proxy(server.process.pid, may_signal)
        their_requests, self._requests = os.pipe()
        self._replies, their_replies = os.pipe()
        try:
            refuse_signals = not (is_complete and may_signal)
            self._hand_over({"requests": their_requests, "replies": their_replies}, refuse_signals)
        except OSError as error:
            raise Fault(f"The sandbox's server has gone: {error}") from error
        finally:
            os.close(their_requests)
            os.close(their_replies)
        os.set_blocking(self._requests, False)
        os.set_blocking(self._replies, False)

    def _hand_over(self, descriptors: dict[str, int], refuse_signals: bool) -> None:
        """Has the server fork, and sends the new process what is its alone."""
        self._server.link.send(b"j")
        with contextlib.ExitStack() as cleanup:
            ruleset = self._server.confinement.job_ruleset(self.folder, cleanup)
            if ruleset is not None:
                descriptors["ruleset"] = ruleset
            if self._proxy:
                descriptors["proxy"] = self._proxy.far_end.fileno()
            syscall_filter = syscalls.no_signals_filter() if refuse_signals else b""
            message = " ".join(descriptors).encode() + b"\n" + syscall_filter
            socket.send_fds(self._server.handover, [message], list(descriptors.values()))

    def allow(self, seconds: float) -> None:
        super().allow(seconds)
        self._watchdog.allow(seconds)

    def cpu_seconds(self) -> float:
        return self._watchdog.cpu_seconds()

    def end(self) -> bool:
        """Kills the job. False if it left something, so that the server has to go too."""
        self._reap()
        self._server.withdraw_handover()
        os.close(self._requests)
        os.close(self._replies)
        if self._proxy:
            self._proxy.close()
        return self._clean

    def _reap(self) -> int | None:
        """Ends the job's first process. Returns its exit status, or None if the server has gone."""
        if not self._reaped:
            self._reaped = True
            with contextlib.suppress(OSError, struct.error):
                self._server.link.send(b"e")
                status, leftovers = struct.unpack("ii", self._server.answer())
                self._status = os.waitstatus_to_exitcode(status)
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
            if self._proxy:
                waiting.register(self._proxy.link, select.POLLIN)
            start = clock.now()
            waiting.poll(_PATIENCE_MS if patient else TICK * 1000)
            now = clock.now()
            if self._proxy:
                self._proxy.serve()
            try:
                data = os.read(self._replies, 1 << 16)
            except BlockingIOError:
                data = None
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

    def _why_it_ended(self) -> Stopped:
        was_ending = self._watchdog.is_ending()
        status = self._reap()
        if status is None:
            raise Fault("The sandbox's server was killed from outside.")
        if status == -signal.SIGKILL and not was_ending:
            status = 0  # it only closed its channel, and the kill was ours
        return self._ending(status, self._server.memory)

    def _write(self) -> None:
        if self.outgoing:
            try:
                del self.outgoing[: os.write(self._requests, self.outgoing)]
            except BlockingIOError:
                pass
            except BrokenPipeError:
                self.outgoing.clear()
