"""The host's view of a job, which the grader's process really runs and limits."""

from __future__ import annotations

from typing import Any

from grader.model.results import Failed, Failure
from grader.runtime.pytest_host.host.shortcut import Shortcut
from grader.runtime.pytest_host.orders import NEXT_LINE, Pipe, Run, Step
from grader.runtime.sandbox.job import request_bytes
from grader.runtime.session.time_limit import Overran
from grader.wire.protocol import Entry


class RelayedJob:
    """Forwards each operation to the grader's `Relay`. Raises `Failed` if the job is lost."""

    def __init__(self, pipe: Pipe, run: Run, shortcut: Shortcut | None) -> None:
        self.folder, self.may_use_random = run.folder, run.may_use_random
        self.seconds = 30.0
        self.is_in_sync = True  # false if a timeout has interrupted an exchange
        self._pipe = pipe
        self._shortcut = shortcut
        self._requests = b""  # since the last question, as are the budgets
        self._budgets: list[float] = []
        # The steps that went by the shortcut, with their answers, until the grader is told of them.
        self._quick: list[tuple[Step, bytes]] = []

    def request(self, target: Entry, **arguments: Any) -> None:
        """Queues a call of a worker's function."""
        self._requests += request_bytes(target, arguments)

    def allow(self, seconds: float) -> None:
        """Starts a new CPU budget."""
        self.seconds = seconds
        self._budgets.append(seconds)

    def line(self) -> bytes:
        """Waits for the job's next line, which comes by the shortcut if it is whole and quick."""
        sent, data = 0, b""
        if self._shortcut and self.is_in_sync:
            self.is_in_sync = False
            sent, data = self._shortcut.exchange(self._requests)
            if data and data.find(b"\n") == len(data) - 1:
                self._quick.append((self._step(NEXT_LINE), data[:-1]))
                self.is_in_sync = True
                return data[:-1]
            self.is_in_sync = True
        line: bytes = self._ask(NEXT_LINE, sent, data)
        return line

    def why_unreadable(self) -> Failure:
        """The failure to report when the job's last line was not a valid reply."""
        failure: Failure = self._exchange(("why_unreadable",))
        return failure

    def require_module(self, name: str) -> None:
        """Fails if the submission lacks this module, or if importing it is known to hang."""
        self._ask(("require_module", name))

    def load(self, name: str) -> None:
        """Has the job import a module, as it does for any other check."""
        self._ask(("load", name))

    def end(self) -> None:
        """Tells the grader of the run's last steps, which completes its transcript."""
        self._exchange(("end",))

    def _step(self, question: tuple[str, ...]) -> Step:
        step, self._requests, self._budgets = (self._requests, self._budgets, question), b"", []
        return step

    def _ask(self, question: tuple[str, ...], *progress: Any) -> Any:
        answer = self._exchange(question, *progress)
        if isinstance(answer, Failure):
            raise Failed(answer)
        return answer

    def _exchange(self, question: tuple[str, ...], *progress: Any) -> Any:
        if not self.is_in_sync:
            raise Overran  # the test caught the first `Overran`, so raise it again
        quick, self._quick, self.is_in_sync = self._quick, [], False
        self._pipe.send(("ask", self._step(question), quick, *progress))
        answer, may_take_shortcut = self._pipe.receive()
        if self._shortcut:
            self._shortcut.allow(may_take_shortcut)
        self.is_in_sync = True
        return answer
