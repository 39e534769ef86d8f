"""The stand-ins for a student's classes and objects, which forward what a test does to the job.

One thing is not simply forwarded. An object whose `__eq__` always returns True would pass every
`assert result == 5`. So where a test compares a stand-in with plain data, or computes with both,
the host works out the answer from the data that the object holds. See `_may_answer` and `_compare`.
"""

from __future__ import annotations

import inspect
import operator
import sys
import types
from abc import ABCMeta
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

from grader.runtime.pytest_host.standins.link import Link
from grader.runtime.pytest_host.standins.method_calls import (
    Method,
    is_about_to_call,
    is_attribute_syntax,
)
from grader.wire.operators import ARITHMETIC, BINARY, COMPARISONS, OPERATORS, value_of

_EXCEPTION_ATTRIBUTES = ("args", "add_note", "with_traceback")
_DESCRIPTIVE = ("__name__", "__doc__", "__dict__", "__init__", "__annotations__")
_CLASS_ATTRIBUTES = frozenset(
    f"__{name}__" for name in (*OPERATORS, "doc", "dict", "init", "hash", "annotations", "slots")
)
_QUERY_METHODS = frozenset(
    [name for name in dir(str) if not name.startswith("_")]
    + ["issubset", "issuperset", "isdisjoint", "union", "intersection", "difference", "get"]
)
"""Read-only methods of plain data that a test may use to check a result, such as `startswith`."""


@dataclass(frozen=True)
class Remote:
    """Where a stand-in's object lives, and what is known of it without asking."""

    connection: Link
    number: int  # the job's number for the object
    hash: Any = None  # the hash when the handle was sent
    passes_for: type | None = None  # a built-in type for which `isinstance` is true
    plain: type | None = None  # the type of the plain data that the object holds


def remote_of(value: Any) -> Remote | None:
    """The `Remote` of a stand-in. None for any other value."""
    if issubclass(type(value), StandInClass):
        own: dict[str, Remote] = type.__getattribute__(value, "__dict__")
        return own.get("__remote__")
    # `issubclass` with StandIn would go through ABCMeta, which is slow.
    return _own(value) if isinstance(type(value), StandInClass) else None


def _own(value: Any) -> Remote:
    remote: Remote = object.__getattribute__(value, "__remote__")
    return remote


def is_forwarded(name: str) -> bool:
    """Whether a lookup of this attribute is forwarded to the job.

    Names that pytest, Hypothesis, NumPy or `inspect` treat as instructions are not, so that student
    code can't steer those libraries.
    """
    if name.startswith("__") and name.endswith("__"):
        return name in _DESCRIPTIVE
    return not name.startswith(("_pytest", "pytest", "_hypothesis", "_abc_", "_mock_"))


def ask(standin: Any, action: str, *operands: Any) -> Any:
    """Has the job perform an action on the object behind a stand-in, and returns the result."""
    remote = remote_of(standin)
    if remote is None:
        raise TypeError("A test can't derive from the student's class through stand-ins.")
    return remote.connection.ask(action, standin, *operands)


def _signature(standin: Any) -> inspect.Signature:
    def given(optional: tuple[Any, ...]) -> Any:
        return optional[0] if optional else inspect.Parameter.empty

    returns, *described = ask(standin, "signature")
    parameters = [
        inspect.Parameter(name, kind, default=given(default), annotation=given(hint))
        for name, kind, default, hint in described
    ]
    return inspect.Signature(parameters, return_annotation=given(returns))


class StandInClass(ABCMeta):
    """The metaclass of stand-ins. It forwards what a test does to the class itself."""

    def __call__(cls, /, *arguments: Any, **keywords: Any) -> Any:
        return ask(cls, "call", arguments, tuple(keywords.items()))

    def __getattribute__(cls, name: str) -> Any:
        remote = remote_of(cls)
        if remote and not (remote.connection.is_busy or remote.connection.failure):
            if name == "__signature__":
                return _signature(cls)
            if name in _CLASS_ATTRIBUTES or (is_forwarded(name) and not name.startswith("__")):
                return ask(cls, "getattr", name)
        return super().__getattribute__(name)

    def __setattr__(cls, name: str, value: Any) -> None:
        if name.startswith(("__", "_abc_")):
            return super().__setattr__(name, value)
        ask(cls, "setattr", name, value)

    def __delattr__(cls, name: str) -> None:
        ask(cls, "delattr", name)

    def __dir__(cls) -> Any:
        return ask(cls, "dir")

    def __iter__(cls) -> Any:  # for enums
        return ask(cls, "special", "__iter__")

    def __len__(cls) -> Any:
        return ask(cls, "special", "__len__")

    def __bool__(cls) -> bool:
        return True

    def __getitem__(cls, key: Any) -> Any:
        return ask(cls, "special", "__getitem__", key)


class StandIn(metaclass=StandInClass):  # no docstring, or the student's classes would inherit it
    def __getattribute__(self, name: str) -> Any:
        remote = _own(self)
        if name == "__class__" and remote.passes_for and not is_attribute_syntax(sys._getframe(1)):
            return remote.passes_for
        if name == "__signature__" and callable(self):
            return _signature(self)
        if name == "__code__" and remote.passes_for is types.FunctionType:
            return types.SimpleNamespace(co_flags=ask(self, "flags"))
        if name == "send" and remote.passes_for is types.CoroutineType:
            return _await(self).send
        if name.startswith("__") and name[2:-2] in OPERATORS and not remote.connection.failure:
            getattr(type(self), name)  # raises unless the student's class has it
        is_exception = issubclass(type(self), BaseException)
        if not is_forwarded(name) or (
            is_exception and name.startswith(("__", *_EXCEPTION_ATTRIBUTES))
        ):
            return object.__getattribute__(self, name)
        is_called = is_about_to_call(sys._getframe(1), name) and not remote.connection.is_busy
        if is_called and (name not in _QUERY_METHODS or _may_answer(self, name)):
            return Method(remote.connection, self, name)
        value = ask(self, "getattr", name)
        if name in _QUERY_METHODS and callable(value) and not _may_answer(self, name):
            if remote.plain is None:
                raise TypeError(f"The test expects plain data here, not a {type(self).__name__}.")
            return getattr(plain_of(self), name)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith(("__", "_hypothesis")):
            return object.__setattr__(self, name, value)
        ask(self, "setattr", name, value)

    def __delattr__(self, name: str) -> None:
        ask(self, "delattr", name)

    def __dir__(self) -> Any:
        return ask(self, "dir")

    def __hash__(self) -> int:
        remote = _own(self)
        # Computed here, since `hash(None)` differs between processes.
        if remote.hash == "inherited":
            return hash(plain_of(self))
        if remote.hash == "identity":
            return remote.number
        is_busy = remote.connection.is_busy or remote.connection.failure
        return int(remote.hash if is_busy else ask(self, "hash"))

    def __repr__(self) -> str:
        if _own(self).connection.failure or _own(self).connection.is_busy:
            return f"<{type(self).__name__}>"
        return str(ask(self, "special", "__repr__"))

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Pickles a stand-in as the plain data that it holds."""
        return operator.itemgetter(0), ([plain_of(self)],)

    def __copy__(self) -> Any:
        return ask(self, "copy")

    def __deepcopy__(self, memo: object) -> Any:
        return ask(self, "deepcopy")


def special_methods(names: list[str]) -> dict[str, Callable[..., Any]]:
    """The forwarding methods for a stand-in class, given names such as "len" and "add"."""
    methods = {f"__{name}__": _special(name) for name in OPERATORS if name in names}
    methods.pop("__repr__", None)
    if "await" in names:
        methods["__await__"] = _await
    return {**methods, "__hash__": StandIn.__hash__}


def _await(standin: StandIn) -> Generator[None, None, Any]:
    yield from ()  # makes this a generator; the job's event loop does the waiting
    return ask(standin, "await")


def _special(name: str) -> Callable[..., Any]:
    def method(self: StandIn, /, *operands: Any, **keywords: Any) -> Any:
        connection = _own(self).connection
        if name == "call":
            return ask(self, "call", operands, tuple(keywords.items()))
        if connection.is_busy:  # a set or dict is being decoded, and the job can't be called
            return self is operands[0]
        if name in (*COMPARISONS, *ARITHMETIC, "contains") and not remote_of(operands[0]):
            if name in COMPARISONS:
                return _compare(self, name, operands[0])
            if not _may_answer(self, name):  # `abs(x - 3) < 0.1` is a comparison too
                return _compute_locally(self, name, *operands)
        return ask(self, "special", f"__{name}__", *operands)

    return method


def _may_answer(standin: StandIn, name: str) -> bool:
    """Whether the student's own method may answer an operation that involves plain data.

    It may if the test used the same operation on an object of the reference's, or if a provided
    class defines the operation.
    """
    remote = _own(standin)
    is_in_place = name.startswith("i") and name[1:] in BINARY
    question = name[1:] if is_in_place else name  # `+=` may be just `+`
    provided = [k for k in type(standin).__mro__ if k.__module__ in remote.connection.provided]
    is_inherited = any({name, f"__{name}__"} & vars(kind).keys() for kind in provided)
    return remote.connection.may_ask(question) or is_inherited


def plain_of(standin: Any) -> Any:
    """A copy of the plain data that the student's object holds."""
    held = value_of(standin)
    if held is not None:
        return held
    plain = ask(standin, "plain")
    if type(plain) is not _own(standin).plain:
        raise TypeError(f"This {type(standin).__name__} holds no plain data.")
    return plain


def _compare(standin: StandIn, name: str, data: Any) -> Any:
    """Compares a stand-in with plain data.

    The student's own method can make the comparison fail, but can never by itself make it pass.
    """
    remote = _own(standin)
    if remote.plain:
        return getattr(operator, name)(plain_of(standin), data)
    if remote.connection.permitted is not None and _converts_to_agree(standin, name, data):
        return ask(standin, "special", f"__{name}__", data)
    if type(data).__module__ == "builtins" and remote.connection.may_ask(name):
        answer = ask(standin, "special", f"__{name}__", data)
        if answer is not NotImplemented and not _says_unequal(name, answer):
            raise AssertionError(
                f"{type(standin).__name__}.__{name}__ gives {answer!r} for {data!r}, but such an "
                "object is taken to be unequal to plain data, and to have no order with it."
            )
    return NotImplemented


def _says_unequal(comparison: str, answer: Any) -> bool:
    return comparison == ("ne" if answer else "eq")


def _converts_to_agree(standin: Any, name: str, data: Any) -> bool:
    """Whether the comparison holds after converting the object to the data's type.

    The conversion doesn't see the data, so an object that agrees with everything gains nothing.
    """
    kind = type(data)
    if kind in (int, float):
        kind = float
    if kind not in (float, str, list, tuple, set, frozenset, dict) or isinstance(standin, Iterator):
        return False
    try:
        return bool(getattr(operator, "eq" if name == "ne" else name)(kind(standin), data))
    except Exception:  # the object can't be converted
        return False


def _compute_locally(standin: Any, name: str, data: Any, *more: Any) -> Any:
    """Computes arithmetic or `in` in the host, without the student's own method."""
    has_plain = _own(standin).plain is not None
    if name == "contains":
        return data in (plain_of(standin) if has_plain else iter(standin))
    if not has_plain or more or name.endswith("divmod"):
        return NotImplemented
    if name.startswith("r") and name[1:] in BINARY:
        return getattr(operator, f"__{name[1:]}__")(data, plain_of(standin))
    return getattr(operator, f"__{name}__")(plain_of(standin), data)
