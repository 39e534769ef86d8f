"""Finds how one argument fits the size of another in all of the tests' calls.

parameters.py turns these conditions into filters on a drafted strategy. If every test of
`multiply(a, b)` passes matrices that fit, `fitting_sizes` yields `len(b) == len(a[0])`. Each of
`rows` maps the parameters to their values in one call.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import Any

Measures = dict[str, list[int]]
"""For an expression of an argument, its value in each call."""


def fitting_sizes(name: str, other: str, rows: list[dict[str, Any]]) -> Iterator[str]:
    """Conditions on `name` that every call keeps: as a matrix, a place in one, or a width."""
    ours, theirs = [row[name] for row in rows], [row[other] for row in rows]
    sides = _sides(other, theirs)
    for (own, sizes), (side, lengths) in product(_sides(name, ours).items(), sides.items()):
        # A matrix's side equals another side in every call, and not just because sizes never vary.
        if "[0]" in own + side and sizes == lengths and len(set(sizes)) > 1:
            yield f"{own} == {side}"
    # `other` is a matrix, so `name` may be a row, a column or a pair of them.
    if len(sides) > 1:
        for (own, places), (side, lengths) in product(_places(name, ours).items(), sides.items()):
            is_known = own == name and "[0]" not in side  # as an index of `other`
            if not is_known and all(map(_is_index, places, lengths)):
                yield f"{own} < {side}"
    # `name` may be a line width, which each word of the text must fit.
    if all(type(width) is int for width in ours) and _are_sentences(theirs):
        pairs = zip(ours, theirs, strict=True)
        if all(len(word) <= width for width, text in pairs for word in text.split()):
            yield f"all(len(word) <= {name} for word in {other}.split())"


def _sides(name: str, values: list[Any]) -> Measures:
    """The length of a list, and that of its first row."""
    if not all(type(value) in (list, tuple) for value in values):
        return {}
    sides = {f"len({name})": list(map(len, values))}
    if all(value and type(value[0]) in (list, tuple) for value in values):
        sides[f"len({name}[0])"] = [len(value[0]) for value in values]
    return sides


def _places(name: str, values: list[Any]) -> Measures:
    """A whole number, or each of a pair of them."""
    if all(type(value) is int for value in values):
        return {name: values}
    if all(type(v) in (list, tuple) and list(map(type, v)) == [int, int] for v in values):
        return {f"{name}[{part}]": [value[part] for value in values] for part in (0, 1)}
    return {}


def _is_index(place: int, length: int) -> bool:
    return 0 <= place < length


def _are_sentences(values: list[Any]) -> bool:
    return all(type(value) is str for value in values) and any(" " in value for value in values)
