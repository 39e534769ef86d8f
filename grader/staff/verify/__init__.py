"""Tests an assignment itself: its checks must pass right code, and fail wrong code.

`grader verify` prints the claims that `verify` yields. A *claim* is a statement such as "The
reference gets full marks", with the findings that speak against it. The claims cover the stored
files, right and wrong solutions, *hollow* answers (which do no real work), coverage of the
reference, and *mutants* (copies of the reference with one small bug). `quick` skips the mutants.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from grader.model.errors import ReferenceFails
from grader.runtime.sandbox import require_confinement
from grader.runtime.suite import Suite
from grader.staff.build import built
from grader.staff.build.builder import try_building, unprepared, whole_spec
from grader.staff.pool import Pool
from grader.staff.spec.course import Assignment
from grader.staff.verify import solutions, stored
from grader.staff.verify.coverage import coverage_claim, measure_coverage
from grader.staff.verify.expectations import Expectations
from grader.staff.verify.findings import Claim, Finding
from grader.staff.verify.hollow_answers.claim import hollow_claim
from grader.staff.verify.mutation.claim import mutation_claim


def verify(assignment: Assignment, *, quick: bool, jobs: int) -> Iterator[Claim]:
    """Verifies in up to `jobs` processes, and yields each claim as it ends.

    The only file that may change is cases.lock.
    """
    unbuilt = unprepared(assignment, whole_spec(assignment))
    yield stored.starter_claim(assignment, unbuilt)
    lock = stored.lock_claim(assignment, unbuilt)
    yield lock
    try:
        if not lock.holds:  # `built` would write it, and the next run would pass
            try_building(assignment)
            return
        suite = built(assignment)
    except ReferenceFails as mistake:
        if not all(isinstance(each, ReferenceFails) for each in mistake.all()):
            raise
        yield Claim("The reference gets full marks", list(map(Finding.of, mistake.all())))
        return
    yield stored.kit_claim(assignment, suite)
    with contextlib.closing(Pool(suite, require_confinement(trusted=True), jobs)) as pool:
        yield from _running_claims(assignment, suite, pool, quick=quick)


def _running_claims(
    assignment: Assignment, suite: Suite, pool: Pool, *, quick: bool
) -> Iterator[Claim]:
    """The claims that need code to be graded. `expectations` is the content of verify.yaml."""
    expectations = Expectations(assignment, suite)
    reference = solutions.reference_claim(suite, pool)
    yield reference
    if not reference.holds:
        return
    yield solutions.right_claim(suite, pool)
    yield from solutions.accepted_claims(suite, pool)
    coverage = measure_coverage(suite, pool.processes)
    yield from solutions.starter_and_wrong_claims(suite, expectations, coverage, pool)
    yield hollow_claim(suite, expectations, pool)
    folder = assignment.reference_folder
    yield coverage_claim(suite, coverage, folder, fails=expectations.require_coverage)
    if not quick:
        yield mutation_claim(assignment, suite, coverage, expectations, pool)
