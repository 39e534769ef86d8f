"""Hypothesis's open-ended strategies, cut down to a few values within their own bounds.

A bare `integers()` seldom gives two equal values, and most wrong code is wrong about a tie or at
a threshold.

So drawing.py draws part of a check's inputs inside `Window.applied()`. Under `Window(2)`,
`integers()` gives -2 to 2, and `integers(10, 99)` gives 10 to 12. `was_used` records whether any
such strategy was called. In the code, `whole` is the strategy with its full range.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

from hypothesis import strategies as st

from grader.staff.build.inputs.functions import functions
from grader.staff.syntax import nodes_in

_integers, _floats, _text = st.integers, st.floats, st.text
# These types have no useful narrow range, so an input draws a few values and repeats them.
_POOLED = {
    name: functools.cache(getattr(st, name))
    for name in ("binary", "dates", "datetimes", "decimals", "fractions", "timedeltas", "times")
}
_LETTERS = "ab A1c.B\n0-z"
_EXACT = 128  # below this, every multiple of 1/8 is a float of every width
WIDEST_REACH = 9


@dataclass
class Window:
    """A narrow range: `reach` values each way from 0, or from the strategy's nearest bound.

    With a `reach` of None, strategies keep their full range.
    """

    reach: int | None
    at_top: bool = False  # from the upper bound instead, where there is one
    thresholds: Sequence[float] = ()  # numbers stay next to these and to their bounds instead
    was_used: bool = False
    _pools: dict[Any, Any] = field(default_factory=dict)

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """Patches `hypothesis.strategies` for the block, so helpers.py gets narrow ones too."""
        names: dict[str, Any] = {
            "integers": self.integers,
            "floats": self.floats,
            "text": self.text,
            "functions": functions,
        }
        names |= {name: functools.partial(self._other, make) for name, make in _POOLED.items()}
        with mock.patch.multiple(st, **names):
            yield

    def integers(self, min_value: Any = None, max_value: Any = None) -> Any:
        """Stands in for Hypothesis's `integers`."""
        self.was_used = True
        whole = _integers(min_value, max_value)
        if self.reach is None:
            return whole
        if not all(bound is None or type(bound) is int for bound in (min_value, max_value)):
            return self._pooled(whole)
        if not self.thresholds:
            return _integers(*self._bounds(min_value, max_value))
        marks = [round(m) for m in (*self.thresholds, min_value, max_value) if m is not None]
        near = (mark + step for mark in marks for step in (-1, 0, 1))
        return self._among(_between(near, min_value, max_value), whole)

    def floats(self, min_value: Any = None, max_value: Any = None, **options: Any) -> Any:
        """Stands in for Hypothesis's `floats`."""
        self.was_used = True
        whole = _floats(min_value, max_value, **options)
        if self.reach is None:
            return whole
        low = -math.inf if min_value is None else float(min_value)
        high = math.inf if max_value is None else float(max_value)
        step = 0.5 if high - low > 2 else 0.125
        if self.thresholds and options.get("width", 64) == 64:
            marks = [mark for mark in (*self.thresholds, low, high) if math.isfinite(mark)]
            near = [mark + n * step for mark in marks for n in (-1, 0, 1)]
        else:
            ends = [round(end / step) if abs(end) < _EXACT else None for end in (low, high)]
            first, last = self._bounds(*ends)
            near = [n * step for n in range(first, last + 1) if abs(n * step) < _EXACT]
        excluded = []
        if options.get("exclude_min"):
            excluded.append(low)
        if options.get("exclude_max") or repr(high) == "-0.0":  # Hypothesis has -0.0 below 0.0
            excluded.append(high)
        values = _between(near, min_value, max_value)
        return self._among([value for value in values if value not in excluded], whole)

    def text(self, *alphabet: Any, **options: Any) -> Any:
        """Stands in for Hypothesis's `text`."""
        self.was_used = True
        if self.reach is None:
            return _text(*alphabet, **options)
        letters = alphabet[0] if alphabet else options.pop("alphabet", _LETTERS)
        if isinstance(letters, st.SearchStrategy):
            return _text(self._pooled(letters), **options)
        letters, count = list(letters), self.reach + 1
        return _text(letters[-count:] if self.at_top else letters[:count], **options)

    def _other(self, make: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        self.was_used = True
        whole = make(*arguments, **options)
        return whole if self.reach is None else self._pooled(whole)

    def _among(self, values: list[Any], whole: Any) -> Any:
        return st.sampled_from(values) if values else self._pooled(whole)

    def _pooled(self, whole: Any) -> Any:
        """A strategy that draws a small pool of values from `whole` for each input, and repeats
        them.

        Equal calls give the same `whole`, so two `given` names can share a pool.
        """
        assert self.reach is not None
        if whole not in self._pools:
            pool = st.lists(whole, min_size=2, max_size=self.reach + 1)
            self._pools[whole] = st.shared(pool).flatmap(st.sampled_from)
        return self._pools[whole]

    def _bounds(self, low: int | None, high: int | None) -> tuple[int, int]:
        """The window's lowest and highest whole numbers, within the strategy's own bounds."""
        assert self.reach is not None
        centre = high if high is not None and (self.at_top or high < 0) else 0
        centre = centre if low is None else max(centre, low)
        first, last = centre - self.reach, centre + self.reach
        return first if low is None else max(first, low), last if high is None else min(last, high)


def thresholds(trees: Iterable[ast.AST]) -> list[float]:
    """The numbers written in this code that the windows around 0 don't reach."""
    found = set()
    for node in nodes_in(trees):
        match node:
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(n) | float(n))):
                found.add(-n)
            case ast.Constant(value=int(n) | float(n)):
                found.add(n)
    # `n % 0.5` keeps small numbers such as 0.3, which the windows' steps of a half would miss.
    return sorted(n for n in found if abs(n) < 2**63 and (abs(n) >= WIDEST_REACH or n % 0.5))


def _between(values: Iterable[float], low: Any, high: Any) -> list[float]:
    """Nearest to 0 first, since Hypothesis shrinks towards the first."""
    inside = {v for v in values if (low is None or low <= v) and (high is None or v <= high)}
    return sorted(inside, key=lambda value: (abs(value), value))
