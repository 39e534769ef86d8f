"""Lets a pytest file in another process refer to the student's objects, and the reverse.

Staff's tests run outside the sandbox, in a process called the *host*. Plain data is copied between
the two processes, but a student's `Stack()` cannot be. The object stays in this job, and the host
gets a *handle*: a list such as `["object", 3, ...]`, where 3 is the object's number here. The host
builds a stand-in from the handle. When the test passes the stand-in back, the host sends `["yours",
3]`.

In the other direction, the test's functions, files and iterators stay in the host, and student code
gets *proxies* that forward each use. The base class `Conversation` encodes and decodes the
messages, and calls `stays`, `handle` and `resolve`.
"""

from __future__ import annotations

import importlib
import itertools
import sys
from abc import ABCMeta
from collections import OrderedDict, UserList, UserString, deque
from collections.abc import Callable, Mapping, Set, ValuesView
from enum import Enum
from typing import Any

from grader.wire.codecs import library_of
from grader.wire.exceptions import rebuilt
from grader.wire.operators import (
    ABSTRACT_MODULES,
    CONSTANT_NAMES,
    CONSTANTS,
    IMMUTABLE,
    OPERATORS,
    RECOGNISED_TYPES,
    STREAMS,
    VALUE_TYPES,
    value_of,
)
from grader.wire.sharing import Conversation, Convert
from grader.worker import setup, streams
from grader.worker.remote.lent_files import LentBytes, LentText

_CONTAINERS = (list, dict, set, frozenset, deque)
_ALIKE: dict[Any, type] = {Mapping: dict, Set: set, UserList: list, UserString: str}
"""For each class that imitates a built-in type, that built-in type."""
# These could be copied as data, but a copy of a student's subclass would lose its methods.
_SENT_AS_HANDLES = (*_CONTAINERS, *IMMUTABLE, Set, ValuesView, Enum)


class Handles(Conversation):
    """Makes handles for the student's objects, and proxies for the test's objects."""

    def __init__(self, callback: Callable[[int], Callable[..., Any]]) -> None:
        """`callback(n)` makes a function that calls the test's function number `n` in the host."""
        super().__init__(setup.provided, setup.load_provided)
        self._callback = callback
        # The student's objects, numbered in order of first use. A job that is restarted and given
        # the same requests again (a replay) therefore uses the same numbers.
        self._objects: list[Any] = []
        self._numbers: dict[int, int] = {}  # each object's number, by id()
        self._classes: dict[int, list[Any]] = {}  # the handle of each class, by id()
        self._proxies: dict[int, Any] = {}  # the proxies for the test's objects, by number
        self._proxy_numbers: dict[int, int] = {}  # each proxy's number, by id()

    def stays(self, value: Any) -> bool:
        """Whether a value is sent as a handle, even though it could be copied."""
        kind = type(value)
        if kind in VALUE_TYPES.values() or library_of(kind) in ("numpy", "pandas"):
            return False
        return isinstance(value, BaseException) or (
            isinstance(value, _SENT_AS_HANDLES) and kind.__module__ not in self.provided
        )

    def handle(self, value: Any, write: Convert) -> Any:
        """Returns an object's handle, with what the host needs to build a stand-in.

        `write` encodes a value that is nested in the handle.
        """
        if id(value) in self._classes:
            return self._classes[id(value)]
        # A proxy goes back as a reference to the host's own object.
        if id(value) in self._proxy_numbers:
            return ["yours", self._proxy_numbers[id(value)]]
        if id(value) in CONSTANT_NAMES:
            return ["constant", CONSTANT_NAMES[id(value)]]
        for name in STREAMS:
            if value is getattr(streams, name):
                return ["stream", name]
        number = self._numbers.setdefault(id(value), len(self._objects))
        if number == len(self._objects):
            self._objects.append(value)
        kind: Any = type(value)
        if issubclass(kind, type):
            bases = write(tuple(base for base in value.__bases__ if base is not object))
            traits = _special_methods(value), _abstract_bases(value)
            handle = ["class", number, str(value.__module__), value.__name__, bases, *traits]
            return self._classes.setdefault(id(value), handle)
        if isinstance(value, BaseException):
            fields = {**vars(value), "filename": getattr(value, "filename", None)}
            return ["exception", number, write((kind, value.args, tuple(fields.items())))]
        # `held` is the built-in value inside the object, if any, such as the 3 of an `int`
        # subclass. `code` tells the stand-in how to hash: as `held` does, by identity, by a fixed
        # number, or not at all. An address would make the replies of equal code differ.
        held = value_of(value)
        try:
            is_inherited = held is not None and kind.__hash__ is type(held).__hash__
            code = "inherited" if is_inherited else hash(value)
            code = "identity" if kind.__hash__ is object.__hash__ else code
        except Exception:
            code = None
        # The names of a built-in type that the object is an instance of, and of a type that it
        # imitates.
        builtin = next(
            (name for name, known in RECOGNISED_TYPES.items() if isinstance(value, known)), ""
        )
        alike = next((like.__name__ for abc, like in _ALIKE.items() if isinstance(value, abc)), "")
        return ["object", number, write((kind, held, code, builtin, alike))]

    def resolve(self, body: Any, read: Convert) -> Any:
        """The object that a handle from the host refers to: the student's own, or else a proxy."""
        match body:
            case ["nothing"]:
                return None
            case ["constant", name]:
                return CONSTANTS[name]
            case ["yours", number]:
                return self._objects[number]
            case ["class", module, name]:
                return getattr(importlib.import_module(module), name)
        number = body[1]
        if number not in self._proxies:
            self._proxies[number] = self._new_proxy(body, read)
            self._proxy_numbers[id(self._proxies[number])] = number
        return self._proxies[number]

    def _new_proxy(self, body: Any, read: Convert) -> Any:
        """Builds the local substitute for one of the test's objects, from the handle `body`."""
        match body:
            case ["exception class", _, name, bases]:
                return type(name, read(bases), {})
            case ["exception", _, parts]:
                return rebuilt(*read(parts))
            case ["file", _, is_text, ask]:
                return (LentText if is_text else LentBytes)(read(ask))
            case ["iterator", _, advance]:
                # Calls `advance` for each item, until that raises StopIteration.
                return itertools.starmap(read(advance), itertools.repeat(()))
            case ["standard", _, module, name]:
                return getattr(importlib.import_module(module), name)
            case ["function", number, name, doc, parameters]:
                function = self._callback(number)
                function.__name__ = function.__qualname__ = name
                function.__doc__ = doc
                if parameters is not None and "inspect" in sys.modules:  # which is slow to import
                    vars(function)["__signature__"] = _signature(parameters)
                return function
        return object()


def plain(value: Any) -> Any:
    """Copies a container's subclass, or an imitation such as a `Mapping`, to the plain type."""
    if isinstance(value, OrderedDict):  # it keeps an order of its own
        return dict(OrderedDict.items(value))
    if isinstance(value, dict):
        return dict(dict.items(value))
    kind: Any
    for kind in _CONTAINERS:
        if isinstance(value, kind):
            return kind(kind.__iter__(value))
    return next(like(value) for abc, like in _ALIKE.items() if isinstance(value, abc))


def _signature(parameters: list[list[Any]]) -> Any:
    import inspect

    return inspect.Signature(
        [
            inspect.Parameter(name, kind, default=None if has_default else inspect.Parameter.empty)
            for name, kind, has_default in parameters
        ]
    )


def _special_methods(kind: type) -> list[str]:
    """The operators that a class defines or inherits, other than from `object`."""
    own = {name for base in kind.__mro__[:-1] for name in vars(base)}
    return [name for name in OPERATORS if f"__{name}__" in own]


def _abstract_bases(kind: type) -> list[list[str]]:
    """The module and name of each standard abstract class of which `kind` is a subclass."""
    return [
        [module, name]
        for module in ABSTRACT_MODULES
        if module in sys.modules
        for name, base in vars(importlib.import_module(module)).items()
        if isinstance(base, ABCMeta) and name[0] != "_" and name != "ByteString"
        if base.__module__ == module and issubclass(kind, base)
    ]
