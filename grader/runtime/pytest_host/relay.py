"""The grader's end of a host's use of a job. The host has no sandbox of its own."""

from __future__ import annotations

import hashlib
import os
from typing import Any

from grader.model.results import Failed, Failure
from grader.runtime.sandbox.job import Job, Stopped, parse_reply
from grader.runtime.session.session import Session

Hangs = dict[bytes, Failure]
"""How a submission ran out of time, by the digest of all that its job had been sent."""


class Relay:
    """Does to a job what `RelayedJob` asks, and doesn't wait twice for the same hang."""

    def __init__(self, session: Session, job: Job, hangs: Hangs) -> None:
        self._session = session
        self._job = job
        self._hangs = hangs
        self._history = hashlib.sha256()
        self._line = b""

    def pipes_to_lend(self) -> list[int]:
        """The job's descriptors for the host's `Shortcut`, if it can have one."""
        return self._job.pipes_to_lend()

    def answer(
        self, queued: list[tuple[Any, ...]], question: str, *details: Any
    ) -> tuple[Any, bool]:
        """The answer, or a Failure if the job is lost, and whether the shortcut may now be used."""
        self._catch_up(queued)
        answer = self._answer(question, details)
        return answer, self._job.is_caught_up() and not self._hangs

    def _catch_up(self, queued: list[tuple[Any, ...]]) -> None:
        """Queues the host's requests, and notes what it has done by its shortcut."""
        job = self._job
        for event in queued:
            match event:
                case ("allow", seconds):
                    job.allow(seconds)
                case ("request", target, arguments):
                    job.request(target, **arguments)
                case ("exchanged", sent, data):
                    self._history.update(job.outgoing[:sent])
                    del job.outgoing[:sent]
                    job.take_in(data)
                case ("line taken",):
                    self._line = job.line()
        self._history.update(job.outgoing)

    def _answer(self, question: str, details: tuple[Any, ...]) -> Any:
        job = self._job
        try:
            return getattr(self, f"_{question}")(*details)
        except Failed as failed:
            return failed.failure
        except Stopped as stop:
            failure = self._session.explain.stopped(stop, job.seconds)
            self._session.jobs.end_test(has_timed_out=stop.why == "time")
            if stop.why in ("time", "idle") and self._has_only_its_files():
                self._hangs[self._history.digest()] = failure
            return failure

    def _next_line(self) -> bytes:
        """A job that has been sent just what one that hung was sent would hang too."""
        hang = self._hangs.get(self._history.digest()) if self._hangs else None
        if hang and self._has_only_its_files():
            raise Failed(hang)
        self._line = self._job.line()
        return self._line

    def _why_unreadable(self) -> None:
        """Raises what the last line says of the job's end, or else that it is garbage."""
        parse_reply(self._line)
        raise Stopped("garbled")

    def _require_module(self, name: str) -> None:
        self._session.require_module(name)

    def _load(self, name: str) -> None:
        self._history.update(name.encode())
        self._session.loader.request(self._job, [name], lenient=[name])
        self._session.loader.wait(self._job)

    def _has_only_its_files(self) -> bool:
        """A test can also reach the job through files, of which the history knows nothing."""
        given = {name.partition("/")[0] for name in self._session.files}
        try:
            return given.issuperset(os.listdir(self._job.folder))
        except OSError:
            return False
