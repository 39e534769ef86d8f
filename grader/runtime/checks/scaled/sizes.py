"""What building stores for a `scaled` check, which times a call on inputs of growing size `n`.

`record/scaled.py` makes a list of `Size`, smallest first, and `running.py` goes through the list.
"""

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
    # A size that isn't required may be skipped for code that is slow but keeps to the bound.
    is_required: bool = False
