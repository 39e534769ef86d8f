"""Evaluates a `holds` on the trusted side, and says why it is false."""

from __future__ import annotations

import ast
import functools
import os
import traceback
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from types import CodeType
from typing import Any

from grader.model.errors import Fault, Mistake
from grader.model.records import Files, stored
from grader.model.results import Failure
from grader.runtime.checks.common.expressions import compiled, expression_names, parse
from grader.runtime.compare.display import display
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.staff_code import TRUSTED_FILES

_OF_THE_STUDENT = (
    "result",
    "printed",
    "after",
    "error",
    "figure",
    "status",
    "written",
    "observed",
    "before",
    "history",
)


@stored("condition")
@dataclass(frozen=True)
class Condition:
    """One entry of `holds`. A named one has points of its own."""

    name: str
    points: float
    holds: str


@dataclass(frozen=True)
class _Clause:
    text: str
    code: CodeType
    operands: list[str]
    names: list[str]


def validate_condition(holds: str, seen: Collection[str], *key: str | int) -> None:
    """Refuses what Python takes for true whatever the student's code does."""
    for node in _conjuncts(parse(holds, *key)):
        if isinstance(node, ast.Tuple | ast.List):
            fix = "Join conditions with `and`. For a message, use `assert` in a predicate."
        elif isinstance(node, ast.GeneratorExp | ast.ListComp):
            fix = "Put it inside `all(...)`."
        elif isinstance(node, ast.Lambda):
            fix = "Write the condition itself, about `result`."
        elif isinstance(node, ast.Name) and node.id not in (*seen, "true", "false"):
            fix = f"If it is a predicate, call it: `{node.id}(result)`."
        else:
            continue
        raise Mistake(f"`{ast.unparse(node)}` would be true of a wrong result too.", fix, key=key)
    used = set(expression_names(holds)).intersection(seen)
    if used and used.isdisjoint(_OF_THE_STUDENT):
        raise Mistake(
            "This says nothing about what the student's code did.",
            "Use `result`, or a program's `printed`. Inputs are as before the call; for those "
            "after it, see `in_place`.",
            key=key,
        )


def procedures(sources: Files) -> list[str]:
    """Predicates that only assert. They pass by returning, where others must return true."""
    candidates = [
        node
        for name, source in sources.items()
        for node in (ast.parse(source).body if name.endswith(".py") else ())
        if isinstance(node, ast.FunctionDef) and not _gives_value(node)
    ]
    found = [f.name for f in candidates if any(isinstance(n, ast.Assert) for n in ast.walk(f))]
    for name in found:  # and those that leave the asserting to another
        found += [
            function.name
            for function in candidates
            if function.name not in found
            and any(getattr(node, "id", "") == name for node in ast.walk(function))
        ]
    return found


def _gives_value(node: ast.AST) -> bool:
    return any(
        (isinstance(child, ast.Return | ast.Yield | ast.YieldFrom) and child.value is not None)
        or (not isinstance(child, ast.FunctionDef) and _gives_value(child))
        for child in ast.iter_child_nodes(node)
    )


def _true_on_return(procedure: Callable[..., object]) -> Callable[..., bool]:
    return lambda *arguments, **keywords: procedure(*arguments, **keywords) is None


def breach(holds: str, scope: dict[str, Any], asserting: Collection[str]) -> Failure | None:
    """Why the condition is false, or None."""
    scope = scope | {n: _true_on_return(scope[n]) for n in asserting if callable(scope.get(n))}
    for clause in _clauses(holds):
        untrue = Failure(
            f"This should be true, but isn't: {clause.text}", kind="untrue", names=clause.names
        )
        try:
            if eval(clause.code, scope):
                continue
            sides = [f"{text} is {display(eval(text, scope), 200)}" for text in clause.operands]
            detail = "\n".join(sides)
        except (Exception, SystemExit) as error:
            if isinstance(error, AssertionError) and str(error):
                return Failure(strip_addresses(error, 3000))
            if isinstance(error, AssertionError):
                return untrue
            name = type(error).__name__
            detail = f"Testing it raised {name}: {strip_addresses(error, 300)}"
            if _is_missing_from_assignment(error):
                raise Fault(f"The condition `{clause.text}` can't be tested. {detail}") from error
            return replace(untrue, detail=detail, kind="untestable")
        return replace(untrue, detail=detail)
    return None


def _is_missing_from_assignment(error: BaseException) -> bool:
    """Whether a predicate failed for want of a module, or of a file that lies beside it."""
    if isinstance(error, OSError) and isinstance(error.filename, str):
        frames = traceback.extract_tb(error.__traceback__)
        beside = [os.path.dirname(f.filename) for f in frames if f.filename.endswith(TRUSTED_FILES)]
        return error.filename.startswith(tuple(beside))
    return isinstance(error, ImportError)


@functools.cache
def _clauses(holds: str) -> list[_Clause]:
    """`a and b` is judged as `a` and then `b`, so that a report can say which."""
    clauses = []
    for node in _conjuncts(parse(holds)):
        sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
        operands = [ast.unparse(side) for side in sides if not isinstance(side, ast.Constant)]
        text = ast.unparse(node)
        shown = [operand for operand in operands if operand != "result"]
        clauses.append(_Clause(text, compiled(text), shown, expression_names(text)))
    return clauses


def _conjuncts(tree: ast.expr) -> list[ast.expr]:
    return tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree]
