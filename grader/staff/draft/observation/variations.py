"""Variations of a solution's results, such as another order.

If the tests still pass with a variation, a drafted check must accept that variation too.

For `grader new --from`, spy.py runs staff's tests once with each variation applied to what the
solution returns or prints. For example, "order" turns `[1, 2]` into `[2, 1]`. A variation
returns a result unchanged if it does not apply to that type.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from grader.staff.plain_data import map_parts

ANY_ERROR = "any error"
"""The variation in which every exception is a plain `Exception`."""
UNEQUAL = "unequal"
"""The variation in which a result equals nothing, and notes what it is compared with."""
UNEQUAL_TYPES = (int, str, list, tuple, set, dict)
_WORD = re.compile(r"[A-Za-z]{2,}")
_HUNDREDTHS = 2
_MOST_YIELDED = 200
_UNDER_HALF_A_HUNDREDTH = 0.004


def _reversed(result: Any) -> Any:
    if type(result) in (list, tuple):
        return result[::-1]
    if not isinstance(result, Iterator):
        return result
    first = list(islice(result, _MOST_YIELDED))  # it may have no end
    return chain(first[::-1], result)


def _in_other_container(result: Any) -> Any:
    if type(result) is list:
        return tuple(result)
    return list(result) if type(result) in (tuple, set) else result


def _only_truthy(result: Any) -> Any:
    return ("yes" if result else "") if type(result) is bool else result


def _otherwise_rounded(result: Any) -> Any:
    """Rounds a float to two places, or shifts it slightly if rounding would hardly change it."""
    if type(result) is not float:
        return result
    rounded = round(result, _HUNDREDTHS)
    return result + _UNDER_HALF_A_HUNDREDTH if abs(rounded - result) < 1e-4 else rounded


def _in_parts(vary: Callable[[Any], Any], result: Any) -> Any:
    """The result with the outermost sequences and sets within it varied."""

    def varied(part: Any) -> Any:
        return vary(part) if type(part) in (list, tuple, set) else _in_parts(vary, part)

    return map_parts(varied, result)


VARIATIONS: dict[str, Callable[[Any], Any]] = {
    "order": _reversed,
    "container": _in_other_container,
    "truth": _only_truthy,
    "rounding": _otherwise_rounded,
    "inner order": partial(_in_parts, _reversed),
    "inner container": partial(_in_parts, _in_other_container),
}


def _reworded(text: str, kept: str) -> str:
    """The text with each word replaced, except the words that occur in `kept`."""
    return _WORD.sub(lambda word: word[0] if word[0] in kept else "other", text)


PRINTING: dict[str, Callable[[str, str], str]] = {
    "spacing": lambda text, _: re.sub(r"(?<=\S) +(?=\S)", r"\g<0> ", text),
    "case": lambda text, _: text.swapcase(),
    "wording": _reworded,
}
"""Changes to what a call prints. Each gets that text, and the text of the call's arguments."""


def differs(result: Any, varied: Any) -> bool:
    """Whether a variation has changed the result."""
    return varied is not result and (type(varied) is not type(result) or varied != result)


def unequal(result: Any, is_of_test: Callable[[], bool], note: Callable[[int], None]) -> Any:
    """A copy of the result that equals nothing when a test compares it.

    A test that still passes doesn't ask for an exact value. `note` gets the number of different
    values that the copy was compared with. `is_of_test` tells the test's comparisons from the
    solution's.
    """
    kind: Any = type(result)
    if kind not in UNEQUAL_TYPES:
        return result
    tried: set[str] = set()

    def equals(copy: Any, other: Any) -> Any:
        if not is_of_test():
            return kind.__eq__(copy, other)
        tried.add(repr(other))
        note(len(tried))
        return False

    def is_other(copy: Any, other: Any) -> bool:
        return not (copy == other)  # noqa: SIM201

    members = {"__eq__": equals, "__ne__": is_other, "__hash__": kind.__hash__}
    return type(kind.__name__, (kind,), members)(result)
