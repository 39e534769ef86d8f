"""Turns the values that the tests pass for one parameter into a strategy for similar values.

An input outside the handout's domain would fail right code, so only evidence is drawn on:

    Numbers      keep their range, their step and their decimal places.
    Texts        are made of the tests' letters or words, unless their order may have a meaning.
    Records      such as `("May", 4)` are the tests' own, unless the tests mix their words.
    Collections  keep their type and sizes, and are sorted or distinct if all were.

parameters.py calls `strategy_for`, which returns source text: the values 3, 4 and 10 give
`integers(3, 10)`. `nested` means that the values are items of a collection.
"""

from __future__ import annotations

import contextlib
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from grader.staff.plain_data import leaves

_WIDEST_RANGE = 200  # right code may take time in proportion to a number, or to its square
_LARGE = 1000  # numbers that are all this large, such as years, don't set the amount of work
# The most items that are drawn for a collection or a text, unless every tested one is longer.
LONGEST = 12
_MOST_CHOICES = 12  # of the tests' own words or records
_FEW_WORDS = 5  # for a field of a record, so that records often agree in that field
_MOST_PLACES = 4  # floats with more decimal places are drawn with any number of places
_LONGEST_CODE = 2  # a text this short, such as a card or a day, is no word
# Letters may come in any order if the texts have this share of all possible pairs of neighbours.
_ENOUGH_NEIGHBOURS = 0.6
_PROSE = re.compile(r"([A-Za-z]+( [A-Za-z]+)*)?")


class Undraftable(Exception):
    """No safe check can be drafted. The message completes "It was not drafted, since ..."."""


@dataclass
class Context:
    """What is known of the solution, and what has been assumed of the parameter so far."""

    constants: set[str]  # the texts in the solution's code
    has_patterns: bool  # whether it uses regular expressions
    assumed: list[str] = field(default_factory=list)  # for a comment in the spec


def strategy_for(values: Sequence[Any], context: Context, *, nested: bool = False) -> str:
    """The text of a strategy for values like these."""
    by_type: dict[type, list[Any]] = {}
    for value in values:
        by_type.setdefault(type(value), []).append(value)
    if by_type.keys() >= {int, float}:
        by_type[float] += by_type.pop(int)
    if by_type.keys() == {list, tuple}:
        both = _sequences(list(map(list, values)), context, nested)
        context.assumed.append("a list or a tuple")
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
        if 2 * sum(low <= value <= high for value in values) < len(values):
            raise Undraftable("most of its numbers are too large to draw others like them")
    return low, high


def _of_one_type(kind: type, values: list[Any], context: Context, nested: bool) -> str:
    if kind in (bool, type(None)):
        return f"sampled_from({list(dict.fromkeys(values))})"
    if kind is int:
        return _integers(values, context)
    if kind is float:
        return _floats(values, context)
    if kind is str:
        return _own(values, context) if nested else _texts(values, context)
    if kind in (list, tuple):
        return _sequences(values, context, nested)
    if kind in (set, frozenset):
        items = _items([sorted(value, key=repr) for value in values], context)
        return f"{kind.__name__}s({items}, {_sizes(values, context)})"
    if kind is dict:
        return _dictionaries(values, context)
    raise Undraftable("the tests pass it something other than numbers, texts and their collections")


def _own(values: Sequence[Any], context: Context, most: int = _MOST_CHOICES) -> str:
    """A strategy that picks among the commonest of the tests' own values."""
    if any(type(leaf) not in (int, float, str, bool, type(None)) for leaf in leaves(values)):
        raise Undraftable("its records hold something other than numbers and texts")
    context.assumed.append("values of the tests")
    commonest = Counter(map(repr, values)).most_common(most)
    return f"sampled_from([{', '.join(text for text, _ in commonest)}])"


def _integers(values: list[int], context: Context) -> str:
    low, high = integer_bounds(values)
    if low == high:
        return f"just({low})"
    step = math.gcd(*(value - values[0] for value in values))
    # Two or three numbers often share a step by chance.
    if step > 1 and len(set(values)) >= 4 and step < high - low:
        low += (values[0] - low) % step
        context.assumed.append(f"from {low} to {high} in steps of {step}")
        return f"sampled_from(range({low}, {high + 1}, {step}))"
    context.assumed.append(f"from {low} to {high}")
    return f"integers({low}, {high})"


def _floats(values: list[float], context: Context) -> str:
    finite = [value for value in values if math.isfinite(value)]
    if not finite:
        raise Undraftable("none of its numbers is finite")
    low, high = min(finite), max(finite)
    context.assumed.append(f"from {low:g} to {high:g}")
    for places in range(1, _MOST_PLACES + 1):
        if all(round(value, places) == value for value in finite) and high - low < 1e9:
            scale = 10**places
            return (
                f"integers({round(low * scale)}, {round(high * scale)}).map(lambda n: n / {scale})"
            )
    return f"floats({low!r}, {high!r}, allow_subnormal=False)"


def _texts(values: list[str], context: Context) -> str:
    """A strategy for strings, which are drawn as lists of the tests' letters or words."""
    filled = set(values) - {""}
    if context.constants.issuperset(filled) or max(map(len, values)) <= _LONGEST_CODE:
        return _own(values, context)
    alphabet = "".join(dict.fromkeys("".join(values)))
    neighbours = {pair for text in filled for pair in pairwise(text)}
    if len(neighbours) < _ENOUGH_NEIGHBOURS * len(alphabet) ** 2:
        # The tests don't show that any order is allowed, so only plain words and sentences count.
        values = [text for text in values if _PROSE.fullmatch(text)]
        if 2 * len(filled.intersection(values)) < len(filled):
            raise Undraftable("its texts have a form that can't be told from the tests")
        if any(" " in text for text in values):
            return f"{_lists([text.split() for text in values], context)}.map(' '.join)"
        # Code that looks for pieces of these words may rely on a grammar, as of Roman numerals.
        pieces = [piece for piece in context.constants if piece and piece in " ".join(values)]
        if pieces or context.has_patterns or len(filled) == 1:
            return _own(values, context)
    context.assumed.append("the tests' letters")
    letters = f"sampled_from({''.join(dict.fromkeys(''.join(values)))!r})"
    return f"{_lists(list(map(list, values)), context, letters)}.map(''.join)"


def _sequences(values: list[Any], context: Context, nested: bool) -> str:
    """A strategy for lists, or for tuples if the values are tuples."""
    if _are_records(values, nested):
        return _records(values, context)
    items = [item for value in values for item in value]
    texts = [item for item in items if type(item) is str]
    if any(" " in text and not _PROSE.fullmatch(text) for text in texts):
        raise Undraftable("its items are lines, which may build on each other")
    if _are_grids(values) or (nested and texts and type(values[0]) is list):
        raise Undraftable("its rows may follow rules that the tests don't show")
    return _lists(values, context) + (".map(tuple)" if type(values[0]) is tuple else "")


def _are_records(values: list[Any], nested: bool) -> bool:
    """Whether each place has a meaning of its own, as in a pair of a month and a day."""
    if len(set(map(len, values))) > 1 or not values[0]:
        return False
    is_mixed = any(len({type(item) is str for item in value}) > 1 for value in values)
    is_flat = all(type(item) not in (list, tuple) for item in values[0])
    is_tuple, is_pair = type(values[0]) is tuple, len(values[0]) <= 2
    return is_mixed or (is_flat and (is_tuple or (nested and is_pair)))


def _records(values: list[Any], context: Context) -> str:
    """The tests' own records, or their words in new combinations if the tests combine them too."""
    distinct = {repr(value): value for value in values}.values()
    columns = list(zip(*distinct, strict=True))
    if all(type(item) is str for value in values for item in value):
        # No field may tell the records apart, as a name does, nor share words with another field.
        counts = [len(set(column)) for column in columns]
        if max(counts) < len(distinct) and sum(counts) == len(set(leaves(values))):
            fields = ", ".join(_own(column, context, _FEW_WORDS) for column in columns)
            return f"tuples({fields})" + (".map(list)" if type(values[0]) is list else "")
    return _own(values, context)


def _lists(values: list[Any], context: Context, items: str = "") -> str:
    """A strategy for lists, which are distinct or in order if all of these are."""
    strategy = f"lists({items or _items(values, context)}, {_sizes(values, context)}"
    if fields := _distinct_fields(values):
        context.assumed.append(
            f"no two items alike in {' or '.join(f'[{field!r}]' for field in fields)}"
        )
        keys = "".join(f"lambda item: item[{field!r}], " for field in fields)
        strategy += f", unique_by=({keys.strip()})"
    elif all(len(set(map(repr, value))) == len(value) for value in values):
        context.assumed.append("no item twice")
        is_flat = all(type(item) in (int, float, str) for value in values for item in value)
        strategy += ", unique=True" if is_flat else ", unique_by=repr"
    if are_sorted(values):
        context.assumed.append("sorted")
        return f"{strategy}).map(sorted)"
    if are_sorted([value[::-1] for value in values]):
        context.assumed.append("sorted from the largest down")
        return f"{strategy}).map(lambda xs: sorted(xs, reverse=True))"
    return f"{strategy})"


def _distinct_fields(values: list[Any]) -> list[Any]:
    """The places or keys in which the records of each list all differ, as names or numbers do."""
    records = [item for value in values for item in value]
    if records and type(records[0]) in (dict, list, tuple) and max(map(len, values)) > 1:
        fields = records[0] if type(records[0]) is dict else range(len(records[0]))
        # This fails if the records have different fields, or a field is a collection.
        with contextlib.suppress(LookupError, TypeError):
            return [
                field
                for field in fields
                if all(len({record[field] for record in value}) == len(value) for value in values)
            ]
    return []


def _items(values: list[Any], context: Context) -> str:
    """A strategy for the items of these collections."""
    items = [item for value in values for item in value]
    return strategy_for(items, context, nested=True) if items else "nothing()"


def _sizes(values: Sequence[Any], context: Context) -> str:
    least = min(map(len, values))
    most = max(least, min(max(map(len, values)), LONGEST))
    context.assumed.append(f"{least} to {most} items" if least < most else f"exactly {least} long")
    return f"min_size={least}, max_size={most}" if least else f"max_size={most}"


def _are_grids(values: list[Any]) -> bool:
    """Whether each value's items are equally long rows, as in a matrix or on a board.

    Texts, tuples and pairs that have one length throughout are codes or records, and no rows.
    """
    rows = [row for value in values for row in value]
    if any(type(row) not in (list, tuple, str) for row in rows) or max(map(len, values)) < 2:
        return False
    are_alike = len(set(map(len, rows))) == 1
    if are_alike and (type(rows[0]) is not list or _are_records(rows, nested=True)):
        return False
    return all(len(set(map(len, value))) <= 1 for value in values)


def _dictionaries(values: list[dict[Any, Any]], context: Context) -> str:
    keys = [list(value) for value in values]
    contents = [list(value.values()) for value in values]
    # Numbers as keys may have to be consecutive, and values that name keys make a graph.
    words = {key for value in values for key in value}
    if any(type(key) is not str for key in words) or words & set(map(str, leaves(contents))):
        raise Undraftable("its keys may follow rules that the tests don't show")
    if all(value.keys() == words for value in values):
        return _own(values, context)
    strategy = f"{_items(keys, context)}, {_items(contents, context)}, {_sizes(values, context)}"
    in_order = ".map(lambda xs: dict(sorted(xs.items())))" if are_sorted(keys) else ""
    return f"dictionaries({strategy}){in_order}"


def are_sorted(values: list[Any]) -> bool:
    """Whether the items of each of these sequences are in ascending order."""
    try:
        sorted(item for value in values for item in 2 * value)  # items that can't be sorted at all
        return all(one <= other for value in values for one, other in pairwise(value))
    except TypeError:
        return False
