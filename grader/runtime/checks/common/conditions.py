"""Conditions: the expressions under a check's `holds` key, such as `result == sorted(items)`.

Checks call `validate_condition` when the spec is read, to refuse a condition that could never fail.
A *predicate* is a function of staff's that a condition calls. Testing a condition on a student's
result is the job of `predicates.py`.
"""

from __future__ import annotations

import ast
import functools
from collections.abc import Collection
from dataclasses import dataclass

from grader.model.errors import Mistake
from grader.model.records import Files, stored
from grader.runtime.checks.common.expressions import expression_names, parse

# The variables through which a condition sees what the student's code did.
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
    """One entry of `holds`. A condition with a name has points of its own."""

    name: str
    """The name under which this condition has its own line in the report."""
    points: float
    """The points for this condition. The check is worth the sum of its conditions' points."""
    holds: str
    """The Python expression that must be true to earn these points."""


def validate_condition(holds: str, seen: Collection[str], *key: str | int) -> None:
    """Refuses a condition that is true whatever the student's code does, such as `(a, b)`.

    `seen` has the variables that the condition may use, and `key` is its place in the spec.
    """
    for node in conjuncts(parse(holds, *key)):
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
    """The names of staff's functions that judge by `assert` and return no value.

    Such a function passes by returning at all, whereas other predicates must return true.
    """
    return _procedures(*(source for name, source in sources.items() if name.endswith(".py")))


@functools.lru_cache(maxsize=8)  # building asks for each check
def _procedures(*sources: bytes) -> list[str]:
    candidates = [
        node
        for source in sources
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef) and not _gives_value(node)
    ]
    found = [f.name for f in candidates if any(isinstance(n, ast.Assert) for n in ast.walk(f))]
    # Add the functions that call an asserting function. The list grows as the loop goes.
    for name in found:
        found += [
            function.name
            for function in candidates
            if function.name not in found
            and any(getattr(node, "id", "") == name for node in ast.walk(function))
        ]
    return found


def _gives_value(node: ast.AST) -> bool:
    """Whether a function returns or yields a value. Nested functions don't count."""
    return any(
        (isinstance(child, ast.Return | ast.Yield | ast.YieldFrom) and child.value is not None)
        or (not isinstance(child, ast.FunctionDef) and _gives_value(child))
        for child in ast.iter_child_nodes(node)
    )


def conjuncts(tree: ast.expr) -> list[ast.expr]:
    """The parts that `and` joins, or else the whole."""
    return tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree]
