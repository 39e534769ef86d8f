"""Turns a Python value into a *tree*: data that JSON can hold. `decode.py` does the reverse.

The worker encodes a student's result this way, and the grader encodes inputs. Lists, strings and
ordinary numbers stay as they are. Any other value becomes `{tag: body}`, as written by the *codec*
for its type in `codecs/`. So `[1, (2, 3)]` becomes `[1, {"tuple": [2, 3]}]`.

A *provided* class is a class from a module that staff hand out, such as a linked list's `Node`.
Each instance becomes `{"ref": number}`, and its *state* (class name and attributes) goes into a
flat table: `{"graph": [tree, states]}`. Cycles therefore survive, and a long chain of nodes does
not nest deeply.
"""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator
from enum import Enum, Flag
from itertools import islice
from operator import countOf
from typing import Any

from grader.wire import codecs
from grader.wire.codecs.floats import FEWEST_TO_PACK, FLOATS
from grader.wire.limits import MAX_BYTES as MAX_BYTES
from grader.wire.limits import MAX_DEPTH as MAX_DEPTH
from grader.wire.limits import MAX_ITEMS as MAX_ITEMS
from grader.wire.limits import Unsendable as Unsendable

_STANDARD = ("builtins", "collections", "decimal", "fractions", "datetime", "pathlib")
LIBRARIES = (*_STANDARD, "numpy", "pandas")
"""The modules whose classes are plain data."""
UNDESCRIBED = "could not be described"
"""How the message of an `Unsendable` starts if an error, and not a limit, was the cause."""
_BIG = 1 << 200  # past this an int goes as hex: Python limits the decimal digits that it converts
_INFINITY = float("inf")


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


def encoding_error(error: Exception) -> Exception:
    """What to raise for an error in encoding, so that no check takes it for the call's own."""
    if isinstance(error, Unsendable | MemoryError):
        return error
    return Unsendable(f"{UNDESCRIBED}: {safe_repr(error, 300)}")


class Encoder:
    """Encodes one value. `provided` names the modules whose classes keep their identity."""

    def __init__(self, provided: Collection[str]) -> None:
        self.provided = provided
        # How many more items the value may have.
        self.room = MAX_ITEMS
        # The instances in the table, and each instance's position there by its `id()`.
        self.linked: list[Any] = []
        self.numbers: dict[int, int] = {}
        # The type of the last *opaque* value, which is a value that can only be sent as its `repr`.
        self.met_opaque = ""
        self.met_library = False  # whether it met a value of NumPy's or the like
        self._iterator_error: Exception | None = None

    def encode(self, value: object) -> Any:
        """The whole tree of a value, with the table of the objects that it refers to."""
        try:
            root = self.tree(value, 0)
            # Encoding one state may append more objects, which this loop then reaches.
            states = [self.state(instance) for instance in self.linked]
        except Exception as error:
            # A generator's body runs only now, so its exception does belong to the call.
            raise (error if error is self._iterator_error else encoding_error(error)) from None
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
            return self.listed(value, depth)
        if kind is tuple:
            return {"tuple": self.items(value, depth)}
        if kind.__module__ in self.provided and (tree := self._provided(value, depth)):
            return tree
        return self._builtin(value, depth)

    def items(self, values: Iterable[Any], depth: int) -> list[Any]:
        """The trees of several values. They count against `MAX_ITEMS`."""
        if type(values) is not list and type(values) is not tuple:
            values = list(islice(values, self.room + 1))
        self.spend(len(values))
        tree = self.tree
        return [tree(value, depth + 1) for value in values]

    def listed(self, values: list[Any], depth: int) -> Any:
        """Encodes a list, with a shortcut for a long list whose items have one simple type."""
        if len(values) < FEWEST_TO_PACK:
            return self.items(values, depth)
        self.require_room(len(values))
        first = type(values[0])
        kind = first if countOf(map(type, values), first) == len(values) else None
        if kind is float:
            return FLOATS.write(values, self, depth)
        if kind is str or kind is bool or (kind is int and max(map(abs, values)) < _BIG):
            self.spend(len(values))
            return values.copy()
        return self.items(values, depth)

    def require_room(self, count: int) -> None:
        """Refuses a value that can't have this many more items."""
        if count > self.room or count > MAX_ITEMS:  # a message of several values has more room
            raise Unsendable(f"has more than {MAX_ITEMS:,} items, or never ends")

    def spend(self, count: int) -> None:
        """Counts items against `MAX_ITEMS`."""
        self.require_room(count)
        self.room -= count

    def pairs(self, mapping: dict[Any, Any], depth: int) -> list[Any]:
        """Encodes a dict as the flat list `[key, value, key, value, ...]`."""
        # An OrderedDict keeps an order of its own.
        items = mapping.items() if issubclass(type(mapping), OrderedDict) else None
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
        """Encodes a value without a codec: an iterator by its items, anything else by `repr`."""
        kind = type(value)
        if hasattr(kind, "__next__"):
            return {"yielded": [kind.__name__, self.items(self._yields(value), depth)]}
        self.met_opaque = kind.__name__
        return {"opaque": [kind.__name__, safe_repr(value, 200)]}

    def _yields(self, iterator: Any) -> Iterator[Any]:
        """What `next` gives, also of an object that lacks `__iter__`."""
        try:
            while True:
                yield next(iterator)
        except StopIteration:
            return
        except Exception as error:
            self._iterator_error = error
            raise

    def _provided(self, value: Any, depth: int) -> Any:
        """Encodes an instance of a provided class. Returns None to leave the value to a codec."""
        kind = type(value)
        name = f"{kind.__module__}:{kind.__qualname__}"
        if isinstance(value, Enum):
            return {"enum": [name, value._value_ if isinstance(value, Flag) else value._name_]}
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return {"named": [name, *self.items(tuple(tuple.__iter__(value)), depth)]}
        # The decoder could not look up a class that was defined inside a function, and a subclass
        # of a built-in type keeps its contents outside its attributes.
        if "<locals>" in name or isinstance(value, int | float | str | list | tuple | dict | set):
            return None
        return self.link(value)

    def _builtin(self, value: Any, depth: int) -> Any:
        """The tree of any other value, by the codec of its type."""
        codec = codecs.for_type(type(value))
        if codec and codecs.library_of(type(value)) in codecs.OPTIONAL_LIBRARIES:
            self.met_library = True
        return codec.write(value, self, depth) if codec else self.foreign(value, depth)
