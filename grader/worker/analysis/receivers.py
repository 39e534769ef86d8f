"""Whose method is called in `x.sort()`, where the student has a `sort` of their own too."""

from __future__ import annotations

import ast
from collections.abc import Collection

from grader.worker.analysis.scopes import COMPREHENSIONS, FUNCTIONS, Scope

_DISPLAYS = (ast.List, ast.Tuple, ast.Dict, ast.Set, ast.JoinedStr, *COMPREHENSIONS)
_MAKERS = {"list", "tuple", "dict", "set", "str", "sorted"}
_HOPS = 4


class Receivers:
    """Tells where the text alone shows that an object is none of the student's."""

    def __init__(self, modules: Collection[ast.Module], required: Collection[str]) -> None:
        """Checks may call the `required` names, and so make instances of such a class."""
        self._owners: dict[str, set[str]] = {}  # attribute -> the classes that define it
        self._fields: dict[str, list[ast.expr | None]] = {}  # attribute -> its values, if known
        self._required = set(required)
        self._mentioned: set[str] = set()
        self._has_unseen_fields = False
        for module in modules:
            self._survey(module)

    def is_foreign(self, use: ast.Attribute, scope: Scope, place: str, unit: ast.AST) -> bool:
        """Whether an attribute evidently isn't something that the student defined.

        It is written in the definition `unit`, whose dotted name is `place`.
        """
        owners = self._owners.get(use.attr, set())
        if use.attr not in self._fields and owners.isdisjoint(self._required):
            if owners.isdisjoint(self._mentioned.union(place.split("."))):
                return True  # nothing makes an object that has it
            if place not in self._mentioned and self._is_argument(use.value, scope, place, unit):
                return True  # only the checks call this function
        return self.is_plain(use.value, scope)

    def _is_argument(self, node: ast.expr, scope: Scope, place: str, unit: ast.AST) -> bool:
        """Whether it is a parameter that checks supply, and that gets only plain values later."""
        return (
            isinstance(node, ast.Name)
            and isinstance(unit, FUNCTIONS)
            and place in self._required
            and not (unit.decorator_list or unit.args.defaults)
            and any(parameter.arg == node.id for parameter in unit.args.args)
            and scope.kind in FUNCTIONS
            and node.id in scope.bound
            and all(
                isinstance(value, ast.expr) and self.is_plain(value, scope)
                for value in scope.bound[node.id][1:]
            )
        )

    def is_plain(self, node: ast.expr | None, scope: Scope | None, hops: int = _HOPS) -> bool:
        """Whether an expression gives a built-in container, or nothing that the student made."""
        match node:
            case ast.Constant(str() | bytes()):
                return True
            case ast.Call(ast.Name(name)):
                return name in _MAKERS
            case ast.BinOp(left, ast.Add() | ast.Mult()):
                return self.is_plain(left, scope, hops)
            case ast.Subscript(whole, ast.Slice()):
                return self.is_plain(whole, scope, hops)
            case ast.Name(name) if scope and hops and name in scope.bound:
                return all(
                    isinstance(value, ast.expr) and self.is_plain(value, scope, hops - 1)
                    for value in scope.bound[name]
                )
            case ast.Attribute(ast.Name("self"), name) if hops and name not in self._owners:
                if name not in self._fields:
                    return not self._has_unseen_fields
                values = self._fields[name]
                return all(self.is_plain(value, None, hops - 1) for value in values)
        return isinstance(node, _DISPLAYS)

    def _survey(self, module: ast.Module) -> None:
        """Notes the fields, methods and names of a module."""
        values: dict[ast.expr, ast.expr | None] = {}
        for node in ast.walk(module):  # which comes to a statement before its targets
            match node:
                case ast.Assign(targets, value):
                    values |= dict.fromkeys(targets, value)
                case ast.AnnAssign(target, _, value):
                    values[target] = value
                case ast.Attribute(_, name, ast.Store()):
                    self._fields.setdefault(name, []).append(values.get(node))
                case ast.Name(name, ast.Load()) | ast.Attribute(_, name) | ast.alias(name):
                    self._mentioned.add(name)
                    self._has_unseen_fields |= name in ("setattr", "__dict__", "vars")
                case ast.Call(
                    ast.Name("SimpleNamespace") | ast.Attribute(_, "SimpleNamespace"), _, keywords
                ):
                    for keyword in keywords:
                        self._fields.setdefault(keyword.arg or "", []).append(None)
                case ast.ClassDef():
                    self._survey_class(node)

    def _survey_class(self, node: ast.ClassDef) -> None:
        self._has_unseen_fields |= bool(node.bases)
        for member in node.body:
            if isinstance(member, FUNCTIONS):
                self._owners.setdefault(member.name, set()).add(node.name)
                self._has_unseen_fields |= member.name == "__getattr__"
                continue
            for part in ast.walk(member):
                if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                    self._fields.setdefault(part.id, []).append(None)
