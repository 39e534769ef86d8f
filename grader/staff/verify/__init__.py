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
from grader.staff.verify.coverage import coverage_step, measure_coverage
from grader.staff.verify.expectations import Expectations
from grader.staff.verify.findings import Finding, Step
from grader.staff.verify.hollow_answers.step import hollow_step
from grader.staff.verify.mutation.step import mutation_step
from grader.staff.verify.running import Workers


def verify(assignment: Assignment, *, quick: bool, jobs: int) -> Iterator[Step]:
    """Verifies in up to `jobs` processes, yields each step as it ends, and changes no file."""
    outline = unprepared(assignment, Spec(assignment))
    yield stored.starter_step(assignment, outline)
    lock = stored.lock_step(assignment, outline)
    yield lock
    if not lock.holds:  # building would write it, and the next run would pass
        return
    try:
        suite = built(assignment)
    except ReferenceFails as mistake:
        finding = Finding(f"{mistake.place}: {mistake.cause}", fix=mistake.fix)
        yield Step("The reference gets full marks", [finding])
        return
    yield stored.kit_step(assignment, suite)
    with Workers(suite, jobs) as workers:
        yield from _running_steps(assignment, suite, workers, quick=quick)


def _running_steps(
    assignment: Assignment, suite: Suite, workers: Workers, *, quick: bool
) -> Iterator[Step]:
    expectations = Expectations(assignment, suite)
    reference = solutions.reference_step(suite, workers)
    yield reference
    if not reference.holds:
        return
    yield solutions.right_step(suite, workers)
    yield from solutions.starter_and_wrong_steps(suite, expectations, workers)
    yield hollow_step(suite, expectations, workers)
    coverage = measure_coverage(suite, workers.jobs)
    folder = assignment.course / "reference" / assignment.name
    yield coverage_step(suite, coverage, folder)
    if not quick:
        yield mutation_step(assignment, suite, coverage, expectations, workers)
