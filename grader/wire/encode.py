"""Values to trees of JSON's types. Runs on both sides of the sandbox's wall.

A list is a list and a scalar is itself. Anything else is `{tag: body}`. Instances of provided
classes stand in a table beside the tree, so that cycles survive and a long chain isn't deep.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from enum import Enum, Flag
from itertools import islice
from typing import Any

MAX_ITEMS = 1_000_000
MAX_DEPTH = 150
MAX_BYTES = 8_000_000
LIBRARIES = ("builtins", "collections", "decimal", "fractions", "datetime", "pathlib", "numpy")
"""The modules whose classes are plain data."""
_BIG = 1 << 200  # past this an int goes as hex: Python limits the decimal digits that it converts
_INFINITY = float("inf")
_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_BY_TEXT = (
    ("decimal", "Decimal"),
    ("fractions", "Fraction"),
    ("datetime", "datetime"),
    ("datetime", "date"),
    ("datetime", "time"),
    ("pathlib", "PurePath"),
)


class Unsendable(Exception):
    """The value can't be encoded. The message completes "The result ..."."""


def fields_of(instance: object) -> dict[str, Any]:
    """An instance's attributes, also those in slots."""
    fields = dict(getattr(instance, "__dict__", ()))
    for kind in type(instance).__mro__:
        slots = vars(kind).get("__slots__", ())
        for name in (slots,) if isinstance(slots, str) else slots:
            if not name.startswith("__") and hasattr(instance, name):
                fields[name] = getattr(instance, name)
    return fields


def safe_repr(value: object, limit: int = 2000) -> str:
    """The start of a value's `repr`, or a note if that raises."""
    try:
        return str.__str__(repr(value))[:limit]
    except Exception as error:
        return f"<a {type(value).__name__} whose repr raises {type(error).__name__}>"


def _is_a(kind: type, module: str, name: str) -> bool:
    """Tests against a class without importing it: if it isn't loaded, nothing is of it."""
    base = getattr(sys.modules.get(module), name, None)
    return isinstance(base, type) and issubclass(kind, base)


def _yields(iterator: Any) -> Iterator[Any]:
    """What `next` gives, also of an object that lacks `__iter__`."""
    while True:
        try:
            yield next(iterator)
        except StopIteration:
            return


class Encoder:
    """Encodes one value. `provided` names the modules whose classes keep their identity."""

    def __init__(self, provided: Collection[str]) -> None:
        self.provided = provided
        self.room = MAX_ITEMS
        self.linked: list[Any] = []
        self.numbers: dict[int, int] = {}
        self.met_opaque = ""

    def encode(self, value: object) -> Any:
        """The whole tree of a value, with the table of the objects that it refers to."""
        root = self.tree(value, 0)
        # Encoding one state may append more objects, which this loop then reaches.
        states = [self.state(instance) for instance in self.linked]
        return {"graph": [root, states]} if states else root

    def tree(self, value: Any, depth: int) -> Any:
        """The tree of a part of the value."""
        kind = type(value)
        if kind is int:
            return value if -_BIG < value < _BIG else {"int": hex(value)}
        if kind is str or kind is bool or value is None:
            return value
        if kind is float:
            return value if -_INFINITY < value < _INFINITY else {"float": repr(value)}
        if depth > MAX_DEPTH:
            raise Unsendable(f"contains itself, or is nested more than {MAX_DEPTH} deep")
        if kind is list:
            return self.items(value, depth)
        if kind is tuple:
            return {"tuple": self.items(value, depth)}
        if kind.__module__ in self.provided and (tree := self._provided(value, depth)):
            return tree
        return self._builtin(value, depth)

    def items(self, values: Iterable[Any], depth: int) -> list[Any]:
        """The trees of several values. They count against `MAX_ITEMS`."""
        if type(values) is not list and type(values) is not tuple:
            values = list(islice(values, self.room + 1))
        self.room -= len(values)
        if self.room < 0:
            raise Unsendable(f"has more than {MAX_ITEMS:,} items, or never ends")
        tree = self.tree
        return [tree(value, depth + 1) for value in values]

    def pairs(self, mapping: dict[Any, Any], depth: int) -> list[Any]:
        """The trees of a dict's keys and values, in turns."""
        # An OrderedDict keeps an order of its own.
        items = mapping.items() if _is_a(type(mapping), "collections", "OrderedDict") else None
        return self.items((part for pair in items or dict.items(mapping) for part in pair), depth)

    def link(self, instance: object) -> Any:
        """A reference to an instance, which gets a place in the table."""
        if id(instance) not in self.numbers:
            self.numbers[id(instance)] = len(self.linked)
            self.linked.append(instance)
        return {"ref": self.numbers[id(instance)]}

    def state(self, instance: Any) -> list[Any]:
        """An instance's entry in the table: its class and its fields."""
        kind = type(instance)
        return [f"{kind.__module__}:{kind.__qualname__}", self.pairs(fields_of(instance), 0)]

    def foreign(self, value: Any, depth: int) -> Any:
        """What has no plain form of its own."""
        kind = type(value)
        if hasattr(kind, "__next__"):
            return self._yielded(kind, _yields(value), depth)
        self.met_opaque = kind.__name__
        return {"opaque": [kind.__name__, safe_repr(value, 200)]}

    def _yielded(self, kind: type, values: Iterable[Any], depth: int) -> Any:
        return {"yielded": [kind.__name__, self.items(values, depth)]}

    def _provided(self, value: Any, depth: int) -> Any:
        kind = type(value)
        name = f"{kind.__module__}:{kind.__qualname__}"
        if isinstance(value, Enum):
            return {"enum": [name, value._value_ if isinstance(value, Flag) else value._name_]}
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return {"named": [name, *self.items(tuple(tuple.__iter__(value)), depth)]}
        if "<locals>" in name or isinstance(value, int | float | str | list | tuple | dict | set):
            return None
        return self.link(value)

    def _builtin(self, value: Any, depth: int) -> Any:
        """Reads through the base type's own methods, whatever a subclass overrides."""
        kind = type(value)
        if issubclass(kind, dict):
            return {"dict": self.pairs(value, depth)}
        for unordered in (set, frozenset):
            if issubclass(kind, unordered):
                members = self.items(unordered.__iter__(value), depth)
                return {unordered.__name__: sorted(members, key=repr)}
        for ordered in (list, tuple, deque):
            if issubclass(kind, ordered):
                members = self.items(ordered.__iter__(value), depth)
                return members if ordered is list else {ordered.__name__: members}
        for scalar, plain in ((int, int.__int__), (float, float.__float__), (str, str.__str__)):
            if issubclass(kind, scalar):
                return self.tree(plain(value), depth)
        if issubclass(kind, bytes | bytearray):
            return {"bytes" if issubclass(kind, bytes) else "bytearray": memoryview(value).hex()}
        if issubclass(kind, complex):
            return {"complex": self.items((value.real, value.imag), depth)}
        if kind is range and value[MAX_ITEMS:]:  # a few bytes, that the other side may loop over
            raise Unsendable(f"has more than {MAX_ITEMS:,} items")
        if kind is range or kind is slice:
            return {kind.__name__: self.items((value.start, value.stop, value.step), depth)}
        if issubclass(kind, _VIEWS):
            return self._yielded(kind, value, depth)
        if _is_a(kind, "numpy", "ndarray") or _is_a(kind, "numpy", "generic"):
            if value.size > self.room:
                raise Unsendable(f"has more than {MAX_ITEMS:,} items")
            return self.tree(value.tolist(), depth + 1)
        if _is_a(kind, "datetime", "timedelta"):
            return {"timedelta": [value.days, value.seconds, value.microseconds]}
        for module, name in _BY_TEXT:
            if _is_a(kind, module, name):
                return {name: str(value)}
        return self.foreign(value, depth)
