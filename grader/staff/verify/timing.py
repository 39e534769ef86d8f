"""Finds how long the reference takes on a check, so that an endless mutant is soon stopped.

A budget is found by trying it, so that it means what `timeout` means for this kind of check.
"""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

from grader.model.records import Files
from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.staff.attempts import unexplained_attempt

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


def timing_of(grader: Grader, check: Check) -> CheckTiming:
    """The timing with the first budget that is enough for the reference."""
    budget = _LEAST_BUDGET
    while not (timing := timing_within(check, grader.suite.reference, grader, budget)):
        budget *= 3
    return timing


def timing_within(
    check: Check, files: Files, grader: Grader, budget: float = _LEAST_BUDGET
) -> CheckTiming | None:
    """Runs the check with this budget as its timeout. None if the files may need more time."""
    start = time.monotonic()
    failed = unexplained_attempt(replace(check, timeout=min(budget, check.timeout)), files, grader)
    if failed and budget < check.timeout:
        return None
    return CheckTiming(check, budget, time.monotonic() - start)
