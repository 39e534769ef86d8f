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
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any

from grader.model.records import Files
from grader.runtime.checks.common.rewriting import called_name
from grader.runtime.compare.tolerance import Leeway, Tolerance
from grader.wire.codecs.floats import leaves

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# Two nudged runs show only a little of the possible error, so a student's float may be off by this
# many times the distance that nudging moved the reference's float.
_NOISE_FACTOR = 10_000
# A float no larger than this many times the distance it moved is a zero plus rounding error.
_ALL_NOISE_FACTOR = 100
# The largest move that counts as noise: an absolute amount, or a share of the largest input if that
# is more. A larger move means that the nudge sent the code down another branch.
_MOST_NOISE = 1e-6
_MOST_NOISE_OF_INPUTS = 1e-12
# With this many near-zero floats in a reply, assume that the nudges missed some others.
_MANY_ZEROS = 16


def called_functions(call: str, files: Files) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """The functions in `files` that have the called name: each `def area` for `shapes.area(2)`."""
    match ast.parse(call).body:
        case [ast.Expr(expression)] if name := called_name(expression):
            modules = [ast.parse(data) for path, data in files.items() if path.endswith(".py")]
            nodes = (node for module in modules for node in ast.walk(module))
            return [node for node in nodes if isinstance(node, _FUNCTIONS) and node.name == name]
    return []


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
    noise: dict[str, float] = {}
    zeros = []
    for value, moved in paired_leaves(tree, nudged, float):
        if not 0 < (move := abs(moved - value)) <= most:
            continue
        size, distance = abs(value), min(_NOISE_FACTOR * move, 10 * most)
        # A relative tolerance is useless near zero, so its figure (1e-9) serves as a distance.
        if size <= _ALL_NOISE_FACTOR * move:
            distance = max(distance, Tolerance.relative)
            zeros.append(size)
        # Store only a distance that the default tolerance does not already allow.
        if distance > Tolerance.relative * size and distance > noise.get(text := repr(value), 0):
            noise[text] = distance
    # Among many near-zero floats, some will not have moved because their nudges cancelled out. Give
    # the same allowance to every nonzero float that is as small.
    if len(zeros) >= _MANY_ZEROS:
        level = max(zeros)
        for value in leaves(tree):
            if type(value) is float and 0 < abs(value) <= level:
                noise.setdefault(repr(value), Tolerance.relative)
    return replace(general, noise=noise)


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
    """Pairs each leaf of `tree` of this type with the leaf at its position in each of `others`.

    A tree whose leaves differ in number or in type can't be lined up, and is skipped.
    """
    own = leaves(tree)
    types = list(map(type, own))
    is_wanted = [each is kind for each in types]
    for theirs in map(leaves, others) if any(is_wanted) else ():
        if types == list(map(type, theirs)):
            yield from compress(zip(own, theirs, strict=True), is_wanted)
