"""Tests an assignment itself: its checks must pass right code, and fail wrong code."""

from __future__ import annotations

from collections.abc import Iterator

from grader.model.errors import ReferenceFails
from grader.runtime.suite import Suite
from grader.staff.build import built
from grader.staff.build.builder import unprepared
from grader.staff.spec.course import Assignment
from grader.staff.spec.reading import Spec
from grader.staff.verify import solutions, stored
from grader.staff.verify.coverage import coverage_claim, measure_coverage
from grader.staff.verify.expectations import Expectations
from grader.staff.verify.findings import Claim, Finding
from grader.staff.verify.hollow_answers.claim import hollow_claim
from grader.staff.verify.mutation.claim import mutation_claim
from grader.staff.verify.running import Workers


def verify(assignment: Assignment, *, quick: bool, jobs: int) -> Iterator[Claim]:
    """Verifies in up to `jobs` processes, yields each claim as it ends, and changes no file."""
    unbuilt = unprepared(assignment, Spec(assignment))
    yield stored.starter_claim(assignment, unbuilt)
    lock = stored.lock_claim(assignment, unbuilt)
    yield lock
    if not lock.holds:  # building would write it, and the next run would pass
        return
    try:
        suite = built(assignment)
    except ReferenceFails as mistake:
        finding = Finding(f"{mistake.place}: {mistake.cause}", fix=mistake.fix)
        yield Claim("The reference gets full marks", [finding])
        return
    yield stored.kit_claim(assignment, suite)
    with Workers(suite, jobs) as workers:
        yield from _running_claims(assignment, suite, workers, quick=quick)


def _running_claims(
    assignment: Assignment, suite: Suite, workers: Workers, *, quick: bool
) -> Iterator[Claim]:
    expectations = Expectations(assignment, suite)
    reference = solutions.reference_claim(suite, workers)
    yield reference
    if not reference.holds:
        return
    yield solutions.right_claim(suite, workers)
    yield from solutions.starter_and_wrong_claims(suite, expectations, workers)
    yield hollow_claim(suite, expectations, workers)
    coverage = measure_coverage(suite, workers.jobs)
    folder = assignment.course / "reference" / assignment.name
    yield coverage_claim(suite, coverage, folder)
    if not quick:
        yield mutation_claim(assignment, suite, coverage, expectations, workers)
