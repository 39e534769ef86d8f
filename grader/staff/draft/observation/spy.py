"""A program that runs the staff's tests on their solution, and records the calls that they make.

Run it in the folder with the files. It reads its settings as JSON on standard input, and writes
the record to the file that its argument names.

calls.py starts this program for `grader new --from`. Each function and method of the solution is
wrapped, and only calls made directly by a test are recorded. A run may apply one *variation*,
such as reversing every returned list. The record's `free` then lists the functions whose results
were varied without any test failing.
"""

from __future__ import annotations

import contextlib
import copy
import doctest
import functools
import importlib
import inspect
import io
import json
import math
import os
import pickle
import reprlib
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import FunctionType, GeneratorType, ModuleType
from typing import Any

import pytest

from grader.staff.draft.observation import margins
from grader.staff.draft.observation.variations import (
    ANY_ERROR,
    PRINTING,
    UNEQUAL,
    VARIATIONS,
    differs,
    unequal,
)
from grader.wire.encode import Unsendable
from grader.wire.inputs import InputEncoder
from grader.worker.remote import gradescope_utils, programs

_MOST_CALLS = 2000  # of one function
_MOST_PRINTED = 1000  # characters of one call
_TEST_SECONDS = 60
_PLAIN = (int, float, str)

Noted = dict[str, Any]


class _CallSpy:
    """Wraps the solution's functions and methods. As a pytest plugin, sees which tests fail."""

    def __init__(
        self, variation: str, mentioned: list[str], files: list[str], seconds: float
    ) -> None:
        self.calls: dict[str, list[Noted]] = {}
        self.varied: set[str] = set()
        self.noticed: set[str] = set()  # functions whose varied result made a test fail
        self.tried: dict[str, int] = {}  # the most values that one result was compared with
        self.margins: dict[str, list[tuple[float, float]]] = {}  # a number, and its allowed error
        self.opened: dict[str, set[str]] = {
            "by_solution": set(),
            "by_tests": set(),
            "overwrote": set(),  # the solution did, before it had read the file
        }
        self.slowest = 0.0  # the CPU seconds of the slowest test, or of one docstring's examples
        self._folder = os.getcwd() + os.sep
        self._present = {path.as_posix() for path in Path().rglob("*")}
        self._generators: list[tuple[GeneratorType[Any, Any, Any], Noted]] = []
        self._variation = variation
        self._seconds = seconds  # of CPU time for each test, or 0 for no limit
        self._endless: set[str] = set()  # functions that were varied in a test that did not end
        self._varied_in_test: set[str] = set()
        # How many recorded calls are under way. Above 0, the solution is calling itself.
        self._depth = 0
        self._mentioned = set(mentioned)
        self._files = set(map(os.path.abspath, files))
        self._constants: dict[tuple[type, Any], str] = {}  # their names, by type and value
        self._last_calls: dict[int, tuple[object, Noted]] = {}  # of each object, by its id()

    def wrap(self, module: ModuleType) -> None:
        self._note_constants(module)
        for name, value in list(vars(module).items()):
            is_own = str(getattr(value, "__module__", "")).startswith(module.__name__)
            if is_own and isinstance(value, type) and not issubclass(value, BaseException):
                self._wrap_class(name, value)
            elif is_own and not isinstance(value, type) and callable(value):
                setattr(module, name, self._recording(name, value))

    def reload(
        self, module: ModuleType, usual: Callable[..., ModuleType] = importlib.reload
    ) -> Any:
        """Takes the place of `importlib.reload`, which would undo the wrapping."""
        usual(module)
        if module.__file__ in self._files:
            self.wrap(module)
        return module

    def _wrap_class(self, class_name: str, kind: type) -> None:
        self._note_constants(kind)
        for name, member in list(vars(kind).items()):
            label = f"{class_name}.{name}"
            if isinstance(member, FunctionType) and name not in ("__getattr__", "__setattr__"):
                setattr(kind, name, self._recording(label, member, is_method=True))
            elif isinstance(member, property) and member.fget:
                read = self._recording(label, member.fget, is_method=True)
                setattr(kind, name, member.getter(read))
        self._watch_attributes(class_name, kind)

    def _watch_attributes(self, class_name: str, kind: Any) -> None:
        """Records a test's reading of an attribute as the call of a method."""
        usual = kind.__getattribute__

        def read(instance: object, name: str) -> Any:
            if name not in self._mentioned or not self._is_called_by_test():
                return usual(instance, name)
            member = inspect.getattr_static(kind, name, None)
            if hasattr(member, "__get__") and not inspect.ismemberdescriptor(member):
                return usual(instance, name)
            label = f"{class_name}.{name}"
            return self._call(label, lambda it: usual(it, name), (instance,), {}, is_method=True)

        kind.__getattribute__ = read

    def _is_called_by_test(self) -> bool:
        """Whether the running call comes from no code of the solution's, such as a generator."""
        if self._depth:
            return False
        frame = sys._getframe()
        while frame.f_globals is globals() and frame.f_back:
            frame = frame.f_back
        return frame.f_code.co_filename not in self._files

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
            is_skipped = self._depth or len(self.calls.get(name, ())) >= _MOST_CALLS
            if is_skipped or not self._is_called_by_test():
                return function(*arguments, **keywords)
            return self._call(name, function, arguments, keywords, is_method)

        return recording

    def _call(
        self,
        name: str,
        function: Callable[..., Any],
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        is_method: bool,
    ) -> Any:
        """Makes a call of the test's, and notes it."""
        self._depth += 1
        call = self._noted(name, arguments, keywords, is_method)
        before = _state(arguments[0]) if is_method else {}
        start = time.process_time()
        try:
            with self._printing(name, call):
                result = function(*arguments, **keywords)
            call.update(gives=_type_name(result), seconds=time.process_time() - start)
            with contextlib.suppress(Exception):  # as for a generator, which is not to be used up
                call["result"] = _encoded(copy.deepcopy(result))
            if isinstance(result, GeneratorType):
                self._generators.append((result, call))
            if not is_method:
                call["arguments_after"] = list(map(_encoded, arguments))
            call["constant"] = self._constant_among([*arguments, *keywords.values(), result])
            return self._varied(name, result)
        except Exception as error:
            call["raises"] = type(error).__name__
            if self._variation == ANY_ERROR:
                self._note_varied(name)
                raise Exception(*error.args) from None
            raise
        finally:
            after = _state(arguments[0]) if is_method else {}
            call["changed"] = [key for key, old in before.items() if after.get(key, old) != old]
            self._depth -= 1

    @contextlib.contextmanager
    def _printing(self, name: str, call: Noted) -> Iterator[None]:
        """Holds back what a call prints, to note it and pass it on, perhaps varied."""
        held = io.StringIO()
        try:
            with contextlib.redirect_stdout(held):
                yield
        finally:
            printed = varied = held.getvalue()
            call["printed"] = printed[:_MOST_PRINTED]
            if self._variation in PRINTING:
                arguments = json.dumps([call["arguments"], call["keywords"]])
                varied = PRINTING[self._variation](printed, arguments)
            if varied != printed:
                self._note_varied(name)
            if varied:
                sys.stdout.write(varied)

    def _noted(
        self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any], is_method: bool
    ) -> Noted:
        """Starts the record of a call, and marks the last call on any object it uses as
        followed.
        """
        given = arguments[1:] if is_method else arguments
        call: Noted = {
            "arguments": list(map(_encoded, given)),
            "keywords": {key: _encoded(value) for key, value in keywords.items()},
        }
        for value in (*arguments, *keywords.values()):
            if id(value) in self._last_calls:
                self._last_calls[id(value)][1]["is_followed"] = True
        calls = self.calls.setdefault(name, [])
        if len(calls) < _MOST_CALLS:
            calls.append(call)
            if is_method:
                _, last = self._last_calls.get(id(arguments[0]), (None, {}))
                call["member"] = name.rpartition(".")[2]
                call["earlier"] = sorted({*last["earlier"], last["member"]}) if last else []
                self._last_calls[id(arguments[0])] = arguments[0], call
        return call

    def _varied(self, name: str, result: Any) -> Any:
        """The result as the test gets it, with this run's variation applied."""

        def note(count: int) -> None:
            self.tried[name] = max(count, self.tried.get(name, 0))

        if name in self._endless:  # or every further test might have to be waited for
            return result
        if self._variation == margins.MARGIN:
            return margins.watched(result, functools.partial(self._note_margin, name))
        if self._variation == UNEQUAL:
            varied = unequal(result, lambda: not self._depth, note)
        else:
            varied = VARIATIONS.get(self._variation, lambda same: same)(result)
        if differs(result, varied):
            self._note_varied(name)
        return varied

    def _note_margin(self, name: str, number: float, error: float) -> None:
        if not self._depth:
            self.margins.setdefault(name, []).append((number, error))

    def _note_varied(self, name: str) -> None:
        self.varied.add(name)
        self._varied_in_test.add(name)

    def note_unfinished_generators(self) -> None:
        for generator, call in self._generators:
            call["is_unfinished"] = generator.gi_frame is not None

    def note_opened(self, event: str, arguments: tuple[Any, ...]) -> None:
        """An audit hook, which notes each file that is opened, and whether the solution did so."""
        if event == "subprocess.Popen":  # no hook sees which files a program opens
            self.opened["by_tests"] |= self._present
        elif event == "open" and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0])).removeprefix(self._folder)
            path = path.replace(os.sep, "/")
            callers = {
                frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())
            }
            opener = "by_solution" if callers & self._files else "by_tests"
            if opener == "by_solution" and arguments[2] & os.O_TRUNC:
                opener = opener if path in self.opened[opener] else "overwrote"
            self.opened[opener].add(path)

    @contextlib.contextmanager
    def _one_test(self) -> Iterator[None]:
        """Times a test, and fails a test that doesn't end."""
        self._varied_in_test = set()
        start = _cpu_seconds()
        _set_timers(_TEST_SECONDS, self._seconds)
        try:
            yield
        finally:
            _set_timers(0, 0)
            self.slowest = max(self.slowest, _cpu_seconds() - start)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self) -> Iterator[None]:
        with self._one_test():
            yield

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.noticed |= self._varied_in_test

    def run_doctests(self, module: ModuleType) -> None:
        for test in doctest.DocTestFinder().find(module):
            with self._one_test():
                runner = doctest.DocTestRunner(verbose=False)
                has_failed = runner.run(test, out=lambda _: None).failed
            if has_failed or self._variation == UNEQUAL:  # an example compares the whole text
                self.noticed |= self._varied_in_test

    def give_up(self, *_: object) -> None:
        self._endless |= self._varied_in_test
        self.noticed |= self._varied_in_test
        raise TimeoutError("The test took too long.")


def _cpu_seconds() -> float:
    """The CPU time of this process, and of the programs that the tests have run."""
    return time.process_time() + sum(os.times()[2:4])


def _set_timers(seconds: float, cpu_seconds: float) -> None:
    if hasattr(signal, "setitimer"):  # Windows has none
        signal.setitimer(signal.ITIMER_REAL, seconds)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


def _state(instance: object) -> dict[str, object]:
    """A snapshot of each attribute."""
    attributes = vars(instance) if "__dict__" in dir(type(instance)) else {}
    return {name: _snapshot(value) for name, value in attributes.items()}


def _snapshot(value: Any) -> object:
    """What differs once the value has changed, however deep the change lies."""
    with contextlib.suppress(Exception):
        return pickle.dumps(value)
    return reprlib.repr(value), len(value) if isinstance(value, dict | list | set) else 0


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
    """Runs the tests with the settings on standard input."""
    order = json.load(sys.stdin)
    sys.path.insert(0, "")
    gradescope_utils.install([])
    programs.install(order["tests"])
    spy = _CallSpy(order["variation"], order["mentioned"], order["files"], order["seconds"])
    vars(importlib)["reload"] = spy.reload
    if order["variation"] == margins.MARGIN:
        vars(math)["isclose"] = margins.isclose
    if not order["variation"]:
        sys.addaudithook(spy.note_opened)
    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, spy.give_up)
        signal.signal(signal.SIGPROF, spy.give_up)
    for name in order["modules"]:
        with contextlib.suppress(Exception, SystemExit):  # a script that wants input, say
            module = importlib.import_module(name)
            spy.wrap(module)
            spy.run_doctests(module)
    if order["tests"]:
        options = ["-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider", "--rootdir=."]
        # With `sys`, tests can read `sys.stdout.getvalue()`, as under `unittest --buffer`.
        pytest.main([*options, "--capture=sys", *order["tests"]], plugins=[spy])
    spy.note_unfinished_generators()
    record = {
        "calls": {} if order["variation"] else spy.calls,
        "free": sorted(spy.varied - spy.noticed),
        "tried": spy.tried,
        "opened": {opener: sorted(paths) for opener, paths in spy.opened.items()},
        "slowest": spy.slowest,
        "margins": spy.margins,
    }
    with open(sys.argv[1], "w", encoding="utf-8") as file:
        json.dump(record, file, default=float)


if __name__ == "__main__":
    main()
