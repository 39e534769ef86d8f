"""Finds the code that some definitions reach, and whether any of that code calls itself."""

from __future__ import annotations

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection

from grader.worker.analysis.meanings import BUILT_IN_METHODS, Meanings, word_of
from grader.worker.analysis.scopes import FUNCTIONS, LOOPS

_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.Try, *LOOPS)
_COMPARISONS = {"__eq__", "__lt__", "__le__", "__gt__", "__ge__", "__hash__"}
_FORMATTING = ["str", "repr"]
# The special methods that an operator calls, where they aren't named after the operator's node.
_SPECIAL = {
    "In": "contains",
    "NotIn": "contains",
    "NotEq": "eq",
    "LtE": "le",
    "GtE": "ge",
    "Mult": "mul",
    "Div": "truediv",
    "BitOr": "or",
    "BitAnd": "and",
}

Edges = dict[ast.AST, set[ast.AST]]


class Reach:
    """The `units` that `starts` mention, directly or not, and the `nodes` of those units.

    A method that is mentioned on an unknown object is reached only if its class is reached too,
    or is among the classes that checks may make instances of, which are `made`.
    """

    def __init__(
        self, meanings: Meanings, starts: set[ast.AST], made: Collection[ast.AST] = ()
    ) -> None:
        self.meanings = meanings
        self.units: set[ast.AST] = set()
        self.nodes: list[ast.AST] = []
        self._scopes, self._starts, self._made = meanings.scopes, starts, made
        self._calls: Edges = defaultdict(set)  # by the caller
        self._possible_calls: Edges = defaultdict(set)
        self._call_sites: list[tuple[ast.AST, ast.AST, ast.AST]] = []  # caller, callee and node
        mentioned: set[ast.AST] = set(starts)
        methods: set[ast.AST] = set()
        while new := mentioned - self.units:
            self.units |= new
            for unit in new:
                self.nodes += self._scopes.nodes[unit]
                for node in self._scopes.nodes[unit]:
                    named, possible = self._named(node), self._possible_methods(node, unit)
                    self._note_calls(node, unit, named | possible)
                    mentioned |= named
                    methods |= possible
            classes = self.units.union(made)
            mentioned |= {method for method in methods if self._scopes.scope[method] in classes}

    def recursive_calls(self) -> list[ast.AST]:
        """The calls that certainly lead back to the function that makes them."""
        return [
            node
            for caller, callee, node in self._call_sites
            if caller in self._called_from(callee, self._calls)
        ]

    def may_recurse(self) -> bool:
        """Whether some function may lead back to itself, also as a callback or by an operator."""
        functions = (unit for unit in self.units if isinstance(unit, FUNCTIONS))
        return any(unit in self._called_from(unit, self._possible_calls) for unit in functions)

    def _named(self, node: ast.AST) -> set[ast.AST]:
        """The units that a node holds or names, with the top-level statements that set the name."""
        found: set[ast.AST] = {
            part for part in ast.iter_child_nodes(node) if isinstance(part, ast.Lambda)
        }
        if isinstance(node, ast.ClassDef):
            found |= self._implicit_methods(node)
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            found.update(each for each in self.meanings.of(node) if isinstance(each, FUNCTIONS))
            for binding in self.meanings.sources(node):
                is_local = isinstance(binding.unit, FUNCTIONS) and binding.value is not binding.unit
                if not isinstance(binding.value, str):  # a string names a library's member
                    found |= self._scopes.changers(binding.scope, word_of(node))
                    found |= set() if is_local else {binding.unit}
        return found

    def _implicit_methods(self, owner: ast.ClassDef) -> set[ast.AST]:
        """The methods that Python, or a base class from a library, may call unasked."""
        bases = [meaning for base in owner.bases for meaning in self.meanings.of(base)]
        has_library_base = any(isinstance(base, str) and "." in base for base in bases)
        return {
            binding.unit
            for name in (getattr(member, "name", "") for member in owner.body)
            if (has_library_base or name.endswith("__")) and name[2:-2] not in _FORMATTING
            for binding in self._scopes.bindings(owner, name)
        }

    def _possible_methods(self, node: ast.AST, unit: ast.AST) -> set[ast.AST]:
        """The student's methods that an attribute or an operator may stand for."""
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            return self.meanings.methods(node.value, node.attr)
        return {
            method
            for operand, name in _implicit_calls(node)
            for method in self.meanings.methods(operand, name)
            if method is not unit or self._can_stop(method, name)
        }

    def _can_stop(self, method: ast.AST, name: str) -> bool:
        """Whether a special method could recurse: it has a base case, or `within` names it.

        A base case takes a branch, or a method of the same name in another class. So in
        `__eq__`, a lone `self.x == other.x` is not recursion. Nor is any comparison in a helper
        class, where it compares stored values.
        """
        if name in _COMPARISONS and self._scopes.scope[method] not in self._made:
            return False
        namesakes = [each for each in self.meanings.classes if self._scopes.bindings(each, name)]
        has_branch = any(isinstance(node, _BRANCHES) for node in self._scopes.nodes[method])
        return has_branch or len(namesakes) > 1 or self._starts == {method}

    def _note_calls(self, node: ast.AST, unit: ast.AST, mentioned: set[ast.AST]) -> None:
        """Notes which of the units that a node mentions it certainly calls, and which it may."""
        parent = self._scopes.parent[node]
        if isinstance(node, ast.Name) and isinstance(parent, ast.Attribute):
            return  # `f.calls += 1` doesn't call `f`
        callable_units = (
            each for each in mentioned if not isinstance(each, ast.ClassDef | ast.Expr)
        )
        self._possible_calls[unit].update(callable_units)
        self._calls[unit] |= {each for each in mentioned if self._scopes.parent[each] is node}
        if not isinstance(node, ast.Call):
            return
        is_mapping = node.args and self.meanings.of(node.func) & {"map", "filter"}
        callee = node.args[0] if is_mapping else node.func
        meanings = self.meanings.of(callee)
        functions = [each for each in meanings if isinstance(each, FUNCTIONS)]
        may_be_built_in = len(meanings) > 1 and getattr(callee, "attr", "") in BUILT_IN_METHODS
        if len(functions) == 1 and not may_be_built_in:
            self._calls[unit].add(functions[0])
            self._call_sites.append((unit, functions[0], callee))
            passed = (each for argument in node.args for each in self.meanings.of(argument))
            self._possible_calls[functions[0]].update(
                each for each in passed if isinstance(each, FUNCTIONS)
            )
        constructors = (
            found for each in meanings for found in self.meanings.members(each, "__init__")
        )
        self._possible_calls[unit].update(binding.unit for binding in constructors)

    def _called_from(self, start: ast.AST, calls: Edges) -> set[ast.AST]:
        found: set[ast.AST] = set()
        latest = {start}
        while latest:
            latest = {callee for unit in latest for callee in calls[unit] & self.units} - found
            found |= latest
        return found


def _implicit_calls(node: ast.AST) -> list[tuple[ast.AST, str]]:
    """The methods that a node may call without naming them, each with its receiver."""
    operands: list[ast.expr]
    match node:
        case ast.Call(ast.Name("getattr"), [owner, *_]):
            return [(owner, "*")]
        case ast.FormattedValue(value):
            operands, names = [value], _FORMATTING
        case ast.Call(ast.Name("str" | "repr" | "print" | "map") | ast.Attribute(_, "format")):
            operands, names = node.args, _FORMATTING
        case ast.Call(ast.Name(name), operands) if hasattr(builtins, name):
            names = [name, "iter"]
        case ast.For(iter=value) | ast.comprehension(iter=value) | ast.YieldFrom(value):
            operands, names = [value], ["iter"]
        case ast.Subscript(value):
            operands, names = [value], ["getitem", "setitem", "delitem"]
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator, *_], [right, *_]):
            name = type(operator).__name__
            operands = [right if name.endswith("In") else left]
            names = [_SPECIAL.get(name, name.lower())]
        case _:
            return []
    return [(operand, f"__{name}__") for operand in operands for name in names]
