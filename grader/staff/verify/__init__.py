"""Tests an assignment itself: its checks must pass right code, and fail wrong code."""

from __future__ import annotations

from collections.abc import Iterator

from grader.model.errors import ReferenceFails
from grader.staff.build import built
from grader.staff.build.builder import unprepared
from grader.staff.spec.course import Assignment
from grader.staff.spec.reading import Spec
from grader.staff.verify import coverage, solutions, stored
from grader.staff.verify.expectations import Expectations
from grader.staff.verify.findings import Finding, Step
from grader.staff.verify.hollow_answers import hollow_step
from grader.staff.verify.mutation.step import mutation_step


def verify(assignment: Assignment, *, quick: bool) -> Iterator[Step]:
    """Yields each step as it ends, and changes no file of the course."""
    outline = unprepared(assignment, Spec(assignment))
    yield stored.starter_step(assignment, outline)
    yield (lock := stored.lock_step(assignment, outline))
    if not lock.holds:  # building would write it, and the next run would pass
        return
    try:
        suite = built(assignment)
    except ReferenceFails as mistake:
        finding = Finding(f"{mistake.place}: {mistake.cause}", fix=mistake.fix)
        yield Step("The reference gets full marks", [finding])
        return
    expectations = Expectations(assignment, suite)
    yield (reference := solutions.reference_step(suite))
    if not reference.holds:
        return
    yield solutions.right_step(suite)
    yield from solutions.starter_and_wrong_steps(suite, expectations)
    yield hollow_step(suite, expectations)
    reach = coverage.measure(suite)
    folder = assignment.course / "reference" / assignment.name
    yield coverage.coverage_step(suite, reach, folder)
    if not quick:
        yield mutation_step(assignment, suite, reach, expectations)
