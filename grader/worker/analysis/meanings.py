"""Works out what an expression in a student's code may refer to, without running the code.

Rules such as "do not use `math.sqrt`" or "use recursion" need this, and `answer_text.py` builds a
`Meanings` to check them. After `from math import sqrt as root`, the name `root` has the *meaning*
"math.sqrt". After `bag = Bag()`, `bag` means an `Instance` of the student's class. An expression
has a set of meanings, since a name may be assigned in several places.

`Scopes` supplies the *bindings*: the places that give a name a value, such as an assignment, an
import or a `def`. A binding's `value` is an expression, a dotted name (for an import) or None if
unknown. Its `unit` is the definition or top-level statement that the binding belongs to.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from grader.worker.analysis.local_imports import file_of
from grader.worker.analysis.scopes import (
    COMPREHENSIONS,
    DEFINITIONS,
    THE_END,
    Binding,
    Position,
    Scopes,
)
from grader.worker.analysis.simplifier import literal_text

_LITERALS = (ast.Constant, ast.JoinedStr, ast.List, ast.Tuple, ast.Dict, ast.Set, *COMPREHENSIONS)
_DATA_TYPES = {"list", "tuple", "dict", "set", "frozenset", "str", "sorted", "range"}
_IMPORTERS = {"__import__", "importlib.import_module"}
BUILT_IN_METHODS = {name for kind in (list, dict, set, str) for name in dir(kind)}
_CLASS_WORDS = ("cls", "type", "__class__")  # other ways for a method to name its own class


class Value(Enum):
    """A meaning that says only whether the value could be an object of the student's classes."""

    DATA = "certainly not an instance of the student's classes"
    UNKNOWN = "anything"


class Instance(NamedTuple):
    """An instance of one of the student's classes."""

    of: ast.ClassDef


# A string is the dotted name of a builtin, a module or a library's member, such as "math.sqrt".
# A node is one of the student's definitions.
Meaning = str | ast.AST | Instance | Value
DATA: frozenset[Meaning] = frozenset([Value.DATA])
UNKNOWN: frozenset[Meaning] = frozenset([Value.UNKNOWN])


class Meanings:
    """Finds the meanings of expressions, by following names, imports and attributes.

    `gets_data` says that checks pass only plain data, such as lists, to the student's functions.
    Then `items.sort()` on such an argument is the list's method, and not a student's own `sort`.
    """

    def __init__(self, scopes: Scopes, gets_data: bool) -> None:
        self.scopes = scopes
        self.classes = [unit for unit in scopes.nodes if isinstance(unit, ast.ClassDef)]
        self.imported = set(scopes.imported)  # grows as calls of `__import__` are met
        self._gets_data = gets_data
        self._known: dict[ast.AST | str | None, frozenset[Meaning]] = {None: UNKNOWN}
        # For each identifier, every node that uses it as a name or an attribute, or renames it.
        self._mentions: dict[str, list[ast.AST]] = defaultdict(list)
        for node in scopes.scope:
            if isinstance(node, ast.Name | ast.Attribute):
                self._mentions[word_of(node)].append(node)
            elif isinstance(node, ast.alias) and node.asname:
                self._mentions[node.name].append(node)

    def of(self, value: ast.AST | str | None) -> frozenset[Meaning]:
        """The meanings of an expression, or of the value of a binding."""
        if value not in self._known:
            self._known[value] = UNKNOWN  # for a value that is defined in terms of itself
            self._known[value] = frozenset(self._find(value))
        return self._known[value]

    def sources(self, node: ast.Name | ast.Attribute) -> list[Binding]:
        """The bindings that a name or an attribute refers to."""
        if isinstance(node, ast.Name):
            scope, at = self.scopes.lookup(node)
            return self.bindings(scope, node.id, at)
        return [found for owner in self.of(node.value) for found in self.members(owner, node.attr)]

    def bindings(
        self,
        scope: ast.AST,
        name: str,
        at: Position | None = THE_END,
        seen: tuple[ast.AST, ...] = (),
    ) -> list[Binding]:
        """Returns a scope's bindings of a name, following imports from the student's own modules.

        `at` is the position in the code where the name is read. `seen` stops circular imports.
        """
        if scope in seen:
            return []
        own = self.scopes.bindings(scope, name, at)
        found = []
        # A name with no binding of its own may come from `from module import *`.
        for binding in own or self.scopes.bindings(scope, "*"):
            path = binding.value if isinstance(binding.value, str) else ""
            owner, _, member = path.replace("*", name).rpartition(".")
            if module := self._module(owner):
                found += self.bindings(module, member, THE_END, (*seen, scope)) or own
            else:
                found.append(binding._replace(value=path.replace("*", name) or binding.value))
        return found

    def members(self, owner: Meaning, name: str) -> list[Binding]:
        """The bindings of a name in one of the student's modules, classes or instances."""
        if isinstance(owner, str):
            return self.bindings(module, name) if (module := self._module(owner)) else []
        lineage = self.lineage(owner.of if isinstance(owner, Instance) else owner)
        return next(filter(None, (self.bindings(each, name) for each in lineage)), [])

    def lineage(self, meaning: Meaning) -> list[ast.ClassDef]:
        """A class of the student's and its ancestors, nearest first. Anything else has none."""
        found = [meaning] if isinstance(meaning, ast.ClassDef) else []
        for each in found:  # grows as bases are found
            bases = self._union(each.bases)
            found += [other for other in self.classes if other in bases and other not in found]
        return found

    def methods(self, receiver: ast.AST, name: str) -> set[ast.AST]:
        """The student's methods that `receiver.name` may be. The name "*" matches any."""
        owners = self.of(receiver) or UNKNOWN
        is_unknown = any(owner is Value.UNKNOWN or _is_property(owner) for owner in owners)
        if name not in BUILT_IN_METHODS and not name.endswith("__"):
            is_unknown |= Value.DATA in owners  # plain data would have no such method
        made = {owner.of for owner in owners if isinstance(owner, Instance)}
        classes = [
            each
            for each in self.classes
            if made.intersection(self.lineage(each)) or (is_unknown and self._may_be(each, name))
        ]
        if name == "*":
            return {part for each in classes for part in each.body if part in self.scopes.nodes}
        return {binding.unit for each in classes for binding in self.members(each, name)}

    def _may_be(self, owner: ast.ClassDef, method: str) -> bool:
        """Whether an unknown object on which `method` is called may be an instance of `owner`.

        Normally it may. But a name such as `append` more likely belongs to a list, unless instances
        of `owner` can exist: checks pass objects in, or the code makes or copies an instance, or
        passes `self` to other code.
        """
        if not self._gets_data or method not in BUILT_IN_METHODS or method.endswith("__"):
            return True
        words = (owner.name, *_CLASS_WORDS, "copy", "deepcopy")
        return any(self._mentions[word] for word in words) or any(
            isinstance(node, ast.Name)
            and not isinstance(self.scopes.parent.get(node), ast.Attribute)
            and Instance(owner) in self.of(node)
            for node in ast.walk(owner)
            if node in self.scopes.scope
        )

    def _module(self, name: str) -> ast.Module | None:
        return self.scopes.modules.get(file_of(name, self.scopes.modules))

    def _union(self, values: Iterable[ast.AST | str | None]) -> frozenset[Meaning]:
        return frozenset().union(*map(self.of, values))

    def _find(self, node: ast.AST | str | None) -> Iterable[Meaning]:
        """Computes the meanings that `of` caches. A string stands for an imported dotted name."""
        match node:
            case str():
                return [node.removeprefix("builtins.").removeprefix("__builtins__.")]
            case ast.Constant(None):  # it has no methods, and only marks a value as absent
                return []
            case ast.Name(name):
                scope, at = self.scopes.lookup(node)
                found = self._union(binding.value for binding in self.sources(node))
                is_bound = self.scopes.bindings(scope, name, at) or not isinstance(
                    scope, ast.Module
                )
                is_own = any(not isinstance(meaning, str) for meaning in found)
                # A name that the student has not bound may be a builtin, whose meaning is the name.
                return found if is_bound or is_own else found | {name}
            case ast.Attribute(value, name):
                return [
                    each for owner in self.of(value) or UNKNOWN for each in self._get(owner, name)
                ]
            case ast.arg():
                return self._parameter(node)
            case ast.Call(ast.Attribute(value, "copy" | "split")) | ast.Subscript(
                value, ast.Slice()
            ):
                return DATA if self.of(value) == DATA else UNKNOWN
            case ast.Call(function):
                return [each for callee in self.of(function) for each in self._result(callee, node)]
            case ast.BinOp(left, _, right):
                is_data = isinstance(left, ast.List) or self._union([left, right]) == DATA
                return DATA if is_data else UNKNOWN
            case ast.IfExp(_, body, orelse):
                return self._union([body, orelse])
            case ast.BoolOp(_, values):
                return self._union(values)
        if isinstance(node, DEFINITIONS):
            return [node]
        return DATA if isinstance(node, _LITERALS) else UNKNOWN

    def _get(self, owner: Meaning, name: str) -> frozenset[Meaning]:
        """The meanings of an attribute of one owner."""
        values = [binding.value for binding in self.members(owner, name)]
        if isinstance(owner, str):
            return self._union(values or [f"{owner}.{name}"])
        return self._union([*values, *self.scopes.fields.get(name, [])] or [None])

    def _result(self, callee: Meaning, call: ast.Call) -> Iterable[Meaning]:
        """Returns the meanings of a call's result, given one meaning of the function called."""
        if isinstance(callee, ast.ClassDef):
            return [Instance(callee)]
        # `super()` means the ancestors of the class around the calling method.
        if callee == "super":
            return self.lineage(self.scopes.scope.get(self.scopes.scope[call], call))[1:] or DATA
        if callee in _IMPORTERS and call.args:
            self.imported.add(literal_text(call.args[0]).partition(".")[0])
            return [literal_text(call.args[0]) or Value.UNKNOWN]
        is_collection = isinstance(callee, str) and callee.startswith("collections.")
        return DATA if callee in _DATA_TYPES or is_collection else UNKNOWN

    def _parameter(self, parameter: ast.arg) -> Iterable[Meaning]:
        """`self` is an instance. Another parameter is data if every caller passes only data."""
        function = self.scopes.scope[parameter]
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            return UNKNOWN
        owner, decorators = self.scopes.scope[function], self._union(function.decorator_list)
        callers = {function.name}
        if isinstance(owner, ast.ClassDef):
            positional = function.args.posonlyargs + function.args.args
            if parameter in positional[:1] and "staticmethod" not in decorators:
                return [owner if "classmethod" in decorators else Instance(owner)]
            callers = {owner.name, *_CLASS_WORDS}
        is_entry = function.name == "__init__" or isinstance(owner, ast.Module)
        if not (self._gets_data and is_entry) or decorators:
            return UNKNOWN
        arguments: list[ast.AST | None] = [
            *function.args.defaults,
            *filter(None, function.args.kw_defaults),
        ]
        for mention in (node for word in callers for node in self._mentions[word]):
            call = self.scopes.parent[mention]
            # The function is passed around, so its callers cannot all be seen.
            if not isinstance(call, ast.Call) or call.func is not mention:
                return UNKNOWN
            arguments += [*call.args, *(keyword.value for keyword in call.keywords)]
        return DATA if self._union(arguments) <= DATA else UNKNOWN


def word_of(node: ast.Name | ast.Attribute) -> str:
    """The last word of `xs` or `self.xs`."""
    return node.id if isinstance(node, ast.Name) else node.attr


def _is_property(meaning: Meaning) -> bool:
    """Whether this is a decorated function, whose name may then stand for any value."""
    return isinstance(meaning, ast.FunctionDef) and bool(meaning.decorator_list)
