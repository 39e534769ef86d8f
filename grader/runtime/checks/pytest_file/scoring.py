"""Scores one test of a `pytest` check, and words its failure. `check.py` calls `outcome_of`.

An `Ending` is pytest's report on the test: passed, failed or skipped, with details. A test earns
its weight by passing, unless it sets its own score by calling `set_score`, as Gradescope's
`@partial_credit` allows. The earned weight is then converted to the check's points.
"""

from __future__ import annotations

from dataclasses import replace

from grader.model.results import Failure, Outcome, total
from grader.runtime.checks.pytest_file.records import (
    Test,
)
from grader.runtime.pytest_host.results import Ending
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.session import Session


def outcome_of(
    unscored: Outcome, test: Test, ending: Ending, scale: float, session: Session
) -> Outcome:
    """One test's outcome. With `set_score`, the score may be above the maximum or below zero.

    `scale` is the check's points for each unit of weight, which a test of weight 0 needs.
    """
    earned = test.weight if ending.outcome == "passed" else 0
    if test.sets_score and ending.outcome != "skipped" and ending.score is not None:
        earned = ending.score
    score = total([earned * (test.points / test.weight if test.weight else scale)])
    if ending.outcome == "passed" and earned >= test.weight:
        return replace(unscored, score=score)
    failure = failure_of(ending, session)
    if test.hide_errors:
        failure = Failure(
            test.hide_errors,
            kind=failure.kind,
            limit=failure.limit,
            whole_result=failure.result_key(),
            version_dependent=failure.version_dependent,
        )
    return replace(unscored, score=score, failures=[failure])


def failure_of(ending: Ending, session: Session) -> Failure:
    """Why a test didn't earn all its points."""
    if ending.outcome == "passed":
        is_deduction = (ending.score or 0) < 0
        summary = "took points off" if is_deduction else "gave part of its points"
        return Failure(f"The test {summary}.", kind="partial")
    if ending.outcome != "failed":
        return Failure("The test was skipped or did not run, which counts as a failure.")
    line = strip_addresses(ending.line, 1000)
    calls = strip_addresses(ending.calls, 3000)
    place = [
        _row("Test:", line if calls and line != calls else ""),
        _row("Subtest:", strip_addresses(ending.subtest).strip()),
    ]
    # The grader has already worded this failure.
    if ending.failure:
        detail = "\n".join(filter(None, [*place, ending.failure.detail]))
        return replace(ending.failure, call=calls or line, detail=detail)
    error, notes = ending.error, strip_addresses(ending.notes, 2000)
    student_frames = error and session.explain.frames(error["frames"])
    # Explain an exception that points at the student's code. Otherwise show pytest's own text.
    if error and (student_frames or "syntax" in error or "near" in error):
        failure = session.explain.raised(error)
    else:
        failure = Failure("The test failed.", detail=strip_addresses(ending.text, 3000))
    detail = "\n".join(filter(None, [*place, failure.detail, notes]))
    return session.explain.observed(
        replace(failure, call=calls or line, detail=detail), {"printed": ending.printed}
    )


def _row(label: str, text: str) -> str:
    """A labelled row, aligned with the other rows of a report. Empty text gives no row."""
    return f"{label:<10}" + text.replace("\n", "\n" + " " * 10) if text else ""
