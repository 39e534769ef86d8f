"""Makes mutants: copies of the reference with one small change each.

`grader verify` expects the checks to fail each mutant, such as `n < 2 -> n <= 2`. mutations.py
says which changes suit one syntax node. This module walks the reference, applies those changes
at every depth, and gives each mutant a readable name. Annotations, assertions and the text of
error messages are not changed.
"""

from __future__ import annotations

import ast
import importlib.util
import io
import tokenize
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from grader.model.records import Files
from grader.runtime.suite import Suite
from grader.staff.syntax import Definition, is_exception_class
from grader.staff.verify.mutation import mutations
from grader.staff.verify.statements import (
    Location,
    ReferenceFile,
    Statement,
    reference_files,
)
from grader.wire.main_guard import is_main_guard

_NOT_BEHAVIOUR = ("annotation", "returns", "type_params", "decorator_list", "bases", "pattern")
# A change to such a node is shown with its parent: `n + 1 -> n + 2` says more than `1 -> 2`.
_TOO_SMALL_TO_SHOW = (ast.Constant, ast.UnaryOp, ast.Slice, ast.keyword, ast.comprehension)


@dataclass(frozen=True)
class Mutant:
    """One small change to the reference: `text` in the place of `span`."""

    scope: str
    change: str
    occurrence: int  # which of the equal changes in this scope it is
    line: int
    location: Location
    span: tuple[int, int]
    text: str

    @property
    def name(self) -> str:
        """What reports and `dismissed` call it. It has no line number, so it outlasts edits."""
        name = f"{self.scope}: {self.change}"
        return f"{name} (no. {self.occurrence})" if self.occurrence > 1 else name

    def applied(self, reference: Files) -> Files:
        """The reference's files with this change made."""
        file = self.location[0]
        encoding, _ = tokenize.detect_encoding(io.BytesIO(reference[file]).readline)
        text = importlib.util.decode_source(reference[file])
        text = text[: self.span[0]] + self.text + text[self.span[1] :]
        return {**reference, file: text.encode(encoding, "backslashreplace")}


@dataclass(frozen=True)
class _Change:
    whole: ast.AST  # the tree that was searched, with the change in it
    before: ast.AST  # enough of it to show the change
    after: ast.AST
    line: int


def mutants(suite: Suite) -> list[Mutant]:
    """Every mutant of the reference's own code."""
    return [mutant for source in reference_files(suite) for mutant in _of_source(source)]


def _of_source(source: ReferenceFile) -> Iterator[Mutant]:
    nodes = {statement.location: statement.node for statement in source.statements}
    # The scopes of the methods of exception classes, whose strings are taken for messages.
    errors = tuple(
        f"{statement.scope}.{statement.node.name}."
        for statement in source.statements
        if isinstance(statement.node, ast.ClassDef) and is_exception_class(statement.node)
    )
    occurrences: Counter[tuple[str, str]] = Counter()
    for statement in source.statements:
        is_nested = bool(statement.parent and not isinstance(nodes[statement.parent], Definition))
        has_messages = isinstance(statement.node, ast.Raise) or statement.scope.startswith(errors)
        made = set()
        for target, variant in _of_statement(statement, is_nested, has_messages):
            text = ast.unparse(variant.whole)
            if (target, text) in made or text == ast.unparse(target):
                continue
            made.add((target, text))
            change = f"{ast.unparse(variant.before)} -> {ast.unparse(variant.after)}"
            occurrences[statement.scope, change] += 1
            yield Mutant(
                scope=statement.scope,
                change=change,
                occurrence=occurrences[statement.scope, change],
                line=variant.line,
                location=statement.location,
                span=source.span(target),
                text=f"({text})" if isinstance(target, ast.expr) else text,
            )


def _of_statement(
    statement: Statement, is_nested: bool, has_messages: bool
) -> Iterator[tuple[ast.stmt | ast.expr, _Change]]:
    """Each variant, with the node whose text it replaces."""
    node = statement.node
    if _is_declaration(node):
        return
    for other in mutations.of_statement(node, is_nested=is_nested):
        yield node, _Change(other, node, other, node.lineno)
    if isinstance(node, ast.If):
        for value in map(ast.Constant, (True, False)):
            yield node.test, _Change(value, node.test, value, node.lineno)
    for field, root in _expressions(node):
        # Leaves `while True` alone.
        if isinstance(node, ast.While) and isinstance(root, ast.Constant):
            continue
        for variant in _changes(root, node.lineno, has_messages):
            if variant.before is root and isinstance(root, ast.Constant) and field == "value":
                after = mutations.changed(node, value=variant.whole)
                yield root, _Change(variant.whole, node, after, variant.line)
            else:
                yield root, variant


def _expressions(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """A statement's outermost expressions, without those of the statements nested in it."""
    for field, _, child in _children(node):
        if isinstance(child, ast.expr):
            yield field, child
        elif not isinstance(child, ast.stmt):
            yield from _expressions(child)


def _changes(node: ast.AST, line: int, has_messages: bool) -> Iterator[_Change]:
    """Each copy of this expression with one node changed. `has_messages` spares its strings."""
    line = getattr(node, "lineno", line)
    if has_messages and _is_text(node):
        return
    if isinstance(node, ast.keyword) and node.arg == "strict":
        return
    for other in mutations.of_expression(node):
        yield _Change(other, node, other, line)
    for field, index, child in _children(node):
        for inner in _changes(child, line, has_messages):
            old = getattr(node, field)
            new = inner.whole if index is None else [*old[:index], inner.whole, *old[index + 1 :]]
            whole = mutations.changed(node, **{field: new})
            if inner.before is child and isinstance(child, _TOO_SMALL_TO_SHOW):
                yield _Change(whole, node, whole, inner.line)
            else:
                yield _Change(whole, inner.before, inner.after, inner.line)


def _children(node: ast.AST) -> Iterator[tuple[str, int | None, ast.AST]]:
    for field, value in ast.iter_fields(node):
        pairs = enumerate(value) if isinstance(value, list) else [(None, value)]
        if field not in (*_NOT_BEHAVIOUR, "format_spec"):
            yield from ((field, n, child) for n, child in pairs if isinstance(child, ast.AST))


def _is_text(node: ast.AST) -> bool:
    match node:
        case ast.JoinedStr() | ast.Constant(value=str()):
            return True
        case ast.BinOp():
            return _is_text(node.left) or _is_text(node.right)
        case ast.Call(func=ast.Attribute(value=owner)):
            return _is_text(owner)
    return False


def _is_declaration(node: ast.stmt) -> bool:
    """Whether the statement is not worth mutating, like `__all__`, a TypeVar or an `assert`."""
    match node:
        case ast.Assign(targets=[ast.Name(id="__all__" | "__slots__" | "__version__")]):
            return True
        case ast.Assign(value=ast.Call(func=function)):
            return ast.unparse(function).endswith(("TypeVar", "ParamSpec", "NewType"))
    return is_main_guard(node) or isinstance(node, ast.Assert) or type(node).__name__ == "TypeAlias"
