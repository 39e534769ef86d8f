"""Runs checks in several processes, and shows how far it has come."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from grader.model.errors import Fault
from grader.model.records import Files
from grader.model.results import Failed, Failure
from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.runtime.sandbox import require_confinement
from grader.runtime.submission import Submission
from grader.runtime.suite import Suite
from grader.staff.pool import Pool
from grader.staff.progress import with_progress

Task = TypeVar("Task")
Done = TypeVar("Done")


class Workers:
    """Up to `jobs` processes for one suite. They stay warm from one claim to the next."""

    def __init__(self, suite: Suite, jobs: int, method: str = "") -> None:
        self.jobs = jobs
        self._pool = Pool(_do, suite, method or require_confinement(trusted=True), jobs)

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()

    def run_all(
        self, label: str, work: Callable[[Grader, Task], Done], tasks: Sequence[Task]
    ) -> list[Done]:
        """Does `work` on each task. Returns the answers in order."""
        answers = self._pool.map((number, work, task) for number, task in enumerate(tasks))
        done: dict[int, Done] = {}
        for (number, _, _), answer in with_progress(answers, len(tasks), label, logged=True):
            if isinstance(answer, Fault):
                raise answer
            done[number] = answer
        return [done[number] for number in range(len(tasks))]


def failures(check: Check, prepared: Any, files: Files, grader: Grader) -> list[Failure]:
    """The failures of these files on one check, whatever the gates before it say."""
    try:
        outcomes = check.run(prepared, grader.session(Submission(files), check))
    except Failed as failed:
        return [failed.failure]
    return [failure for outcome in outcomes for failure in outcome.failures if not failure.partial]


def _do(grader: Grader, numbered: tuple[int, Callable[[Grader, Any], Any], Any]) -> Any:
    _, work, task = numbered
    return work(grader, task)
