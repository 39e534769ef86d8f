"""Takes one submission of a class through `grader batch`: read, grade, and write the feedback.

A `Runner` calls these methods in parallel, in local processes or in threads that talk to a cluster.
The `Store` is the batch's output folder. It also caches each result under a *key*, a hash of the
submission, so that a second run grades only what has changed. To *publish* is to write a student's
result and feedback page into that folder.

An `Entry` is one submission in the class's download, and has several students if it is a team's.
The `Scheme` turns scores into grades. `Automatic` is a student's status and scores from the checks
alone, and `Work` is a result together with the code that earned it.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Collection
from typing import Any, Literal, NamedTuple

from grader.model.errors import Fault
from grader.model.records import Files
from grader.model.results import Outcome, Result, total
from grader.runtime.engine import Grader
from grader.runtime.grading.lateness import with_penalty
from grader.runtime.reports.gradescope import results_json
from grader.runtime.submission import Refused, Submission, arrange
from grader.runtime.suite import Suite
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.feedback.answers import (
    answer_key,
    is_answered,
    readable_files,
    wanted_files,
)
from grader.staff.batch.feedback.code import Code
from grader.staff.batch.feedback.pages import page_name, render_result
from grader.staff.batch.feedback.view import Viewer, Work
from grader.staff.batch.grades.scheme import FAULT, GRADED, NOT_RUN, Automatic, Scheme
from grader.staff.batch.grading.grouping import Symptom, symptoms
from grader.staff.batch.grading.unattempted import Unattempted
from grader.staff.batch.rendering import template
from grader.staff.batch.store import RESULTS, Store, digest
from grader.staff.batch.students.people import Entry, Student
from grader.staff.build.inputs.shrinking import shrink

Call = Callable[[Callable[[Grader, Any], Any], Any], Any]
"""`call(function, argument)` runs `function(grader, argument)`, locally or on a cluster."""

SECONDS_TO_SHRINK = 1.0  # for one failure
Verdict = Literal["passed", "failed", "not attempted"]


class Graded(NamedTuple):
    """What a worker sends back to the main process about one submission."""

    automatic: list[Automatic]  # for each of its students
    html: list[str]  # for each of its students, what the report shows
    verdicts: tuple[Verdict, ...]  # for each check
    # A short form of each failure, by which the report groups similar mistakes.
    symptoms: list[Symptom]
    sandbox: str
    key: str = ""
    seconds: float = 0
    reused: bool = False
    # The submission's size in bytes. The report prefers short code for its examples.
    size: int = 0


class ToShrink(NamedTuple):
    """A failure for which a smaller failing input is wanted."""

    key: str
    entry: int
    outcome: Outcome


def result_name(student: Student) -> str:
    """The path of a student's result within the output folder."""
    return f"{RESULTS}/{student.id}.json"


def files_key(key: str) -> str:
    """Where the store has the files that markers read, for the result that is under `key`."""
    return digest(b"files", key.encode())


class Pipeline:
    """The operations on a submission. Each identifies the submission by its index in `entries`."""

    def __init__(
        self, suite: Suite, scheme: Scheme, download: Download, entries: list[Entry], store: Store
    ) -> None:
        self.suite = suite
        self.scheme = scheme
        self.store = store
        self.viewer = Viewer(suite, scheme)
        self._download = download
        self._entries = entries
        self._unattempted = Unattempted(suite, self.viewer.checked_names)
        self._random_checks = {check.name for check in suite.checks if check.has_chance()}
        for name in ("macros.html", "result.html", "feedback.html"):
            template(name)  # compiled once, before the workers are forked

    def grade(self, call: Call, entry: int) -> Graded:
        """Grades a submission, unless its result is cached, and writes its students' files."""
        try:
            submission, handed_in = self._read(entry)
        except Fault as fault:
            return self.publish_fault(entry, fault)
        # The key covers the files' bytes, and all else about the submission, such as names and
        # notes.
        all_but_contents = vars(submission) | {"files": list(submission.files)}
        key = digest(ascii(all_but_contents).encode(), *submission.files.values())
        if key not in self.store:
            self.store.refresh()  # another student may have handed in identical files
        stored = self.store.recall(key)
        is_from_earlier_run = bool(stored) and not self.store.is_of_this_run(key)
        result, seconds = stored or call(_timed_grade, submission)
        if not stored and not result.fault:
            self.store.remember(key, [result, round(seconds, 4)])
        work = self._work(result, submission, handed_in)
        if files_key(key) not in self.store:
            self.store.remember(files_key(key), work.files)
        graded = self._publish(entry, work, self._why_nothing_ran(submission), handed_in)
        size = sum(map(len, submission.files.values()))
        return graded._replace(key=key, seconds=seconds, reused=is_from_earlier_run, size=size)

    def publish_fault(self, entry: int, fault: Fault) -> Graded:
        """Writes the files of a submission that could not be graded."""
        result = Result(self.suite.settings.title, fault=str(fault))
        return self._publish(entry, self._work(result, Submission(), {}), "", {})

    def publish_page(
        self, student: Student, entry: int | None, automatic: Automatic, work: Work | None
    ) -> str:
        """Writes a student's feedback page, and returns their HTML for the staff's report."""
        page, for_staff = render_result(
            self.viewer, self.scheme.grade(student, entry, automatic), work
        )
        self.store.write(page_name(student), page)
        return for_staff

    def recall(self, entry: int, key: str) -> Work:
        """A graded submission, with the result that is cached under `key`."""
        return self._work(self.store.recall(key)[0], *self._read(entry))

    def shrink(self, call: Call, task: ToShrink) -> Outcome:
        """Looks for a smaller input that fails in the same way, and stores it."""
        submission, _ = self._read(task.entry)
        smaller: Outcome = call(_shrink, (task.outcome, submission))
        self.store.remember(task.key, smaller)
        return smaller

    def _read(self, entry: int) -> tuple[Submission, Files]:
        """A submission arranged as the spec asks, and its files as they were handed in."""
        try:
            files = self._download.read(self._entries[entry].parts)
            return arrange(files, self.suite, self._entries[entry].label), files
        except Refused as refusal:
            return Submission(refusal=str(refusal)), {}

    def _why_nothing_ran(self, submission: Submission) -> str:
        """Why a submission has nothing to grade, as a message for staff.

        Empty if it has something.
        """
        missing = [submission.problems.get(path, "") for path in self.suite.settings.submit]
        if submission.refusal or (missing and all(missing)):
            return submission.refusal or missing[0]
        is_blank = submission.files and not any(map(bytes.strip, submission.files.values()))
        return "The submission is empty." if is_blank else ""

    def _work(self, result: Result, submission: Submission, handed_in: Files) -> Work:
        code = Code(submission.files, wanted_files(self.suite.settings))
        files = readable_files(submission, self.suite.settings)
        return Work(result, code, sorted(handed_in), files)

    def _publish(self, entry: int, work: Work, problem: str, handed_in: Files) -> Graded:
        """Writes the result and the page of each of a submission's students."""
        result = work.result
        by_check: dict[str, dict[int, Outcome]] = {check.name: {} for check in self.suite.checks}
        for at, outcome in enumerate(result.outcomes):
            by_check[outcome.check][at] = outcome
        scores = tuple(total(o.score for o in own.values()) for own in by_check.values())
        everything = range(len(result.outcomes))
        unattempted = everything if problem else self._unattempted.outcomes(result, work.code)
        found = list(symptoms(result, self._random_checks, unattempted))
        on_time = Automatic(
            NOT_RUN if problem else GRADED,
            problem,
            scores,
            digest(ascii(list(handed_in)).encode(), *handed_in.values()),
            answers=tuple(
                answer_key(item, work.files, self.suite.starter)
                for item in self.suite.settings.marked_by_staff
            ),
            mistakes=tuple(dict.fromkeys(symptom.mistake for symptom in found)),
            unanswered=tuple(
                item.name
                for item in self.suite.settings.marked_by_staff
                if item.answer and not item.bonus
                if not is_answered(item, work.files, self.suite.starter)
            ),
        )
        if result.fault:
            on_time = Automatic(FAULT, result.fault, (None,) * len(scores))

        # The late penalty is for each student, since only one member may have an extension.
        policy, submitted = self.suite.settings.late, self._entries[entry].submitted
        automatic, html = [], []
        for student in self._entries[entry].students:
            own = result
            if policy and submitted and student.due:
                own = with_penalty(result, policy, student.due, submitted)
            self.store.write(result_name(student), results_json(own))
            late_note = " ".join(own.notes[len(result.notes) :])
            automatic.append(on_time._replace(late_percent=own.late_percent, late_note=late_note))
            html.append(self.publish_page(student, entry, automatic[-1], work))

        verdicts = tuple(_verdict(own, unattempted) for own in by_check.values())
        return Graded(automatic, html, verdicts, found, result.sandbox)


def _verdict(outcomes: dict[int, Outcome], unattempted: Collection[int]) -> Verdict:
    failed = [at for at, outcome in outcomes.items() if not outcome.passed]
    if not failed:
        return "passed"
    return "not attempted" if all(at in unattempted for at in failed) else "failed"


def _timed_grade(grader: Grader, submission: Submission) -> tuple[Result, float]:
    start = time.monotonic()
    return grader.grade(submission), time.monotonic() - start


def _shrink(grader: Grader, task: tuple[Outcome, Submission]) -> Outcome:
    return shrink(*task, grader, SECONDS_TO_SHRINK)
