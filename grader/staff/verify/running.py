"""Runs checks in several processes, and shows how far it has come."""

from __future__ import annotations

import contextlib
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
from grader.staff.pool import parallel_map
from grader.staff.progress import with_progress

Task = TypeVar("Task")
Done = TypeVar("Done")


def run_all(
    label: str,
    work: Callable[[Grader, Task], Done],
    tasks: Sequence[Task],
    suite: Suite,
    jobs: int,
    method: str = "",
) -> list[Done]:
    """Does `work` on each task in up to `jobs` processes. Returns the answers in order."""
    numbered = ((number, work, task) for number, task in enumerate(tasks))
    method = method or require_confinement(trusted=True)
    answers = parallel_map(_do, numbered, suite, method, jobs)
    done: dict[int, Done] = {}
    with contextlib.closing(answers):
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
