"""Works out how a right value may differ from the reference's, from the reference's own replies."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from grader.model.records import Files
from grader.runtime.checks.common.rewriting import called_name
from grader.runtime.compare.tolerance import Leeway, Tolerance
from grader.wire.codecs.floats import leaves

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# Another formula's error may be this many times what two nudged runs of the reference show.
_NOISE_FACTOR = 10_000
_ALL_NOISE_FACTOR = 100
# A float that moves by more than both of these has taken another branch, which is no noise.
_MOST_NOISE = 1e-6
_MOST_NOISE_OF_INPUTS = 1e-12
_MANY_ZEROS = 16


def called_functions(call: str, files: Files) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """The definitions, among these files, with the name that an expression calls last."""
    match ast.parse(call).body:
        case [ast.Expr(expression)] if name := called_name(expression):
            modules = [ast.parse(data) for path, data in files.items() if path.endswith(".py")]
            nodes = (node for module in modules for node in ast.walk(module))
            return [node for node in nodes if isinstance(node, _FUNCTIONS) and node.name == name]
    return []


def general_leeway(call: str, trees: Any, reference: Files, *, has_tolerance: bool) -> Leeway:
    """The leeway for all of a call's results, of which `trees` holds the reference's."""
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
    """Adds how far each float of a reply may be off, as the `nudged` forms of the reply show."""
    sizes = [abs(leaf) for leaf in leaves(inputs) if type(leaf) in (int, float)]
    most = max(_MOST_NOISE, _MOST_NOISE_OF_INPUTS * max(sizes, default=0))
    noise: dict[str, float] = {}
    zeros = []
    for value, moved in paired_leaves(tree, nudged):
        if type(value) is float and moved != value and abs(moved - value) <= most:
            distance = min(_NOISE_FACTOR * abs(moved - value), 10 * most)
            if abs(value) <= _ALL_NOISE_FACTOR * abs(moved - value):  # as good as 0
                distance = max(distance, Tolerance.relative)
                zeros.append(abs(value))
            if distance > Tolerance.relative * abs(value):
                noise[repr(value)] = max(distance, noise.get(repr(value), 0))
    if len(zeros) >= _MANY_ZEROS:  # among so many, the nudges of some will have cancelled out
        level = max(zeros)
        for value in leaves(tree):
            if type(value) is float and 0 < abs(value) <= level:
                noise.setdefault(repr(value), Tolerance.relative)
    return replace(general, noise=noise)


def with_ties(leeway: Leeway, tree: Any, others: list[Any]) -> Leeway:
    """Adds what each float and text of a reply is in the `others`, where ties go another way.

    So an answer that has many ties may round each of them either way.
    """
    ties: dict[str, list[float]] = {}
    alternatives: dict[str, list[str]] = {}
    for value, other in paired_leaves(tree, others):
        if type(value) is float and not math.isclose(value, other):
            ties.setdefault(repr(value), []).append(other)
        elif type(value) is str and other != value:
            alternatives.setdefault(value, []).append(other)
    return replace(leeway, ties=ties, alternatives=alternatives)


def _has_floats(tree: Any) -> bool:
    return any(type(leaf) is float and math.isfinite(leaf) for leaf in leaves(tree))


def paired_leaves(tree: Any, others: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each scalar of the tree, with its like in each of the others that has the same form."""
    own = list(leaves(tree))
    for other in others:
        theirs = list(leaves(other))
        if list(map(type, own)) == list(map(type, theirs)):
            yield from zip(own, theirs, strict=True)
