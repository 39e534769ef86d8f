"""`Sandbox` and `Job`: the interface to confined processes, which every launcher implements.

The grader queues *requests*, each a call of a function in `worker/`, and reads *replies*, each a
line of JSON.
"""

from __future__ import annotations

import contextlib
import json
import marshal
import signal
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from grader.model.errors import Fault
from grader.model.records import Files
from grader.runtime.sandbox import capacity, clock
from grader.runtime.sandbox.interpreter import PLAIN_MARSHAL
from grader.runtime.sandbox.memory import MemoryLimit
from grader.wire.limits import MAX_BYTES
from grader.wire.protocol import Entry

# A process causes these signals itself, by crashing or by setting a timer.
_OWN_SIGNALS = "SIGSEGV SIGBUS SIGILL SIGFPE SIGABRT SIGTRAP SIGPIPE SIGALRM SIGPROF SIGVTALRM"
_OWN_SIGNAL_NUMBERS = {getattr(signal, name, 0) for name in _OWN_SIGNALS.split()}
_decode = json.JSONDecoder().raw_decode  # `json.loads` spends most of its time on white space
_SECONDS_TO_REPLAY = 10  # a replay may take this long, plus twice the original job's time


class Stopped(Exception):
    """The job gave no answer. `why` is a key of the messages in `session/failures.py`."""

    def __init__(self, why: str, reply: dict[str, Any] | None = None, status: int = 0) -> None:
        super().__init__(why)
        self.why = why
        self.reply = reply or {}
        self.status = status


def request_bytes(target: Entry, arguments: dict[str, Any]) -> bytes:
    """Encodes a request: four bytes of length, and then the marshalled call."""
    body = marshal.dumps((target, arguments), PLAIN_MARSHAL)
    return len(body).to_bytes(4, "big") + body


def parse_reply(line: bytes) -> dict[str, Any]:
    """Parses a line from a job. Raises Stopped if it is garbage, or says that the job stopped."""
    try:
        reply, end = _decode(line.decode("ascii"))
    except (ValueError, RecursionError):
        raise Stopped("garbled") from None
    if type(reply) is not dict or end < len(line):
        raise Stopped("garbled")
    if "stopped" in reply:
        raise Stopped(reply["stopped"] if type(reply["stopped"]) is str else "garbled", reply)
    return reply


@dataclass
class History:
    """The requests that a job was sent and the number of lines it gave, for replaying it."""

    requests: list[tuple[Entry, dict[str, Any]] | bytes] = field(default_factory=list)
    seconds: float = 0  # the sum of its CPU budgets
    lines: int = 0

    def copy(self) -> History:
        """A copy, which later requests don't change."""
        return replace(self, requests=list(self.requests))


class Job(ABC):
    """One process, with a scratch folder of its own."""

    def __init__(self, folder: str, deadline: float) -> None:
        self.folder = folder
        self.deadline = deadline
        self.seconds = 30.0
        self.own_seconds = 0.0  # the CPU time and sleep that have been measured so far
        self.outgoing = bytearray()
        self.started = False
        self.finishing = False
        self.is_reused = False  # it has served an earlier check, and has loaded the submission
        # Set by the caller, once the job has reported that it kept no state.
        self.is_reusable = False
        self.signal = 0  # the signal that killed or suspended the job, unless a limit caused that
        self._history = History()
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()

    @property
    def lines_read(self) -> int:
        """How many lines have been taken from the job."""
        return self._history.lines

    def request(self, target: Entry, **arguments: Any) -> None:
        """Queues a call of a worker's function. It is sent when a reply is next awaited."""
        self.outgoing += request_bytes(target, arguments)
        self._history.requests.append((target, arguments))

    def queue(self, requests: bytes, sent: int = 0) -> None:
        """Queues encoded requests. Another process has sent the job their first `sent` bytes."""
        self.outgoing += requests[sent:]
        self._history.requests.append(requests)

    def finish(self) -> None:
        """Says that no more requests will come, so that replies can be read in bulk."""
        self.request("channel.finish")
        self.finishing = True

    def allow(self, seconds: float) -> None:
        """Starts a new CPU budget."""
        self.seconds = seconds
        self._history.seconds += seconds

    def cpu_seconds(self) -> float | None:
        """The job's CPU time so far, measured from outside.

        None if the launcher can't measure it.
        """
        return None

    def await_start(self) -> None:
        """Waits for the reply to `setup.start`. No student code has run, so trouble is a Fault."""
        try:
            if not self.started and self.line() != b'{"started":true}':
                raise Stopped("no greeting")
            self.started = True
        except Stopped as stop:
            if stop.why == "deadline":
                raise
            raise Fault(f"The sandbox did not start ({stop.reply or stop.why}).") from stop

    def leave_spare(self, label: Any) -> bool:
        """Has a job that waits in `spares.load` fork a spare. Returns False if it can't.

        `launchers/spares.py` explains spares.
        """
        return False

    def go_on(self) -> None:  # noqa: B027
        """Lets a job that waits in `spares.load` continue with its next requests."""

    def line(self) -> bytes:
        """Waits for the job's next line. Raises Stopped if none comes within the limits."""
        while not self._lines:
            self.take_in(self._read())
            if not self._lines and len(self._partial) > MAX_BYTES:
                raise Stopped("garbled")
        self._history.lines += 1
        return self._lines.popleft()

    def take_in(self, data: bytes) -> None:
        """Buffers bytes that were read from the job, for `line` to return."""
        if b"\n" in data:
            first, *whole, rest = data.split(b"\n")
            self._lines.extend([b"".join([self._partial, first]), *whole])
            self._partial = bytearray(rest)
        else:
            self._partial += data

    def skip(self, lines: list[bytes]) -> bool:
        """Discards these lines if they have all arrived and come next. Says whether it did."""
        if list(islice(self._lines, len(lines))) != lines:
            return False
        self._history.lines += len(lines)
        self._lines = deque(islice(self._lines, len(lines), None))
        return True

    def skip_to(self, last: bytes) -> bool:
        """Discards all buffered lines, provided that `last` is the final one.

        Says whether it did.
        """
        if self._partial or not self._lines or self._lines[-1] != last:
            return False
        self._history.lines += len(self._lines)
        self._lines.clear()
        return True

    def is_caught_up(self) -> bool:
        """Whether every queued request has been sent, and every buffered line has been read."""
        return not (self.outgoing or self._lines or self._partial)

    def pipes_to_lend(self) -> list[int]:
        """The descriptors for requests and for replies, if another process can use them."""
        return []

    def reply(self) -> dict[str, Any]:
        """The next line, parsed. Its shape is not checked."""
        return parse_reply(self.line())

    def repeats(self, other: Job) -> bool:
        """Replays the requests of `other`, and says whether the same signal ends this job."""
        for request in other._history.requests:
            if isinstance(request, bytes):
                self.queue(request)
                continue
            target, arguments = request
            if target == "setup.start":
                arguments = {**arguments, "scratch": self.folder}
            self.request(target, **arguments)
            if target == "run.spares.load":
                self.go_on()
        self.finish()
        self.allow(other._history.seconds or other.seconds)
        with contextlib.suppress(Stopped):
            for _ in range(other._history.lines + 1):
                self.line()
        return self.signal == other.signal

    def _ending(self, status: int, memory: MemoryLimit | None) -> Stopped:
        """Why the process ended, given its exit status."""
        if memory and memory.was_exceeded():
            return Stopped("memory")
        self.signal = max(-status, 0)
        return Stopped("ended", status=status)

    @abstractmethod
    def _read(self) -> bytes:
        """Sends what is queued and waits for some bytes, within the limits, or raises Stopped."""


class _Kept(NamedTuple):
    """A job that is kept for the next check. `label` says what it has loaded."""

    label: object
    job: Job
    cleanup: contextlib.ExitStack


class Sandbox(ABC):
    """Runs one job at a time."""

    method: str
    slowdown: float = 1
    """CPU budgets and `total_seconds` are multiplied by this, for a Python that is slower."""
    preload: Sequence[str] = ()
    """Modules to import once for all jobs, if the launcher forks."""
    is_for_staff = False
    """Whether jobs run only staff's own code, which the grader may then compile for them."""
    forks = False
    """Whether jobs start with `preload` imported, and can leave a spare."""
    can_keep_a_job = False
    """Whether a job can wait for the next check without using up its limits."""
    _kept: _Kept | None = None

    def spare_label(self) -> Any:
        """The label that the current spare was given in `Job.leave_spare`.

        None if there is no spare.
        """
        return None

    def warm_up(self) -> None:  # noqa: B027
        """Starts in the background whatever the first job will need."""

    @contextlib.contextmanager
    def job(
        self,
        files: Files,
        memory_mb: int,
        deadline: float,
        from_spare: bool = False,
        label: object = None,
    ) -> Iterator[Job]:
        """Provides a job, and removes its processes and files on exit.

        `deadline` is a time of `clock.now`. Raises Fault if the machine lacks the resources for the
        job, or if something outside the sandbox killed it.

        With `from_spare`, the spare becomes the job, and is already waiting in `spares.load`.
        Starting any other job ends the spare.

        A job that has a `label` and is marked `is_reusable` is kept on exit. The next call reuses
        it if the label is the same, and otherwise ends it.
        """
        if self._kept and self._kept.label == label:
            (_, job, cleanup), self._kept = self._kept, None
            job.deadline, job.is_reused, job.is_reusable = deadline, True, False
        else:
            self.end_kept_job()
            cleanup = contextlib.ExitStack()
            job = cleanup.enter_context(self._new_job(files, memory_mb, deadline, from_spare))
        with cleanup:
            try:
                yield job
            finally:
                if label is not None and job.is_reusable:
                    self._kept = _Kept(label, job, cleanup.pop_all())

    def end_kept_job(self) -> None:
        """Ends the job that was kept for the next check, if there is one."""
        kept, self._kept = self._kept, None
        if kept:
            kept.cleanup.close()

    @contextlib.contextmanager
    def _new_job(
        self, files: Files, memory_mb: int, deadline: float, from_spare: bool
    ) -> Iterator[Job]:
        capacity.require_limits(memory_mb)
        start = clock.now()
        job = None
        launch = self._wake(deadline) if from_spare else self._launch(files, memory_mb, deadline)
        try:
            with launch as job:
                yield job
        finally:
            if job and job.signal and job.signal not in _OWN_SIGNAL_NUMBERS:
                self._require_self_inflicted(job, files, memory_mb, clock.now() - start)

    def _require_self_inflicted(self, job: Job, files: Files, memory_mb: int, took: float) -> None:
        """Raises Fault unless the job itself sent the signal that ended it.

        The job is replayed twice. A signal of its own comes again in a normal replay, and doesn't
        come in a replay that may send no signals.
        """

        def comes_again(may_signal: bool) -> bool:
            deadline = clock.now() + 2 * took + _SECONDS_TO_REPLAY
            with self._launch(files, memory_mb, deadline, may_signal) as replay:
                return replay.repeats(job)

        is_confined = self.method != "none"
        if not comes_again(may_signal=True) or (is_confined and comes_again(may_signal=False)):
            raise Fault(
                f"Something outside the sandbox stopped the code, with signal {job.signal}. "
                "Is the machine short of memory?"
            )

    def _wake(self, deadline: float) -> AbstractContextManager[Job]:
        """Turns the spare into a job."""
        raise NotImplementedError

    @abstractmethod
    def _launch(
        self, files: Files, memory_mb: int, deadline: float, may_signal: bool = True
    ) -> AbstractContextManager[Job]:
        """Starts a new job. Only a confining sandbox honours `may_signal=False`."""

    @abstractmethod
    def close(self) -> None:
        """Ends whatever was kept warm between jobs."""
