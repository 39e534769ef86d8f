"""Starts and controls the fork server: the confined Python from which jobs are forked."""

from __future__ import annotations

import contextlib
import os
import resource
import select
import signal
import socket
import struct
import subprocess
import tempfile
from collections.abc import Sequence

from grader.model.errors import Fault
from grader.runtime.sandbox import clock, interpreter
from grader.runtime.sandbox.confine import syscalls, users
from grader.runtime.sandbox.confine.base import Confinement
from grader.runtime.sandbox.launchers.inspection import Process
from grader.runtime.sandbox.launchers.pipes import Pipes
from grader.runtime.sandbox.launchers.watchdog import TICK
from grader.runtime.sandbox.memory import MemoryLimit
from grader.worker.platform.old_kernel import MAX_OPEN_FILES

_SERVER_TIMEOUT = 120
_OWN_DESCRIPTORS = 5  # the three standard streams, and the two sockets to the grader


class Server:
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
        self.link, control = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._handover, self._handover_far_end = socket.socketpair(
            socket.AF_UNIX, socket.SOCK_SEQPACKET
        )
        cleanup.enter_context(self.link)
        cleanup.enter_context(self._handover)
        cleanup.enter_context(self._handover_far_end)
        with control, tempfile.TemporaryFile(dir=self.scratch.root) as boot:
            far_ends = {"control": control.fileno(), "handover": self._handover_far_end.fileno()}
            boot.write(interpreter.boot_message("grader.worker.server", **arguments, **far_ends))
            boot.seek(0)
            self.process = subprocess.Popen(
                interpreter.COMMAND,
                stdin=boot,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=self.confinement.environment(self.scratch.path),
                pass_fds=list(far_ends.values()),
                start_new_session=True,
                preexec_fn=self._enter,
            )
        assert self.process.stderr is not None
        self._errors = cleanup.enter_context(self.process.stderr)
        cleanup.callback(self._stop)

    def _enter(self) -> None:
        _lower_open_file_limit()
        syscalls.volunteer_for_oom_killer()
        syscalls.fix_addresses()
        self.confinement.enter()

    def can_serve(self, preload: Sequence[str], memory_mb: int) -> bool:
        """Whether the server is unused, or is healthy and was prepared with these settings."""
        if self.memory is None:
            return True
        is_alike = (self._preload, self.memory.megabytes) == (preload, memory_mb)
        return is_alike and self.memory.is_in_force()

    def get_ready(self, preload: Sequence[str], memory_mb: int) -> None:
        """Has a new server import these modules and start its memory limit, and waits for that."""
        self._preload = preload
        self.scratch.fill({})  # this is also $HOME, where a library may write a cache
        with contextlib.suppress(OSError):  # a dead server is noticed below, when it doesn't answer
            self.link.send(" ".join(["", *preload, ""]).encode())
        self.memory = MemoryLimit(memory_mb, self.process.pid, exempt=self.process.pid)
        self.cleanup.callback(self.memory.close)
        if self._answer() != b"ready":
            os.killpg(self.process.pid, signal.SIGKILL)
            text = self._errors.read().decode(errors="replace").strip()
            raise Fault(f"Python did not start in the sandbox: {text[-1000:]}")
        self.scratch.empty()
        # Run one empty job. The first fork changes the server's heap, and all real jobs must start
        # from the same state.
        with contextlib.suppress(OSError):
            self.start_job()
            self.end_job()

    def is_fit_to_fork(self) -> bool:
        """Whether the preloaded modules left no thread, open file or shared memory.

        A forked job would lose a thread, and would share the file or the memory with other jobs.
        """
        process = Process(self.process.pid)
        try:
            with users.inspecting(process.pid):
                return (
                    process.is_alone()
                    and len(process.open_files()) <= _OWN_DESCRIPTORS
                    and not process.shares_memory(self.scratch.root)
                )
        except OSError:
            return False

    def children(self) -> set[int]:
        """The job's main process, a spare, and any orphans. Only `end_job` reaps a child."""
        return Process(self.process.pid).children()

    def set_spare(self, spare: int) -> None:
        """Keeps a spare's memory from counting as the job's. 0 means that there is no spare."""
        assert self.memory is not None
        self.memory.set_spare(spare)

    def start_job(self, spare: int = 0) -> None:
        """Has the server fork a new job, or else treat the process `spare` as the job."""
        self.link.send(struct.pack("i", spare))

    def hand_over(self, pipes: Pipes, may_signal: bool) -> None:
        """Sends a new job its pipes, its Landlock ruleset and any further seccomp filter."""
        descriptors = pipes.far_ends()
        ruleset = self.confinement.job_ruleset(self.scratch.path)
        if ruleset is not None:
            descriptors["ruleset"] = ruleset
        signals_itself = may_signal and not pipes.proxy
        syscall_filter = b"" if signals_itself else syscalls.no_signals_filter()
        message = " ".join(descriptors).encode() + b"\n" + syscall_filter
        socket.send_fds(self._handover, [message], list(descriptors.values()))
        pipes.handed_over()

    def end_job(self) -> tuple[int | None, bool]:
        """Kills the job's main process. Returns its status, and whether other processes remain.

        The status is None if the server has died.
        """
        try:
            self.link.send(b"e")
            status, leftovers = struct.unpack("ii", self._answer())
        except (OSError, struct.error):
            return None, True
        # If the job died before it read its handover message, discard that, or the next job would
        # get it.
        with contextlib.suppress(BlockingIOError):
            self._handover_far_end.recv(1, socket.MSG_DONTWAIT)
        return os.waitstatus_to_exitcode(status), bool(leftovers)

    def _answer(self) -> bytes:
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


def _lower_open_file_limit() -> None:
    """Lowers the limit on open files to just above the highest descriptor in use.

    Without access to /proc, `Popen` may try to close every number up to that limit, which is slow.
    """
    highest = max(map(int, os.listdir("/proc/self/fd")))
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(max(highest + 1, MAX_OPEN_FILES), hard), hard))
