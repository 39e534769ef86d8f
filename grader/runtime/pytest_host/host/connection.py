"""Sends what a test does to a stand-in to the job, and brings back the result.

Plain data is copied in both directions. Any other object stays where it is and crosses as a
*handle*, which the other side wraps in a proxy. `worker/remote/acting.py` and `handles.py` are the
job's side. Nothing that comes from the job is trusted.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import inspect
import io
import os
import sys
from collections.abc import Callable, Iterator
from time import process_time
from types import BuiltinFunctionType, FunctionType, MethodType, TracebackType
from typing import Any, NamedTuple

from grader.model.materials import Materials
from grader.model.results import Failed, Failure
from grader.runtime.pytest_host.host.journal import Journal
from grader.runtime.pytest_host.host.relayed_job import RelayedJob
from grader.runtime.pytest_host.host.surroundings import Surroundings
from grader.runtime.pytest_host.standins.factory import StandInFactory
from grader.runtime.pytest_host.standins.proxies import StandIn, remote_of
from grader.runtime.sandbox.job import Stopped, parse_reply
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.replies import ERROR, OBSERVED, OneOf, require_shape
from grader.runtime.session.staff_code import StaffCode
from grader.wire.decode import Malformed
from grader.wire.encode import Unsendable
from grader.wire.operators import (
    CONSTANT_NAMES,
    FILE_ATTRIBUTES,
    FILE_METHODS,
    STREAMS,
    VALUE_TYPES,
)
from grader.wire.sharing import REFUND_SECONDS, Conversation, Convert
from grader.worker.remote.simple_values import is_simple

ENDLESS = Failure("The test did not end in time. Is a result endless, or does it loop back?")
_print, _input = print, input
_MAX_ECHOED = 4_000_000
# The job imports these modules' functions itself, and needs no callback.
_SENT_BY_NAME = ("builtins", "math", "_operator")
_MESSAGE = {"root": object, "changed": [(int, str, [object])], "dropped": [int]}
_REPLY = OneOf(
    {"message": _MESSAGE, "error?": ERROR, **OBSERVED},
    {"message": _MESSAGE, "callback": OneOf(int, str), **OBSERVED},
    {"unsendable": str},
)


class _Reply(NamedTuple):
    """One parsed line from the job: a result, an exception, or a call back into the test."""

    value: Any  # the result, the exception, or the callback's arguments
    error: dict[str, Any] | None = None  # describes the exception, in the shape `ERROR`
    callback: int | str | None = None  # which of the test's functions to call


class JobLost(BaseException):
    """The job has hung, crashed or sent garbage.

    This is not an `Exception`, so that `pytest.raises(Exception)` can't mistake it for the
    student's.
    """


class Connection(Conversation):
    """The host's side of the conversation with one job."""

    def __init__(self, materials: Materials, staff: StaffCode, job: RelayedJob) -> None:
        super().__init__(materials.provided_modules, staff.provided_module)
        self.materials = materials
        self.journal = Journal(os.path.realpath(staff.open()))
        self.pending_lookup: Callable[[], None] | None = None  # see `method_calls.Method`
        self.job = job
        self.standins = StandInFactory(self)
        self.modules: dict[str, Any] = {}  # the latest stand-in for each imported module
        self.failure: Failure | None = None  # why the job was lost
        self.fault: Exception | None = None  # set if the student's code was not the cause
        self.test = ""  # the id of the running test
        self.asked: set[str] = set()  # the operators and methods that `may_ask` has seen
        self.permitted: list[str] | None = None  # see `Order.permitted`
        # True while a message is handled, when stand-ins must not call the job.
        self.is_busy = False
        self.is_testing = False  # false while pytest is still collecting the tests
        self._lent: dict[int, Any] = {}  # the test's objects that the job has handles for, by id()
        # Set only when building: given a test's id, describes a patch that the job would not see.
        self.find_patch: Callable[[str], str] | None = None
        self.surroundings = Surroundings(job)
        self._sent_surroundings: dict[str, Any] = {}  # the surroundings that the job was last sent
        self._echoed = 0
        self._seconds = self._coding_seconds = 0.0

    def begin(self, seconds: float) -> None:
        """Starts a new CPU budget on both sides."""
        self._seconds, self._echoed, self.pending_lookup = seconds, 0, None
        self.job.request("remote.acting.begin", seconds=seconds)
        self.job.allow(seconds)

    def may_ask(self, question: str) -> bool:
        """Whether the student's own method may answer this operation. See `Order.permitted`."""
        self.asked.add(question)
        return self.permitted is None or question in self.permitted

    def import_module(self, name: str, how: str) -> Any:
        """Imports a module in the sandbox. `how` is "once", "reload" or "afresh"."""
        self.defer_lookup(None)
        seconds = self._seconds
        self._exchange(self.job.require_module, name.partition(".")[0])
        if not self.is_testing:  # a test may have patched `input`, or be capturing the output
            self._exchange(self.job.load, name)
        self.begin(seconds + self.materials.settings.limits.import_seconds)
        try:
            module = self.ask("import", name, how)
            self.journal.note_module(module)
            return module
        finally:
            if not self.failure:
                self.begin(seconds)

    def defer_lookup(self, lookup: Callable[[], None] | None) -> None:
        """Performs any deferred method lookup, and then defers `lookup`."""
        earlier, self.pending_lookup = self.pending_lookup, None
        if earlier:
            earlier()
        self.pending_lookup = lookup

    def ask(self, action: str, *operands: Any) -> Any:
        """Has the job perform an action, and returns its result or raises its exception.

        Meanwhile the student's code may call back into the test, as through a function argument or
        `input`.
        """
        if self.pending_lookup:
            self.defer_lookup(None)
        if self.failure:
            raise JobLost
        if self.find_patch:
            self.refuse(self.find_patch(self.test))
        surroundings = self.surroundings.now()
        surroundings["print_is_patched"] = self._patched("print") is not _print
        surroundings["input_is_patched"] = self._patched("input") is not _input
        try:
            simple = self._simple_call(action, operands)
            message = simple or self.pack(operands)
            self.is_busy = True
            step = self.journal.begin(self.test, action, operands, can_wait=simple is not None)
        except Unsendable as problem:
            raise TypeError(f"An argument {problem}.") from None
        finally:
            self.is_busy = False
        interruptions: list[BaseException] = []
        value, error, _ = self._exchange(self._act, action, message, surroundings, interruptions)
        if interruptions:
            raise interruptions[0]
        if error:
            raise value
        if step:
            self.journal.end(step, value)
        return value

    def _act(
        self,
        action: str,
        message: Any,
        surroundings: dict[str, Any],
        interruptions: list[BaseException],
    ) -> _Reply:
        """Sends an action, and serves the job's callbacks until the action has ended."""
        changed = {} if surroundings == self._sent_surroundings else surroundings
        self._sent_surroundings = surroundings
        if self.surroundings.seeded:
            self.surroundings.pass_on_seed()
        self.job.request("remote.acting.act", action=action, message=message, surroundings=changed)
        reply = self._receive(interruptions)
        while reply.callback is not None:
            self._answer(reply.callback, reply.value, interruptions)
            reply = self._receive(interruptions)
        if reply.error:
            if not issubclass(type(reply.value), BaseException):
                raise Malformed("not an exception")
            vars(reply.value)["__student__"] = reply.error
            BaseException.with_traceback(reply.value, None)
        return reply

    def _simple_call(self, action: str, operands: tuple[Any, ...]) -> tuple[Any, ...] | None:
        """A fast form of the message, for a call with only simple arguments. None for other calls.

        It can't be used while the two sides share mutable data, whose changes go with every
        message.
        """
        if self.shared or action not in ("call", "method") or operands[-1]:
            return None
        remote = remote_of(operands[0])
        if remote and all(map(is_simple, operands[-2])):
            return (remote.number, *operands[1:])
        return None

    def refuse(self, deed: str) -> None:
        """Ends the run with "A test can't <deed>", unless `deed` is empty.

        A test can't catch this.
        """
        if deed:
            self.failure = Failure(f"A test can't {deed} through stand-ins.")
            raise JobLost

    def pack(self, value: Any) -> dict[str, Any]:
        """Encodes a value as a message. Stand-ins can't call the job meanwhile."""
        with self._busy():
            return super().pack(value)

    def unpack(self, message: dict[str, Any]) -> Any:
        """Decodes a message from the job. Raises Malformed if no honest job could have sent it."""
        try:
            with self._busy():
                return super().unpack(message)
        except (Malformed, MemoryError):
            raise
        except Exception as error:
            raise Malformed(f"{type(error).__name__}: {error}"[:200]) from error

    def stays(self, value: Any) -> bool:
        """Whether a value is sent as a handle, even though it could be copied."""
        kind = type(value)
        if kind in VALUE_TYPES.values():
            return False
        # A copy of a container's subclass would lack its methods, which some right answers call. A
        # named tuple of a provided module is the exception, since the job has that class too.
        is_copied = kind.__module__ in self.provided and hasattr(kind, "_fields")
        is_subclass = issubclass(kind, list | tuple | dict | set) and not is_copied
        is_array = kind.__name__ == "ndarray"  # numeric arrays are copied before this is asked
        return is_subclass or is_array or issubclass(kind, type | BaseException | StandIn)

    def handle(self, value: Any, write: Convert) -> Any:
        """The handle that the job gets for an object that can't be copied."""
        number = self.standins.number_of(value)
        if number is not None:
            return ["yours", number]
        if id(value) in CONSTANT_NAMES:
            return ["constant", CONSTANT_NAMES[id(value)]]
        if isinstance(value, TracebackType):  # an argument of `__exit__`
            return ["nothing"]
        number = id(value)
        self._lent[number] = value
        if isinstance(value, type):
            is_exception = issubclass(value, BaseException)
            is_standard = value.__module__.partition(".")[0] in sys.stdlib_module_names
            is_known = is_standard if is_exception else value in VALUE_TYPES.values()
            if is_known or value.__module__ in self.provided:
                return ["class", value.__module__, value.__name__]
            if is_exception:
                return ["exception class", number, value.__name__, write(value.__bases__)]
        if isinstance(value, BaseException):
            arguments = tuple(
                a if remote_of(a) or isinstance(a, int | float) else str(a) for a in value.args
            )
            return ["exception", number, write((type(value), arguments))]
        if isinstance(value, io.IOBase):
            use = functools.partial(_use_file, value)
            return ["file", number, isinstance(value, io.TextIOBase), write(use)]
        if type(value) is BuiltinFunctionType and value.__module__ in _SENT_BY_NAME:
            return ["standard", number, value.__module__, value.__name__]
        if callable(value):
            doc = value.__doc__ if isinstance(value.__doc__, str) else None
            name = str(getattr(value, "__name__", "function"))
            return ["function", number, name, doc, _parameters(value)]
        if isinstance(value, Iterator):
            return ["iterator", number, write(value.__next__)]
        if type(value) is object:
            return ["token", number]
        raise Unsendable(
            f"is a {type(value).__name__}, but only plain data, instances of provided classes, "
            "files and functions can be handed to the student's code"
        )

    def resolve(self, body: Any, read: Convert) -> Any:
        """The object that a handle from the job refers to: the test's own, or else a stand-in."""
        if body[0] == "stream" and body[1] in STREAMS:
            return getattr(sys, body[1])
        return self._lent[body[1]] if body[0] == "yours" else self.standins.resolve(body, read)

    @contextlib.contextmanager
    def _busy(self) -> Iterator[None]:
        """Wraps the encoding or decoding of a message.

        The job spends about as long on the same message, and should not be charged for that. So the
        grader's limit on the job is renewed whenever enough such time has added up.
        """
        self.is_busy, start = True, process_time()
        try:
            yield
        finally:
            self.is_busy = False
        self._coding_seconds += process_time() - start
        if self._coding_seconds > REFUND_SECONDS:
            self._coding_seconds = 0
            self.job.allow(self._seconds)

    def _exchange(self, talk: Callable[..., Any], *arguments: Any) -> Any:
        """Calls `talk`. Any error becomes `JobLost`, as the sides are then out of sync."""
        if self.failure:
            raise JobLost
        try:
            answer = talk(*arguments)
        except Failed as failed:
            self.failure = failed.failure
        except (Stopped, Malformed, RecursionError):
            self.failure = self.job.why_unreadable()
        except MemoryError:
            self.failure = ENDLESS
        except Exception as error:
            self.fault, self.failure = error, Failure("Grading broke.")
        if self.failure:
            raise JobLost
        return answer

    def _receive(self, interruptions: list[BaseException]) -> _Reply:
        """Reads the job's next reply, and echoes what the student's code printed."""
        reply = parse_reply(self.job.line())
        if len(reply) == 1 and "simple" in reply and is_simple(reply["simple"]):
            return _Reply(reply["simple"])
        require_shape(reply, _REPLY)
        if "unsendable" in reply:
            raise Failed(Failure(f"The result {strip_addresses(reply['unsendable'])}."))
        for key, stream in (("printed", sys.stdout), ("stderr", sys.stderr)):
            if key in reply and self._echoed < _MAX_ECHOED:
                self._echoed += len(reply[key])
                try:
                    stream.write(reply[key])
                except Exception as error:  # the stream is the test's, and may refuse the text
                    interruptions.append(error)
        return _Reply(self.unpack(reply["message"]), reply.get("error"), reply.get("callback"))

    def _answer(self, target: int | str, call: Any, interruptions: list[BaseException]) -> None:
        """Runs the test's function that the student's code has called, and sends back the result.

        `interruptions` gains any exception that must reach the test even if student code catches
        it.
        """
        function = self._function(target)
        if type(call) is not tuple or list(map(type, call)) != [tuple, tuple]:
            raise Malformed("not a call")
        arguments, keywords = call
        try:
            message, raised = self.pack(function(*arguments, **dict(keywords))), False
        except BaseException as error:
            if self.failure:
                raise
            if not isinstance(error, Exception) or isinstance(error, AssertionError):
                interruptions.append(error)  # an `except` in student code must not hide this
            try:
                message, raised = self.pack(error), True
            except (Unsendable, ValueError):  # the exception's arguments can't be sent
                message, raised = self.pack(type(error).__new__(type(error))), True
        self.job.request("answer", message=message, raised=raised)

    def _function(self, target: int | str) -> Any:
        match target:
            case "input" | "print":
                return self._patched(target)
            case "stdin":
                return functools.partial(_use_file, sys.stdin)
            case int() if target in self._lent:
                return self._lent[target]
        raise Malformed("nothing was lent by that name")

    def _patched(self, name: str) -> Any:
        """The test's `input` or `print`, which it may patch in `builtins` or in a module."""
        for module in self.modules.values():
            if module.__here__.get(name):
                return module.__here__[name]
        return getattr(builtins, name)


def _parameters(function: Any) -> list[list[Any]] | None:
    """Each parameter's name and kind, and whether it has a default. A default may be secret."""
    if type(function) not in (FunctionType, MethodType):
        return None
    try:
        parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
    except ValueError:  # some callables have no signature
        return None
    return [[p.name, int(p.kind), p.default is not p.empty] for p in parameters]


def _use_file(file: Any, name: str, arguments: Any = None, keywords: Any = None) -> Any:
    """Lets the job use a test's file: reads an attribute, or calls a method.

    For a method without `arguments`, it only says whether the file has that method.
    """
    if name in FILE_ATTRIBUTES:
        return getattr(file, name)
    if name not in FILE_METHODS:
        raise AttributeError(name)
    if arguments is None:
        return hasattr(file, name)
    return getattr(file, name)(*arguments, **keywords)
