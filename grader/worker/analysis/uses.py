"""Lists the builtins, attributes, imports and constructs that each definition uses."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.worker.analysis.receivers import Receivers
from grader.worker.analysis.scopes import (
    COMPREHENSIONS,
    DEFINITIONS,
    FUNCTIONS,
    OWN,
    SCOPES,
    Scope,
    new_scope,
)

_IMPORTERS = {"__import__", "importlib.import_module"}
_CONSTRUCTS: dict[tuple[type, ...], tuple[str, ...]] = {
    (ast.For, ast.AsyncFor): ("for", "loops"),
    (ast.While,): ("while", "loops"),
    COMPREHENSIONS: ("comprehension", "loops"),
    (ast.Lambda,): ("lambda",),
    (ast.ClassDef,): ("class",),
    (ast.Global,): ("global",),
    (ast.Try, getattr(ast, "TryStar", ast.Try)): ("try",),
    (ast.Yield, ast.YieldFrom): ("yield",),
    (ast.Break,): ("break",),
    (ast.Continue,): ("continue",),
    (ast.Slice,): ("slicing",),
}


class Call(NamedTuple):
    """A call of one of the student's definitions."""

    name: str
    line: int
    is_imported: bool  # the name was reached through an import


@dataclass(eq=False)
class Unit:
    """A definition or a top-level statement: what it uses, and which other units it mentions."""

    name: str
    file: str
    node: ast.AST
    uses: list[tuple[str, int]] = field(default_factory=list)
    mentions: set[str] = field(default_factory=set)  # ".name" is any class's method of that name
    calls: list[Call] = field(default_factory=list)
    doubts: list[ast.Attribute] = field(default_factory=list)  # may be the student's own methods


def _text(node: ast.AST) -> str:
    """The text of a string literal, with `_` for each field of an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_text(part) or "_" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _assigned_names(statement: ast.stmt) -> list[str]:
    """The name of each target of a statement, with "" for no target or one that is no name."""
    targets = getattr(statement, "targets", [getattr(statement, "target", None)])
    return [target.id if isinstance(target, ast.Name) else "" for target in targets]


def _own_names(meanings: set[str]) -> set[str]:
    """The names of the student's definitions among some meanings."""
    return {meaning.removeprefix(OWN) for meaning in meanings if meaning.startswith(OWN)}


def _spelled_out(node: ast.AST) -> ast.AST | None:
    """The code that a string stands for, in `getattr(x, "sort")` or `eval("sorted(x)")`."""
    match node:
        case ast.Call(ast.Name("getattr"), [owner, name, *_]) if _text(name):
            return ast.copy_location(ast.Attribute(owner, _text(name), ast.Load()), node)
        case ast.Subscript(ast.Name("__builtins__") as owner, name) if _text(name):
            return ast.copy_location(ast.Attribute(owner, _text(name), ast.Load()), node)
        case ast.Call(ast.Name("eval" | "exec"), [source, *_]) | ast.Call(
            ast.Attribute(_, "run_line_magic" | "run_cell_magic"), [*_, source]
        ):
            try:
                return ast.increment_lineno(ast.parse(_text(source).strip()), node.lineno - 1)
            except (SyntaxError, ValueError):
                pass
    return None


class Reader:
    """Splits modules into units, and notes what each uses."""

    def __init__(self, modules: dict[str, ast.Module], local: set[str], called: list[str]) -> None:
        self.receivers = Receivers(modules.values(), called)
        self.local = local | {""}  # a relative import has no first name
        self.units: list[Unit] = []
        self.defined: set[str] = set()  # as "function" or "Class.method"
        self.fields: dict[str, set[str]] = {}  # attribute -> the classes whose instances it gets
        self._scopes = {file: new_scope(module, None, "") for file, module in modules.items()}
        for module in modules.values():
            self._survey(module)
        for file, module in modules.items():
            for statement in module.body:
                self._read(file, statement, self._scopes[file])

    def _survey(self, module: ast.Module) -> None:
        """Notes the names of a module's definitions and fields."""
        self.defined.update(node.name for node in module.body if isinstance(node, DEFINITIONS))
        for node in ast.walk(module):
            match node:
                case ast.ClassDef(owner, body=body):
                    for member in body:
                        if isinstance(member, FUNCTIONS):
                            self.defined.add(f"{owner}.{member.name}")
                        for name in _assigned_names(member):
                            self.fields.setdefault(name, set())
                case ast.Assign([ast.Attribute(_, name)], ast.Call(ast.Name(made))):
                    self.fields.setdefault(name, set()).add(made)
                case ast.Attribute(_, name, ast.Store()):
                    self.fields.setdefault(name, set())

    def _read(self, file: str, statement: ast.stmt, scope: Scope) -> None:
        """Adds the units of one top-level statement."""
        unit = Unit(_assigned_names(statement)[0], file, statement)
        if not isinstance(statement, DEFINITIONS):
            self.units.append(unit)
        if isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                if alias.asname:
                    self.units.append(Unit(alias.asname, file, statement, mentions={alias.name}))
        self._visit(statement, scope, unit)

    def _meanings(self, node: ast.AST, scope: Scope, hops: int = 2) -> set[str]:
        """What an expression may stand for: "sorted", "math.sqrt", or "=Class.method"."""
        match node:
            case ast.Attribute(value, name):
                found = {f"{base}.{name}" for base in self._meanings(value, scope, hops)}
                found |= {OWN + made for made in self.fields.get(name, set()) & self.defined}
                return self._resolved(found)
            case ast.Call(function, arguments):
                called = self._meanings(function, scope, hops)
                if called & _IMPORTERS and arguments:
                    return {_text(arguments[0])}
                return {meaning for meaning in called if meaning.startswith(OWN)}
            case ast.Name(name):
                here = scope.binding_scope(node)
                if not here:
                    starred = self._resolved(f"{module}.{name}" for module in scope.top().stars)
                    return {OWN + name} if OWN + name in starred else {name, *starred}
                found = set()
                for bound in here.bound[name]:
                    if isinstance(bound, str):
                        found |= self._resolved([bound])
                    elif isinstance(bound, ast.Lambda):
                        found.add(OWN + name)
                    elif hops and len(here.bound[name]) == 1:
                        found |= self._meanings(bound, here, hops - 1)
                return found - {""}
        return set()

    def _resolved(self, meanings: Iterable[str]) -> set[str]:
        """The meanings, each followed through the student's modules that only import it."""
        found = set()
        pending = list(meanings)
        for meaning in pending:  # grows as imports are followed
            origins = self._origins(meaning)
            pending += [origin for origin in origins if origin not in pending]
            if not origins:
                found.add(self._normal(meaning))
        return found

    def _origins(self, meaning: str) -> list[str]:
        """Where a student's module imported a name from: "math.sqrt" for "utils.sqrt"."""
        module, _, name = meaning.rpartition(".")
        if module.partition(".")[0] not in self.local:
            return []
        path = "/" + module.strip(".").replace(".", "/")
        endings = (f"{path}.py", f"{path}/__init__.py".replace("//", "/"))
        origins = []
        for file, scope in self._scopes.items():
            if not f"/{file}".endswith(endings):
                continue
            if name not in scope.bound:
                origins += [f"{starred}.{name}" for starred in scope.stars]
            elif all(map(_is_import, scope.bound[name])):
                origins += map(str, scope.bound[name])
        return [origin for origin in origins if origin != meaning]

    def _normal(self, meaning: str) -> str:
        """One spelling for a meaning: "sorted" for "builtins.sorted", and "=f" for "utils.f"."""
        top, _, rest = meaning.partition(".")
        if rest and top in ("builtins", "__builtins__"):
            return rest
        name = rest.rpartition(".")[2]
        return OWN + name if top in self.local and name in self.defined else meaning

    def _visit(self, node: ast.AST, scope: Scope, unit: Unit, is_called: bool = False) -> None:
        """Notes what a node and its children use, with a new unit for each definition."""
        inner_scope, inner_unit = scope, unit
        if isinstance(node, DEFINITIONS):
            inside = isinstance(unit.node, DEFINITIONS) and unit.node is not node
            inner_unit = Unit(f"{unit.name}.{node.name}" if inside else node.name, unit.file, node)
            self.units.append(inner_unit)
        if isinstance(node, SCOPES):
            inner_scope = new_scope(node, scope, inner_unit.name)
            if scope.kind is ast.ClassDef and isinstance(node, FUNCTIONS) and not _is_static(node):
                inner_scope.bound |= {self_.arg: [OWN + unit.name] for self_ in node.args.args[:1]}
        line = getattr(node, "lineno", 0)
        inner_unit.uses += [(use, line) for use in self._uses(node, scope, unit, is_called)]
        spelled = _spelled_out(node)
        if spelled:
            self._visit(spelled, scope, unit, is_called)
        # Defaults, decorators and a comprehension's source are evaluated outside.
        outside = [*getattr(node, "decorator_list", ()), *getattr(node, "bases", ())]
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, COMPREHENSIONS):
            first = node.generators[0]
            outside = [first.iter]
            children = [child for child in children if child is not first] + outside + first.ifs
        annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
        for child in children:
            if child not in annotations:
                is_outside = child in outside or isinstance(child, ast.arguments)
                is_callee = child is getattr(node, "func", None)
                self._visit(child, scope if is_outside else inner_scope, inner_unit, is_callee)

    def _uses(self, node: ast.AST, scope: Scope, unit: Unit, is_called: bool) -> Iterator[str]:
        """The rules that one node would break. It also notes its mentions, calls and doubts."""
        for kinds, rules in _CONSTRUCTS.items():
            if isinstance(node, kinds):
                yield from rules
        match node:
            case ast.Import(aliases):
                for alias in aliases:
                    yield from self._imported(alias.name)
            case ast.ImportFrom(str(source), aliases, 0):
                for alias in aliases:
                    yield from self._imported(f"{source}.{alias.name}")
            case ast.Name(name, ast.Load()) | ast.Attribute(_, name, ast.Load()):
                unit.mentions |= self._mentions(node, scope)
                meanings = self._meanings(node, scope)
                own = _own_names(meanings)
                unit.mentions |= own
                is_field = name in self.fields and not is_called
                is_no_method = is_field or self._is_in_standard_module(node, scope)
                if isinstance(node, ast.Attribute) and not (is_no_method or own & self.defined):
                    if self.receivers.is_foreign(node, scope, unit.name, unit.node):
                        yield f".{name}"
                    else:
                        unit.doubts.append(node)
                for meaning in meanings:
                    yield meaning
                    if "." in meaning and not own and not hasattr(builtins, name):
                        yield from self._imported(meaning.rpartition(".")[0], any_import=False)
            case ast.Call(function, arguments):
                meanings = self._meanings(function, scope)
                if arguments and meanings & {"map", "filter"}:
                    meanings = self._meanings(arguments[0], scope)
                is_imported = _is_imported(function, scope)
                own = _own_names(meanings)
                unit.calls += [Call(name, node.lineno, is_imported) for name in own]
                if arguments and meanings & _IMPORTERS:
                    yield from self._imported(_text(arguments[0]))
                elif arguments and "operator.methodcaller" in meanings:
                    yield f".{_text(arguments[0])}"

    def _is_in_standard_module(self, node: ast.expr, scope: Scope) -> bool:
        """Whether it is a function such as `itertools.count`, which is not the method `.count`."""
        if not (isinstance(node, ast.Attribute) and _is_imported(node, scope)):
            return False
        owners = self._meanings(node.value, scope)
        return bool(owners) and all(m == "os.path" or m in sys.stdlib_module_names for m in owners)

    def _mentions(self, node: ast.expr, scope: Scope) -> set[str]:
        """The top-level names and the methods that a name or an attribute may refer to."""
        if isinstance(node, ast.Name):
            home = scope.binding_scope(node)
            return set() if home and home.parent else {node.id}
        assert isinstance(node, ast.Attribute)
        if _is_imported(node, scope):
            owners = self._meanings(node.value, scope)
            is_own = any(m.startswith(OWN) or m.partition(".")[0] in self.local for m in owners)
            return {node.attr, f".{node.attr}"} if is_own else set()
        return set() if self.receivers.is_plain(node.value, scope) else {f".{node.attr}"}

    def _imported(self, dotted: str, any_import: bool = True) -> Iterator[str]:
        """The rules that an import of this name would break."""
        top = dotted.partition(".")[0]
        if top not in self.local and top != "__future__":
            yield f"import {dotted}"
            if any_import:
                yield "import"


def _is_imported(node: ast.expr, scope: Scope) -> bool:
    """Whether an expression is a name that an import binds, or an attribute of one."""
    while isinstance(node, ast.Attribute):
        node = node.value
    if not isinstance(node, ast.Name):
        return False
    home = scope.binding_scope(node)
    return home is not None and all(map(_is_import, home.bound[node.id]))


def _is_import(bound: str | ast.expr) -> bool:
    """Whether what a name is bound to came from an import statement."""
    return isinstance(bound, str) and bound != "" and not bound.startswith(OWN)


def _is_static(method: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    return any(getattr(mark, "id", "") == "staticmethod" for mark in method.decorator_list)
