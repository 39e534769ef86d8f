"""The `object` check, which tests a class by random series of steps on its objects.

A series such as `it = Stack()`, `it.push(3)`, `it.pop()` must give the same results as it does with
the reference. The keys are in `keys.py`, and `trials/` runs the series. This class adds how a
series is shown, and shrinks a failing series for the report.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from grader.model.records import stored
from grader.model.results import Failure
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.series import series_of
from grader.runtime.checks.trials.records import Trial
from grader.runtime.checks.trials.running import Found, Runner
from grader.runtime.session.staff_code import StaffCode


@stored("check:object")
@dataclass(frozen=True, kw_only=True)
class ObjectCheck(ObjectKeys):
    """A check that makes an object and takes drawn steps on it: many trials of many steps."""

    def shown(self, trial: Trial, staff: StaffCode, named: Collection[str] = ()) -> str:
        from grader.runtime.checks.objects.transcript import transcript

        return transcript(self, trial, staff, named)

    def shown_input(self, case: str, staff: StaffCode, room: int) -> str:
        """A stored series on one line, cut off after `room` characters."""
        steps = series_of(case)
        # The replies are not known here, so each step gets a placeholder that says it returns None.
        text = self.shown(Trial(steps, ['{"value":null}'] * len(steps)), staff).replace("\n", "; ")
        return text if len(text) <= room else f"{text[:room]}..."

    def for_kit(self, prepared: Any) -> Any:
        check = super().for_kit(prepared)
        # These edits quote the reference's source, which students must not get.
        return check and replace(check, skip_disputed=[])

    def explained(self, runner: Runner, found: Found) -> Failure:
        from grader.runtime.checks.objects.shrinking import explained  # right answers don't need it

        return explained(self, runner, found)
