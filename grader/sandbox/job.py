"""The trusted end of the protocol, whichever launcher is behind it."""

from __future__ import annotations

import json
import marshal
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from grader.records import Files
from grader.values.encode import MAX_BYTES


class Stopped(Exception):
    """The job gave no answer. `why` is a key of the messages in `grader.run.failures`."""

    def __init__(self, why: str, reply: dict[str, Any] | None = None, status: int = 0) -> None:
        super().__init__(why)
        self.why = why
        self.reply = reply or {}
        self.status = status


def parse_reply(line: bytes) -> dict[str, Any]:
    try:
        reply = json.loads(line.decode("ascii"))
    except (ValueError, RecursionError):
        raise Stopped("garbled") from None
    if type(reply) is not dict:
        raise Stopped("garbled")
    if "stopped" in reply:
        raise Stopped(reply["stopped"] if type(reply["stopped"]) is str else "garbled", reply)
    return reply


class Job(ABC):
    """One process, with a scratch folder of its own."""

    def __init__(self, folder: str, deadline: float) -> None:
        self.folder = folder
        self.deadline = deadline
        self.seconds = 30.0
        self.outgoing = bytearray()
        self.started = False
        self.finishing = False
        self._lines: deque[bytes] = deque()
        self._partial = bytearray()

    def request(self, target: str, **arguments: Any) -> None:
        """Queues a call of a worker's function. It is sent when a reply is next awaited."""
        body = marshal.dumps((target, arguments))
        self.outgoing += len(body).to_bytes(4, "big") + body

    def finish(self) -> None:
        """No more requests will come, so replies can be read in bulk."""
        self.request("channel.finish")
        self.finishing = True

    def allow(self, seconds: float) -> None:
        """Starts a new CPU budget."""
        self.seconds = seconds

    def line(self) -> bytes:
        while not self._lines:
            data = self._read()
            self._partial += data
            if b"\n" in data:
                *whole, rest = bytes(self._partial).split(b"\n")
                self._lines.extend(whole)
                self._partial = bytearray(rest)
            elif len(self._partial) > MAX_BYTES:
                raise Stopped("garbled")
        return self._lines.popleft()

    def reply(self) -> dict[str, Any]:
        return parse_reply(self.line())

    @abstractmethod
    def _read(self) -> bytes:
        """Sends what is queued and waits for some bytes, within the limits, or raises Stopped."""


class Sandbox(ABC):
    """Runs one job at a time."""

    method: str
    preload: Sequence[str] = ()
    """Standard modules that are worth importing once for all jobs, where that can be done."""

    def warm_up(self) -> None:  # noqa: B027
        """Starts what the first job will need, and doesn't wait for it."""

    @abstractmethod
    def job(self, files: Files, memory_mb: int, deadline: float) -> AbstractContextManager[Job]:
        """On exit, nothing of the job is left. `deadline` is a time of `clock.now`."""

    @abstractmethod
    def close(self) -> None: ...
