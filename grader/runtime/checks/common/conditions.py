"""A `holds` as staff write it, and what is refused in one."""

from __future__ import annotations

import ast
from collections.abc import Collection
from dataclasses import dataclass

from grader.model.errors import Mistake
from grader.model.records import Files, stored
from grader.runtime.checks.common.expressions import expression_names, parse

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


def validate_condition(holds: str, seen: Collection[str], *key: str | int) -> None:
    """Refuses what Python takes for true whatever the student's code does."""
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


def conjuncts(tree: ast.expr) -> list[ast.expr]:
    """The parts that `and` joins, or else the whole."""
    return tree.values if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And) else [tree]
