"""Shares `total_seconds` among the checks, and notices when a busy machine used a share up.

`total_seconds` is the spec's limit, by the clock, on grading one submission. The engine runs the
checks one after another. A *turn* is one run of a check, and its *share* is the time that it may
take. With 60 seconds left for three checks, the first gets 20 seconds, or up to 30 if its own
timeout is longer.

A student must not lose points because other programs kept the machine busy. So if a check was cut
off and the machine's load may be the cause, grading reports a Fault and gives no grade.
"""

from __future__ import annotations

import time
from collections.abc import Collection
from typing import NamedTuple

from grader.model.errors import Fault
from grader.runtime.checks.base import Check
from grader.runtime.grading import contention

# The CPU time that `_has_a_core` spends on its test.
_PROBE_SECONDS = 0.1
_FAIR_PART = 0.8  # a machine counts as free if a busy process gets this part of a core


def share_of(seconds_left: float, check: Check, checks_after: int) -> float:
    """The seconds that a check gets. What it doesn't use is left for those after it."""
    # A gate is a check that must pass before the later checks run, so it may use all the time.
    if check.gate:
        return seconds_left
    equal_share = seconds_left / (checks_after + 1)
    # A check at a notebook's cell first runs the cells since the last check, on behalf of all later
    # checks too. Cutting that off would make each later check start the notebook again.
    needed = seconds_left if check.cell else check.timeout
    return max(equal_share, min(needed, seconds_left / 2))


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
        # "deadline" means that the share ran out. "time" and "idle" mean that the student's code
        # passed its own timeout, by computing or by waiting, which more time would not mend.
        return "deadline" in self.limits or self.limits.isdisjoint(("time", "idle"))


def seconds_lost(unexplained: float, measured: float, has_run_out: bool) -> float:
    """The seconds that other programs took from a turn.

    That is at most the `unexplained` time, in which the student's code neither computed nor slept.
    """
    # `measured` is the time spent waiting for a core, which only Linux reports. Elsewhere, if the
    # share ran out and the machine is busy now, all unexplained time counts as lost.
    if not contention.IS_MEASURED and has_run_out and not _has_a_core():
        measured = unexplained
    return max(min(measured, unexplained), 0)


def require_evidence(turns: Collection[Turn], all_lost_seconds: float) -> None:
    """Raises a Fault if a check was cut off that would have had more time on a free machine.

    The time that other turns lost would have been left for the checks that were cut off.
    """
    cut_off = [turn for turn in turns if turn.is_cut_off]
    for turn in cut_off:
        # Even a free machine loses a little: allow half a second plus 5% of the share, but at most
        # 20% of the share. A loss below 0.05 seconds never counts.
        noise = min(turn.seconds / 5, 0.5 + turn.seconds / 20)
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
