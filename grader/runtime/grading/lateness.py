"""The late policy, worked out anew at each grading from the times that the platform gives."""

from __future__ import annotations

import math
from dataclasses import replace
from datetime import datetime, timedelta

from grader.model.materials import LatePolicy
from grader.model.results import Result, points_text
from grader.model.wording import counted


def with_penalty(result: Result, policy: LatePolicy, due: datetime, submitted: datetime) -> Result:
    """Adds the late penalty to a result that has none yet.

    Past the grace time, lateness counts from the due date.
    """
    late = submitted - due
    if late <= timedelta(0) or result.fault:
        return result
    note = f"This submission is {_duration(late)} late"
    if late <= timedelta(minutes=policy.grace_minutes):
        return replace(result, notes=[*result.notes, f"{note}, within the grace time: no penalty."])
    periods = math.ceil(late / timedelta(**{f"{policy.per}s": 1}))
    percent = min(periods * policy.penalty, policy.at_most)
    cap = f", at most {points_text(policy.at_most)}%" if policy.at_most < 100 else ""
    rule = f"{points_text(policy.penalty)}% for each started {policy.per}{cap}"
    # The note has no sum, since students may read it before they may see the hidden checks' points.
    note += f", so {points_text(percent)}% of its points from the checks are taken off ({rule})."
    return replace(result, late_percent=percent, notes=[*result.notes, note])


def _duration(span: timedelta) -> str:
    hours, minutes = divmod(math.ceil(span / timedelta(minutes=1)), 60)
    counts = {"day": hours // 24, "hour": hours % 24, "minute": minutes}
    return " ".join(counted(count, unit) for unit, count in counts.items() if count)
