"""Draws the inputs of any kind of check: values for most, and series for an `object`.

The lock and `grader verify` call this so that they need not tell the kinds apart. An input is
JSON text: the values of the check's `given` names, or a series of steps on an object. `salt` is
mixed into the random seed. `StaffCode` holds staff's imported modules.
"""

from __future__ import annotations

from grader.runtime.checks.base import Generated
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.suite import Suite
from grader.staff.build.inputs.drawing import draw_values, written_values
from grader.staff.build.inputs.series import draw_series, written_series


def draw(check: Generated, suite: Suite, salt: object = "", count: int | None = None) -> list[str]:
    """Distinct inputs, smallest first. Change `salt` for a different sample.

    Close any StaffCode first, because this imports helpers.py again.
    """
    if isinstance(check, ObjectCheck):
        return draw_series(check, suite, salt, count or check.cases)
    return draw_values(check, suite, salt, count or check.cases)


def written_inputs(check: Generated, suite: Suite) -> list[str]:
    """The inputs that the spec gives under `also`."""
    if isinstance(check, ObjectCheck):
        return written_series(check, suite)
    return written_values(check, suite)
