"""A program that runs the staff's tests on their solution, and records the calls that they make.

It reads an order as JSON on standard input, in the folder with the files, and writes the record to
the file that its argument names.
"""

from __future__ import annotations

import contextlib
import doctest
import functools
import importlib
import inspect
import json
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import pytest

from grader.wire.encode import Unsendable
from grader.wire.inputs import InputEncoder
from grader.worker import gradescope_utils

_MOST_CALLS = 2000  # of one function
_TEST_SECONDS = 20
_PLAIN = (int, float, str)


def _reversed(result: Any) -> Any:
    if type(result) in (list, tuple):
        return result[::-1]
    return iter(list(result)[::-1]) if isinstance(result, Iterator) else result


def _in_other_container(result: Any) -> Any:
    if type(result) is list:
        return tuple(result)
    return list(result) if type(result) in (tuple, set) else result


def _only_truthy(result: Any) -> Any:
    return ("yes" if result else "") if type(result) is bool else result


VARIATIONS = {"order": _reversed, "container": _in_other_container, "truth": _only_truthy}
"""Changes to every result. One that the tests accept shows what they leave to the student."""


class _Recorder:
    """Wraps the solution's functions and methods. It is also a plugin, to see which tests fail."""

    def __init__(self, variation: str, mentioned: list[str]) -> None:
        self.calls: dict[str, list[dict[str, Any]]] = {}
        self.varied: set[str] = set()
        self.noticed: set[str] = set()  # functions whose varied result made a test fail
        self._vary = VARIATIONS.get(variation)
        self._varied_in_test: set[str] = set()
        self._depth = 0
        self._mentioned = mentioned
        self._constants: dict[tuple[type, Any], str] = {}  # their names, by type and value

    def wrap(self, module: ModuleType) -> None:
        self._note_constants(module)
        for name, value in list(vars(module).items()):
            is_own = str(getattr(value, "__module__", "")).startswith(module.__name__)
            if is_own and isinstance(value, type) and not issubclass(value, BaseException):
                self._wrap_class(name, value)
            elif is_own and not isinstance(value, type) and callable(value):
                setattr(module, name, self._recording(name, value))

    def _wrap_class(self, class_name: str, kind: type) -> None:
        self._note_constants(kind)
        for name, member in list(vars(kind).items()):
            label = f"{class_name}.{name}"
            if isinstance(member, FunctionType) and name not in ("__getattr__", "__setattr__"):
                setattr(kind, name, self._recording(label, member, is_method=True))
            elif isinstance(member, property) and member.fget:
                read = self._recording(label, member.fget, is_method=True)
                setattr(kind, name, member.getter(read))

    def _note_constants(self, owner: ModuleType | type) -> None:
        for name, value in vars(owner).items():
            if name in self._mentioned and name.isupper() and type(value) in _PLAIN:
                self._constants[type(value), value] = name

    def _constant_among(self, values: Iterable[Any]) -> str:
        """The name of a constant that is one of the values, or lies directly in one."""
        for value in values if self._constants else ():
            held = vars(value).values() if hasattr(value, "__dict__") else [value]
            for part in value if type(value) in (list, tuple, set) else held:
                if type(part) in _PLAIN and (type(part), part) in self._constants:
                    return self._constants[type(part), part]
        return ""

    def _recording(
        self, name: str, function: Callable[..., Any], is_method: bool = False
    ) -> Callable[..., Any]:
        @functools.wraps(function)
        def recording(*arguments: Any, **keywords: Any) -> Any:
            if self._depth:  # the solution's own business
                return function(*arguments, **keywords)
            self._depth += 1
            call = self._noted(name, arguments, keywords, is_method)
            start = time.process_time()
            try:
                result = function(*arguments, **keywords)
                call.update(gives=_type_name(result), seconds=time.process_time() - start)
                call["constant"] = self._constant_among([*arguments, *keywords.values(), result])
                return result if is_method else self._varied(name, result)
            except Exception as error:
                call["raises"] = type(error).__name__
                raise
            finally:
                self._depth -= 1

        return recording

    def _noted(
        self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any], is_method: bool
    ) -> dict[str, Any]:
        given = arguments[1:] if is_method else arguments
        call = {
            "arguments": list(map(_encoded, given)),
            "keywords": {key: _encoded(value) for key, value in keywords.items()},
        }
        calls = self.calls.setdefault(name, [])
        if len(calls) < _MOST_CALLS:
            calls.append(call)
        return call

    def _varied(self, name: str, result: Any) -> Any:
        if self._vary is None:
            return result
        varied = self._vary(result)
        if varied is not result and (type(varied) is not type(result) or varied != result):
            self.varied.add(name)
            self._varied_in_test.add(name)
        return varied

    def pytest_runtest_setup(self) -> None:
        self._varied_in_test = set()
        if hasattr(signal, "alarm"):
            signal.signal(signal.SIGALRM, _give_up)
            signal.alarm(_TEST_SECONDS)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.noticed |= self._varied_in_test

    def run_doctests(self, module: ModuleType) -> None:
        for test in doctest.DocTestFinder().find(module):
            self._varied_in_test = set()
            if doctest.DocTestRunner(verbose=False).run(test, out=lambda _: None).failed:
                self.noticed |= self._varied_in_test


def _give_up(*_: object) -> None:
    pytest.fail("The test took too long.")


def _encoded(value: Any) -> Any:
    """The value's tree in a list of one, or an empty list if it can't be an input."""
    if isinstance(value, Iterator):  # encoding would use it up
        return []
    encoder = InputEncoder(())
    with contextlib.suppress(Unsendable):
        tree = encoder.encode(value)
        return [] if encoder.met_opaque else [tree]
    return []


def _type_name(value: Any) -> str:
    is_lazy = isinstance(value, Iterator) or inspect.isawaitable(value)
    return "lazy" if is_lazy else type(value).__name__


def main() -> None:
    """Serves the order on standard input."""
    order = json.load(sys.stdin)
    sys.path.insert(0, "")
    gradescope_utils.install([])
    recorder = _Recorder(order["variation"], order["mentioned"])
    for name in order["modules"]:
        with contextlib.suppress(Exception, SystemExit):  # a script that wants input, say
            module = importlib.import_module(name)
            recorder.wrap(module)
            recorder.run_doctests(module)
    if order["tests"]:
        options = ["-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "--rootdir=."]
        pytest.main([*options, *order["tests"]], plugins=[recorder])
    record = {"calls": recorder.calls, "free": sorted(recorder.varied - recorder.noticed)}
    with open(sys.argv[1], "w", encoding="utf-8") as file:
        json.dump(record, file)


if __name__ == "__main__":
    main()
