"""What each name of a student's code is bound to, by Python's own rules of scope."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SCOPES = (*DEFINITIONS, *COMPREHENSIONS, ast.Lambda)
OWN = "="  # starts the meaning of what the student defined, or of an instance of it


@dataclass
class Scope:
    """A module, class, function or comprehension, with the names that it binds."""

    parent: Scope | None
    kind: type
    # What each name is bound to: a meaning, an expression, or "" where that can't be told.
    bound: dict[str, list[str | ast.expr]] = field(default_factory=dict)
    since: dict[str, tuple[int, int]] = field(default_factory=dict)  # line and column
    stars: list[str] = field(default_factory=list)

    def binding_scope(self, name: ast.Name) -> Scope | None:
        """The scope in which a name used here is bound; None for a builtin or an unknown one."""
        here: Scope | None = self
        while here and not here._has(name, self):
            here = here.parent
        return here

    def top(self) -> Scope:
        """The module's scope."""
        return self.parent.top() if self.parent else self

    def _has(self, name: ast.Name, asker: Scope) -> bool:
        """Whether a name that is used in the scope `asker` finds its binding in this one."""
        if name.id not in self.bound:
            return False
        if self.kind not in (ast.Module, ast.ClassDef):
            return True
        if self is not asker:
            return self.kind is ast.Module
        # These run from the top, so the call in `sum = sum(numbers)` is of the builtin.
        return (name.lineno, name.col_offset) >= self.since.get(name.id, (0, 0))


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of one scope, without those of the scopes inside it."""
    for child in ast.iter_child_nodes(scope):
        yield child
        if isinstance(child, COMPREHENSIONS):  # `:=` binds outside them
            yield from (node.target for node in ast.walk(child) if isinstance(node, ast.NamedExpr))
        elif not isinstance(child, SCOPES):
            yield from _own_nodes(child)


def new_scope(node: ast.AST, parent: Scope | None, owner: str) -> Scope:
    """The scope that a node opens. `owner` is the dotted name of the definition that it is in."""
    scope = Scope(parent, type(node))
    assigned: dict[ast.AST, ast.expr] = {}
    outer: set[str] = set()

    def bind(name: str, value: str | ast.expr, place: ast.AST) -> None:
        scope.bound.setdefault(name, []).append(value)
        end = getattr(place, "end_lineno", 0), getattr(place, "end_col_offset", 0)
        scope.since.setdefault(name, end)

    for inner in _own_nodes(node):
        match inner:
            case ast.Assign(targets, value):
                # Each name of `a, b = ...` is bound after the value, though not to the whole of it.
                unknown = ast.copy_location(ast.Constant(None), value)
                assigned |= {part: unknown for target in targets for part in ast.walk(target)}
                assigned |= dict.fromkeys(targets, value)
            case ast.AnnAssign(target, _, ast.expr() as value):
                assigned[target] = value
            case ast.For() | ast.While():  # a later round sees what an earlier one bound
                for part in _own_nodes(inner):
                    if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                        scope.since.setdefault(part.id, (inner.lineno + 1, 0))
            case ast.Name(name, ast.Store()):
                bind(name, assigned.get(inner, ""), assigned.get(inner, inner))
            case (
                ast.arg(name) | ast.ExceptHandler(name=str(name)) | ast.MatchMapping(rest=str(name))
            ):
                bind(name, "", ast.Pass())
            case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                bind(name, "", inner)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                bind(name, f"{OWN}{owner}.{name}" if owner else OWN + name, inner)
            case ast.Import(aliases):
                for alias in aliases:
                    top = alias.name.partition(".")[0]
                    bind(alias.asname or top, alias.name if alias.asname else top, inner)
            case ast.ImportFrom(source, aliases):
                scope.stars += [source or "" for alias in aliases if alias.name == "*"]
                for alias in aliases:
                    bind(alias.asname or alias.name, f"{source or ''}.{alias.name}", inner)
            case ast.Global(names) | ast.Nonlocal(names):
                outer.update(names)
    if parent:
        for name in outer:
            scope.bound.pop(name, None)
    else:
        _bind_globals(node, scope)
    return scope


def _bind_globals(module: ast.AST, scope: Scope) -> None:
    """Adds the names that a function declares `global`, which it may bind at any time."""
    for node in ast.walk(module):
        if isinstance(node, ast.Global):
            for name in node.names:
                scope.bound.setdefault(name, [""])
                scope.since.pop(name, None)
