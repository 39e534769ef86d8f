"""Turns the values that the tests pass for one parameter into a strategy for similar values.

An input outside the handout's domain would fail right code. So a strategy keeps all that the
values have in common, and stays within their range.

For `grader new --from`, parameters.py calls `strategy_for`, which returns source text. The
values 3, 4 and 10 give `integers(3, 10)`. Lists that are all sorted give a strategy that ends in
`.map(sorted)`. `context.assume` notes each such guess for a comment in the spec. `nested` means
that the values are items of a collection.
"""

from __future__ import annotations

import math
import operator
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, permutations
from typing import Any

from grader.staff.draft.strategies.texts import text_strategy

_WIDEST_RANGE = 200  # right code may take time in proportion to a number, or to its square
_LARGE = 1000  # numbers that are all this large, such as years, don't set the amount of work
# The most items that are drawn for a collection, unless every tested one is longer.
_LONGEST = 12
_FEW_WORDS = 5  # within a collection, so that equal ones are common
# Floats with at most this many decimal places are drawn with as many places.
_MOST_PLACES = 4
# How many different lists must share an item, or a parity of length, for that to be a rule.
_SEVERAL_LISTS = 4
_MANY_LISTS = 6
_NOT_A_SIGN = re.compile(r"[\w\s'.,()!?&-]")  # what prose is made of
RELATIONS = {
    "<": (operator.lt, "below"),
    ">": (operator.gt, "above"),
    "<=": (operator.le, "at most"),
    ">=": (operator.ge, "at least"),
    "!=": (operator.ne, "other than"),
}
"""What may hold between two values in every call, the strictest first."""


class Undraftable(Exception):
    """No safe check can be drafted. The message completes "It was not drafted, since ..."."""


@dataclass
class Context:
    """What is known of the function, and what has been assumed of the parameter so far."""

    constants: set[str]  # the texts in the solution's code
    has_patterns: bool  # whether it uses regular expressions
    word_counts: Counter[str]  # in all of the function's arguments
    is_of_a_step: bool
    assumed: list[str] = field(default_factory=list)

    def assume(self, assumption: str) -> None:
        """Notes an assumption, once."""
        if assumption not in self.assumed:
            self.assumed.append(assumption)


def strategy_for(values: Sequence[Any], context: Context, *, nested: bool = False) -> str:
    """The text of a strategy for values like these."""
    by_type: dict[type, list[Any]] = {}
    for value in values:
        by_type.setdefault(type(value), []).append(value)
    if by_type.keys() >= {int, float}:
        by_type[float] += by_type.pop(int)
    if by_type.keys() == {list, tuple}:
        both = _sequences(list(map(list, values)), context, nested=nested)
        context.assume("a list or a tuple")
        return f"{both}.flatmap(lambda xs: sampled_from([xs, tuple(xs)]))"
    if nested and len(by_type.keys() - {type(None)}) > 1:
        raise Undraftable("its items are of several types")
    return " | ".join(_of_one_type(kind, same, context, nested) for kind, same in by_type.items())


def integer_bounds(values: Sequence[int]) -> tuple[int, int]:
    """The range of the values, or its part nearest to 0 if it is very wide."""
    low, high = min(values), max(values)
    widest = _LARGE if low >= _LARGE else _WIDEST_RANGE
    if high - low > widest:
        low = max(low, min(-widest // 2, high - widest))
        high = min(high, low + widest)
    return low, high


def _of_one_type(kind: type, values: list[Any], context: Context, nested: bool) -> str:
    if kind is type(None):
        return "none()"
    if kind is bool:
        return "booleans()" if len(set(values)) > 1 else f"just({values[0]})"
    if kind is int:
        return _integers(values, context)
    if kind is float:
        return _floats(values, context)
    if kind is str:
        return _words(values, context) if nested else _text(values, context)
    if kind in (list, tuple):
        return _sequences(values, context, nested=nested)
    if kind in (set, frozenset):
        members = _members([sorted(value, key=repr) for value in values], context)
        return f"{kind.__name__}s({members}, {_sizes(values, context)})"
    if kind is dict:
        return _dictionaries(values, context)
    raise Undraftable("the tests pass it something other than numbers, texts and their collections")


def _integers(values: list[int], context: Context) -> str:
    low, high = integer_bounds(values)
    if low == high:
        return f"just({low})"
    if (low, high) != (min(values), max(values)):
        context.assume(f"right code may be slow on the tests' {min(values)} to {max(values)}")
    step = math.gcd(*(value - values[0] for value in values))
    if step > 1 and len(set(values)) >= 4 and step < high - low:
        low += (values[0] - low) % step
        context.assume(f"from {low} to {high} in steps of {step}")
        return f"sampled_from(range({low}, {high + 1}, {step}))"
    context.assume(f"from {low} to {high}")
    return f"integers({low}, {high})"


def _floats(values: list[float], context: Context) -> str:
    finite = [value for value in values if math.isfinite(value)]
    if not finite:
        raise Undraftable("none of its numbers is finite")
    low, high = min(finite), max(finite)
    for places in range(1, _MOST_PLACES + 1):
        if all(round(value, places) == value for value in finite) and high - low < 1e9:
            scale = 10**places
            context.assume(f"from {low:g} to {high:g} in steps of {1 / scale:g}")
            return (
                f"integers({round(low * scale)}, {round(high * scale)}).map(lambda n: n / {scale})"
            )
    context.assume(f"from {low:g} to {high:g}")
    return f"floats({low!r}, {high!r}, allow_subnormal=False)"


def _text(values: list[str], context: Context) -> str:
    found = text_strategy(values, context.constants, has_patterns=context.has_patterns)
    if found is None:
        raise Undraftable("its texts have a form that can't be told from the tests")
    strategy, assumption = found
    context.assume(assumption)
    return strategy


def _words(values: list[str], context: Context) -> str:
    """A strategy for the strings inside a collection, which picks among the tests' own strings."""
    distinct = list(dict.fromkeys(values))
    if len({_NOT_A_SIGN.sub("", text) for text in distinct if " " in text}) > 1:
        raise Undraftable("its items are lines of several forms, which may build on each other")
    are_named = context.constants.issuperset(distinct)
    commonest = sorted(distinct, key=lambda word: -context.word_counts[word])
    chosen = distinct if are_named else commonest[:_FEW_WORDS]
    context.assume("words of the tests")
    return f"sampled_from({chosen!r})"


def _sequences(values: list[Any], context: Context, *, nested: bool) -> str:
    """A strategy for lists, or for tuples if the values are tuples."""
    is_tuple = type(values[0]) is tuple
    if _are_records(values, nested=nested):
        return _records(values, context) + ("" if is_tuple else ".map(list)")
    rows = [item for value in values for item in value]
    if _are_boards(rows):
        raise Undraftable("it is a board of marks, whose rules can't be told from the tests")
    if rows and all(type(row) in (list, tuple, str) for row in rows) and _are_grids(values):
        return _grids(values, context)
    strategy = f"lists({_members(values, context)}, {_sizes(values, context)}"
    fields = _distinct_fields(values)
    if fields:
        context.assume(f"no two items alike in {' or '.join(f'[{field!r}]' for field in fields)}")
        keys = ", ".join(f"lambda item: item[{field!r}]" for field in fields)
        strategy += f", unique_by=({keys})" if len(fields) > 1 else f", unique_by={keys}"
    elif rows and all(len(set(map(repr, value))) == len(value) for value in values):
        context.assume("no item twice")
        strategy += ", unique=True" if _are_hashable(rows) else ", unique_by=repr"
    strategy += ")"
    if rows and _are_ordered(values):
        context.assume("sorted")
        strategy += ".map(sorted)"
    elif rows and _are_ordered([value[::-1] for value in values]):
        context.assume("sorted from the largest down")
        strategy += ".map(lambda xs: sorted(xs, reverse=True))"
    strategy += _kept_parity(values, context) + _kept_item(values, context)
    return strategy + (".map(tuple)" if is_tuple else "")


def _kept_parity(values: list[Any], context: Context) -> str:
    """A filter for odd or for even lengths, if many lists all have such."""
    lengths = set(map(len, values))
    remainders = {length % 2 for length in lengths}
    if len(set(map(repr, values))) < _MANY_LISTS or len(lengths) == 1 or len(remainders) > 1:
        return ""
    context.assume("an odd number of them" if 1 in remainders else "an even number of them")
    return f".filter(lambda xs: len(xs) % 2 == {min(remainders)})"


def _kept_item(values: list[Any], context: Context) -> str:
    """A step that puts a number in the place where several lists all have it, as coins have 1."""
    if len(set(map(repr, values))) < _SEVERAL_LISTS:
        return ""
    is_ordered = _are_ordered(values) or _are_ordered([value[::-1] for value in values])
    for place, column in enumerate(zip(*values, strict=False)):
        if set(map(type, column)) == {int} and len(set(column)) == 1 and not (is_ordered and place):
            item = column[0]
            context.assume(f"{item} at [{place}]")
            step = f".map(lambda xs: [*xs[:{place}], {item}, *xs[{place + 1}:]])"
            is_once = all(value.count(item) == 1 for value in values)
            return step + (f".filter(lambda xs: xs.count({item}) == 1)" if is_once else "")
    return ""


def _distinct_fields(values: list[Any]) -> list[Any]:
    """The places or keys in which the records of each list all differ, as names or numbers do."""
    records = [item for value in values for item in value]
    lengths = list(map(len, values))
    if max(lengths) < 2 or min(lengths) > _FEW_WORDS:  # no evidence, or too few words to draw
        return []
    if all(type(record) is dict and record.keys() == records[0].keys() for record in records):
        fields = list(records[0])
    elif {type(record) for record in records} <= {list, tuple} and _are_records(
        records, nested=True
    ):
        fields = list(range(len(records[0])))
    else:
        return []
    return [
        field
        for field in fields
        if all(type(record[field]) in (int, float, str) for record in records)
        if all(len({record[field] for record in value}) == len(value) for value in values)
    ]


def _members(values: list[Any], context: Context) -> str:
    """A strategy for the items of these collections."""
    members = [item for value in values for item in value]
    return strategy_for(members, context, nested=True) if members else "nothing()"


def _sizes(values: Sequence[Any], context: Context) -> str:
    least = min(map(len, values))
    most = max(least, min(max(map(len, values)), _LONGEST))
    context.assume(f"{least} to {most} items" if least < most else f"exactly {least} long")
    return f"min_size={least}, max_size={most}" if least else f"max_size={most}"


def _are_records(values: list[Any], *, nested: bool) -> bool:
    """Whether each place has a meaning of its own, as in a pair of a month and a day."""
    if len({len(value) for value in values}) > 1 or not 0 < len(values[0]) <= 6:
        return False
    is_mixed = len({type(item) for value in values for item in value} - {int}) > 1 or any(
        len({type(item) is str for item in value}) > 1 for value in values
    )
    is_short = len(values[0]) <= (4 if type(values[0]) is tuple else 2)
    return is_mixed or (is_short and (nested or type(values[0]) is tuple) and len(values) > 1)


def _records(values: list[Any], context: Context) -> str:
    """A strategy for tuples in which each position is drawn from that position's tested values."""
    columns = list(zip(*values, strict=True))
    if any(_repeats(one, other) for one, other in permutations(columns, 2)):
        context.assume("records of the tests, since one field repeats another")
        distinct = list({repr(value): tuple(value) for value in values}.values())
        return f"sampled_from({distinct[:_LONGEST]!r})"
    strategy = f"tuples({', '.join(strategy_for(c, context, nested=True) for c in columns)})"
    if len(columns) == 2 and all(type(one) is type(other) for one, other in values):
        can_overlap = not set(map(repr, columns[0])).isdisjoint(map(repr, columns[1]))
        for sign, (_, words) in RELATIONS.items():
            is_simple = all(type(one) in (int, float, str) for one, _ in values)
            is_kept = is_simple and all(RELATIONS[sign][0](*pair) for pair in values)
            if is_kept and (can_overlap or type(values[0][0]) is not str):
                context.assume(f"a pair's first is {words} its second")
                return f"{strategy}.filter(lambda pair: pair[0] {sign} pair[1])"
    return strategy


def _repeats(one: Sequence[Any], other: Sequence[Any]) -> bool:
    """Whether a field always spells out another that varies, as '4B' does ('4', 'B')."""

    def letters(value: Any) -> str:
        return re.sub(r"\W", "", str(value))

    pairs = [(letters(whole), letters(part)) for whole, part in zip(one, other, strict=True)]
    return len({part for _, part in pairs}) > 2 and all(part in whole for whole, part in pairs)


def _are_boards(rows: list[Any]) -> bool:
    """Whether these are rows of a few marks, such as 'X' and 'O'."""
    if not rows or any(type(row) is not list or len(row) < 3 for row in rows):
        return False
    cells = [cell for row in rows for cell in row]
    are_marks = all(cell is None or (type(cell) is str and len(cell) <= 1) for cell in cells)
    return are_marks and len(set(cells)) <= _FEW_WORDS


def _are_grids(values: list[Any]) -> bool:
    """Whether each value's rows are equally long, though those of different values aren't."""
    widths = [{len(row) for row in value} for value in values if value]
    are_texts = any(type(row) is str for value in values for row in value)
    has_several_rows = sum(len(value) > 1 for value in values) > (1 if are_texts else 0)
    return has_several_rows and all(len(w) == 1 for w in widths) and len(set.union(*widths)) > 1


def _grids(values: list[Any], context: Context) -> str:
    rows = [row for value in values for row in value]
    if any(type(row) is not list for row in (*rows, *values)):
        raise Undraftable("its rows of text or tuples may have a form that the tests don't show")
    cells = _members(rows, context)
    widths = [len(row) for row in rows]
    is_square = all(len(value) == len(value[0]) for value in values if value)
    context.assume("a square" if is_square else "rows of one length")
    height = "min_size=n, max_size=n" if is_square else _sizes(values, context)
    grid = f"lists(lists({cells}, min_size=n, max_size=n), {height})"
    widest = max(min(widths), min(max(widths), _LONGEST // 2))
    return f"integers({min(widths)}, {widest}).flatmap(lambda n: {grid})"


def _dictionaries(values: list[dict[Any, Any]], context: Context) -> str:
    keys = {key for value in values for key in value}
    if keys and all(value.keys() == keys for value in values) and all(type(k) is str for k in keys):
        fields = (
            f"{key!r}: {strategy_for([value[key] for value in values], context, nested=True)}"
            for key in values[0]
        )
        return f"fixed_dictionaries({{{', '.join(fields)}}})"
    contents = [list(value.values()) for value in values]
    parts = [part for content in contents for part in content]
    members = [m for part in parts if type(part) in (list, set, tuple, dict) for m in part]
    if any(type(member) is str and member in keys for member in (*members, *parts)) or (
        members and _are_hashable(members) and keys.issuperset(members)
    ):
        raise Undraftable("its values refer to its keys, as in a graph")
    orders = [list(value) for value in values]
    for start in (0, 1):
        if len(keys) > 2 and all(o == list(range(start, start + len(o))) for o in orders):
            context.assume(f"keys numbered from {start}")
            items = f"lists({_members(contents, context)}, {_sizes(values, context)})"
            return f"{items}.map(lambda xs: dict(enumerate(xs, {start})))"
    names = _members(orders, context)
    strategy = f"dictionaries({names}, {_members(contents, context)}, {_sizes(values, context)})"
    if len(keys) > 1 and _are_ordered(orders):
        context.assume("keys sorted")
        strategy += ".map(lambda xs: dict(sorted(xs.items())))"
    return strategy


def _are_ordered(values: list[Any]) -> bool:
    try:
        sorted(item for value in values for item in 2 * value)  # items that can't be sorted at all
        return all(one <= other for value in values for one, other in pairwise(value))
    except TypeError:
        return False


def _are_hashable(values: list[Any]) -> bool:
    try:
        hash(tuple(values))
    except TypeError:
        return False
    return True
