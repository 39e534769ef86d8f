"""The host's view of a job, which the grader's process really runs and limits."""

from __future__ import annotations

from typing import Any

from grader.model.results import Failed, Failure
from grader.runtime.pytest_host.host.shortcut import Shortcut
from grader.runtime.pytest_host.orders import Pipe, Run, Traffic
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
        self._traffic = Traffic()

    def request(self, target: str, **arguments: Any) -> None:
        """Queues a call of a worker's function."""
        self._traffic.requests += request_bytes(target, arguments)

    def allow(self, seconds: float) -> None:
        """Starts a new CPU budget."""
        self.seconds = seconds
        self._traffic.budgets.append(seconds)

    def line(self) -> bytes:
        """Waits for the job's next line, which comes by the shortcut if it is whole and quick."""
        traffic = self._traffic
        if self._shortcut and self.is_in_sync:
            self.is_in_sync = False
            sent, data = self._shortcut.exchange(traffic.requests[traffic.sent :])
            traffic.sent += sent
            traffic.replies += data
            self.is_in_sync = True
            if data and data.find(b"\n") == len(data) - 1:
                traffic.lines_taken += 1
                return data[:-1]
        line: bytes = self._ask("next_line")
        return line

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
        traffic, self._traffic, self.is_in_sync = self._traffic, Traffic(), False
        self._pipe.send(("ask", traffic, *question))
        answer, may_take_shortcut = self._pipe.receive()
        if self._shortcut:
            self._shortcut.allow(may_take_shortcut)
        self.is_in_sync = True
        return answer
