"""Does to the student's real objects whatever a pytest test does to their stand-ins.

Staff's tests run outside the sandbox, in a process called the *host*. When a test calls
`stack.push(1)` on a stand-in, `runtime/pytest_host/host/connection.py` requests `act` with an
action from `_ACTIONS`, such as "method". `act` performs the action and replies with the result or
the exception. `Handles` encodes those values, and numbers the objects that cannot be copied.

A request also carries the test's *surroundings*: process-wide state that a test may change, such as
the working folder or a patched `input`. Each `_follow_...` function copies one such change into
this process, so that student code behaves as if it ran inside the test.
"""

from __future__ import annotations

import builtins
import contextlib
import copy
import functools
import importlib
import os
import random
import sys
import threading
from collections.abc import Callable, Iterator
from time import process_time
from types import ModuleType
from typing import Any

from grader.wire.encode import MAX_BYTES, Unsendable, encoding_error
from grader.wire.sharing import REFUND_SECONDS
from grader.worker import budget, channel, job, setup, tracebacks
from grader.worker.remote import descriptors, handles
from grader.worker.remote.lent_files import LentText
from grader.worker.remote.simple_values import is_simple, simple_line

_print, _input = print, input
_callback_lock = threading.RLock()  # the student's threads call back one at a time
_surroundings: dict[str, Any] = {}
"""The host's state at the last request. See `runtime/pytest_host/host/surroundings.py`."""
_environment = dict(os.environ)
_USUAL_RECURSION_LIMIT = _student_recursion_limit = sys.getrecursionlimit()


class _CpuBudget:
    """A test's CPU budget. Time spent encoding and decoding values is refunded."""

    def __init__(self) -> None:
        # The CPU time at which the budget ends, and the seconds that have yet to be refunded.
        self._runs_out = self._owed = 0.0

    def open(self, seconds: float) -> None:
        """Starts a new budget."""
        self._runs_out, self._owed = process_time() + seconds, 0
        budget.allow(seconds)

    @contextlib.contextmanager
    def refunded(self) -> Iterator[None]:
        """Refunds the CPU time that the block takes."""
        start = process_time()
        yield
        now = process_time()
        self._owed += now - start
        # Restarting the timer has a cost, so small refunds are saved up.
        if self._owed > REFUND_SECONDS and self._runs_out + self._owed > now:
            self.open(self._runs_out + self._owed - now)


def _import(name: str, how: str) -> Any:
    if how == "reload":
        return importlib.reload(sys.modules[name])
    if how == "afresh":
        sys.modules.pop(name, None)
    return importlib.import_module(name)


def _attribute(target: Any, name: str) -> Any:
    # Return a copy of the namespace, so that the two processes need not keep the real dict in step.
    if name == "__dict__" and isinstance(target, type | ModuleType):
        return {key: value for key, value in vars(target).items() if key != "__builtins__"}
    return getattr(target, name)


def _call_method(target: Any, name: str, arguments: Any, keywords: Any) -> Any:
    return getattr(target, name)(*arguments, **dict(keywords))


def _special(target: Any, name: str, *operands: Any) -> Any:
    """Calls a special method, such as `__add__`, looked up on the class as an operator would."""
    if name == "__contains__":
        return operands[0] in target
    method = getattr(type(target), name, None)
    return method(target, *operands) if method else NotImplemented


def _signature(target: Any) -> Any:
    """A signature as plain data.

    A default or annotation is `(value,)`, or `()` if there is none.
    """
    import inspect

    def given(value: Any) -> tuple[Any, ...]:
        return () if value is inspect.Parameter.empty else (value,)

    signature = inspect.signature(target)
    return given(signature.return_annotation), *(
        (p.name, int(p.kind), given(p.default), given(p.annotation))
        for p in signature.parameters.values()
    )


@functools.cache
def _event_loop() -> Any:
    """The one loop for all calls, since an object may keep a task or a queue between them."""
    import asyncio

    return asyncio.new_event_loop()


_ACTIONS: dict[str, Callable[..., Any]] = {
    "import": _import,
    "getattr": _attribute,
    "setattr": setattr,
    "delattr": delattr,
    "dir": dir,
    "hash": hash,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "plain": handles.plain,
    "signature": _signature,
    "flags": lambda function: function.__code__.co_flags,
    "call": lambda target, arguments, keywords: target(*arguments, **dict(keywords)),
    "method": _call_method,
    "await": lambda target: _event_loop().run_until_complete(target),
    "special": _special,
}


def _follow_print(is_patched: bool) -> None:
    builtins.print = _callback("print") if is_patched else _print


def _follow_stdin(_: object) -> None:
    """Replaces any `sys.stdin` or `input` that student code has set, as the test's patch would."""
    sys.stdin, builtins.input = _stdin, _read_line


def _follow_folder(folder: str) -> None:
    os.chdir(folder if os.path.isdir(folder) else setup.folder)


def _follow_argv(argv: list[str] | None) -> None:
    sys.argv = argv or [""]


def _follow_environment(changes: dict[str, str | None]) -> None:
    """`changes` has the variables that the test has set, and None for those that it removed."""
    for name in _surroundings.get("environment", {}).keys() | changes.keys():
        value = changes.get(name, _environment.get(name))
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _follow_recursion_limit(change: int) -> None:
    """Applies the test's change. Raising the limit never lowers a higher limit of the student's."""
    global _student_recursion_limit
    if not _surroundings.get("recursion_limit"):
        _student_recursion_limit = sys.getrecursionlimit()
    asked = _USUAL_RECURSION_LIMIT + change
    sys.setrecursionlimit(asked if change < 0 else max(asked, _student_recursion_limit))


_FOLLOWERS: dict[str, Callable[[Any], None]] = {
    "print_is_patched": _follow_print,
    "input_is_patched": _follow_stdin,
    "stdin": _follow_stdin,
    "captures_descriptors": descriptors.capture,
    "folder": _follow_folder,
    "argv": _follow_argv,
    "environment": _follow_environment,
    "recursion_limit": _follow_recursion_limit,
}


def begin(seconds: float) -> None:
    """Starts a test's CPU budget."""
    _handles.provided = (
        setup.provided
    )  # the fork server may have imported this module before any job
    _cpu_budget.open(seconds)


def follow_seed(library: str, state: tuple[Any, ...]) -> None:
    """Copies the generator's state after a test has called `random.seed` or NumPy's `seed`."""
    if library == "random":
        random.setstate(state)
    elif "numpy" in sys.modules:
        importlib.import_module(library).set_state(state)


def act(action: str, message: Any, surroundings: dict[str, Any]) -> None:
    """Performs one action on a student's object, and replies with the result or the exception."""
    for name, value in surroundings.items():
        # Apply only what the test has changed, so that the student's own changes are not undone.
        if value != _surroundings.get(name):
            _FOLLOWERS[name](value)
    _surroundings.update(surroundings)
    try:
        _send({}, _ACTIONS[action](*_unpack(message)))
    except Unsendable as problem:
        channel.send({"unsendable": str(problem)})
    except BaseException as error:
        _send({"error": tracebacks.describe(error)}, error)


def _unpack(message: dict[str, Any] | tuple[Any, ...]) -> Any:
    if isinstance(message, tuple):  # the fast form: an object's number, and simple arguments
        return (_handles.resolve(["yours", message[0]], _unpack), *message[1:])
    with _cpu_budget.refunded():
        return _handles.unpack(message)


def _send(reply: dict[str, Any], value: Any) -> None:
    # Shortcut: with a simple result, no shared objects and no output, nothing else needs sending.
    if not reply and not _handles.shared and is_simple(value):
        reply = descriptors.printed()
        if not reply:
            return channel.send_line(simple_line(value))
    with _cpu_budget.refunded():
        try:
            reply["message"] = _handles.pack(value)
        except Exception as error:
            raise encoding_error(error) from None
        for name, text in descriptors.printed().items():
            reply[name] = reply.get(name, "") + text
        line = channel.to_json(reply).encode() + b"\n"
    if len(line) > MAX_BYTES:
        raise Unsendable(f"is larger than {MAX_BYTES // 1_000_000} MB")
    channel.send_line(line)


def _callback(target: int | str) -> Callable[..., Any]:
    """Makes a function that calls back into the host, and returns or raises what the host did.

    `target` is the number of a test's function, or "print", "input" or "stdin". The test's function
    may itself use the student's objects, so requests are served while waiting.
    """

    def function(*arguments: Any, **keywords: Any) -> Any:
        with _callback_lock:
            _send({"callback": target}, (arguments, tuple(keywords.items())))
            request = channel.receive()
            while request[0] != "answer":
                job.perform(request)
                request = channel.receive()
            answer = request[1]
            value = _unpack(answer["message"])
        if answer["raised"]:
            raise value
        return value

    return function


def _read_line(*arguments: Any, **keywords: Any) -> Any:
    """Replaces `input`. It asks the test, unless student code has set its own `sys.stdin`."""
    is_own = sys.stdin is not _stdin and not _surroundings["input_is_patched"]
    return (_input if is_own else _callback("input"))(*arguments, **keywords)


_cpu_budget = _CpuBudget()
_handles = handles.Handles(_callback)
_stdin = LentText(_callback("stdin"))
