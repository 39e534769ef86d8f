"""Measures how much error staff's tests allow in a number, to draft a check's `tolerance`.

spy.py passes each result through `watched`, which replaces its numbers with subclasses that
observe what the test does to them. In `abs(got - wanted) < 0.001`, the subtraction gives a
`_Gap`, `abs` marks the gap as a size, and `<` reports the bound 0.001 to the callback `note`.
`pytest.approx` and `assertAlmostEqual` take the same steps.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import Any

from grader.staff.plain_data import map_parts

MARGIN = "margin"
"""The variation in which each number in a result is watched."""

Note = Callable[[float], None]
"""Is called with the largest error that a comparison allows."""

_ROUGH_COMPARISONS = ("assertAlmostEqual", "__eq__")  # the second is that of `pytest.approx`
_isclose = math.isclose


def watched(result: Any, note: Callable[[float, float], None]) -> Any:
    """A copy of the result that calls `note(number, allowed_error)` when a test compares it."""
    if type(result) is not int and not isinstance(result, float):
        return map_parts(lambda part: watched(part, note), result)
    number = _Int(result) if type(result) is int else _Float(result)
    number.note = lambda error: note(result, error)
    return number


def isclose(one: Any, other: Any, *, rel_tol: float = 1e-9, abs_tol: float = 0) -> bool:
    """Stands in for `math.isclose`, whose subtraction can't be watched."""
    for number in (one, other):
        if isinstance(number, _Watched):
            number.note(max(abs_tol, rel_tol * abs(number)))  # type: ignore[arg-type]
    return _isclose(one, other, rel_tol=rel_tol, abs_tol=abs_tol)


class _Watched:
    """What a watched int and a watched float have in common."""

    note: Note

    def __eq__(self, other: object) -> Any:
        # These look no further if the numbers are equal, so their bound would go unseen.
        if sys._getframe(1).f_code.co_name in _ROUGH_COMPARISONS:
            return False
        return super().__eq__(other)

    def __hash__(self) -> int:
        return hash(self._plain())

    def __sub__(self, other: Any) -> Any:
        return _gap(self._plain() - other, self.note)

    def __rsub__(self, other: Any) -> Any:
        return _gap(other - self._plain(), self.note)

    def __round__(self, places: Any = None) -> Any:
        if places and places > 0:
            self.note(10.0**-places)
        return round(self._plain(), places)

    def _plain(self) -> Any:
        return self.real  # type: ignore[attr-defined]


class _Int(_Watched, int):
    """A watched int."""


class _Float(_Watched, float):
    """A watched float."""


def _gap(difference: Any, note: Note) -> Any:
    return _Gap(difference, note) if type(difference) in (int, float) else difference


class _Gap(float):
    """The difference between a watched number and another number.

    A bound is reported only after `abs`, which sets `is_size`.
    """

    note: Note
    is_size: bool

    def __new__(cls, value: float, note: Note, is_size: bool = False) -> _Gap:
        gap = super().__new__(cls, value)
        gap.note, gap.is_size = note, is_size
        return gap

    def __abs__(self) -> _Gap:
        return _Gap(abs(self.real), self.note, is_size=True)

    def __truediv__(self, scale: float) -> _Gap:
        return _Gap(self.real / scale, lambda error: self.note(error * abs(scale)), self.is_size)

    def __lt__(self, bound: float) -> bool:
        return self._within(bound) < bound

    def __le__(self, bound: float) -> bool:
        return self._within(bound) <= bound

    def __round__(self, places: Any = None) -> Any:
        return round(self._within(0.5 * 10.0 ** -(places or 0)), places)

    def _within(self, bound: float) -> float:
        if self.is_size:
            self.note(float(bound))
        return self.real
