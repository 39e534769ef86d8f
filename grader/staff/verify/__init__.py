"""Tests an assignment itself: its checks must pass right code, and fail wrong code.

`grader verify` prints the claims that `verify` yields. A *claim* is a statement such as "The
reference gets full marks", with the findings that speak against it. The claims cover the stored
files, right and wrong solutions, *hollow* answers (which do no real work), coverage of the
reference, and *mutants* (copies of the reference with one small bug). `quick` skips the mutants.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from grader.model.edits import right_solutions
from grader.model.errors import ReferenceFails
from grader.runtime.sandbox import require_confinement
from grader.runtime.suite import Suite
from grader.staff.build import built
from grader.staff.build.builder import try_building, unprepared, whole_spec
from grader.staff.pool import Pool
from grader.staff.spec.course import Assignment
from grader.staff.verify import solutions, stored
from grader.staff.verify.coverage import checks_that_run_code, coverage_claim, coverage_task
from grader.staff.verify.expectations import Expectations
from grader.staff.verify.findings import Claim, Finding
from grader.staff.verify.hollow_answers.answers import passing_answer
from grader.staff.verify.hollow_answers.claim import checks_to_hollow, hollow_claim
from grader.staff.verify.mutation.claim import mutation_claim
from grader.staff.verify.timing import timing_of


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
    method, preload = require_confinement(trusted=True), ["grader.worker.variants.hollow"]
    with contextlib.closing(Pool(suite, method, jobs, preload=preload)) as pool:
        yield from _claims_on_suite(assignment, suite, pool, quick=quick)


def _claims_on_suite(
    assignment: Assignment, suite: Suite, pool: Pool, *, quick: bool
) -> Iterator[Claim]:
    """The claims that need the built suite. `expectations` is the content of verify.yaml.

    Work is submitted as early as it can be, so that no process waits for the end of a claim.
    """
    # The reference's two runs go first, so that they get a sandbox each.
    in_full = pool.submit("The reference", solutions.grade, [suite.reference])
    hurried = pool.submit("The reference", solutions.grade_hurried, [suite.reference])
    measured = pool.submit("Coverage", coverage_task, [not quick])
    right = {f"right/{n}": f for n, f in right_solutions(suite.staff, suite.reference).items()}
    others = pool.submit("Right solutions", solutions.grade_hurried, list(right.values()))
    starter = pool.submit("The starter", solutions.grade, [suite.starter])
    hollow = pool.submit("Hollow answers", passing_answer, checks_to_hollow(suite))
    yield stored.kit_claim(assignment, suite)
    expectations = Expectations(assignment, suite)
    (first,), (second,) = in_full, hurried
    reference = solutions.reference_claim(first, second, suite, pool)
    yield reference
    if not reference.holds:
        return
    yield solutions.right_claim({"The reference": suite.reference} | right, [second, *others], pool)
    yield from solutions.accepted_claims(suite, pool)
    yield solutions.starter_claim(*starter)
    ((coverage, timings),) = measured
    timed = [] if quick else checks_that_run_code(suite)
    slow = pool.submit("Timing", timing_of, [c for c in timed if c.name not in timings])
    yield solutions.wrong_claim(suite, expectations, coverage, pool)
    yield hollow_claim(suite, expectations, list(hollow))
    yield coverage_claim(
        suite, coverage, assignment.reference_folder, fails=expectations.require_coverage
    )
    if not quick:
        timings |= {timing.check.name: timing for timing in slow}
        in_order = [timings[check.name] for check in timed]
        yield mutation_claim(assignment, suite, coverage, in_order, expectations, pool)
