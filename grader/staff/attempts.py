"""Runs checks on the reference, or on a variant of it such as a mutant, to see what fails.

Building, verifying and packaging an assignment use this. A *mutant* is the reference with one small
bug put in, which a good check should catch. A *gate* is a check that must pass before later checks
run. A *partial* failure is a test that passed but gave only some of its points.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from grader.model.records import Files
from grader.model.results import Failed, Failure
from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.runtime.reports.terminal import indented
from grader.runtime.reports.text import outcome_text
from grader.runtime.submission import Submission
from grader.runtime.suite import Suite
from grader.wire.protocol import Call


def attempt(check: Check, files: Files, grader: Grader, prepared: Any = None) -> list[Failure]:
    """How these files fail one check, ignoring gates and scores that are merely partial.

    The check runs on its stored inputs, unless `prepared` has others.
    """
    if prepared is None:
        prepared = grader.suite.prepared.get(check.name)
    failures = all_failures(check, Submission(files), grader, prepared)
    return [failure for failure in failures if not failure.partial]


def unexplained_attempt(check: Check, files: Files, grader: Grader) -> list[Failure]:
    """Like `attempt`, for staff's own code whose failures nobody reads."""
    with only_verdicts(grader):
        return attempt(check, files, grader)


@contextlib.contextmanager
def only_verdicts(grader: Grader) -> Iterator[None]:
    """Explains no failure, and compiles the files outside the sandbox. Never for students' code."""
    was_for_staff, grader.sandbox.is_for_staff = grader.sandbox.is_for_staff, True
    try:
        with grader.read_by("nobody"):
            yield
    finally:
        grader.sandbox.is_for_staff = was_for_staff


def all_failures(
    check: Check, submission: Submission, grader: Grader, prepared: Any, *before_call: Call
) -> list[Failure]:
    """The failures of a submission on one check, including those that earn partial credit.

    `before_call` has requests for each job, between loading the submission and running the check.
    """
    try:
        session = grader.session(submission, check)
        session.jobs.before_call = before_call
        outcomes = check.run(prepared, session)
    except Failed as failed:
        return [failed.failure]
    return [failure for outcome in outcomes for failure in outcome.failures]


def reference_failure(suite: Suite, method: str) -> str:
    """Grades the reference in that kind of sandbox, and describes the first check that it fails.

    Returns an empty text if the reference passes. Raises a Fault if it can't be graded.
    """
    with Grader(suite, method) as grader:
        result = grader.grade(Submission(suite.reference)).without_fault()
    for outcome in result.outcomes:
        if any(not failure.partial for failure in outcome.failures):
            return f'"{outcome.name}":\n{indented(outcome_text(outcome))}'
    return ""
