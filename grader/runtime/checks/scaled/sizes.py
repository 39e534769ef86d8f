"""What building records for a check of growth."""

from __future__ import annotations

from dataclasses import dataclass

from grader.model.records import stored
from grader.runtime.checks.trials.records import Recording

SMALL = 64
"""By this size, exponential time has shown, and right code has not yet recursed too deeply."""


@stored("size")
@dataclass(frozen=True)
class Size:
    """One value of n, with its input and the reference's reply."""

    n: int
    recording: Recording
    is_required: bool = False  # or code that is slow but keeps to the bound may stop before it
