"""Shares `total_seconds` among the checks, and says whose doing it is when a share runs out."""

from __future__ import annotations

import time
from typing import NamedTuple

from grader.model.errors import Fault
from grader.model.results import Outcome
from grader.runtime import contention
from grader.runtime.checks.base import Check

_OWN_LIMITS = ("time", "idle")
_PROBE_SECONDS = 0.1
_FAIR_PART = 0.8  # of its time, which code has to get on a machine that counts as free


def share_of(seconds_left: float, check: Check, checks_after: int) -> float:
    """The seconds that a check gets. What it doesn't use is left for those after it."""
    if check.gate:  # the checks after it are lost if it is cut off
        return seconds_left
    equal_share = seconds_left / (checks_after + 1)
    return max(equal_share, min(check.timeout, seconds_left / 2))


class CutOff(NamedTuple):
    """A run of a check that failed, and was still going when its share ran out."""

    seconds: float
    by_student: bool

    @staticmethod
    def of(
        seconds: float, own_seconds: float, lost_seconds: float, outcomes: list[Outcome]
    ) -> CutOff:
        """Decides whose doing it was that a share of so many `seconds` ran out.

        `own_seconds` is how long the student's code was seen to compute or to sleep, and
        `lost_seconds` how long other programs kept it, or the grader, from a core.
        """
        limits = {failure.limit for outcome in outcomes for failure in outcome.failures}
        enough = seconds * _FAIR_PART
        if not limits.isdisjoint(_OWN_LIMITS) or own_seconds > enough:
            return CutOff(seconds, by_student=True)
        if contention.IS_MEASURED:
            return CutOff(seconds, by_student=seconds - lost_seconds > enough)
        return CutOff(seconds, by_student=_has_a_core())

    def require_evidence(self, check: Check) -> None:
        """Raises a Fault unless the student's code is why the time ran out."""
        if not self.by_student:
            raise Fault(
                f'The time ran out in "{check.name}" while the machine was busy, and the code had '
                "passed no limit of its own. Grade it again with less load, or raise "
                "`limits.total_seconds`."
            )


def _has_a_core() -> bool:
    """Whether a process that wants to compute gets to do so now, where no more is known."""
    start, cpu_start = time.monotonic(), time.thread_time()
    while time.thread_time() - cpu_start < _PROBE_SECONDS:
        pass
    return _PROBE_SECONDS / (time.monotonic() - start) > _FAIR_PART
