"""The host's view of a job, which the grader's process really runs and limits."""

from __future__ import annotations

import itertools
from typing import Any

from grader.model.results import Failed, Failure
from grader.runtime.pytest_host.host.shortcut import Shortcut
from grader.runtime.pytest_host.orders import Pipe, Run
from grader.runtime.sandbox.job import request_bytes
from grader.runtime.session.time_limit import Overran


class RelayedJob:
    """Forwards each operation to the grader's `Relay`. Raises `Failed` if the job is lost."""

    def __init__(self, pipe: Pipe, run: Run, shortcut: Shortcut | None) -> None:
        self.folder, self.may_use_random = run.folder, run.may_use_random
        self.seconds = 30.0
        self.is_in_sync = True  # false if a timeout has interrupted an exchange
        self._pipe = pipe
        self._shortcut = shortcut
        self._queued: list[tuple[Any, ...]] = []  # events for `Relay._catch_up`
        self._unsent: list[tuple[str, dict[str, Any]]] = []

    def request(self, target: str, **arguments: Any) -> None:
        """Queues a call of a worker's function."""
        self._queued.append(("request", target, arguments))
        self._unsent.append((target, arguments))

    def allow(self, seconds: float) -> None:
        """Starts a new CPU budget."""
        self.seconds = seconds
        self._queued.append(("allow", seconds))

    def line(self) -> bytes:
        """Waits for the job's next line."""
        data = self._by_shortcut()
        if data and data.find(b"\n") == len(data) - 1:
            self._queued.append(("line taken",))
            return data[:-1]
        line: bytes = self._ask("next_line")
        return line

    def _by_shortcut(self) -> bytes:
        """Sends the queued requests straight to the job if allowed. Returns any quick reply."""
        if not (self._shortcut and self._shortcut.is_open() and self.is_in_sync):
            return b""
        requests = b"".join(itertools.starmap(request_bytes, self._unsent))
        self.is_in_sync = False
        sent = self._shortcut.send(requests)
        data = self._shortcut.receive() if sent == len(requests) else b""
        self._queued.append(("exchanged", sent, data))
        self._unsent.clear()
        self.is_in_sync = True
        return data

    def why_unreadable(self) -> Failure:
        """The failure to report when the job's last line was not a valid reply."""
        failure: Failure = self._exchange("why_unreadable")
        return failure

    def require_module(self, name: str) -> None:
        """Fails if the submission lacks this module, or if importing it is known to hang."""
        self._ask("require_module", name)

    def load(self, name: str) -> None:
        """Has the job import a module, as it does for any other check."""
        self._ask("load", name)

    def _ask(self, *question: str) -> Any:
        answer = self._exchange(*question)
        if isinstance(answer, Failure):
            raise Failed(answer)
        return answer

    def _exchange(self, *question: str) -> Any:
        if not self.is_in_sync:
            raise Overran  # the test caught the first `Overran`, so raise it again
        queued, self._queued, self.is_in_sync = self._queued, [], False
        self._unsent.clear()
        self._pipe.send(("ask", queued, *question))
        answer, may_take_shortcut = self._pipe.receive()
        if self._shortcut:
            self._shortcut.allow(may_take_shortcut)
        self.is_in_sync = True
        return answer
