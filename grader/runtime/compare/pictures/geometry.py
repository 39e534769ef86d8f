"""Decides whether marks are in the same place, within a tolerance.

A `Scale` turns the readings of one axis into numbers whose unit is the tolerance. After that, two
marks are in the same place if they are at most 1 apart.
"""

from __future__ import annotations

import datetime
import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from grader.runtime.compare.tolerance import Tolerance

# This share of an axis is too small to see, and covers the noise of 32-bit floats.
_INVISIBLE = 2e-6
# A turtle's circle is a polygon, which strays almost this many pixels from the true circle.
_TURTLE_REACH = 0.75
# Numbers stay below this, and names are placed above it.
_FAR = 1e14
_STRIPS = 500


class Scale:
    """The scale of one axis, which is set by the expected `readings`."""

    def __init__(
        self, readings: Iterable[Any], kind: str, tolerance: Tolerance, periods: dict[Any, Any]
    ) -> None:
        self._is_log, self._periods = kind == "log", periods
        self._names: dict[str, int] = {}
        numbers = [n for n in readings if isinstance(n, float) and math.isfinite(n)] or [0.0]
        size, span = max(map(abs, numbers)), max(numbers) - min(numbers)
        self._relative = max(tolerance.relative, 1e-12)
        self._absolute = max(tolerance.absolute, _TURTLE_REACH if kind == "turtle" else 0)
        self._unit = max(self._absolute, self._relative * (size or 1), _INVISIBLE * span)

    def __call__(self, reading: Any) -> float:
        if isinstance(reading, str):
            return _FAR + 1000 * self._names.setdefault(reading, len(self._names) + 1)
        if isinstance(reading, datetime.datetime):
            date = self._periods.get(reading, reading).replace(tzinfo=None)
            return float((date - datetime.datetime(1970, 1, 1)).total_seconds() * 1000)
        if self._is_log and not self._absolute:
            return math.log(reading) / max(self._relative, _INVISIBLE) if reading > 0 else -_FAR
        return max(-_FAR, min(_FAR, float(reading) / self._unit))


class Strokes:
    """Straight strokes, each as (x1, y1, x2, y2), which are indexed by upright strips."""

    def __init__(self, strokes: Sequence[tuple[float, ...]]) -> None:
        self._strokes = strokes
        self._exact: dict[tuple[int, ...], list[int]] = {}
        xs = [x for stroke in strokes for x in stroke[::2]] or [0]
        self._left, self._width = min(xs), (max(xs) - min(xs)) / _STRIPS or 1
        self._strips: dict[int, list[int]] = {}
        for number, stroke in enumerate(strokes):
            self._exact.setdefault(_rounded(stroke), []).append(number)

    def covering(self, stroke: tuple[float, ...]) -> list[int]:
        """The numbers of the strokes that together cover this stroke. Empty if a gap is left."""
        if not self._strokes:
            return []
        # Nearly always the other side has the very same stroke. Noise may round it either way.
        for nudged in product(*({round(n - 0.1), round(n + 0.1)} for n in stroke)):
            if same := self._exact.get(_rounded(nudged)):
                return same
        if not self._strips:
            for number, other in enumerate(self._strokes):
                for strip in self._strips_of(other):
                    self._strips.setdefault(strip, []).append(number)
        near = {n for strip in self._strips_of(stroke) for n in self._strips.get(strip, ())}
        spans = sorted((*_overlap(stroke, self._strokes[n]), n) for n in near)
        spans = [span for span in spans if span[0] <= span[1]]
        reached = 0.0
        for start, end, _ in spans:
            if start <= reached:
                reached = max(reached, end)
        spans.sort(key=lambda span: span[0] - span[1])
        # A stroke that only crosses or touches this stroke covers very little of it.
        longest = spans[0][1] - spans[0][0] if spans else 0
        return [n for start, end, n in spans if end - start >= longest / 2 and reached >= 1]

    def _strips_of(self, stroke: tuple[float, ...]) -> range:
        ends = min(stroke[::2]) - 1, max(stroke[::2]) + 1
        first, last = (max(0, min(_STRIPS, int((x - self._left) / self._width))) for x in ends)
        return range(first, last + 1)


def _rounded(stroke: tuple[float, ...]) -> tuple[int, ...]:
    x1, y1, x2, y2 = map(round, stroke)
    return min((x1, y1, x2, y2), (x2, y2, x1, y1))


def _overlap(stroke: tuple[float, ...], other: tuple[float, ...]) -> tuple[float, float]:
    """From where to where `stroke` is within 1 of `other`, as shares of the stroke's length."""
    x, y, dx, dy = other[0], other[1], other[2] - other[0], other[3] - other[1]
    length = math.hypot(dx, dy) or 1e-9
    ends = [(stroke[n] - x, stroke[n + 1] - y) for n in (0, 2)]
    along = [(a * dx + b * dy) / length for a, b in ends]
    across = [(b * dx - a * dy) / length for a, b in ends]
    start, end = 0.0, 1.0
    for (first, last), most in ((along, length + 1), (across, 1)):
        if first != last:
            low, high = sorted(((-1 - first) / (last - first), (most - first) / (last - first)))
            start, end = max(start, low), min(end, high)
        elif not -1 <= first <= most:
            return 1, 0
    return start, end
