"""Decides a comparison with plain data, in a call, a transcript or a driver, by what is held.

`checks/common/comparisons.py` rewrites each comparison into a call of `compare`, with a name for
its place. A place is guarded if the reference had only plain data there. An object of the student's
then has no say: one that equals everything would pass.
"""

from __future__ import annotations

import operator
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from grader.wire.encode import LIBRARIES, MAX_DEPTH
from grader.worker import setup

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda member, container: member in container,
    "NotIn": lambda member, container: member not in container,
}
_COMPARISONS = {f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains")}
_SCALARS = frozenset({int, float, str, bool, bytes, type(None)})
_SCALAR_BASES: dict[type, Any] = {int: int.__int__, float: float.__float__, str: str.__str__}
_CONTAINERS: tuple[Any, ...] = (list, tuple, deque, set, frozenset)

_guarded: frozenset[str] = frozenset()
_survey: dict[str, bool] | None = None


class _Foreign:
    """Stands for an object of the student's. It equals nothing else."""

    def __init__(self, value: object) -> None:
        self.value = value


def guard(places: list[str]) -> None:
    """Sets the places at which an object of the student's has no say."""
    global _guarded
    _guarded = frozenset(places)


def start_survey() -> None:
    """Notes from now on which places meet only plain data."""
    global _survey
    _survey = {}


def report_survey() -> dict[str, Any]:
    """What a survey has found since the last report, as fields of a reply."""
    if not _survey:
        return {}
    found = dict(_survey)
    _survey.clear()
    return {"plain": found}


def compare(place: str, operators: tuple[str, ...], *operands: Any) -> Any:
    """The value of a chain such as `a < b <= c`."""
    for index, name in enumerate(operators):
        outcome = _compare(place, name, operands[index], operands[index + 1])
        if index + 1 < len(operators) and not outcome:
            break
    return outcome


def _compare(place: str, name: str, left: Any, right: Any) -> Any:
    is_simple = type(left) in _SCALARS and type(right) in _SCALARS
    if _survey is None and (is_simple or place not in _guarded):
        return OPERATORS[name](left, right)
    # A set or a dict finds its members by hash, and copying one for each lookup would be slow.
    is_lookup = name.endswith("In") and type(right) in (set, frozenset, dict)
    left_copy, right_copy = _PlainCopy(left), _PlainCopy(None if is_lookup else right)
    if _survey is not None:
        is_plain = all(copy.is_whole and not copy.overrides for copy in (left_copy, right_copy))
        _survey[place] = _survey.get(place, True) and is_plain
        return OPERATORS[name](left, right)
    if not (left_copy.is_whole or right_copy.is_whole):  # the student's objects on both sides
        return OPERATORS[name](left, right)
    other = right if is_lookup else right_copy.value
    if name.endswith("In") and isinstance(other, _Foreign):
        other = _PlainCopy(list(right)).value
    return OPERATORS[name](left_copy.value, other)


class _PlainCopy:
    """A value as what it holds, whatever its class overrides. Whole if none of it is foreign."""

    def __init__(self, value: Any) -> None:
        self.is_whole = True
        self.overrides = False  # whether a part of it has its own way to compare
        self.value = self._copy(value, 0)

    def _copy(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _SCALARS or depth > MAX_DEPTH or isinstance(value, type) or _is_provided(kind):
            return value
        self.overrides = self.overrides or _has_own_comparison(kind)
        for base, plain in _SCALAR_BASES.items():
            if issubclass(kind, base):
                return plain(value)
        if issubclass(kind, dict):
            pairs = dict(self._copies(dict.items(value), depth))
            return pairs if kind.__module__ != "collections" else _refilled(value, pairs)
        for base in _CONTAINERS:
            if issubclass(kind, base):
                return base(self._copies(base.__iter__(value), depth))
        if kind.__module__.partition(".")[0] in LIBRARIES:
            return value
        self.is_whole = False
        return _Foreign(value)

    def _copies(self, values: Iterable[Any], depth: int) -> list[Any]:
        return [self._copy(value, depth + 1) for value in values]


def _is_provided(kind: type) -> bool:
    return any(base.__module__ in setup.provided for base in kind.__mro__)


def _has_own_comparison(kind: type) -> bool:
    return any(
        not _COMPARISONS.isdisjoint(vars(base))
        for base in kind.__mro__
        if base.__module__.partition(".")[0] not in LIBRARIES
    )


def _refilled(mapping: Any, pairs: dict[Any, Any]) -> Any:
    """A Counter or an OrderedDict with these values, since each has its own rules of equality."""
    copy = mapping.copy()
    for key, value in zip(mapping, pairs.values(), strict=False):
        copy[key] = value
    return copy
