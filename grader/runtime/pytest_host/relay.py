"""Operates a job on behalf of a host.

Only the grader's process has a sandbox. A host's `RelayedJob` therefore sends its requests here,
and the grader enforces the job's limits as it does for any other check.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from typing import Any

from grader.model.results import Failed, Failure
from grader.runtime.pytest_host.orders import Step
from grader.runtime.sandbox.job import Job, Stopped, parse_reply
from grader.runtime.session.session import Session

Hangs = dict[bytes, Failure]
"""A submission's timeouts so far, each under the hash of everything that its job had been sent."""

MOST_RECORDED = 8 << 20
"""How many bytes of memory the transcripts of one host may take. See `transcripts.py`."""
_BYTES_FOR_A_STEP = 500  # besides its requests and its answer


def size_of(step: Step, answer: Any) -> int:
    """Roughly how much memory a step of a transcript takes."""
    return _BYTES_FOR_A_STEP + len(step[0]) + (len(answer) if isinstance(answer, bytes) else 0)


class Relay:
    """Carries out the requests of a `RelayedJob`, and never waits twice for the same hang."""

    def __init__(self, session: Session, job: Job, hangs: Hangs) -> None:
        self._session = session
        self._job = job
        self._hangs = hangs
        self._history = hashlib.sha256()
        self._line = b""
        self.failure: Failure | None = None  # why the job was lost
        self.transcript: list[tuple[Step, Any]] = []
        self.size = 0
        self.is_complete = False  # whether the transcript has every step up to the end of the run

    def pipes_to_lend(self) -> list[int]:
        """The job's pipes for the host's `Shortcut`. Empty if the job's pipes can't be shared."""
        return self._job.pipes_to_lend()

    def answer(
        self, step: Step, quick: Sequence[tuple[Step, bytes]] = (), sent: int = 0, data: bytes = b""
    ) -> tuple[Any, bool]:
        """Takes a step, and answers its question by calling the method `_<question>`.

        The host has itself taken the `quick` steps by its shortcut. It has also `sent` that many
        bytes of this step's requests, and has read `data` in reply.

        Returns the method's result, or a Failure if the job is lost, and whether the host may now
        use its shortcut.
        """
        job = self._job
        for taken, self._line in quick:
            self._begin(taken, len(taken[0]), self._line + b"\n")
            self._record(taken, job.line())
        self._begin(step, sent, data)
        question, *details = step[2]
        try:
            answer = getattr(self, f"_{question}")(*details)
        except Failed as failed:
            answer = self.failure = failed.failure
        except Stopped as stop:
            answer = self.failure = self._session.explain.stopped(stop, job.seconds)
            if stop.why in ("time", "idle") and self._has_no_new_files():
                self._hangs[self._history.digest()] = answer
        self._record(step, answer)
        return answer, job.is_caught_up() and not self._hangs

    def _begin(self, step: Step, sent: int, data: bytes) -> None:
        requests, budgets, _ = step
        self._history.update(requests)
        self._job.queue(requests, sent)
        self._job.take_in(data)
        for seconds in budgets:
            self._job.allow(seconds)

    def _record(self, step: Step, answer: Any) -> None:
        self.size += size_of(step, answer)
        if self.size < MOST_RECORDED:
            self.transcript.append((step, answer))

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

    def _end(self) -> None:
        self.is_complete = self.size < MOST_RECORDED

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
