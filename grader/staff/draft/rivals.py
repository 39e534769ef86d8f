"""Finds where a solution makes a choice that staff's tests leave open, for `grader new --from`.

A *rival* is the solution with one such choice changed: the order of a search, a tie, or a way to
round. For example, `if score > best:` becomes `if score >= best:`. A rival that passes staff's
tests may be just as right as the solution, so no drafted check may fail that rival.

from_solution.py collects rivals with `rivals_of`. drafts.py runs them with `disputes`, and
loosens or drops the checks that fail them. `seen` holds the calls that staff's tests made.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from grader.model import progress
from grader.model.edits import Edit
from grader.model.errors import Mistake
from grader.model.records import Files
from grader.model.results import Failure
from grader.record.variants import WITH_OR_WITHOUT_EQUAL
from grader.runtime.checks.common.rewriting import called_name
from grader.runtime.engine import Grader
from grader.runtime.sandbox import best_method
from grader.runtime.suite import Suite
from grader.staff.attempts import attempt
from grader.staff.draft.interface import Function
from grader.staff.draft.observation.calls import Call, Observations
from grader.staff.draft.results import gives_sorted_lists
from grader.staff.draft.spec_text import UNTESTED, Check, Rival
from grader.staff.draft.strategies.values import LONGEST
from grader.staff.syntax import after_docstring, parsed
from grader.staff.verify.coverage import measure_coverage
from grader.staff.verify.statements import blocks, reference_files

# Each rival costs a run of the drafted checks, so their number is limited.
_MOST_RIVALS = 24
# A loop like `while error > 0.001` is a rough approximation if its limit is at least this.
_ROUGH_GAP = 1e-6  # at which an approximation stops
# Code to append to a rival, which wraps the function `name` so that its result is sorted.
_SORTER = "\n{name} = lambda *a, _given={name}, **k: sorted(_given(*a, **k))\n"
# Other orders for a search. Running backwards doesn't show every tie: with coins of 1, 2 and 3, a
# search from either end pays 4 as 1 + 3, and never as 2 + 2. So each item also comes first once.
_BACKWARDS = "list({})[::-1]"
_ROTATIONS = [f"(lambda xs: xs[{n}:] + xs[:{n}])(list({{}}))" for n in range(1, LONGEST)]

_Change = tuple[ast.expr | ast.stmt, ast.expr | ast.stmt, str]
"""The first and the last node of some code, and the text that takes its place."""


def rivals_of(solution: Files, seen: Observations) -> list[Rival]:
    """The rivals to try, each made by one edit of a function or a method."""
    has_floats = _has_floats(seen)
    rivals = []
    for path, module in parsed(solution).items():
        # Another order of search may give a list in another order, where the tests have it sorted.
        names = [node.name for node in module.body if isinstance(node, ast.FunctionDef)]
        sorting = [name for name in names if gives_sorted_lists(seen.calls.get(name, []))]
        sorters = "".join(_SORTER.format(name=name) for name in sorting).encode()
        for function in _functions(module):
            calls = seen.calls.get(function.name, []) if function in module.body else []
            changes = list(_with_sorted_arguments(Function(function, module), calls))
            for node in ast.walk(function):
                changes += [*_ties(node), *_roundings(node, has_floats)]
                for items in _searched(node):
                    edits = [_edit(solution, path, change) for change in _other_orders(items)]
                    backwards, *rotated = (Rival(edit, function.name, sorters) for edit in edits)
                    rivals.append(replace(backwards, rotations=tuple(rotated)))
            rivals += [Rival(_edit(solution, path, c), function.name, sorters) for c in changes]
    return list(dict.fromkeys(rivals))[:_MOST_RIVALS]


def disputes(rivals: list[Rival], checks: list[Check], suite: Suite) -> dict[str, list[Rival]]:
    """Maps a drafted check's name to the rivals that fail the check but pass staff's tests."""
    # A check has a `yielding` callback if it can give way to rivals. The `fixed` checks draw no
    # inputs: they are staff's tests and docstring examples.
    names = {check.name for check in checks if check.yielding}
    drafted = [check for check in suite.checks if check.name in names]
    fixed = [c for c in suite.checks if c.name not in names and not getattr(c, "given", None)]
    if not (drafted and fixed):
        return {}
    found = _untested_branches(suite, names, {check.name for check in fixed})

    @cache
    def failed_checks(rival: Rival) -> list[str]:
        try:
            files = rival.applied(suite.reference)
        except Mistake:  # the edit doesn't apply
            return []
        return [check.name for check in drafted if _has_other_answer(attempt(check, files, grader))]

    @cache
    def passes_tests(rival: Rival) -> bool:
        return not any(attempt(check, rival.applied(suite.reference), grader) for check in fixed)

    with Grader(suite, best_method()) as grader:
        for rival in progress.in_turn("Trying other solutions", rivals):
            orders = [rival, *rival.rotations]
            # Each order costs a run, so the first two must show that the order matters. And if the
            # tests fail the backwards search, they don't leave the order open.
            if not (any(map(failed_checks, orders[:2])) and passes_tests(rival)):
                continue
            for order in (each for each in orders if failed_checks(each) and passes_tests(each)):
                for name in failed_checks(order):
                    found.setdefault(name, []).append(order)
    return found


def _untested_branches(suite: Suite, drafted: set[str], fixed: set[str]) -> dict[str, list[Rival]]:
    """Maps a drafted check's name to a rival for each branch that it runs and no test does.

    The handout may not ask for what such a branch does, so the rival raises an exception there.
    """
    coverage = measure_coverage(suite)
    tested = set().union(*(coverage.get(name, ()) for name in fixed))
    found: dict[str, list[Rival]] = {}
    for source in reference_files(suite):
        for function in _functions(source.tree):
            for block in (block for node in ast.walk(function) for block in blocks(node)):
                places = {(source.file, n.lineno, n.col_offset): n for n in block}
                # Only a simple statement can be replaced within its lines.
                untested = [p for p, n in places.items() if p not in tested and not any(blocks(n))]
                for name in drafted:
                    for place in [p for p in untested if p in coverage[name]][:1]:
                        change = places[place], places[place], UNTESTED
                        edit = _edit(suite.reference, source.file, change)
                        found.setdefault(name, []).append(Rival(edit, function.name))
    return found


def _has_other_answer(failures: list[Failure]) -> bool:
    """Whether a rival failed by another answer, and not by breaking."""
    return any(not first.stopped and first.kind != "raised" for first in failures[:1])


def _functions(module: ast.Module) -> list[ast.FunctionDef]:
    """The module's functions and its classes' methods."""
    members = [node for top in module.body if isinstance(top, ast.ClassDef) for node in top.body]
    return [node for node in (*module.body, *members) if isinstance(node, ast.FunctionDef)]


def _has_floats(seen: Observations) -> bool:
    """Whether a test passes a float, alone or in a list or a tuple."""
    values = [value for calls in seen.calls.values() for call in calls for value in call.values]
    values += [item for value in values if type(value) in (list, tuple) for item in value]
    return float in map(type, values)


def _with_sorted_arguments(function: Function, calls: list[Call]) -> Iterator[_Change]:
    """Changes that sort a list argument first, in a function that picks the best of its items.

    Sorting changes which of two equally good items the function meets first.
    """
    node = function.node
    picks = any(any(_ties(n)) or _has_key(getattr(n, "keywords", [])) for n in ast.walk(node))
    if not picks or not calls:
        return
    rows = [function.bound(c.arguments, c.keywords) for c in calls]
    first = (after_docstring(node) or node.body)[0]
    # An empty span at the start of the first statement, so that the change is an insertion.
    before = copy.copy(first)
    before.end_lineno, before.end_col_offset = first.lineno, first.col_offset
    gap = "; " if first.lineno == node.lineno else "\n" + " " * first.col_offset
    for name in rows[0]:
        if all(type(row.get(name)) is list for row in rows):
            yield before, before, f"{name} = sorted({name}){gap}"
            yield before, before, f"{name} = sorted({name}, reverse=True){gap}"


def _searched(node: ast.AST) -> Iterator[ast.expr]:
    """What the node loops over or picks from, where the first of equally good items may win."""
    match node:
        case (
            ast.For(iter=items)
            | ast.DictComp(generators=[ast.comprehension(iter=items), *_])
            | ast.Call(
                ast.Name("next"),
                [ast.GeneratorExp(generators=[ast.comprehension(iter=items), *_]), *_],
            )
        ):
            # These iterators of itertools never end, so they can't be reversed.
            if called_name(items) not in ("count", "cycle"):
                yield items
        case ast.Call(ast.Name("sorted" | "min" | "max"), [items], keywords) if _has_key(keywords):
            yield items


def _other_orders(items: ast.expr) -> list[_Change]:
    """Changes that go through the items in another order. The first goes backwards."""
    return [(items, items, order.format(ast.unparse(items))) for order in (_BACKWARDS, *_ROTATIONS)]


def _ties(node: ast.AST) -> Iterator[_Change]:
    """Changes that pick a different one of several equally good candidates."""
    match node:
        # As in `if x > best: best = x`, where the test reads a name that the body assigns.
        case ast.If(test, body):
            targets = [t for line in body if isinstance(line, ast.Assign) for t in line.targets]
            targets += [name for target in targets for name in getattr(target, "elts", ())]
            best = set(map(ast.unparse, targets))  # so far
            for part in ast.walk(test):
                if isinstance(part, ast.Compare) and best & set(map(ast.unparse, ast.walk(part))):
                    yield from _at_the_boundary(part)
        # Sorting is stable, so reversing the input reverses the order of ties.
        case ast.Call(ast.Attribute(items, "sort"), [], keywords) if _has_key(keywords):
            yield node, node, f"{ast.unparse(items)}.reverse() or {ast.unparse(node)}"
        case ast.Call(ast.Attribute(counts, "most_common")):
            text = ast.unparse(counts)
            yield counts, counts, f"type({text})(dict(reversed({text}.items())))"
        # Finds the last occurrence instead of the first.
        case ast.Call(ast.Attribute(items, "index"), [item]):
            place = f"({ast.unparse(items)})[::-1].index({ast.unparse(item)})"
            yield node, node, f"(len({ast.unparse(items)}) - 1 - {place})"


def _roundings(node: ast.AST, has_floats: bool) -> Iterator[_Change]:
    """Changes that round differently, approximate more closely, or move a float's boundary."""
    match node:
        case ast.While(ast.Compare(_, [ast.Gt() | ast.GtE()], [ast.Constant(float(gap)) as limit])):
            if gap >= _ROUGH_GAP:
                yield limit, limit, f"{gap / 1000:g}"
        case ast.BinOp(left, ast.FloorDiv(), right):
            # `-(a // -b)` rounds up where `a // b` rounds down.
            negated = ast.BinOp(left, ast.FloorDiv(), ast.UnaryOp(ast.USub(), right))
            yield node, node, f"(-({ast.unparse(negated)}))"
        case ast.Call(ast.Name("round"), [value], []):
            yield node, node, f"int({ast.unparse(value)})"
            yield node, node, f"int({ast.unparse(value)} + 0.5)"
        case ast.Call(ast.Name("int"), [ast.BinOp() as value], []):
            yield node, node, f"round({ast.unparse(value)})"
        case ast.Compare(left, _, [right]) if has_floats:
            kinds = {type(left), type(right)}
            if kinds & {ast.BinOp, ast.Call} and ast.Constant not in kinds:
                yield from _at_the_boundary(node)


def _at_the_boundary(comparison: ast.Compare) -> Iterator[_Change]:
    """Swaps `<` with `<=`, or `>` with `>=`, unless the right side is a constant."""
    sign = WITH_OR_WITHOUT_EQUAL.get(type(comparison.ops[0]))
    if sign and len(comparison.ops) == 1 and type(comparison.comparators[0]) is not ast.Constant:
        other = copy.copy(comparison)
        other.ops = [sign()]
        yield comparison, comparison, ast.unparse(other)


def _has_key(keywords: list[ast.keyword]) -> bool:
    return any(keyword.arg == "key" for keyword in keywords)


def _edit(solution: Files, path: str, change: _Change) -> Edit:
    """The change as a replacement of whole lines, with enough earlier lines to be unique."""
    first, last, text = change
    lines = solution[path].splitlines(keepends=True)
    start, end = first.lineno - 1, last.end_lineno or 0
    head, tail = lines[start][: first.col_offset], lines[end - 1][last.end_col_offset :]
    old, new = b"".join(lines[start:end]), head + text.encode() + tail
    while start and solution[path].count(old.strip()) > 1:
        start -= 1
        old, new = lines[start] + old, lines[start] + new
    before, after = (each.strip().decode(errors="replace") for each in (old, new))
    return Edit(replace=before, with_=after, file=path if len(solution) > 1 else "")
