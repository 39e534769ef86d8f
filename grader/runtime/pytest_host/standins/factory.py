"""Builds a stand-in for each handle that the job sends.

`Handles.handle` in `worker/remote/handles.py` writes the handles that are read here.
"""

from __future__ import annotations

import abc
import importlib
import sys
import types
from enum import Enum
from typing import Any

from grader.runtime.pytest_host.standins.link import Link
from grader.runtime.pytest_host.standins.proxies import (
    Remote,
    StandIn,
    StandInClass,
    is_forwarded,
    remote_of,
    special_methods,
)
from grader.wire.exceptions import builtin_base, rebuilt
from grader.wire.operators import (
    ABSTRACT_MODULES,
    CONSTANTS,
    IMMUTABLE,
    RECOGNISED_TYPES,
    VALUE_TYPES,
)
from grader.wire.sharing import Convert

_NOT_INHERITED = (Enum, *(kind for kind in VALUE_TYPES.values() if kind not in IMMUTABLE))
# Their exceptions would skip or stop a test without failing it.
_RUNNERS = ("unittest", "bdb", "doctest")


class StandInFactory:
    """Keeps exactly one stand-in for each object and class in the job.

    That makes `is`, `isinstance` and `except` work as usual.
    """

    def __init__(self, connection: Link) -> None:
        self._connection = connection
        self._known: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}  # handles of real exception objects, by id()
        self._subclasses: dict[type, type] = {}
        self._special: dict[type, list[str]] = {}

    def number_of(self, value: Any) -> int | None:
        """The job's number for the object that `value` stands for. None if it stands for none."""
        remote = remote_of(value)
        return remote.number if remote else self._numbers.get(id(value))

    def resolve(self, body: Any, read: Convert) -> Any:
        """The stand-in for a handle, which is made when the handle is first seen."""
        tag, number, *details = body
        if tag == "constant":
            return CONSTANTS[number]
        if number not in self._known:
            if tag == "class":
                module, name, bases, special, abstract = details
                kind = self._real_class(module, name) or self._class(
                    Remote(self._connection, int(number)), name, read(bases), special
                )
                self._known[number], self._special[kind] = kind, special
                if remote_of(kind):
                    _register(kind, abstract)
            else:
                make = self._exception if tag == "exception" else self._object
                self._known[number] = make(int(number), *read(details[0]))
        return self._known[number]

    def _exception(self, number: int, kind: Any, arguments: Any, fields: Any) -> Any:
        """An exception from the job. If the host has its class, the result is a real instance."""
        if not issubclass(kind, BaseException):
            raise TypeError("not an exception class")
        error = rebuilt(kind, arguments)
        if remote_of(kind):
            object.__setattr__(error, "__remote__", Remote(self._connection, number, number))
            return error
        self._numbers[id(error)] = number
        for name, value in fields:
            if name == "filename" and isinstance(error, OSError):
                if value is not None:  # which `str` would show
                    error.filename = value
            elif is_forwarded(name) and not hasattr(kind, name):
                vars(error)[name] = value
        return error

    def _object(self, number: int, kind: Any, held: Any, code: Any, base: str, alike: str) -> Any:
        """A stand-in for an instance.

        `held` is its value if it derives from an immutable type such as `int`, and `code` is its
        hash. `base` names the built-in type that it derives from, and `alike` the built-in type
        that it imitates, as a `Mapping` imitates `dict`.
        """
        if not remote_of(kind):  # the host has the real class, so derive a stand-in class from it
            if kind not in self._subclasses:
                class_number = next(key for key, known in self._known.items() if known is kind)
                remote = Remote(self._connection, class_number)
                special = self._special[kind]
                self._subclasses[kind] = self._class(remote, kind.__name__, [kind], special)
            kind = self._subclasses[kind]
        arguments = [held] if issubclass(kind, IMMUTABLE) else []
        instance = builtin_base(kind).__new__(kind, *arguments)
        plain = VALUE_TYPES.get(base) or VALUE_TYPES.get(alike)
        passes_for = RECOGNISED_TYPES.get(base)
        if passes_for and issubclass(kind, passes_for):
            passes_for = None
        remote = Remote(self._connection, number, code, passes_for, plain)
        object.__setattr__(instance, "__remote__", remote)
        return instance

    def _real_class(self, module: str, name: str) -> type | None:
        """The host's own copy of a provided class or of a harmless standard class."""
        package = module.partition(".")[0]
        if module in self._connection.provided:
            real = vars(self._connection.load(module)).get(name)
            return real if isinstance(real, type) and real.__module__ == module else None
        if package not in sys.stdlib_module_names or package in _RUNNERS:
            return None
        loaded = sys.modules.get(module)
        real = vars(loaded).get(name) if type(loaded) is types.ModuleType else None
        is_safe = isinstance(real, type) and (
            issubclass(real, Exception) or real in (SystemExit, abc.ABC, *VALUE_TYPES.values())
        )
        return real if is_safe else None

    def _class(self, remote: Remote, name: str, parents: Any, special: list[str]) -> type:
        """A new stand-in class, with the special methods that the student's class has."""
        if name == "BaseException" and not parents:
            parents = [BaseException]
        if list in parents:  # `[1] + items` takes any subclass of list
            special = [*special, "radd"]
        # Send `in` as one request, and don't iterate.
        if "iter" in special and "next" not in special:
            special = [*special, "contains"]
        bases = [parent for parent in parents if not issubclass(parent, _NOT_INHERITED)]
        bases.sort(key=lambda base: not remote_of(base))
        if not any(map(remote_of, bases)):
            bases.insert(0, StandIn)
        kind = StandInClass(str(name)[:100], tuple(bases), special_methods(special))
        kind.__abstractmethods__ = frozenset()
        kind.__remote__ = remote
        return kind


def _register(kind: type, abstract: list[list[str]]) -> None:
    """Makes `isinstance(x, Mapping)` and the like give the same answer as in the job."""
    for module, name in abstract:
        if module in ABSTRACT_MODULES:
            getattr(importlib.import_module(module), name).register(kind)
