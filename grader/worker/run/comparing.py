"""Stops a student's object from passing a check's comparison by claiming to equal everything.

Suppose that a check has `total(items) == 6`. The grader rewrites that comparison into a call of
`compare`, with a name for its *place* in the check's code. While the suite is built, a *survey*
runs the reference and notes the places that meet only *plain data*: numbers, strings, containers
and other values whose comparison no class of the solution decides. Those places are *guarded* in
grading. There, values are compared by the data that they contain, and a student's `__eq__` or
`__lt__` is not asked.

A class is *provided* if it comes from a module that staff hand out, and is then trusted. A class is
*foreign* if it is the student's and derives from no built-in data type.
"""

from __future__ import annotations

import operator
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Sequence
from typing import Any

from grader.wire.encode import LIBRARIES
from grader.worker import setup

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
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
# For each type, the method that turns an instance of a subclass into the plain value.
_SCALAR_BASES: dict[type, Any] = {int: int.__int__, float: float.__float__, str: str.__str__}
_MAPPINGS: tuple[Any, ...] = (OrderedDict, Counter, dict)
_CONTAINERS: tuple[Any, ...] = (list, tuple, deque, set, frozenset)

_guarded: frozenset[str] = frozenset()
# During a survey: for each place, whether it has met only plain data. Otherwise None.
_survey: dict[str, bool] | None = None


def guard(places: list[str], survey: bool) -> None:
    """Sets the places at which the student's own `__eq__` and the like are not asked.

    A `survey` notes instead which places meet only plain data.
    """
    global _guarded, _survey
    _guarded, _survey = frozenset(places), {} if survey else None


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
    """Evaluates one comparison. `name` is a key of `_OPERATORS`, such as "Eq"."""
    decide = _OPERATORS[name]
    is_simple = type(left) in _SCALARS and type(right) in _SCALARS
    if _survey is None and (is_simple or place not in _guarded):
        return decide(left, right)
    if _is_decided_by_size(name, left, right) and (_survey is None or place in _survey):
        return decide(left, right)
    # A set or a dict finds its members by hash, and searching one for each lookup would be slow.
    is_lookup = name.endswith("In") and type(right) in (set, frozenset, dict)
    of_left, of_right = _own_kinds(left), set() if is_lookup else _own_kinds(right)
    is_plain = not any(map(_has_a_say, of_left | of_right))
    if _survey is not None:
        _survey[place] = _survey.get(place, True) and is_plain
        return decide(left, right)
    # With a student's object on both sides, as in `Point(1) == Point(1)`, their method must decide.
    is_between_objects = any(map(_is_foreign, of_left)) and any(map(_is_foreign, of_right))
    if is_plain or is_between_objects:
        return decide(left, right)
    # For `x in students_container`, iterate over the container and bypass its `__contains__`.
    if name.endswith("In") and _is_foreign(type(right)):
        right = list(right)
    copies: dict[int, Any] = {}
    return decide(_plain(left, copies), right if is_lookup else _plain(right, copies))


def _is_decided_by_size(name: str, left: Any, right: Any) -> bool:
    """Whether no item will be looked at, as in `while queue != []`."""
    is_alike = type(left) is type(right) and type(left) in (list, dict, set)
    return name in ("Eq", "NotEq") and is_alike and len(left) != len(right)


def _own_kinds(value: Any) -> set[type]:
    """The classes, in a value or its parts, that are neither a library's nor provided."""
    kinds, seen, waiting = set(), set(), [value]
    while waiting:
        each = waiting.pop()
        kind = type(each)
        if kind in _SCALARS or id(each) in seen or isinstance(each, type) or _is_provided(kind):
            continue
        seen.add(id(each))
        if not _is_of_a_library(kind):
            kinds.add(kind)
        parts = _parts(each)
        if not _SCALARS.issuperset(map(type, parts)):
            waiting += parts
    return kinds


def _parts(value: Any) -> Sequence[Any]:
    """What a collection holds, whatever its class overrides."""
    kind = type(value)
    if kind in (list, tuple):
        return value  # type: ignore[no-any-return]
    if issubclass(kind, dict):
        return [*dict.keys(value), *dict.values(value)]
    return next((list(base.__iter__(value)) for base in _CONTAINERS if issubclass(kind, base)), [])


def _has_a_say(kind: type) -> bool:
    """Whether a class of the student's could decide a comparison by more than the data it holds."""
    own_bases = (base for base in kind.__mro__ if not _is_of_a_library(base))
    return _is_foreign(kind) or any(_COMPARISONS.intersection(vars(base)) for base in own_bases)


def _is_foreign(kind: type) -> bool:
    """Whether the class is the student's, and derives from no built-in data type."""
    is_data = issubclass(kind, (dict, type, *_SCALAR_BASES, *_CONTAINERS))
    return not (is_data or _is_of_a_library(kind) or _is_provided(kind))


def _is_of_a_library(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in LIBRARIES


def _is_provided(kind: type) -> bool:
    return any(base.__module__ in setup.provided for base in kind.__mro__)


def _plain(value: Any, copies: dict[int, Any]) -> Any:
    """Copies a value into built-in types, which drops any comparison methods of the student's.

    `copies` has the copies made so far, by the `id()` of the original.
    """
    kind = type(value)
    if kind in _SCALARS or _is_provided(kind):
        return value
    if _is_foreign(kind):
        return object()  # which equals nothing
    for base, plain in _SCALAR_BASES.items():
        if issubclass(kind, base):
            return plain(value)
    if id(value) not in copies:
        copies[id(value)] = value  # until it is copied, in case it holds itself
        copies[id(value)] = _plain_collection(value, copies)
    return copies[id(value)]


def _plain_collection(value: Any, copies: dict[int, Any]) -> Any:
    kind = type(value)
    for base in _MAPPINGS:  # each has its own rules of equality
        if issubclass(kind, base):
            return base({_plain(k, copies): _plain(v, copies) for k, v in base.items(value)})
    for base in _CONTAINERS:
        if issubclass(kind, base):
            return base([_plain(part, copies) for part in base.__iter__(value)])
    return value
