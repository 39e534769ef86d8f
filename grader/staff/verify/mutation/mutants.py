"""Makes mutants: copies of the reference with one small change each.

`grader verify` expects the checks to fail each mutant, such as `n < 2 -> n <= 2`. mutations.py
says which changes suit one syntax node. This module walks the reference, applies those changes
at every depth, and gives each mutant a readable name. Annotations, assertions and the text of
error messages are not changed.
"""

from __future__ import annotations

import ast
import copy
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
    """The node `new` in the place of the node `old`."""

    old: ast.AST
    new: ast.AST
    shown: ast.AST  # enough of the code around `old` to name the change
    target: ast.stmt | ast.expr  # the statement or outermost expression whose text is replaced

    def text_of(self, tree: ast.AST) -> str:
        """The source of a tree, with the change made."""
        # `deepcopy` looks each node up in its memo first, and so takes `new` for the copy of `old`.
        return ast.unparse(copy.deepcopy(tree, {id(self.old): self.new}))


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
        for change in _changes(statement.node, is_nested, has_messages):
            target, text = change.target, change.text_of(change.target)
            if (target, text) in made or text == ast.unparse(target):
                continue
            made.add((target, text))
            words = f"{ast.unparse(change.shown)} -> {change.text_of(change.shown)}"
            occurrences[statement.scope, words] += 1
            yield Mutant(
                scope=statement.scope,
                change=words,
                occurrence=occurrences[statement.scope, words],
                line=getattr(change.old, "lineno", target.lineno),
                location=statement.location,
                span=source.span(target),
                text=f"({text})" if isinstance(target, ast.expr) else text,
            )


def _changes(statement: ast.stmt, is_nested: bool, has_messages: bool) -> Iterator[_Change]:
    """Each change to a statement or to its own expressions. `has_messages` spares its strings."""
    # Leaves `while True` alone.
    is_endless = isinstance(statement, ast.While) and isinstance(statement.test, ast.Constant)
    if is_endless or _is_declaration(statement):
        return
    for new in mutations.of_statement(statement, is_nested=is_nested):
        yield _Change(statement, new, statement, statement)
    if isinstance(statement, ast.If):
        for value in (True, False):
            yield _Change(statement.test, ast.Constant(value), statement.test, statement.test)
    for root in _expressions(statement):
        # `x = 0 -> x = 1` says more than `0 -> 1`.
        is_value = isinstance(root, ast.Constant) and root is getattr(statement, "value", None)
        for old, shown in _parts(root, statement if is_value else root, has_messages):
            yield from (_Change(old, new, shown, root) for new in mutations.of_expression(old))


def _expressions(node: ast.AST) -> Iterator[ast.expr]:
    """A statement's outermost expressions, without those of the statements nested in it."""
    for child in _children(node):
        if isinstance(child, ast.expr):
            yield child
        elif not isinstance(child, ast.stmt):
            yield from _expressions(child)


def _parts(node: ast.AST, shown: ast.AST, has_messages: bool) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each node of an expression that may be changed, with the code that shows its change."""
    is_strict = isinstance(node, ast.keyword) and node.arg == "strict"
    if is_strict or (has_messages and _is_text(node)):
        return
    yield node, shown
    for child in _children(node):
        is_small = isinstance(child, _TOO_SMALL_TO_SHOW)
        yield from _parts(child, shown if is_small else child, has_messages)


def _children(node: ast.AST) -> Iterator[ast.AST]:
    for field, value in ast.iter_fields(node):
        if field not in (*_NOT_BEHAVIOUR, "format_spec"):
            values = value if isinstance(value, list) else [value]
            yield from (child for child in values if isinstance(child, ast.AST))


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
