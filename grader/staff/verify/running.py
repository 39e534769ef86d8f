"""Runs checks on all cores, and shows how far it has come."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from grader.model.errors import Fault
from grader.model.records import Files
from grader.model.results import Failed, Failure
from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.runtime.sandbox import best_method
from grader.runtime.submission import Submission
from grader.runtime.suite import Suite
from grader.staff.pool import core_count, parallel_map

Task = TypeVar("Task")
Done = TypeVar("Done")
_LOGGED_FROM = 100  # tasks; fewer are over before a log's reader wonders


def run_all(
    label: str,
    work: Callable[[Grader, Task], Done],
    tasks: Sequence[Task],
    suite: Suite,
    method: str = "",
) -> list[Done]:
    """The answers, in the order of the tasks."""
    console, count = Console(stderr=True), len(tasks)
    progress = Progress(
        *(label, BarColumn(), MofNCompleteColumn()),
        console=console,
        transient=True,
        auto_refresh=False,  # its thread could hold a lock when a worker is forked
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    )
    numbered = ((number, work, task) for number, task in enumerate(tasks))
    answers = parallel_map(_do, numbered, suite, method or best_method(), core_count())
    done: dict[int, Done] = {}
    with progress if console.is_terminal else contextlib.nullcontext(), contextlib.closing(answers):
        bar = progress.add_task(label, total=count)
        for (number, _, _), answer in answers:
            if isinstance(answer, Fault):
                raise answer
            done[number] = answer
            progress.update(bar, advance=1, refresh=True)
            if not console.is_terminal and count >= _LOGGED_FROM and len(done) % (count // 4) == 0:
                console.out(f"{label}: {len(done)}/{count}", highlight=False)
    return [done[number] for number in range(count)]


def failures(check: Check, prepared: Any, files: Files, grader: Grader) -> list[Failure]:
    """Of one check on its own, whatever the gates before it say."""
    try:
        outcomes = check.run(prepared, grader.session(Submission(files)))
    except Failed as failed:
        return [failed.failure]
    return [failure for outcome in outcomes for failure in outcome.failures if not failure.partial]


def _do(grader: Grader, numbered: tuple[int, Callable[[Grader, Any], Any], Any]) -> Any:
    _, work, task = numbered
    return work(grader, task)
