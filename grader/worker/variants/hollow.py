"""Turns the reference into a fake solution, to find checks that are too easy to pass.

To *hollow out* a function is to replace it with a function that ignores its arguments, like a
student's `return 0`. `staff/verify/hollow_answers/` adds a call such as `hollow_out(globals(),
["double"], lambda *_: 0)` to a copy of the reference, and runs the checks on that copy.

The last argument is the *way* of faking. It is called in place of each original function, with
that function's call bound to its arguments. This module has the ways that need more than a lambda.
"""

from __future__ import annotations

import contextlib
import copy
import functools
import io
import itertools
import json
import sys
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from grader.wire.inputs import InputDecoder
from grader.worker import imports, setup, tracebacks

# An iterator may be endless, so only this many of its items are remembered.
_LONGEST_ITERATOR = 10_000
# This is `inspect.CO_COROUTINE`. Importing that module would take longer than most of these jobs.
_IS_ASYNC = 0x80


class Anything:
    """Each function returns an object that is equal to everything."""

    def __init__(self, call: object) -> None:
        """Ignores the call."""

    def __eq__(self, other: object) -> bool:
        return True

    def __hash__(self) -> int:
        return 0


def raising(call: object) -> None:
    """Each function raises, which shows whether a check calls any."""
    raise BaseException("hollow")


class AsOnInput:
    """Each function always returns and prints what the real function does for one fixed case.

    This imitates a student who hard-codes the answer to an example. `expression` is the check's
    call, `given` names its variables, and `case` has their values as JSON.
    """

    def __init__(self, expression: str, given: list[str], case: str) -> None:
        self._expression, self._given, self._case = expression, given, case
        self._answers: dict[Any, tuple[Any, str]] | None = None
        self._is_learning = False

    def __call__(self, call: functools.partial[Any]) -> Any:
        if self._answers is None:
            self._answers = {}
            self._learn()
        if self._is_learning:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                result = call()
                if isinstance(result, Iterator):
                    result = iter(list(itertools.islice(result, _LONGEST_ITERATOR)))
            # A recursive function's outermost call is the last to return.
            self._answers[call.func] = copy.deepcopy(result), printed.getvalue()
            print(printed.getvalue(), end="")
            return result
        result, text = self._answers.get(call.func, (None, ""))
        print(text, end="")
        return copy.deepcopy(result)

    def _learn(self) -> None:
        """Runs the check's call on the fixed case, while `__call__` records the real results."""
        self._is_learning = True
        with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
            values = InputDecoder(setup.load_provided).decode(json.loads(self._case))
            scope = {**imports.namespace, **dict(zip(self._given, values, strict=True))}
            eval(f"(\n{self._expression}\n)", scope)
        self._is_learning = False


# The way of faking. The first call of `hollow_out` sets it for all the reference's modules.
_way: Any = None


def answer_by(way: str) -> None:
    """Changes the way of faking to this expression, in which this module is named `_hollow`."""
    global _way
    _way = eval(way, {"_hollow": sys.modules[__name__]})


def hollow_out(module: dict[str, Any], asked: list[str], way: Any) -> None:
    """Replaces the functions and methods that a module defines. `module` is its `globals()`.

    An imported function is replaced too if its name is in `asked`.
    """
    global _way
    _way = _way or way
    for name, value in list(module.items()):
        is_own = getattr(value, "__module__", None) == module["__name__"]
        if isinstance(value, type):
            if is_own:
                _hollow_out_methods(value)
        elif callable(value) and (is_own or name in asked):
            module[name] = _hollow(value)


def _hollow_out_methods(owner: type) -> None:
    for name, member in list(vars(owner).items()):
        with contextlib.suppress(AttributeError, TypeError):  # the class can't be changed
            if isinstance(member, FunctionType):
                setattr(owner, name, _hollow(member, returns_none=name == "__init__"))
            elif isinstance(member, staticmethod | classmethod) and name != "__new__":
                setattr(owner, name, type(member)(_hollow(member.__func__)))
            elif isinstance(member, property) and member.fget:
                setattr(owner, name, member.getter(_hollow(member.fget)))


def _hollow(function: Callable[..., Any], returns_none: bool = False) -> Callable[..., Any]:
    def plain(*arguments: Any, **options: Any) -> Any:
        # A call made during an import runs the real function, so that the module still loads.
        if any(place == "<module>" for _, _, place in tracebacks.stack(sys._getframe())):
            return function(*arguments, **options)  # the modules must still import
        answer = _way(functools.partial(function, *arguments, **options))
        return None if returns_none else answer

    async def awaitable(*arguments: Any, **options: Any) -> Any:
        return plain(*arguments, **options)

    code = getattr(getattr(function, "func", function), "__code__", None)  # also of a `partial`
    return functools.wraps(function)(awaitable if code and code.co_flags & _IS_ASYNC else plain)
