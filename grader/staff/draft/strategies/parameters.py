"""Drafts a function's `given`: a strategy for each parameter, and what holds between them.

`grader new --from` calls `draft_parameters` with the calls that staff's tests made. If the tests
call `nth([4, 7], 1)` and `nth([5, 6, 9], 0)`, the second argument is always an index of the
first, and so is drawn as one. A *row* maps each parameter to its value in one call.
`context.assume` notes each guess, which becomes a comment in the spec. `Undraftable` says why no
strategy is safe.
"""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from grader.staff.draft.interface import Function
from grader.staff.draft.observation.calls import Call, NotData
from grader.staff.draft.strategies.sizes import fitting_sizes
from grader.staff.draft.strategies.type_hints import values_for
from grader.staff.draft.strategies.values import (
    RELATIONS,
    Context,
    Undraftable,
    integer_bounds,
    strategy_for,
)
from grader.staff.plain_data import leaves

_SLOW_SECONDS = 0.01
_COLLECTIONS = (list, tuple, str, set, frozenset, dict)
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
    for call in calls:
        if call.constant:
            raise Undraftable(f"the tests go by the name `{call.constant}`, whatever its value")
    usable = [call for call in calls if not call.raises and call.seconds < _SLOW_SECONDS]
    if calls and not usable:
        raise Undraftable("each call that the tests make raises or is slow")
    usable = [call for call in usable if _passes_only_data(call)] or usable
    rows = [function.bound(call.arguments, call.keywords) for call in usable]
    if not calls:
        rows = _from_hints(function)
    passed = [name for name in function.parameters if all(name in row for row in rows)]
    if calls:  # a parameter that no test passes is the solution's own
        used = {name for call in calls for name in call.keywords}
        used.update(function.positional[: passed_by_position(function, calls)])
        passed = [name for name in passed if name in used]
    names = {name: _free_name(prefix + name, function) for name in passed}
    rows = [{names[name]: row[name] for name in passed} for row in rows]
    given = _given(rows, function, is_observed=bool(calls))
    return Parameters(given, function.arguments(names, passed_by_position(function, calls)), names)


def _passes_only_data(call: Call) -> bool:
    return NotData not in map(type, (*call.arguments, *call.keywords.values()))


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
    # Collections come first, since a number or a word may depend on one.
    names = sorted(rows[0], key=lambda name: _rank([row[name] for row in rows]))
    nodes = list(ast.walk(function.module))
    constants = {n.value for n in nodes if isinstance(n, ast.Constant) and type(n.value) is str}
    has_patterns = any(getattr(node, "name", "") == "re" for node in nodes)
    word_counts = Counter(_words_in(rows))
    given = []
    for position, name in enumerate(names):
        context = Context(constants, has_patterns, word_counts, function.is_method)
        earlier = names[:position] if is_observed else []
        try:
            strategy = _related(name, earlier, rows, context)
        except Undraftable as why:
            raise Undraftable(f"of `{name}`, {why}") from None
        if not is_observed:
            context.assumed.insert(0, "by its type hint alone")
        given.append(Given(name, strategy, context.assumed))
    return given


def _rank(values: list[Any]) -> int:
    """The order of drawing: collections first, then texts, and then other values."""
    if all(type(value) is str for value in values):
        return 1
    return 0 if all(type(value) in _COLLECTIONS for value in values) else 2


def _words_in(value: Any) -> list[str]:
    return [leaf for leaf in leaves(value) if type(leaf) is str]


def _related(name: str, earlier: list[str], rows: list[Row], context: Context) -> str:
    """A parameter's strategy, which keeps what holds between it and the earlier ones."""
    strategy = _strategy_among(name, earlier, rows, context)
    conditions = list(_conditions(name, earlier, rows, context))
    if not conditions:
        return strategy
    whole = f"({strategy})" if " | " in strategy else strategy
    return f"{whole}.filter(lambda {name}: {' and '.join(conditions)})"


def _strategy_among(name: str, earlier: list[str], rows: list[Row], context: Context) -> str:
    """The strategy, less the comparisons with earlier values that only a filter can keep."""
    values = [row[name] for row in rows]
    collections = [o for o in earlier if all(type(row[o]) in _COLLECTIONS for row in rows)]
    for other in collections:
        strategy = _taken_from(other, [(row[name], row[other]) for row in rows], context)
        if strategy:
            return strategy
    wholes = [row[other] for other in collections for row in rows if type(row[other]) is not str]
    if all(type(value) is str for value in values) and set(_words_in(wholes)) & set(values):
        context.assume("one of these")
        return f"sampled_from({list(dict.fromkeys(values))!r})"
    # The steps of a series must meet the same key or name again.
    is_a_key = context.is_of_a_step and all(type(v) is str and v.isalnum() for v in values)
    strategy = strategy_for(values, context, nested=is_a_key)
    are_collections = all(type(value) in _COLLECTIONS for value in values)
    for other in collections if are_collections else []:
        lengths = [(len(row[name]), len(row[other])) for row in rows]
        if all(one == two for one, two in lengths) and len(set(lengths)) > 1:
            context.assume(f"as long as {other}")
            return _with_length_of(other, strategy)
    return strategy


def _taken_from(other: str, pairs: list[tuple[Any, Any]], context: Context) -> str:
    """A strategy for a value that is always an item of a collection, or a place in it."""
    values = [value for value, _ in pairs]
    if all(type(whole) is not str and _is_in(value, whole) for value, whole in pairs):
        context.assume(f"one of {other}")
        is_ordered = all(type(whole) not in (set, frozenset) for _, whole in pairs)
        return f"sampled_from({'list' if is_ordered else 'sorted'}({other}))"
    if not all(type(value) is int and 0 <= value <= len(whole) for value, whole in pairs):
        return ""
    low, high = integer_bounds(values)
    is_index = all(value < len(whole) for value, whole in pairs)
    context.assume(f"an index of {other}" if is_index else f"at most the length of {other}")
    spare = 1 if is_index else 0
    last = f"len({other}) - 1" if is_index else f"len({other})"
    if high < max(len(whole) for _, whole in pairs) - spare:  # it may be a small code, not a place
        context.assume(f"at most {high}")
        last = f"min({last}, {high})"
    return f"integers({low}, {last})"


def _is_within(name: str, other: str, rows: list[Row]) -> bool:
    """Whether one collection's items or keys are, in every call, among the other's."""
    pairs = [(row[name], row[other]) for row in rows]
    if not all(type(value) in (list, tuple, set, dict) for pair in pairs for value in pair):
        return False
    is_flat = all(type(item) in (int, str) for pair in pairs for value in pair for item in value)
    return is_flat and any(part for part, _ in pairs) and all(set(a) <= set(b) for a, b in pairs)


def _is_in(value: Any, whole: Any) -> bool:
    return any(type(item) is type(value) and item == value for item in whole)


def _with_length_of(other: str, strategy: str) -> str:
    """The strategy, with the sizes of its outermost list or text set to another value's length."""
    tree = ast.parse(strategy, mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("lists", "text"):
            length = ast.parse(f"len({other})", mode="eval").body
            node.keywords = [k for k in node.keywords if k.arg not in ("min_size", "max_size")]
            node.keywords += [ast.keyword(size, length) for size in ("min_size", "max_size")]
            return ast.unparse(tree)
    return f"({strategy}).filter(lambda drawn: len(drawn) == len({other}))"


def _conditions(name: str, earlier: list[str], rows: list[Row], context: Context) -> Iterator[str]:
    """Comparisons with earlier values that every call keeps, and that a draw could break."""
    for other in earlier:
        if _is_within(name, other, rows):
            context.assume(f"has only what {other} has")
            yield f"set({name}) <= set({other})"
        elif _is_within(other, name, rows):
            context.assume(f"has all that {other} has")
            yield f"set({name}) >= set({other})"
        for condition in fitting_sizes(name, other, rows):
            context.assume(condition)
            yield condition
    numbers = [n for n in (*earlier, name) if all(type(row[n]) in (int, float) for row in rows)]
    for other, own in combinations(numbers, 2):
        ours, theirs = [row[own] for row in rows], [row[other] for row in rows]
        if own != name or max(ours) < min(theirs) or max(theirs) < min(ours):
            continue
        for sign, (holds, words) in RELATIONS.items():
            is_likely = sign != "!=" or all(type(value) is int for value in (*ours, *theirs))
            if is_likely and all(map(holds, ours, theirs)):
                context.assume(f"{words} {other}")
                yield f"{name} {sign} {other}"
                break
        gaps = {one - two for one, two in zip(ours, theirs, strict=True)}
        if all(type(gap) is int for gap in gaps) and max(gaps) == 1 and min(gaps) < -1:
            context.assume(f"at most one more than {other}")
            yield f"{name} <= {other} + 1"
        elif all(type(gap) is int for gap in gaps) and min(gaps) == -1 and max(gaps) > 1:
            context.assume(f"at least one less than {other}")
            yield f"{name} >= {other} - 1"
