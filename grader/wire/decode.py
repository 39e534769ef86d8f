"""Turns a *tree*, the JSON form that `encode.py` writes, back into a Python value.

`[1, {"tuple": [2, 3]}]` becomes `[1, (2, 3)]`. In `{tag: body}`, the tag usually selects a codec
from `codecs/`. A *provided* class comes from a module that staff hand out. Its instances appear as
`{"ref": number}`, and a table beside the tree has each instance's *state*: its class name and
attributes.

The grader decodes replies from the sandbox, which student code can forge. So nothing in a tree is
evaluated, sizes and depth are limited, and a bad tree raises `Malformed`.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Collection, Iterable
from enum import Enum, Flag
from types import FunctionType, MemberDescriptorType
from typing import Any

from grader.wire import codecs
from grader.wire.codecs.base import Portable
from grader.wire.limits import MAX_DEPTH, MAX_ITEMS
from grader.wire.limits import Malformed as Malformed
from grader.wire.own_objects import OWN, own_class
from grader.wire.yielded import Yielded, YieldedList

# The most keys of one dict or set that may have the same hash.
_MAX_COLLISIONS = 200
_ROOM = 4 * MAX_ITEMS  # more than an encoder allows, since it doesn't count a range's items
_SCALARS = frozenset({int, float, str, bool, type(None)})


class Opaque:
    """Stands for a value that couldn't leave the sandbox. It equals nothing but itself."""

    def __init__(self, kind: str, text: str) -> None:
        self.kind = kind
        self.text = text

    def __repr__(self) -> str:
        return re.sub(r" at 0x[0-9a-fA-F]+", "", self.text)


def libraries_in(trees: Iterable[Any], load: Callable[[str], Any]) -> set[str]:
    """The libraries, such as NumPy, that the values in these trees are of."""
    found: set[str] = set()
    for tree in trees:
        decoder = Decoder(load)
        with contextlib.suppress(Malformed):  # whoever needs the value reports that
            decoder.decode(tree)
        found |= decoder.met_libraries
    return found | {"numpy"} if "pandas" in found else found


def find_class(name: str, load: Callable[[str], Any]) -> type:
    """The class `module:name`, if `load` gives that module and the class was defined in it."""
    module, _, qualified = name.partition(":")
    found = load(module)
    for part in qualified.split("."):
        found = vars(found)[part]
    if not isinstance(found, type) or found.__module__ != module:
        raise Malformed(f"{name} is not a provided class")
    return found


class Decoder:
    """Decodes one value. `load` imports a provided module, and refuses any other module.

    By default, a NumPy or pandas value is decoded as a `Portable`: a plain record that can be
    compared and shown without the library. For staff's code, pass `libraries`. Values of those
    libraries then become real objects, and values of other libraries become the nearest built-in
    value, such as a list. `yielded` is the class that stands for a student's iterator.
    """

    def __init__(
        self,
        load: Callable[[str], Any],
        yielded: type[Yielded] = YieldedList,
        libraries: Collection[str] | None = None,
    ) -> None:
        self.load = load
        self.libraries = libraries
        self.room = _ROOM
        self.met_libraries: set[str] = set()
        self.yielded = yielded
        self.classes: dict[str, Any] = {}
        # The table's instances by number, and the states of the instances that have no attributes
        # yet.
        self.linked: dict[int, Any] = {}
        self.unfilled: dict[int, list[Any]] = {}
        # Above zero while decoding a dict's keys or a set's members.
        self.hashing = 0

    def decode(self, tree: Any) -> Any:
        """The value of a whole tree. Raises Malformed for whatever is wrong with it."""
        try:
            if type(tree) is dict and "graph" in tree:
                root, states = tree["graph"]
                return self.graph(root, dict(enumerate(states)))
            return self.value(tree, 0)
        except Malformed:
            raise
        except Exception as error:
            raise Malformed(f"{type(error).__name__}: {error}"[:200]) from error

    def graph(self, root: Any, states: dict[int, list[Any]]) -> Any:
        """The value of a tree that refers to objects, whose `states` are given by number."""
        # Make every instance empty first, so that instances can refer to each other in cycles.
        for number, (name, _) in states.items():
            if number not in self.linked:
                self.linked[number] = self.blank(name)
        self.unfilled = states
        value = self.value(root, 0)
        while self.unfilled:
            number, (_, body) = self.unfilled.popitem()
            self.fill(self.linked[number], body, 0)
        return value

    def blank(self, name: str) -> Any:
        """An instance of a provided class, without fields and without running its code."""
        kind = own_class(name) if name.startswith(OWN) else self._class(name)
        return (BaseException if issubclass(kind, BaseException) else object).__new__(kind)

    def fill(self, instance: Any, body: list[Any], depth: int) -> None:
        """Sets an instance's fields."""
        for name, value in self.mapping(body, depth).items():
            slot = getattr(type(instance), name, None)
            if isinstance(slot, MemberDescriptorType):
                slot.__set__(instance, value)
            # A forged attribute must not hide a method of staff's class.
            elif not isinstance(slot, FunctionType):
                vars(instance)[name] = value

    def value(self, tree: Any, depth: int) -> Any:
        """The value of a part of the tree."""
        kind = type(tree)
        if kind in _SCALARS:
            return tree
        if depth > MAX_DEPTH + 1:
            raise Malformed("nested too deep")
        if kind is list:
            return self.items(tree, depth)
        ((tag, body),) = tree.items()
        return self.tagged(tag, body, depth)

    def items(self, trees: Any, depth: int) -> list[Any]:
        """The values of a list of trees."""
        if type(trees) is not list or len(trees) > MAX_ITEMS:
            raise Malformed("not a list of items")
        if _SCALARS.issuperset(map(type, trees)):
            return trees.copy()
        value = self.value
        return [tree if type(tree) in _SCALARS else value(tree, depth + 1) for tree in trees]

    def spend(self, count: int) -> None:
        """Counts items against the size limit, as a short tree can describe a huge value."""
        self.room -= count
        if self.room < 0:
            raise Malformed("too many items")

    def keys(self, trees: Any, depth: int) -> list[Any]:
        """Like `items`, for values that are about to be hashed."""
        self.hashing += 1
        keys = self.items(trees, depth)
        self.hashing -= 1
        if len(keys) > _MAX_COLLISIONS:
            # Keys that were made to share a hash would take quadratic time to insert.
            counts: dict[int, int] = {}
            for code in map(hash, keys):
                counts[code] = counts.get(code, 0) + 1
            if max(counts.values()) > _MAX_COLLISIONS:
                raise Malformed("too many keys share one hash")
        return keys

    def mapping(self, body: Any, depth: int) -> dict[Any, Any]:
        """Decodes a dict from the flat list `[key, value, key, value, ...]`."""
        return dict(zip(self.keys(body[::2], depth), self.items(body[1::2], depth), strict=True))

    def tagged(self, tag: str, body: Any, depth: int) -> Any:
        """The value of `{tag: body}`."""
        match tag:
            case "named":
                kind, fields = self._class(body[0]), self.items(body[1:], depth)
                if len(fields) != len(kind._fields):
                    raise Malformed("wrong number of fields")
                return tuple.__new__(kind, fields)
            case "enum":
                kind, member = self._class(body[0]), body[1]
                if not issubclass(kind, Enum):
                    raise Malformed("not an enum")
                return kind(int(member)) if issubclass(kind, Flag) else kind[member]
            case "ref":
                # An instance that is about to be hashed needs its attributes now. Other instances
                # are filled later by `graph`, so that a long chain causes no deep recursion.
                if self.hashing and body in self.unfilled:
                    self.fill(self.linked[body], self.unfilled.pop(body)[1], depth)
                return self.linked[body]
            case "opaque":
                name, text = body
                return Opaque(str(name)[:100], str(text)[:200])
        value = codecs.for_tag(tag).read(body, self, depth)
        if not isinstance(value, Portable):
            return value
        self.met_libraries.add(value.library)
        if self.libraries is None:
            return value
        return value.native() if value.library in self.libraries else value.simple()

    def _class(self, name: str) -> Any:
        if name not in self.classes:
            self.classes[name] = find_class(name, self.load)
        return self.classes[name]
