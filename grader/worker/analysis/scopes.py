"""Finds where each name in a student's code gets its value, by Python's own rules of scope.

The checks for `forbid` and `must_use` use this index through `meanings.py`, to tell whether `sum`
is the builtin or the student's own function. Nothing is run.

A *binding* is one place that gives a name a value, such as `x = 1`, an import or a `def`. A *scope*
is the node of a module, a function, a class or a comprehension. A *unit* is the node of a function,
a lambda, a class or a top-level statement: the smallest piece of code that counts as either used or
unused by an answer.
"""

from __future__ import annotations

import ast
import functools
from collections import defaultdict
from typing import Any, NamedTuple

from grader.worker.analysis.local_imports import imported_name

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS = (ast.For, ast.AsyncFor, ast.While, *COMPREHENSIONS)

Position = tuple[int, int]  # a line and a column
# The `since` of a binding whose time is unknown, such as an assignment under `global`.
_ANY_TIME = (0, 0)
# A position after all the code.
THE_END = (1 << 30, 0)


class Binding(NamedTuple):
    """One place that gives a name a value."""

    value: ast.AST | str | None  # an expression, a definition, a parameter or an imported name
    scope: ast.AST
    unit: ast.AST
    # The position from which the binding holds.
    since: Position
    replaces: bool  # whether earlier bindings of the name are certainly gone after this one


class Scopes:
    """An index of the bindings in some parsed modules.

    With `replacing`, `x = 1` followed by `x = 2` leaves only the second binding. Without it, both
    bindings remain possible.
    """

    def __init__(self, modules: dict[str, ast.Module], replacing: bool) -> None:
        self.modules = modules
        self.parent: dict[ast.AST, ast.AST] = {}
        self.scope: dict[ast.AST, ast.AST] = {}  # the scope in which each node is evaluated
        self.file: dict[ast.AST, str] = {}
        self.nodes: dict[ast.AST, list[ast.AST]] = defaultdict(list)  # by unit
        # The values that are assigned to an attribute of any object. None is an unknown value.
        self.fields: dict[str, list[ast.AST | None]] = defaultdict(list)
        self._changed: dict[ast.AST, set[str]] = defaultdict(set)  # the variables, by unit
        self.imported: set[str] = set()  # the first name of each imported module
        self._bindings: dict[tuple[ast.AST, str], list[Binding]] = defaultdict(list)
        # For a name declared `global` or `nonlocal` in a scope, the scope to which the name
        # belongs.
        self._declared: dict[tuple[ast.AST, str], ast.AST] = {}
        self._replacing = replacing
        self.changers = functools.cache(self._find_changers)
        for file, module in modules.items():
            for statement in module.body:
                self.parent[statement] = module
                self._index(statement, module, statement, file)

    def bindings(self, scope: ast.AST, name: str, at: Position | None = THE_END) -> list[Binding]:
        """A scope's bindings of a name that may hold at a position, or at any time for None."""
        found = self._bindings.get((scope, name), [])
        if at is None:
            return found
        found = [binding for binding in found if binding.since <= at]
        last = max((binding.since for binding in found if binding.replaces), default=_ANY_TIME)
        return [binding for binding in found if not _ANY_TIME < binding.since < last]

    def lookup(self, name: ast.Name) -> tuple[ast.AST, Position | None]:
        """Returns the scope in which Python finds a name, and the position at which it is read.

        A name that is bound nowhere gets its module. The position is None for a variable of an
        enclosing function, which may be read at any time.
        """
        scope = self.scope[name]
        at = name.lineno, name.col_offset
        while not isinstance(scope, ast.Module):
            if not isinstance(scope, ast.ClassDef) and self.bindings(scope, name.id, None):
                return scope, None if at == THE_END else at
            # A class's variables are visible only to code directly in the class's body.
            if scope is self.scope[name] and self.bindings(scope, name.id, at):
                break
            if isinstance(scope, FUNCTIONS):  # which runs after the code around it has run
                at = THE_END
            scope = self.scope[scope]
        return scope, at

    def _index(self, node: ast.AST, scope: ast.AST, unit: ast.AST, file: str) -> None:
        """Records the parent, scope, unit and file of a node and its descendants, except
        annotations.
        """
        scope = self.scope.setdefault(node, scope)
        unit = node if isinstance(node, DEFINITIONS) else unit
        self.file[node] = file
        self.nodes[unit].append(node)
        self._note(node, scope, unit)
        self.scope |= dict.fromkeys(_evaluated_outside(node), scope)
        inner = node if isinstance(node, (*DEFINITIONS, *COMPREHENSIONS)) else scope
        annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
        for child in ast.iter_child_nodes(node):
            if child not in annotations:
                self.parent[child] = node
                self._index(child, inner, unit, file)

    def _note(self, node: ast.AST, scope: ast.AST, unit: ast.AST) -> None:
        """Records what one node binds, declares or changes."""
        parent = self.parent[node]
        is_assigned = isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr)
        assigned = getattr(parent, "value", None) if is_assigned else None
        match node:
            case ast.Name(name, ast.Store()):
                # `:=` inside a comprehension binds in the scope around the comprehension.
                while isinstance(parent, ast.NamedExpr) and isinstance(scope, COMPREHENSIONS):
                    scope = self.scope[scope]
                self._bind(name, assigned, parent if assigned else node, scope, unit)
                if isinstance(scope, ast.ClassDef):
                    self.fields[name].append(None)  # a dataclass takes any value for it
            case ast.Attribute(_, name, ast.Store()) if not isinstance(parent, ast.AugAssign):
                self.fields[name].append(assigned)
                self._changed[unit].add(ast.unparse(node.value))
            # `SimpleNamespace(size=1)` creates an attribute `size`.
            case ast.keyword(str(name)) if "Namespace" in ast.dump(getattr(parent, "func", node)):
                self.fields[name].append(None)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                self._bind(name, node, node, scope, unit)
            case ast.arg(name):
                self._bind(name, node, node, scope, unit)
            case (
                ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                self._bindings[scope, name].append(Binding(None, scope, unit, _ANY_TIME, False))
            case ast.alias(name, renamed):
                top, full = name.partition(".")[0], imported_name(parent, node, self.file[node])
                self.imported.add(full.partition(".")[0])
                # `import os.path` binds just `os`, unless it has an `as`.
                value = top if top != name and not renamed else full
                self._bind(renamed or top, value, parent, scope, unit)
            case ast.Global(names) | ast.Nonlocal(names):
                is_global = isinstance(node, ast.Global)
                home = self.modules[self.file[node]] if is_global else self.scope[scope]
                self._declared |= {(scope, name): home for name in names}
            # `table.sort()` and `table[1] = 2` change `table` without binding the name.
            case ast.Expr(ast.Call(ast.Attribute(changed))) | ast.Subscript(
                changed, _, ast.Store()
            ):
                self._changed[unit].add(ast.unparse(changed).partition("[")[0])

    def _find_changers(self, scope: ast.AST, name: str) -> set[ast.AST]:
        """The top-level statements that change a variable, directly or by calling a function.

        Examples are `TABLE[1] = 2`, `TABLE.sort()`, `fill_table()` and `@add_to_table`.
        """
        body = scope.body if isinstance(scope, ast.Module) else []
        changing = {unit for unit in body if name in self._changed.get(unit, ())}
        functions = {unit.name for unit in changing if isinstance(unit, ast.FunctionDef)}
        return {unit for unit in changing if not isinstance(unit, DEFINITIONS)} | {
            unit for unit in body if _called_names(unit) & {f"{name}.register", *functions}
        }

    def _bind(
        self, name: str, value: ast.AST | str | None, place: Any, scope: ast.AST, unit: ast.AST
    ) -> None:
        """Adds a binding that holds from the end of the node `place`."""
        since = place.end_lineno, place.end_col_offset
        around = place
        while around is not scope:
            around = self.parent[around]
            if isinstance(around, LOOPS):  # a later round sees what an earlier round bound
                since = around.lineno, around.col_offset
            elif isinstance(around, ast.Assign):  # `a, b = ...` binds after its right side
                since = around.end_lineno, around.end_col_offset
        # After `f = cache(f)` or `@size.setter`, the earlier definition lives on.
        header = getattr(place, "decorator_list", [] if isinstance(scope, FUNCTIONS) else [place])
        wraps = any(_loads(name, part) for part in header)
        replaces = self._replacing and self.parent[place] is scope and not wraps
        if home := self._declared.get((scope, name)):
            scope, since, replaces = home, _ANY_TIME, False
            self._changed[unit].add(name)
        self._bindings[scope, name].append(Binding(value, scope, unit, since, replaces))


def _called_names(statement: ast.stmt) -> set[str]:
    """The function that a statement such as `fill()` calls, or the decorators of a definition."""
    calls = getattr(
        statement, "decorator_list", [statement] if isinstance(statement, ast.Expr) else []
    )
    return {ast.unparse(call).partition("(")[0] for call in calls}


def _loads(name: str, code: ast.AST) -> bool:
    names = (node for node in ast.walk(code) if isinstance(node, ast.Name))
    return any(node.id == name and isinstance(node.ctx, ast.Load) for node in names)


def _evaluated_outside(node: ast.AST) -> list[ast.expr]:
    """The parts of a definition or a comprehension that belong to the scope around it."""
    if isinstance(node, COMPREHENSIONS):
        return [node.generators[0].iter]
    parts = [*getattr(node, "decorator_list", ()), *getattr(node, "bases", ())]
    if isinstance(node, FUNCTIONS):
        parts += [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    return parts
