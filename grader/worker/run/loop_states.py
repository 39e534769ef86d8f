"""Which loops only compute with plain data, and all that the future of such a loop depends on."""

from __future__ import annotations

import ast
import builtins
from collections import Counter
from types import FrameType, FunctionType
from typing import Any

_PURE_NODES = (
    *(ast.While, ast.If, ast.Pass, ast.Continue, ast.Assign, ast.AugAssign, ast.Expr, ast.Name),
    *(ast.Constant, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Slice),
    *(ast.Tuple, ast.List, ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context),
    *(ast.Attribute, ast.Subscript),
    *(ast.Return, ast.Break, ast.Raise),  # which end the watch if they are ever reached
)
_PURE_FUNCTIONS = {
    name: vars(builtins)[name] for name in ("abs", "float", "int", "len", "max", "min", "str")
}
_SCALARS = (int, float, str, bool, type(None))
_CONTAINERS = (list, tuple, dict)
_MOST_ITEMS = 300
_MISSING = object()


class NotPlain(Exception):
    """A value may have behaviour of its own, or is too large to compare."""


def is_pure(loop: ast.While) -> bool:
    """Whether a loop's text does nothing but compute, test, assign and append."""
    for node in ast.walk(loop):
        if isinstance(node, ast.Call):
            is_known = isinstance(node.func, ast.Name) and node.func.id in _PURE_FUNCTIONS
            if not (is_known or _appended_to(node)):
                return False
        elif not isinstance(node, _PURE_NODES):
            return False
    return True


class States:
    """Describes the states of one pure loop. From two alike, it takes the same way."""

    def __init__(self, loop: ast.While) -> None:
        nodes = list(ast.walk(loop))
        uses = Counter(map(_label, nodes))
        sums = Counter(_label(_added_to(node)) for node in nodes)
        appends = Counter(_label(_appended_to(node)) for node in nodes)
        self._names = sorted({node.id for node in nodes if isinstance(node, ast.Name)})
        self._attributes = sorted({node.attr for node in nodes if isinstance(node, ast.Attribute)})
        self._mangles = any(name.startswith("__") for name in self._names + self._attributes)
        # What is only ever added to, and never read, can't end the loop.
        self._unread: dict[str, tuple[type, ...]] = {
            **{label: (int, float, str) for label in sums if sums[label] == uses[label]},
            **{label: (list,) for label in appends if appends[label] == uses[label]},
        }

    def of(self, frame: FrameType) -> str:
        """The frame's place, and the values that its loop can reach. Raises NotPlain."""
        if self._mangles:  # such a name is stored under another
            raise NotPlain
        values = [self._as_read(name, _variable(name, frame)) for name in self._names]
        places: dict[int, int] = {}  # of the objects met so far, by id()
        state: list[object] = [frame.f_lasti]
        for place, value in enumerate(values):  # which grows
            if value is _MISSING or type(value) in _SCALARS:
                state.append([value] if value is not _MISSING else [])
            elif places.setdefault(id(value), place) < place:
                state.append(("as", places[id(value)]))
            else:
                parts = self._parts(value)
                is_container = type(value) in _CONTAINERS
                state.append((type(value).__name__ if is_container else id(value), len(parts)))
                values += parts
            if len(values) > _MOST_ITEMS:
                raise NotPlain
        return repr(state)

    def _as_read(self, label: str, value: Any) -> Any:
        """The value, or only its type's name if the loop never reads it."""
        is_unread = type(value) in self._unread.get(label, ())
        return f"unread {type(value).__name__}" if is_unread else value

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind in _CONTAINERS:
            if len(value) > _MOST_ITEMS:
                raise NotPlain
            return [*value, *value.values()] if kind is dict else list(value)
        self._require_simple_class(kind)
        own = object.__getattribute__(value, "__dict__")
        return [self._as_read(f".{name}", own.get(name, _MISSING)) for name in self._attributes]

    def _require_simple_class(self, kind: type) -> None:
        """Refuses a class that could act unseen. A method in Python is seen when it is called."""
        if kind is object:
            raise NotPlain
        for base in kind.__mro__[:-1]:
            for name, member in vars(base).items():
                is_used = name in self._attributes and type(member) not in _SCALARS
                if is_used or (callable(member) and type(member) is not FunctionType):
                    raise NotPlain


def _variable(name: str, frame: FrameType) -> Any:
    for scope in (frame.f_locals, frame.f_globals, frame.f_builtins):
        if name in scope:
            is_usual = scope[name] is _PURE_FUNCTIONS.get(name, _MISSING)
            return f"the builtin {name}" if is_usual else scope[name]
    return _MISSING


def _label(node: ast.AST | None) -> str:
    """A variable's name, or an attribute's after a dot. Empty for any other node."""
    if isinstance(node, ast.Attribute):
        return f".{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _added_to(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.AugAssign(target, ast.Add() | ast.Sub()):
            return target
    return None


def _appended_to(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Call(ast.Attribute(target, "append")):
            return target
    return None
