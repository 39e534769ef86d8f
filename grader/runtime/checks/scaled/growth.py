"""Decides from the times at growing input sizes whether code keeps to a bound such as `n log n`.

`running.py` times the student's code at each size, and asks a `Growth` what time is allowed. Only
ratios of the code's own times count, so a slow machine or a constant factor doesn't matter.

A *step* is the measured time divided by the time that the bound predicts from the previous size.
The *excess* is the product of the steps so far, and code fails when that passes `_MOST_EXCESS`.
Under the bound `n`, quadratic code has a step of nearly 2 each time the size doubles, so it fails
after about three doublings. CPU caches and noise add far less.
"""

from __future__ import annotations

import math

POWERS = {"n": 1, "n log n": 1, "n^2": 2, "n^2 log n": 2, "n^3": 3}
"""The bounds, with their power of n. Times can't show a logarithm, so each allows for one."""

_MOST_EXCESS = 5
_MOST_IN_ONE_STEP = 2.5  # so one jump, as when a table or a cache runs out, can't fail code
_LEAST_FAILING_STEP = 1.5  # code that outgrows the caches slows down, but more gently than this
# Code above both of these is under suspicion, and is tried at larger sizes to settle the matter.
_SUSPECT_EXCESS = 2
_SUSPECT_STEP = 1.3
_ENOUGH_SIZE = 1 << 17  # for code that is under no suspicion
_NOISE_SECONDS = 0.001  # added to each time, since a ratio of shorter ones means little


class Growth:
    """The times that were accepted so far, and what they allow at the next size."""

    def __init__(self, bound: str) -> None:
        self.times: dict[int, float] = {}  # CPU seconds by size, smallest first
        self._power = POWERS[bound]
        self._excess = 1.0
        self._last_step = 1.0

    def expected(self, size: int) -> float:
        """The seconds at this size, if the time grows from the last one just as the bound does."""
        last = max(self.times)
        factor = math.pow(size / last, self._power) * math.log(size) / math.log(last)
        return (self.times[last] + _NOISE_SECONDS) * factor

    def allowed(self, size: int) -> float:
        """The seconds at this size beyond which the code fails. Infinite if it can't fail yet."""
        room = max(_MOST_EXCESS / self._excess, _LEAST_FAILING_STEP)
        return self.expected(size) * room if room < _MOST_IN_ONE_STEP else math.inf

    def is_worth_trying(self, size: int, seconds: float) -> bool:
        """Whether this size may settle a suspicion, or will take well under so many seconds."""
        if self._excess > _SUSPECT_EXCESS and self._last_step > _SUSPECT_STEP:
            return True
        return size <= _ENOUGH_SIZE and self.expected(size) * _MOST_IN_ONE_STEP <= seconds

    def add(self, size: int, seconds: float) -> None:
        """Accepts the time at the next size."""
        if self.times:
            step = (seconds + _NOISE_SECONDS) / self.expected(size)
            self._last_step = min(step, _MOST_IN_ONE_STEP)
            self._excess = max(self._excess * self._last_step, 1)
        self.times[size] = seconds
