"""Runs mutants (copies of the reference with one small change) on the checks' stored inputs.

claim.py calls this for `grader verify`. There are many mutants, so each is tried only on the
checks that run its changed statement, quickest check first, until one check fails the mutant.
"""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.runtime.grading.stepped import cell_order
from grader.staff.attempts import attempt, unexplained_attempt
from grader.staff.pool import Pool
from grader.staff.verify.coverage import CoverageByCheck
from grader.staff.verify.mutation.mutants import Mutant

# The first timeout, in seconds, that is tried on the reference.
_LEAST_BUDGET = 0.05
# A mutant gets this many times the timeout that was enough for the reference.
_PATIENCE = 5


@dataclass(frozen=True)
class CheckTiming:
    """How long the reference takes on a check."""

    check: Check
    budget: float  # a `timeout` that is enough for the reference
    seconds: float  # by the clock, which varies, so only used to order the checks

    def hurried(self, times: float = 1) -> Check:
        """The check with a short CPU time limit, which soon stops a mutant that never ends."""
        return replace(self.check, timeout=min(self.check.timeout, self.budget * _PATIENCE) * times)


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


def timing_of(grader: Grader, check: Check) -> CheckTiming:
    """Finds the budget by trying, so that it means what `timeout` means for this kind of check."""
    budget = _LEAST_BUDGET
    while True:
        start = time.monotonic()
        limited = replace(check, timeout=min(budget, check.timeout))
        failed = attempt(limited, grader.suite.reference, grader)
        if not failed or budget >= check.timeout:
            return CheckTiming(check, budget, time.monotonic() - start)
        budget *= 3


def _is_caught(grader: Grader, task: tuple[Mutant, list[Check]]) -> bool:
    mutant, checks = task
    # In a notebook, going back to an earlier cell would start the whole run again.
    checks.sort(key=lambda check: cell_order(check, grader.suite))
    files = mutant.applied(grader.suite.reference)
    return any(unexplained_attempt(c, files, grader) for c in checks)
