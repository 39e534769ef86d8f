"""Shares `total_seconds` among the checks, and notices when a busy machine used a share up."""

from __future__ import annotations

import time
from collections.abc import Collection
from typing import NamedTuple

from grader.model.errors import Fault
from grader.runtime.checks.base import Check
from grader.runtime.grading import contention

_PROBE_SECONDS = 0.1
_FAIR_PART = 0.8  # a machine counts as free if a busy process gets this part of a core


def share_of(seconds_left: float, check: Check, checks_after: int) -> float:
    """The seconds that a check gets. What it doesn't use is left for those after it."""
    if check.gate:  # the checks after it are lost if it is cut off
        return seconds_left
    equal_share = seconds_left / (checks_after + 1)
    return max(equal_share, min(check.timeout, seconds_left / 2))


class Turn(NamedTuple):
    """A run of a check that failed, and was still going when its share ran out."""

    name: str
    seconds: float  # its share of the time
    lost_seconds: float  # that other programs took from it
    limits: set[str]  # the limits that its failures passed, such as `time`

    @property
    def is_cut_off(self) -> bool:
        """Whether more time might have earned more points.

        A test that hangs accounts for its own points, and not for those of the tests after it.
        """
        return "deadline" in self.limits or self.limits.isdisjoint(("time", "idle"))


def seconds_lost(unexplained: float, measured: float, has_run_out: bool) -> float:
    """The seconds that other programs took from a turn.

    That is at most the `unexplained` time, in which the student's code neither computed nor slept.
    """
    if not contention.IS_MEASURED and has_run_out and not _has_a_core():
        measured = unexplained
    return max(min(measured, unexplained), 0)


def require_evidence(turns: Collection[Turn], all_lost_seconds: float) -> None:
    """Raises a Fault if a check was cut off that would have had more time on a free machine.

    The time that other turns lost would have been left for the checks that were cut off.
    """
    cut_off = [turn for turn in turns if turn.is_cut_off]
    for turn in cut_off:
        noise = min(turn.seconds / 5, 0.5 + turn.seconds / 20)  # even a free machine loses this
        if max(turn.lost_seconds, all_lost_seconds / len(cut_off)) > max(noise, 0.05):
            raise Fault(
                f'The time ran out in "{turn.name}" while the machine was busy. Grade it again '
                "with less load, or raise `limits.total_seconds`."
            )


def _has_a_core() -> bool:
    """Whether a busy loop gets a core right now. This serves where waits aren't measured."""
    start, cpu_start = time.monotonic(), time.thread_time()
    while time.thread_time() - cpu_start < _PROBE_SECONDS:
        pass
    return _PROBE_SECONDS / (time.monotonic() - start) > _FAIR_PART
