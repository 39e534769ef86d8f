"""What staff's source files define, read without running them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.runtime.checks.common.expressions import UNREADABLE
from grader.wire.main_guard import is_main_guard

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parsed(files: Files, folder: object = "") -> dict[str, ast.Module]:
    """The syntax tree of each Python file. `folder` is for the place of a Mistake."""
    modules = {}
    for name, source in files.items():
        try:
            if name.endswith(".py"):
                modules[name] = ast.parse(source, name)
        except UNREADABLE as error:
            place = f"{folder}/{name}:{getattr(error, 'lineno', None) or 1}"
            cause = f"This is not valid Python: {getattr(error, 'msg', error)}."
            raise Mistake(cause, "Mend it, and save it as UTF-8.", place=place) from None
    return modules


def bindings(node: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Each name that this binds in its own scope, with the definition, alias or target."""
    if isinstance(node, DEFINITIONS):
        yield node.name, node
    elif isinstance(node, ast.alias):
        yield node.asname or node.name.partition(".")[0], node
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id, node
    elif not isinstance(node, ast.comprehension) and not is_main_guard(node):
        for child in ast.iter_child_nodes(node):
            yield from bindings(child)


def bound_names(statement: ast.AST) -> Iterator[str]:
    """The names that a statement binds in its own scope."""
    return (name for name, _ in bindings(statement))


def changed_names(statement: ast.AST) -> set[str]:
    """The names that a statement binds, or may change as `SIZES.append(3)` does."""
    names = set(bound_names(statement))
    if not isinstance(statement, DEFINITIONS) and not is_main_guard(statement):
        for node in ast.walk(statement):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
                names |= mentioned_names(getattr(node.value.func, "value", ast.Pass()))
            elif isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is ast.Store:
                names |= mentioned_names(node.value)
    return names


def mentioned_names(node: ast.AST) -> set[str]:
    """Every name, attribute and imported name in this code."""
    return {
        getattr(inner, "id", None) or getattr(inner, "attr", "") or getattr(inner, "name", "")
        for inner in ast.walk(node)
        if isinstance(inner, ast.Name | ast.Attribute | ast.alias)
    }


def normalised(node: Any) -> Any:
    """A tree's meaning: the same in every Python, and whatever its comments and annotations."""
    if isinstance(node, list):
        return [normalised(item) for item in node if not _is_remark(item)]
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.JoinedStr):  # some releases of 3.12 pad these with empty text
        node = ast.JoinedStr([part for part in node.values if getattr(part, "value", 0) != ""])
    fields = [
        (name, normalised(value))
        for name, value in ast.iter_fields(node)
        if value not in (None, []) and name not in ("annotation", "returns", "kind")
    ]
    return [type(node).__name__, *fields]


def _is_remark(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
