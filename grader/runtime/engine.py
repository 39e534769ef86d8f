"""Runs a suite's checks in order. Students, staff and Gradescope all grade through this."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from grader.model import progress
from grader.model.errors import Fault
from grader.model.results import VISIBILITIES, Failed, Failure, Outcome, Result
from grader.runtime.checks.base import Check
from grader.runtime.grading import contention
from grader.runtime.grading.stepped import Steps, cell_order
from grader.runtime.grading.turns import Turn, require_evidence, seconds_lost, share_of
from grader.runtime.reports.one_line import likeness_key
from grader.runtime.reports.text import failure_text
from grader.runtime.sandbox import clock, open_sandbox
from grader.runtime.sandbox.job import Sandbox
from grader.runtime.session.preloading import worth_preloading
from grader.runtime.session.refusals import require_no_refusal
from grader.runtime.session.session import Reader, Session
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.submission import Submission
from grader.runtime.suite import Suite


class Grader:
    """Grades any number of submissions, one at a time, in a sandbox that it keeps warm."""

    def __init__(self, suite: Suite, sandbox: Sandbox | str, reader: Reader = "staff") -> None:
        """Takes over a sandbox, or opens one by its method's name."""
        self.suite = suite
        self.sandbox = open_sandbox(sandbox) if isinstance(sandbox, str) else sandbox
        for_checks = {name for check in suite.checks for name in check.worker_modules()}
        self.sandbox.preload = [*worth_preloading(suite), *sorted(for_checks)]
        self.staff = StaffCode(suite)
        self.reader = reader
        self._latest: tuple[object, Session, Steps] | None = None  # see `session`

    def __enter__(self) -> Grader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the sandbox, and removes the staff's temporary files."""
        self.sandbox.close()
        self.staff.close()

    @contextlib.contextmanager
    def using(self, suite: Suite) -> Iterator[None]:
        """Grades by a variant of the suite for a while, in the same warm sandbox."""
        usual = self.suite, self.staff
        self.staff.close()
        self.suite, self.staff = suite, StaffCode(suite)
        try:
            yield
        finally:
            self.staff.close()
            self.suite, self.staff = usual

    @contextlib.contextmanager
    def read_by(self, reader: Reader) -> Iterator[None]:
        """Explains failures for another reader for a while."""
        usual, self.reader = self.reader, reader
        try:
            yield
        finally:
            self.reader = usual

    def session(self, submission: Submission, check: Check | None = None) -> Session:
        """A session in which checks can run a submission, at the cell of `check` if given.

        Consecutive checks of the same notebook get the same session, so that no cell runs twice.
        """
        session = Session(self.suite, submission, self.sandbox, self.staff)
        if check and session.loader.stepped:
            key, deadline = (submission, self.staff), session.deadline
            if not self._latest or self._latest[0] != key:
                self._latest = key, session, Steps(session)
            _, session, steps = self._latest
            session.jobs.deadline = deadline
            steps.reach(check.cell)
        session.reader = self.reader
        return session

    def reference_session(self, check: Check | None = None) -> Session:
        """A session for the reference solution."""
        return self.session(Submission(self.suite.reference), check)

    def grade(self, submission: Submission, only: Collection[str] | None = None) -> Result:
        """Runs the checks, or `only` those named. A fault of the grader's is a result too."""
        settings = self.suite.settings
        checks = [check for check in self.suite.checks if only is None or check.name in only]
        try:
            session = self.session(submission)
            run = _Run(checks, self.suite.prepared, session)
            outcomes = run.outcomes()
            _require_python_for(outcomes, settings.python)
            if not all(outcome.passed for outcome in outcomes):
                require_no_refusal(session)
        except Exception as error:
            cause = str(error) if isinstance(error, Fault) else f"{type(error).__name__}: {error}"
            return Result(settings.title, fault=cause)
        notes = [submission.refusal] if submission.refusal else submission.notes + run.steps.notes()
        marks = settings.marked_by_staff
        return Result(settings.title, outcomes, notes, marks, sandbox=self.sandbox.method)


class _Run:
    """One submission's way through the checks: visible ones first, each in its share of time."""

    def __init__(self, checks: list[Check], prepared: dict[str, Any], session: Session) -> None:
        self._prepared = prepared
        self._checks = checks
        self._session = session
        self.steps = Steps(session)
        self._end = session.deadline
        self._outcomes: dict[int, list[Outcome]] = {}
        self._closed_gates: dict[int, str] = {}
        self._unfinished: dict[int, Turn] = {}  # the checks whose shares ran out
        self._lost_seconds = 0.0  # to other programs, in all turns

    def outcomes(self) -> list[Outcome]:
        """Runs every check, and returns the outcomes in the spec's order."""
        checks = self._checks
        order = list(range(len(checks)))
        if not any(check.gate for check in checks):
            order.sort(key=lambda n: cell_order(checks[n], self._session.materials))
        order.sort(key=lambda n: VISIBILITIES.index(checks[n].visibility))
        with progress.doing("Loading the code"):
            self.steps.look_ahead(checks)
        with self._session.jobs.shared():
            self._take_turns(order)
            self._take_turns(list(self._unfinished))  # with the time that the others left
        require_evidence(self._unfinished.values(), self._lost_seconds)
        return [outcome for index in range(len(checks)) for outcome in self._outcomes[index]]

    def _take_turns(self, order: list[int]) -> None:
        for turn, index in enumerate(
            progress.in_turn("Check", order, lambda index: self._checks[index].name), 1
        ):
            seconds = share_of(self._end - clock.now(), self._checks[index], len(order) - turn)
            if index not in self._unfinished or seconds > self._unfinished[index].seconds:
                self._take_turn(index, seconds)

    def _take_turn(self, index: int, seconds: float) -> None:
        check, session = self._checks[index], self._session
        gate = next((name for at, name in self._closed_gates.items() if at < index), "")
        refusal = session.submission.refusal
        self._unfinished.pop(index, None)
        if refusal:
            found = self._all_failed(check, Failure(refusal, kind="missing"))
        elif gate:
            summary = f'Not run, because "{gate}" has to pass first.'
            found = self._all_failed(check, Failure(summary, kind="gated"))
        else:
            found = self._run_within(index, seconds)
        if check.gate and not all(outcome.passed for outcome in found):
            self._closed_gates[index] = gate or check.name
        self._outcomes[index] = (
            [_with_hints(each, check) for each in found] if check.hints else found
        )

    def _run_within(self, index: int, seconds: float) -> list[Outcome]:
        check, session = self._checks[index], self._session
        session.report_to(check.visibility)
        start, lost_before = clock.now(), contention.seconds_lost()
        session.jobs.deadline, session.jobs.own_seconds = start + seconds, 0
        try:
            found = self.steps.run(check, self._prepared[check.name])
        except Failed as failed:
            found = self._all_failed(check, failed.failure)
        limits = {failure.limit for outcome in found for failure in outcome.failures}
        session.jobs.end_test(has_timed_out="time" in limits)
        took = clock.now() - start
        has_run_out = took > seconds and not all(outcome.passed for outcome in found)
        measured = contention.seconds_lost() - lost_before
        lost = seconds_lost(took - session.jobs.own_seconds, measured, has_run_out)
        self._lost_seconds += lost
        if has_run_out:
            self._unfinished[index] = Turn(check.name, seconds, lost, limits)
        return found

    def _all_failed(self, check: Check, failure: Failure) -> list[Outcome]:
        unscored = check.unscored_outcomes(self._prepared[check.name])
        return [replace(outcome, failures=[failure]) for outcome in unscored]


def _with_hints(outcome: Outcome, check: Check) -> Outcome:
    """Adds the hints that staff have kept for the mistakes that this outcome shows."""
    keys = [likeness_key(each, outcome.name, check.has_chance()) for each in outcome.failures]
    hints = [*map(check.hints.get, keys), outcome.hint]
    return replace(outcome, hint="\n".join(filter(None, hints)))


def _require_python_for(outcomes: list[Outcome], promised: str) -> None:
    """Raises a Fault if this Python is older than promised, and a failure may be due to that."""
    version = sys.version_info[:2]
    if not promised or version >= tuple(int(part) for part in promised.split(".")[:2]):
        return
    for outcome in outcomes:
        for failure in outcome.failures:
            if failure.version_dependent:
                raise Fault(
                    f"The assignment is for Python {promised}, and this is Python "
                    f"{version[0]}.{version[1]}. Use {promised}, where this may not happen:\n"
                    + failure_text(failure)
                )
