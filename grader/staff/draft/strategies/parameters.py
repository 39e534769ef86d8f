"""Drafts a function's `given`: a strategy for each parameter, and what holds between them.

`grader new --from` calls `draft_parameters` with the calls that staff's tests made. If the tests
call `nth([4, 7], 1)` and `nth([5, 6, 9], 0)`, the second argument is always an index of the
first, and so is drawn as one. A *row* maps each parameter to its value in one call.
`context.assumed` lists each guess, which becomes a comment in the spec. `Undraftable` says why no
strategy is safe.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from operator import le
from typing import Any

from grader.staff.draft.interface import Function
from grader.staff.draft.observation.calls import Call, NotData
from grader.staff.draft.strategies.type_hints import values_for
from grader.staff.draft.strategies.values import (
    Context,
    Undraftable,
    integer_bounds,
    strategy_for,
)
from grader.staff.plain_data import leaves

_SLOW_SECONDS = 0.01
_MOST_MIXED = 60
_COLLECTIONS = (list, tuple, set, frozenset, dict)
_SAME_KIND: dict[type, type] = {float: int, tuple: list}
_DRAWING_ORDER: dict[object, int] = {**dict.fromkeys(_COLLECTIONS, 0), str: 1}
# What may hold between an argument `a` and an earlier argument `b`. Each entry says which values it
# is about, and then lists conditions, of which the first that every call meets is kept.
_RELATIONS = [
    ("{type(a), type(b)} <= {int, float}", ["a < b", "a > b", "a <= b", "a >= b", "a != b"]),
    ("str not in (type(a), type(b))", ["set(a) <= set(b)", "set(a) >= set(b)"]),
    ("True", ["len(a) == len(b)"]),
]
# A `given` name from this set would shadow a strategy or a builtin that later entries use.
_TAKEN = {
    *("result", "expected", "printed", "after", "error", "it"),
    *("integers", "lists", "tuples", "sets", "text", "floats", "booleans", "just", "none"),
    *("sorted", "tuple", "list", "range", "len", "repr", "max", "min", "bool", "set"),
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Given:
    """One entry of `given`."""

    name: str
    strategy: str
    assumed: list[str]


@dataclass(frozen=True)
class Parameters:
    """A function's inputs, and the arguments of its call."""

    given: list[Given]
    arguments: str
    names: dict[str, str] = field(default_factory=dict)  # the given name of each parameter


def draft_parameters(function: Function, calls: list[Call], prefix: str = "") -> Parameters:
    """Drafts from the calls that return quickly, or else from type hints.

    `prefix` is put before each `given` name.
    """
    if function.node.args.vararg or function.node.args.kwarg:
        raise Undraftable("it takes any number of arguments")
    for call in calls:
        if call.constant:
            raise Undraftable(f"the tests go by the name `{call.constant}`, whatever its value")
    usable = [call for call in calls if not call.raises and call.seconds < _SLOW_SECONDS]
    if calls and not usable:
        raise Undraftable("each call that the tests make raises or is slow")
    usable = [call for call in usable if NotData not in map(type, call.values)] or usable
    # Calls with unusual types of argument only test how bad input is refused, so leave them out.
    usual = [kinds for kinds, _ in Counter(map(_kinds, usable)).most_common(1)]
    usable = [call for call in usable if all(map(le, _kinds(call), usual[0]))]
    rows = [function.bound(call.arguments, call.keywords) for call in usable]
    rows = rows or _from_hints(function)
    # A call that leaves an argument out may be valid only with particular other arguments.
    passed = [name for name in function.parameters if name in max(rows, key=len)]
    rows = [row for row in rows if row.keys() >= set(passed)]
    if calls:  # a parameter that no test passes is the solution's own
        used = {name for call in calls for name in call.keywords}
        used.update(function.positional[: passed_by_position(function, calls)])
        passed = [name for name in passed if name in used]
    # What the calls have in common is evidence only if there are more calls than arguments.
    if calls and not function.is_method and len(set(map(repr, rows))) <= len(passed):
        raise Undraftable("the tests call it with too few different arguments")
    names = {name: _free_name(prefix + name, function) for name in passed}
    rows = [{names[name]: row[name] for name in passed} for row in rows]
    given = _given(rows, function, is_observed=bool(calls))
    return Parameters(given, function.arguments(names, passed_by_position(function, calls)), names)


def _kinds(call: Call) -> tuple[frozenset[type], ...]:
    """The types of each argument and of its items. All numbers count as one, as do sequences."""
    types = [map(type, (value, *leaves(value))) for value in call.arguments]
    return tuple(frozenset(_SAME_KIND.get(kind, kind) for kind in each) for each in types)


def passed_by_position(function: Function, calls: list[Call]) -> int:
    """How many parameters the tests pass by position. The others are passed by name."""
    return max((len(call.arguments) for call in calls), default=len(function.positional))


def _from_hints(function: Function) -> list[Row]:
    columns = {}
    for name in function.required_parameters:
        columns[name] = values_for(function.hints.get(name))
        if not columns[name]:
            raise Undraftable(f"no test calls it, and `{name}` has no type hint that can be drawn")
    return [
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False)
    ] or [{}]


def _free_name(name: str, function: Function) -> str:
    return f"the_{name}" if name in _TAKEN or name == function.name else name


def _given(rows: list[Row], function: Function, *, is_observed: bool) -> list[Given]:
    # Collections come first and texts next, since a number or a word may depend on them.
    names = sorted(rows[0], key=lambda n: _DRAWING_ORDER.get(type(rows[0][n]), len(_DRAWING_ORDER)))
    nodes = list(ast.walk(function.module))
    constants = {n.value for n in nodes if isinstance(n, ast.Constant) and type(n.value) is str}
    has_patterns = any(getattr(node, "name", "") == "re" for node in nodes)
    given = []
    for position, name in enumerate(names):
        context = Context(
            constants, has_patterns, [] if is_observed else ["by its type hint alone"]
        )
        earlier = names[:position] if is_observed else []
        try:
            strategy = _strategy(name, earlier, rows, context, function.is_method)
        except Undraftable as why:
            raise Undraftable(f"of `{name}`, {why}") from None
        if conditions := [each for other in earlier for each in _relations(name, other, rows)]:
            context.assumed += conditions
            whole = f"({strategy})" if " | " in strategy else strategy
            strategy = f"{whole}.filter(lambda {name}: {' and '.join(conditions)})"
        given.append(Given(name, strategy, context.assumed))
    return given


def _strategy(
    name: str, earlier: list[str], rows: list[Row], context: Context, is_of_a_step: bool
) -> str:
    """A parameter's strategy. An item or an index of an earlier collection is drawn as such."""
    values = [row[name] for row in rows]
    for other in earlier:
        wholes = [row[other] for row in rows]
        if all(type(whole) in _COLLECTIONS for whole in wholes) and _holds(
            "a in b", values, wholes
        ):
            context.assumed.append(f"one of {other}")
            is_ordered = all(type(whole) not in (set, frozenset) for whole in wholes)
            return f"sampled_from({'list' if is_ordered else 'sorted'}({other}))"
        if _holds("type(a) is int and 0 <= a <= len(b)", values, wholes):
            spare = 1 if _holds("a < len(b)", values, wholes) else 0
            context.assumed.append(
                f"an index of {other}" if spare else f"at most the length of {other}"
            )
            low, high = integer_bounds(values)
            last = f"len({other}) - 1" if spare else f"len({other})"
            # A number that stays well below the length may be a small code, and no index.
            is_small = high < max(map(len, wholes)) - spare
            return f"integers({low}, {f'min({last}, {high})' if is_small else last})"
    # A key must be met again, in a later step or in an earlier collection, so none is made up.
    known = [row[other] for row in rows for other in earlier if type(row[other]) in _COLLECTIONS]
    words = {leaf for leaf in leaves(known) if type(leaf) is str}
    is_a_key = all(type(value) is str for value in values) and (
        is_of_a_step or not words.isdisjoint(values)
    )
    return strategy_for(values, context, nested=is_a_key)


def _relations(name: str, other: str, rows: list[Row]) -> Iterator[str]:
    """The conditions of `_RELATIONS` that all calls meet, and that drawn values might not."""
    ours, theirs = [row[name] for row in rows], [row[other] for row in rows]
    # To see whether a draw could break a condition, values of different calls are put together.
    mixed = list(zip(*product(ours[:_MOST_MIXED], theirs[:_MOST_MIXED]), strict=True))
    for applies, conditions in _RELATIONS:
        held = (each for each in conditions if _holds(f"{applies} and {each}", ours, theirs))
        if (condition := next(held, "")) and not _holds(condition, *mixed):
            yield re.sub(r"\b[ab]\b", lambda found: name if found[0] == "a" else other, condition)


def _holds(condition: str, ours: Iterable[Any], theirs: Iterable[Any]) -> bool:
    """Whether a condition on `a` and `b` is true of each pair of these values."""
    try:
        return all(map(eval(f"lambda a, b: {condition}"), ours, theirs))
    except (TypeError, LookupError, ValueError):  # it is not about such values
        return False
