"""Sample values for a type hint, for a function that no test calls.

With no tested values to go by, parameters.py drafts a strategy from these samples instead. For
`list[int]` they are `[1]`, `[12, 1]` and two longer lists. The drafted strategy keeps what the
samples have in common, so they are chosen to be modest and to show no accidental pattern.
"""

from __future__ import annotations

import ast
from typing import Any

_SCALARS: dict[str, list[Any]] = {
    "int": [1, 12, 2, 5],
    "float": [0.5, 9.5, 2.0, 4.5],
    "bool": [True, False, True, False],
    "str": ["b", "abba", "cbbcaacab", "accb"],
}
_SEQUENCES = {"list": list, "List": list, "Sequence": list, "Iterable": list, "Collection": list}
_SETS = {"set": set, "Set": set, "frozenset": frozenset}
_MAPPINGS = ("dict", "Dict", "Mapping")
# For each of four sample collections, the indexes of its items among the samples of their type.
_ORDERS = [(0,), (1, 0), (2, 2, 0, 3), (3, 1, 0, 1, 2, 3)]  # unsorted, and with repeats


def values_for(hint: ast.expr | None) -> list[Any]:
    """Four values that are positive, not empty and in no order. Empty for an unknown hint."""
    match hint:
        case ast.Constant(str(text)):
            return values_for(ast.parse(text, mode="eval").body)
        case ast.Name(name):
            return _SCALARS.get(name, [])
        case ast.BinOp(left, ast.BitOr(), right):
            return values_for(left) or values_for(right)
        case ast.Subscript(ast.Name(name) | ast.Attribute(_, name), inner):
            return _generic(name, inner.elts if isinstance(inner, ast.Tuple) else [inner])
    return []


def _generic(name: str, arguments: list[ast.expr]) -> list[Any]:
    """Samples for a hint with arguments, such as `list[int]` or `dict[str, int]`."""
    if name == "Literal":
        words = [argument.value for argument in arguments if isinstance(argument, ast.Constant)]
        return (words * 4)[: max(4, len(words))]
    is_open_tuple = name in ("tuple", "Tuple") and getattr(arguments[-1], "value", 0) is Ellipsis
    parts = [values_for(argument) for argument in (arguments[:1] if is_open_tuple else arguments)]
    if not all(parts):
        return []
    if name == "Optional":
        return parts[0]
    make: Any = tuple if is_open_tuple else _SEQUENCES.get(name) or _SETS.get(name)
    if make:
        return [make(parts[0][at] for at in order) for order in _ORDERS]
    if name in ("tuple", "Tuple"):
        # Each field steps through its samples at its own pace, so that the fields differ.
        return [tuple(part[at * n % 4] for n, part in enumerate(parts, 1)) for at in range(4)]
    if name in _MAPPINGS and len(parts) == 2:
        return [{parts[0][at]: parts[1][-at] for at in order} for order in _ORDERS]
    return []
