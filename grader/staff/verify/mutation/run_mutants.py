"""Runs mutants (copies of the reference with one small change) on the checks' stored inputs.

claim.py calls this for `grader verify`. There are many mutants, so each is tried only on the
checks that run its changed statement, quickest check first, until one check fails the mutant.
"""

from __future__ import annotations

from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.runtime.grading.stepped import cell_order
from grader.staff.attempts import unexplained_attempt
from grader.staff.pool import Pool
from grader.staff.verify.coverage import CoverageByCheck
from grader.staff.verify.mutation.mutants import Mutant
from grader.staff.verify.timing import CheckTiming


def survivors(
    mutants: list[Mutant],
    timings: list[CheckTiming],
    coverage: CoverageByCheck,
    pool: Pool,
) -> list[Mutant]:
    """The mutants that no check catches with its stored inputs."""
    hurried = [timing.hurried() for timing in sorted(timings, key=lambda timing: timing.seconds)]
    tasks = [
        (m, [check for check in hurried if m.location in coverage[check.name]]) for m in mutants
    ]
    caught = pool.submit("Mutants", _is_caught, tasks)
    return [mutant for mutant, is_caught in zip(mutants, caught, strict=True) if not is_caught]


def _is_caught(grader: Grader, task: tuple[Mutant, list[Check]]) -> bool:
    mutant, checks = task
    # In a notebook, going back to an earlier cell would start the whole run again.
    checks.sort(key=lambda check: cell_order(check, grader.suite))
    files = mutant.applied(grader.suite.reference)
    return any(unexplained_attempt(c, files, grader) for c in checks)
