"""Operates a job on behalf of a host.

Only the grader's process has a sandbox. A host's `RelayedJob` therefore sends its requests here,
and the grader enforces the job's limits as it does for any other check.
"""

from __future__ import annotations

import hashlib
import os
from typing import Any

from grader.model.results import Failed, Failure
from grader.runtime.pytest_host.orders import Traffic
from grader.runtime.sandbox.job import Job, Stopped, parse_reply
from grader.runtime.session.session import Session

Hangs = dict[bytes, Failure]
"""A submission's timeouts so far, each under the hash of everything that its job had been sent."""


class Relay:
    """Carries out the requests of a `RelayedJob`, and never waits twice for the same hang."""

    def __init__(self, session: Session, job: Job, hangs: Hangs) -> None:
        self._session = session
        self._job = job
        self._hangs = hangs
        self._history = hashlib.sha256()
        self._line = b""

    def pipes_to_lend(self) -> list[int]:
        """The job's pipes for the host's `Shortcut`. Empty if the job's pipes can't be shared."""
        return self._job.pipes_to_lend()

    def answer(self, traffic: Traffic, question: str, *details: Any) -> tuple[Any, bool]:
        """Catches up with the host's `traffic`, and then calls the method `_<question>`.

        Returns the method's result, or a Failure if the job is lost, and whether the host may now
        use its shortcut.
        """
        job = self._job
        self._history.update(traffic.requests)
        job.queue(bytes(traffic.requests), traffic.sent)
        job.take_in(bytes(traffic.replies))
        for _ in range(traffic.lines_taken):
            self._line = job.line()
        for seconds in traffic.budgets:
            job.allow(seconds)
        return self._answer(question, details), job.is_caught_up() and not self._hangs

    def _answer(self, question: str, details: tuple[Any, ...]) -> Any:
        job = self._job
        try:
            return getattr(self, f"_{question}")(*details)
        except Failed as failed:
            return failed.failure
        except Stopped as stop:
            failure = self._session.explain.stopped(stop, job.seconds)
            self._session.jobs.end_test(has_timed_out=stop.why == "time")
            if stop.why in ("time", "idle") and self._has_no_new_files():
                self._hangs[self._history.digest()] = failure
            return failure

    def _next_line(self) -> bytes:
        """The job's next line.

        Fails at once if an earlier job hung after the very same requests.
        """
        hang = self._hangs.get(self._history.digest()) if self._hangs else None
        if hang and self._has_no_new_files():
            raise Failed(hang)
        self._line = self._job.line()
        return self._line

    def _why_unreadable(self) -> None:
        """Raises Stopped, with the job's own reason if its last line gives one."""
        parse_reply(self._line)
        raise Stopped("garbled")

    def _require_module(self, name: str) -> None:
        self._session.require_module(name)

    def _load(self, name: str) -> None:
        self._history.update(name.encode())
        self._session.loader.request(self._job, [name], lenient=[name])
        self._session.loader.wait(self._job)

    def _has_no_new_files(self) -> bool:
        """Whether the job's folder has no new files.

        A test can also pass input in files. The hash of the requests doesn't cover those.
        """
        given = {name.partition("/")[0] for name in self._session.files}
        try:
            return given.issuperset(os.listdir(self._job.folder))
        except OSError:
            return False
