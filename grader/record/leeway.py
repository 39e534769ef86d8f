"""Works out the leeway: how a right value may differ from the reference's value.

`recorder.py` calls `general_leeway` once for each action. `rounding.py` then adds two kinds of
leeway to single steps, by comparing the reference's reply with the replies of its variants:

- Noise. In a *nudged* variant, the result of each float operation is off in its last place, as
another right formula's result would be. If that moves an answer from 0.0 to 1e-17, then a student's
tiny number is accepted for that 0.0.
- Ties. A *tie* is a number halfway between two roundings, as in `round(0.125, 2)`. Other variants
round ties down or up, so that both 0.12 and 0.13 are accepted.

A *tree* is a value or a reply encoded as JSON data. Its *leaves* are the scalars in the tree.
"""

from __future__ import annotations

import ast
import functools
import math
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from operator import sub
from typing import Any

from grader.model.records import Files
from grader.runtime.checks.common.rewriting import called_name
from grader.runtime.compare.noise import Noise
from grader.runtime.compare.tolerance import Leeway
from grader.wire.codecs.floats import FEWEST_TO_PACK, leaves, packed

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# The largest move that counts as noise: an absolute amount, or a share of the largest input if that
# is more. A larger move means that the nudge sent the code down another branch.
_MOST_NOISE = 1e-6
_MOST_NOISE_OF_INPUTS = 1e-12


def called_functions(call: str, files: Files) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """The functions in `files` that have the called name: each `def area` for `shapes.area(2)`."""
    match ast.parse(call).body:
        case [ast.Expr(expression)] if name := called_name(expression):
            sources = [data for path, data in files.items() if path.endswith(".py")]
            return [node for data in sources for node in _functions_in(data) if node.name == name]
    return []


@functools.cache
def _functions_in(source: bytes) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, _FUNCTIONS)]


def general_leeway(call: str, trees: Any, reference: Files, *, has_tolerance: bool) -> Leeway:
    """The leeway that applies to every result of the expression `call`.

    `trees` holds the reference's results. Ints must match exactly unless the spec sets a tolerance,
    or the reference returns floats or is annotated to. The reference's return annotation also says
    whether a student must, or may, return an iterator.
    """
    leeway = Leeway(exact_ints=not (has_tolerance or _has_floats(trees)), iterators="where_given")
    for function in called_functions(call, reference):
        annotation = ast.unparse(function.returns) if function.returns else ""
        if re.match(r"['\"]?[\w.]*\b(Iterator|Generator)\b", annotation):
            leeway = replace(leeway, iterators="required")
        elif re.search(r"\bIterable\b", annotation):
            leeway = replace(leeway, iterators="anywhere")
        if re.search(r"\bfloat\b", annotation):
            leeway = replace(leeway, exact_ints=False)
    return leeway


def with_noise(general: Leeway, tree: Any, nudged: list[Any], inputs: Any) -> Leeway:
    """Adds to the `general` leeway how far each float in one reply may be off.

    `tree` is the reference's reply, `nudged` has the nudged variants' replies to the same step, and
    `inputs` has the trial's given values.
    """
    sizes = [abs(leaf) for leaf in leaves(inputs) if type(leaf) in (int, float)]
    most = max(_MOST_NOISE, _MOST_NOISE_OF_INPUTS * max(sizes, default=0))
    floats, *moved = _lined_up(tree, nudged, float)

    def noise_of(is_kept: list[bool]) -> Noise:
        own, *others = ([*compress(each, is_kept)] for each in (floats, *moved))
        return Noise(_packed(own), [_packed([*map(sub, each, own)]) for each in others], most)

    # A short reply keeps only the floats that need leeway, and most such replies have none.
    is_kept = [True] * len(floats)
    if len(floats) < FEWEST_TO_PACK:
        needed = noise_of(is_kept).distances
        is_kept = [repr(value) in needed for value in floats]
    is_moved = any(is_kept) and any(each != floats for each in moved)
    return replace(general, noise=noise_of(is_kept)) if is_moved else general


def _packed(floats: list[float]) -> str:
    return packed(struct.pack(f"<{len(floats)}d", *floats))["floats"]


def with_ties(leeway: Leeway, tree: Any, others: list[Any]) -> Leeway:
    """Adds to the leeway the other right forms of each float and string in the reply `tree`.

    `others` has the replies of variants that round differently. The forms are stored value by
    value, so an answer with many ties may round each tie either way.
    """
    ties: dict[str, list[float]] = {}
    alternatives: dict[str, list[str]] = {}
    for value, other in paired_leaves(tree, others, float):
        if not math.isclose(value, other):
            ties.setdefault(repr(value), []).append(other)
    for value, other in paired_leaves(tree, others, str):
        if other != value:
            alternatives.setdefault(value, []).append(other)
    return replace(leeway, ties=ties, alternatives=alternatives)


def _has_floats(tree: Any) -> bool:
    return any(type(leaf) is float and math.isfinite(leaf) for leaf in leaves(tree))


def paired_leaves(tree: Any, others: list[Any], kind: type) -> Iterator[tuple[Any, Any]]:
    """Pairs each leaf of `tree` of this type with the leaf at its position in each of `others`."""
    own, *lined_up = _lined_up(tree, others, kind)
    return (pair for theirs in lined_up for pair in zip(own, theirs, strict=True))


def _lined_up(tree: Any, others: list[Any], kind: type) -> list[list[Any]]:
    """The leaves of this type in `tree`, and then those in each of `others`.

    A tree whose leaves differ in number or in type can't be lined up, and is skipped.
    """
    own = leaves(tree)
    types = list(map(type, own))
    if kind not in types:
        return [[]]
    is_wanted = [each is kind for each in types]
    alike = (theirs for theirs in map(leaves, others) if types == list(map(type, theirs)))
    return [list(compress(each, is_wanted)) for each in (own, *alike)]
