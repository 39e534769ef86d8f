"""The work on one submission, from its files to its result files. It runs in a worker."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from grader.model.errors import Fault
from grader.model.results import Outcome, Result, total
from grader.runtime.engine import Grader
from grader.runtime.lateness import with_penalty
from grader.runtime.reports.gradescope import results_json
from grader.runtime.reports.text import escape_controls, out_of, outcome_text
from grader.runtime.submission import Refused, Submission, arrange
from grader.runtime.suite import Suite
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.grading.grouping import Symptom, symptoms
from grader.staff.batch.store import RESULTS, Store, digest
from grader.staff.batch.students.people import Entry, Student
from grader.staff.build.inputs.shrinking import shrink

Call = Callable[[Callable[[Grader, Any], Any], Any], Any]
"""Applies a function to a Grader and an argument, wherever that Grader is."""

_MAX_FEEDBACK = 200_000


class Graded(NamedTuple):
    """All that the parent needs of a submission."""

    key: str
    seconds: float
    reused: bool
    size: int
    fault: str
    problem: str  # why there was nothing to run
    scores: tuple[float, ...]  # for each check
    passed: tuple[bool, ...]
    lateness: list[tuple[float, str]]  # for each student, the percent and a note
    feedback: str
    symptoms: list[Symptom]


class ToShrink(NamedTuple):
    """A failure whose input is to be made smaller, and the time for that."""

    key: str
    entry: int
    outcome: Outcome
    seconds: float


def result_name(student: Student) -> str:
    """The path of a student's result within the output folder."""
    return f"{RESULTS}/{student.id}.json"


@dataclass(frozen=True)
class Steps:
    """What is done with a submission, which is given by its number among the `entries`."""

    suite: Suite
    download: Download
    entries: list[Entry]
    store: Store

    def submission(self, entry: int) -> Submission:
        """Reads a submission from the download, and arranges its files as the spec asks."""
        try:
            return arrange(self.download.read(self.entries[entry].parts), self.suite)
        except Refused as refusal:
            return Submission(refusal=str(refusal))

    def grade(self, call: Call, entry: int) -> Graded:
        """Grades a submission, unless its result is stored, and writes its result files."""
        try:
            submission = self.submission(entry)
        except Fault as fault:
            return self.publish_fault(entry, fault)
        about = [list(submission.files), submission.problems, submission.notes, submission.refusal]
        key = digest(json.dumps(about).encode(), *submission.files.values())
        stored = self.store.recall(key)
        result, seconds = stored or call(_timed_grade, submission)
        if not stored and not result.fault:
            self.store.remember(key, [result, round(seconds, 4)])
        missing = [submission.problems.get(path, "") for path in self.suite.settings.submit]
        return self.publish(entry, result)._replace(
            key=key,
            seconds=seconds,
            reused=bool(stored),
            size=sum(map(len, submission.files.values())),
            problem=submission.refusal or (missing[0] if missing and all(missing) else ""),
        )

    def publish_fault(self, entry: int, fault: Fault) -> Graded:
        """Writes the result files of a submission that could not be graded."""
        return self.publish(entry, Result(self.suite.settings.title, fault=str(fault)))

    def publish(self, entry: int, result: Result) -> Graded:
        """Writes the result of each of a submission's students, with their own lateness."""
        policy, submitted = self.suite.settings.late, self.entries[entry].submitted
        lateness = []
        for student in self.entries[entry].students:
            own = result
            if policy and submitted and student.due:
                own = with_penalty(result, policy, student.due, submitted)
            self.store.write(result_name(student), results_json(own))
            lateness.append((own.late_percent, " ".join(own.notes[len(result.notes) :])))
        by_check: dict[str, list[Outcome]] = {check.name: [] for check in self.suite.checks}
        for outcome in result.outcomes:
            by_check[outcome.check].append(outcome)
        return Graded(
            key="",
            seconds=0,
            reused=False,
            size=0,
            fault=result.fault,
            problem="",
            scores=tuple(total(o.score for o in outcomes) for outcomes in by_check.values()),
            passed=tuple(all(o.passed for o in outcomes) for outcomes in by_check.values()),
            lateness=lateness,
            feedback=_feedback(result),
            symptoms=list(symptoms(result, self._random_checks)),
        )

    def shrink(self, call: Call, task: ToShrink) -> Outcome:
        """Looks for a smaller input that fails in the same way, and stores it."""
        smaller: Outcome = call(_shrink, (task.outcome, self.submission(task.entry), task.seconds))
        self.store.remember(task.key, smaller)
        return smaller

    @cached_property
    def _random_checks(self) -> set[str]:
        return {check.name for check in self.suite.checks if check.has_chance()}


def _timed_grade(grader: Grader, submission: Submission) -> tuple[Result, float]:
    start = time.monotonic()
    return grader.grade(submission), time.monotonic() - start


def _shrink(grader: Grader, task: tuple[Outcome, Submission, float]) -> Outcome:
    outcome, submission, seconds = task
    return shrink(outcome, submission, grader, seconds)


def _feedback(result: Result) -> str:
    """A result in the JSON that the page's script reads: the notes, and a row for each test."""
    room = _MAX_FEEDBACK // max(1, sum(not outcome.passed for outcome in result.outcomes))
    explained: dict[str, str] = {}
    rows = []
    for outcome in result.outcomes:
        cause = outcome_text(replace(outcome, hint="")) if outcome.failures else ""
        first = explained.setdefault(cause, outcome.name)
        text = f'As in "{first}".' if cause and first != outcome.name else outcome_text(outcome)
        points = out_of(outcome.score, outcome.max_score)
        rows.append([escape_controls(outcome.name), points, outcome.passed, text[:room]])
    return json.dumps(
        [[escape_controls(note) for note in result.notes], rows], separators=(",", ":")
    )
