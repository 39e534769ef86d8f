"""Finds the code that some names reach, and what that code uses.

Where the text can't tell, a use is *possible* but not *certain*. `forbid` counts only certain uses
and `must_use` counts both, so a doubt never costs a student points.
"""

from __future__ import annotations

import ast
import builtins
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from grader.worker.analysis.local_imports import is_library
from grader.worker.analysis.meanings import DATA, Meanings, word_of
from grader.worker.analysis.scopes import COMPREHENSIONS, FUNCTIONS, LOOPS
from grader.worker.analysis.simplifier import literal_text

_CONSTRUCTS: dict[str, tuple[type, ...]] = {
    "for": (ast.For, ast.AsyncFor),
    "while": (ast.While,),
    "comprehension": COMPREHENSIONS,
    "loops": LOOPS,
    "lambda": (ast.Lambda,),
    "class": (ast.ClassDef,),
    "global": (ast.Global,),
    "try": (ast.Try, getattr(ast, "TryStar", ast.Try)),
    "yield": (ast.Yield, ast.YieldFrom),
    "break": (ast.Break,),
    "continue": (ast.Continue,),
    "slicing": (ast.Slice,),
}
_BRANCHES = (ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.Try, *LOOPS)
_BUILT_IN_METHODS = {name for kind in (list, dict, set, str) for name in dir(kind)}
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
    """The units that `starts` reach, and their uses.

    `made` has the classes that checks may make instances of. `files` has the paths of the
    submitted and provided modules.
    """

    def __init__(
        self, meanings: Meanings, starts: set[ast.AST], made: set[ast.AST], files: Collection[str]
    ) -> None:
        self.units = list(starts)
        self.certain: set[tuple[str, int, str]] = set()  # the file, the line and the rule
        self.possible: set[str] = set()
        self._meanings, self._scopes, self._files = meanings, meanings.scopes, files
        self._starts, self._reached, self._made = starts, set(starts), made
        self._calls: Edges = defaultdict(set)
        self._possible_calls: Edges = defaultdict(set)
        self._call_sites: list[tuple[ast.AST, ast.AST, ast.AST]] = []  # caller, callee and node
        self._waiting: set[ast.AST] = set()  # methods that are reached once their class is
        for unit in self.units:  # grows as mentions are followed
            for node in self._scopes.nodes[unit]:
                self._follow(node, unit)
            self._add(filter(self._has_instances, self._waiting - self._reached))
        for unit in self.units:
            for node in self._scopes.nodes[unit]:
                for rule in self._certain_uses(node):
                    self._use(rule, node)
        self._find_recursion()

    def _add(self, units: Iterable[ast.AST]) -> None:
        new = set(units) - self._reached
        self._reached |= new
        self.units += new

    def _use(self, rule: str, node: ast.AST) -> None:
        self.certain.add((self._scopes.file[node], getattr(node, "lineno", 1), rule))
        self.possible.add(rule)

    def _has_instances(self, method: ast.AST) -> bool:
        owner = self._scopes.scope[method]
        return owner in self._reached or owner in self._made

    def _follow(self, node: ast.AST, unit: ast.AST) -> None:
        """Reaches what one node mentions, and notes which of that it calls."""
        parent = self._scopes.parent[node]
        mentioned = {part for part in ast.iter_child_nodes(node) if isinstance(part, ast.Lambda)}
        self._calls[unit] |= mentioned
        targets: set[ast.AST] = set(mentioned)
        methods: set[ast.AST] = set()
        if isinstance(node, ast.ClassDef):
            self._add(self._implicit_methods(node))
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            targets |= self._mentioned_units(node)
            self._note_call(node, unit)
            if isinstance(node, ast.Attribute):
                methods = self._meanings.methods(node.value, node.attr)
                self.possible.add(f".{node.attr}")
        # A special method without a branch could never stop calling itself, so in `__eq__`,
        # `self.x == other.x` alone is no recursion.
        for operand, name in _implicit_calls(node):
            for method in self._meanings.methods(operand, name):
                if method is not unit or self._can_stop(unit, name):
                    methods.add(method)
        self._add(targets)
        self._waiting |= methods
        is_only_an_owner = isinstance(parent, ast.Attribute)  # as `f` is in `f.calls += 1`
        if not (is_only_an_owner and isinstance(node, ast.Name)):
            self._possible_calls[unit] |= {
                each for each in targets | methods if not isinstance(each, ast.ClassDef | ast.Expr)
            }

    def _can_stop(self, method: ast.AST, name: str) -> bool:
        """Whether a method has a branch or a namesake for a base case, or is the very subject."""
        namesakes = [each for each in self._meanings.classes if self._scopes.bindings(each, name)]
        has_branch = any(isinstance(node, _BRANCHES) for node in self._scopes.nodes[method])
        return has_branch or len(namesakes) > 1 or self._starts == {method}

    def _mentioned_units(self, node: ast.Name | ast.Attribute) -> set[ast.AST]:
        """The definitions that a name stands for, and the top-level statements that set it."""
        units: set[ast.AST] = {
            each for each in self._meanings.of(node) if isinstance(each, FUNCTIONS)
        }
        for binding in self._meanings.sources(node):
            if isinstance(binding.value, str):  # imported from a library
                continue
            if binding.value is binding.unit or not isinstance(binding.unit, FUNCTIONS):
                units.add(binding.unit)
            units |= self._scopes.changers(binding.scope, word_of(node))
        return units

    def _implicit_methods(self, owner: ast.ClassDef) -> Iterator[ast.AST]:
        """The methods that Python, or a base class from a library, may call on its own."""
        bases = [meaning for base in owner.bases for meaning in self._meanings.of(base)]
        is_framework = any(isinstance(base, str) and "." in base for base in bases)
        for member in owner.body:
            name = getattr(member, "name", "")
            if name and (is_framework or name.endswith("__")) and name[2:-2] not in _FORMATTING:
                yield from (binding.unit for binding in self._scopes.bindings(owner, name))

    def _note_call(self, node: ast.Name | ast.Attribute, unit: ast.AST) -> None:
        """Notes a call whose callee is certain, and a possible call of a constructor."""
        call = self._scopes.parent[node]
        if not isinstance(call, ast.Call):
            return
        is_mapped = node in call.args[:1] and self._meanings.of(call.func) & {"map", "filter"}
        if node is not call.func and not is_mapped:
            return
        meanings = self._meanings.of(node)
        functions = [each for each in meanings if isinstance(each, FUNCTIONS)]
        may_be_built_in = len(meanings) > 1 and getattr(node, "attr", "") in _BUILT_IN_METHODS
        if len(functions) == 1 and not may_be_built_in:
            self._calls[unit].add(functions[0])
            self._call_sites.append((unit, functions[0], node))
        for each in meanings:
            constructors = self._meanings.members(each, "__init__")
            self._possible_calls[unit] |= {binding.unit for binding in constructors}

    def _find_recursion(self) -> None:
        for caller, callee, node in self._call_sites:
            if caller in self._called_from(callee, self._calls):
                self._use("recursion", node)
        functions = (unit for unit in self.units if isinstance(unit, FUNCTIONS))
        if any(unit in self._called_from(unit, self._possible_calls) for unit in functions):
            self.possible.add("recursion")

    def _called_from(self, start: ast.AST, calls: Edges) -> set[ast.AST]:
        found: set[ast.AST] = set()
        latest = {start}
        while latest:
            latest = {callee for unit in latest for callee in calls[unit] & self._reached} - found
            found |= latest
        return found

    def _certain_uses(self, node: ast.AST) -> Iterator[str]:
        """The rules that one node certainly comes under."""
        yield from (rule for rule, kinds in _CONSTRUCTS.items() if isinstance(node, kinds))
        if not isinstance(node, ast.Call) and not isinstance(getattr(node, "ctx", 0), ast.Load):
            return
        if isinstance(node, ast.Attribute) and self._is_foreign_method(node):
            yield f".{node.attr}"
        if isinstance(node, ast.Call) and "operator.methodcaller" in self._meanings.of(node.func):
            yield from (f".{literal_text(argument)}" for argument in node.args[:1])
        word = getattr(node, "id", "")
        for name in (each for each in self._meanings.of(node) if isinstance(each, str)):
            yield name
            # After `from math import *`, `len` also has the meaning "math.len".
            parts = name.split(".")
            if (
                parts[0] in self._meanings.imported
                and not hasattr(builtins, word)
                and is_library(name, self._files)
            ):
                yield from (f"import {'.'.join(parts[: n + 1])}" for n in range(len(parts)))
                yield "import"

    def _is_foreign_method(self, node: ast.Attribute) -> bool:
        """Whether an attribute is certainly a method that the student didn't write."""
        owners = self._meanings.of(node.value)
        is_called = getattr(self._scopes.parent[node], "func", None) is node
        is_standard = all(each == "os.path" or each in sys.stdlib_module_names for each in owners)
        if self._meanings.sources(node) or (owners and is_standard):
            return False
        is_field = node.attr in self._scopes.fields
        if owners and all(each in DATA or isinstance(each, str) for each in owners):
            return is_called or not is_field
        if not is_called or (is_field and self._meanings.of(node) != DATA):
            return False
        return not any(map(self._has_instances, self._meanings.methods(node.value, node.attr)))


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
