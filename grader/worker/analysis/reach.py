"""Finds all the code that a student's function uses, and whether any of that code recurses.

A rule such as "no loops in `total`" must also cover the helpers that `total` calls, but not
unrelated functions. So `answer_text.py` builds a `Reach` that starts from `total`. Nothing is run.
A *unit* is a function, a lambda, a class or a top-level statement. `Meanings` says which
definitions a name may refer to, and a *binding* is a place that gives a name a value.

There are two call graphs, so that doubt favours the student. Forbidding recursion uses only the
calls that are certain. Requiring recursion also accepts calls that are merely possible.
"""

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
    """Collects in `units` all that the units `starts` use, and in `nodes` their syntax nodes.

    `x.size()` on an object of unknown class could be any class's `size`. Such a method is included
    only if its class is reached too, or is in `made`: the classes that checks may instantiate.
    """

    def __init__(
        self, meanings: Meanings, starts: set[ast.AST], made: Collection[ast.AST] = ()
    ) -> None:
        self.meanings = meanings
        self.units: set[ast.AST] = set()
        self.nodes: list[ast.AST] = []
        self._scopes, self._starts, self._made = meanings.scopes, starts, made
        # The certain calls and the possible calls. Each maps a caller to the units that it calls.
        self._calls: Edges = defaultdict(set)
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
        """Returns the units that a node contains or names, and the statements that
        change the name.
        """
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
        """Returns the methods that Python, or a library's base class, may call implicitly.

        `__str__` and `__repr__` are left out. They count only where the code formats an object.
        """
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
        """Whether an operator inside the special method `name` may be a recursive call.

        Real recursion needs a base case: a branch, or a method of the same name in another class.
        So a lone `self.x == other.x` in `__eq__` is not recursion, unless the rule is about that
        very method. A comparison in a helper class never counts, since it compares stored values.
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
        # A lambda counts as called by the unit in which it is written.
        self._calls[unit] |= {each for each in mentioned if self._scopes.parent[each] is node}
        if not isinstance(node, ast.Call):
            return
        # `map(f, items)` and `filter(f, items)` count as calls of `f`.
        is_mapping = node.args and self.meanings.of(node.func) & {"map", "filter"}
        callee = node.args[0] if is_mapping else node.func
        meanings = self.meanings.of(callee)
        functions = [each for each in meanings if isinstance(each, FUNCTIONS)]
        may_be_built_in = len(meanings) > 1 and getattr(callee, "attr", "") in BUILT_IN_METHODS
        if len(functions) == 1 and not may_be_built_in:
            self._calls[unit].add(functions[0])
            self._call_sites.append((unit, functions[0], callee))
            # The called function may in turn call any function that is passed to it.
            passed = (each for argument in node.args for each in self.meanings.of(argument))
            self._possible_calls[functions[0]].update(
                each for each in passed if isinstance(each, FUNCTIONS)
            )
        constructors = (
            found for each in meanings for found in self.meanings.members(each, "__init__")
        )
        self._possible_calls[unit].update(binding.unit for binding in constructors)

    def _called_from(self, start: ast.AST, calls: Edges) -> set[ast.AST]:
        """Returns every unit that `start` calls, directly or not, in the graph `calls`."""
        found: set[ast.AST] = set()
        latest = {start}
        while latest:
            latest = {callee for unit in latest for callee in calls[unit] & self.units} - found
            found |= latest
        return found


def _implicit_calls(node: ast.AST) -> list[tuple[ast.AST, str]]:
    """Lists the special methods that a node may call, each with the object that it is called on.

    For example, `a + b` gives `(a, "__add__")`. The name "*" stands for any method.
    """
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
