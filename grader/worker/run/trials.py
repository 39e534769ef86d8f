"""Runs a check's lines of Python on the student's code, and replies with what each line did.

`runtime/checks/trials/running.py` requests `run`, after the student's names have been loaded into
`namespace`. An *action* is one line from the spec, such as `double(n)`. A *step* is an action with
values for its names, such as n = 3. A *trial* is a list of steps that share their variables. Each
step gets one line of JSON in reply, such as `{"value":6}`. This module never judges a reply, since
student code can forge replies.

There are three modes. In "call", each trial is one call. In "series", a trial makes an object named
`it` and then uses the object. In "transcript", the lines run as at Python's interactive prompt.
"""

from __future__ import annotations

import marshal
import sys
from binascii import crc32
from types import CoroutineType
from typing import TYPE_CHECKING, Any

from grader.wire.encode import MAX_BYTES, Encoder, Unsendable, fields_of, safe_repr
from grader.wire.functions import without_functions
from grader.wire.inputs import InputDecoder, step_values
from grader.wire.own_objects import FieldsEncoder
from grader.worker import budget, chance, channel, setup, shown_calls, streams, tracebacks
from grader.worker.imports import namespace
from grader.worker.pictures import watching
from grader.worker.run import comparing, stateless, stepping

if TYPE_CHECKING:
    from grader.worker.run.typist import Typist

# The number of the action that begins a trial, with fresh variables and a new random seed.
_FIRST = 0
_TOP_LEVEL_AWAIT = 0x2000  # ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, without importing ast
_SMALL = 1 << 150  # an int below this is sent as a plain JSON number
_SHORT_LIST = 100
_ONLY_INT = frozenset({int})
# How many characters of output a reply carries when the check does not judge printing.
_UNJUDGED_OUTPUT = 2000
_CONSTANT_LINES = {
    None: b'{"value":null}\n',
    True: b'{"value":true}\n',
    False: b'{"value":false}\n',
}
_TOO_LARGE = f'{{"unsendable":"is larger than {MAX_BYTES // 1_000_000} MB"}}\n'


def run(
    mode: str,
    actions: list[dict[str, Any]],
    steps: bytes,
    files: dict[int, dict[str, str | bytes | None]],
    stdin: dict[int, str | None],
    guarded: list[str],
    stops_at_error: bool,
    seconds: float,
    survey: bool = False,
    traced: list[str] | None = None,
    **reporting: Any,
) -> None:
    """Runs each of the marshalled `steps`, and replies to each.

    A step is `(instance, number, values, seed)`: which set of variables it uses, the index of its
    action, the values for the action's names, and a random seed.

    `files` and `stdin` are keyed by a step's index. The files are written before that step, and the
    input applies from that step on. An input of None means that a player (staff's code in the
    grader) types each line. `guarded` names the comparisons at which a student's `__eq__` is
    ignored. `seconds` is the CPU budget. A `survey` is a run of the reference, whose replies add
    facts that building needs. The last step reports the lines that it runs in the `traced` files.
    `reporting` has options for `_Reporter`.
    """
    namespace["_grader_compare"] = comparing.compare
    comparing.guard(guarded, survey)
    table = [_Action(mode, survey, **action) for action in actions]
    reporter = _Reporter(table, mode, survey, bool(files), **reporting)
    if traced:
        last = table[marshal.loads(steps)[-1][1]]
        last.tracer, last.is_plain = stepping.Tracer(traced), False
    if stdin:
        reporter.add_typist(table)
    is_brief, send_line = reporter.is_brief, channel.send_line
    flush, out, err = streams.flush, streams.out, streams.err
    scopes: dict[int, dict[str, Any]] = {}
    scope = namespace
    budget.allow(seconds)
    for index, (instance, number, values, seed) in enumerate(marshal.loads(steps)):
        action = table[number]
        # Plain values arrive as a list. A tuple wraps values that still need decoding.
        if type(values) is tuple:
            values = _decoded(values[0])
        if files and index in files:
            reporter.lay(files[index])
        if reporter.typist and index in stdin:
            reporter.typist.unread = stdin[index]
        if number == _FIRST:
            chance.seed_when_needed(seed)
        if not action.function:
            if number == _FIRST:
                scopes[instance] = dict(namespace)
                _drop_output()
            scope = scopes[instance]
            # The step that should have made the object raised, so skip the rest of the trial.
            if mode == "series" and number != _FIRST and "it" not in scope:
                send_line(b"{}\n")
                continue
            if values:
                scope.update(zip(action.names, values, strict=True))
        if not action.is_plain:
            reporter.prepare(action)
        try:
            result = action.function(*values) if action.function else eval(action.code, scope)
            if type(result) is CoroutineType:
                import asyncio

                result = asyncio.run(result)
            if mode == "transcript" and result is not None:
                scope["_"] = result
            if not (action.has_result or action.draws):
                result = None
            # The commonest replies take a shortcut, since a class makes millions of them.
            kind = type(result)
            is_small = kind is bool or result is None or (kind is int and abs(result) < _SMALL)
            if action.is_plain and is_small:
                if not is_brief:
                    flush()
                if is_brief or not (out.kept or err.kept or shown_calls.calls):
                    send_line(
                        b'{"value":%d}\n' % result if kind is int else _CONSTANT_LINES[result]
                    )
                    continue
            reply = reporter.returned(action, result)
        except BaseException as error:
            if action.tracer:
                sys.settrace(None)
            reply = reporter.raised(error)
        reporter.send(action, reply, values, scope)
        if stops_at_error and "value" not in reply:
            return  # the check is lost


class _Action:
    """One line of a check, compiled, with what is to be reported of it."""

    def __init__(
        self,
        mode: str,
        survey: bool,
        *,
        source: str,
        names: list[str],
        has_result: bool,
        has_repr: bool,
        prints: bool,
        writes: bool,
        watched: list[int],
        draws: str,
    ) -> None:
        try:
            self.code = compile(source, "<check>", "eval", _TOP_LEVEL_AWAIT, True)
        except SyntaxError:  # a statement, which runs as it would at the interactive prompt
            self.code = compile(f"{source}\n", "<check>", "single", _TOP_LEVEL_AWAIT, True)
        stateless.note(self.code)
        self.function = eval(self.code, namespace) if mode == "call" else None
        # `watched` has the positions of the arguments to report after the step, which shows
        # mutation. `draws` is non-empty if the step's figure is judged, and "result" if the figure
        # counts as the step's value.
        self.names, self.watched, self.draws = names, watched, draws
        # Whether to report the value, its `repr`, the printed output and the written files.
        self.has_result, self.has_repr = has_result, has_repr
        self.prints, self.writes = prints, writes
        # A bare name in a transcript only looks at an iterator, which later lines will use.
        self.only_looks = mode == "transcript" and source.strip().isidentifier()
        # Whether the first call that it makes is for pyplot's current figure or axes.
        self.begins_with_figure = source.partition(")")[0].endswith(("gcf(", "gca("))
        # A plain action reports only its value, so `run` can take a shortcut.
        self.is_plain = not (survey or has_repr or prints or writes or watched or draws)
        self.is_plain &= not self.begins_with_figure
        self.tracer: stepping.Tracer | None = None


class _Reporter:
    """Builds and sends the full reply to a step.

    With `is_brief`, a reply has only what is judged, and an exception whose class is named in
    `exceptions` is reported by name alone. `fields` names the attributes to send for objects of the
    student's own classes.
    """

    def __init__(
        self,
        actions: list[_Action],
        mode: str,
        survey: bool,
        lays_files: bool,
        *,
        is_brief: bool,
        exceptions: list[str],
        fields: dict[str, list[str]],
        wants_image: bool = False,
    ) -> None:
        self.is_brief, self._exceptions, self._fields = is_brief, exceptions, fields
        self._mode, self._survey = mode, survey
        self.typist: Typist | None = None
        if lays_files or any(action.writes for action in actions):
            from grader.worker.run import written

            self._written = written
            self._files_before = self._original_files = written.snapshot()
            self._read: set[str] = set()
            if survey:
                written.note_reads(self._read)
        if actions[0].draws:
            watching.state.is_watching, watching.state.wants_image = True, wants_image

    def add_typist(self, actions: list[_Action]) -> None:
        """Lets the steps read standard input."""
        from grader.worker.run.typist import Typist

        self.typist = Typist()
        for action in actions:
            action.is_plain = False

    def lay(self, files: dict[str, str | bytes | None]) -> None:
        """Puts the folder back as it was at first, and adds one trial's files."""
        self._files_before = self._written.lay(files, self._original_files)

    def prepare(self, action: _Action) -> None:
        """Clears away what earlier steps left, before a step whose effects are reported."""
        if action.writes and self._mode != "call":  # after a call, the folder is always put back
            self._files_before = self._written.snapshot()
        if action.writes:
            self._read.clear()
        if self.typist or (action.prints and self.is_brief):
            _drop_output()
        if self.typist:
            self.typist.begin()
        if action.begins_with_figure:
            watching.reopen_last()
        if action.draws and not _asks_for_current_figure(action):
            watching.begin()
        if action.tracer:
            sys.settrace(action.tracer.enter)

    def returned(self, action: _Action, result: Any) -> dict[str, Any]:
        """The start of the reply to a step that returned."""
        if action.tracer:
            sys.settrace(None)
        drawn = watching.report(result, _asks_for_current_figure(action)) if action.draws else {}
        if drawn and action.draws == "result":
            return {"value": drawn.pop("figure"), **drawn}
        if self._mode == "transcript":
            return self._at_the_prompt(action, result)
        if not action.has_result:
            result = None
        return {"value": result if _is_list_of_ints(result) else self._encoded(result), **drawn}

    def raised(self, error: BaseException) -> dict[str, Any]:
        """The start of the reply to a step that raised."""
        if isinstance(error, Unsendable):
            return {"unsendable": str(error)}
        known = [kind.__name__ for kind in type(error).__mro__ if kind.__name__ in self._exceptions]
        if known and self.is_brief:
            return {"raised": known}
        described = tracebacks.describe(error)
        try:
            carried = {**fields_of(error), "args": error.args}
            described["carried"] = Encoder(setup.provided).encode(carried)
        except Exception:
            described["carried"] = {"dict": []}
        if isinstance(error, RecursionError):
            return {"error": described, "depth": _depth_of(error)}
        return {"error": described}

    def send(
        self, action: _Action, reply: dict[str, Any], values: list[Any], scope: dict[str, Any]
    ) -> None:
        """Adds the step's effects to its reply, and sends that."""
        dialogue = self.typist.end() if self.typist else {}
        if action.watched and "unsendable" not in reply:
            try:
                reply["after"] = self._encoded(
                    without_functions([values[n] for n in action.watched])
                )
            except BaseException as error:
                reply = self.raised(error)
        if action.writes and self._survey:
            reply["read_back"] = self._written.new_among(set(self._read), self._files_before)
        if action.writes:
            reply["written"] = self._written.take(self._files_before)
        if action.prints or not self.is_brief:
            limit = streams.MAX_KEPT if action.prints else _UNJUDGED_OUTPUT
            reply.update(tracebacks.observations(limit), **dialogue)
        if action.tracer:
            reply.update(action.tracer.report())
        if self._survey:
            reply.update(comparing.report_survey())
            reply.update(_state(scope["it"]) if self._mode == "series" and "it" in scope else {})
        value = reply.get("value")
        # A packed list of floats can be megabytes long, so it bypasses the JSON encoder.
        if len(reply) == 1 and type(value) is dict and "floats" in value:
            parts = ['{"value":{"floats":"', value["floats"], '"}}\n']  # nothing needs escaping
        else:
            parts = [channel.to_json(reply) + "\n"]
        for part in parts if sum(map(len, parts)) <= MAX_BYTES else [_TOO_LARGE]:
            channel.send_text(part)
        if sys.stdout is not streams.stdout and not self.is_brief:
            streams.restore()

    def _at_the_prompt(self, action: _Action, result: Any) -> dict[str, Any]:
        """A transcript may show a result's `repr` even where its value can't be sent."""
        reply: dict[str, Any] = {}
        encoder = self._encoder()
        text = safe_repr(result, streams.MAX_KEPT) if action.has_repr else ""
        try:
            is_left_alone = action.only_looks and hasattr(result, "__next__")
            reply["value"] = None if is_left_alone else encoder.encode(result)
        except Unsendable as problem:
            reply["unsendable"] = str(problem)
        if action.has_repr and result is not None:
            reply["repr"] = text
        if self._survey and encoder.met_library:
            reply["of_library"] = True
        return reply

    def _encoder(self) -> Encoder:
        return (
            FieldsEncoder(setup.provided, self._fields) if self._fields else Encoder(setup.provided)
        )

    def _encoded(self, value: Any) -> Any:
        return self._encoder().encode(value)


def _decoded(tree: Any) -> list[Any]:
    return step_values(tree, lambda part: InputDecoder(setup.load_provided).decode(part))


def _asks_for_current_figure(action: _Action) -> bool:
    """Whether the call is like `plt.gcf()`, and so is about what was drawn before the call."""
    used = {name for part in action.code.co_consts for name in getattr(part, "co_names", ())}
    return not action.names and bool(used & {"gcf", "gca"})


def _depth_of(error: BaseException) -> int:
    """How many calls deep the code was when it raised."""
    entry, depth = error.__traceback__, 0
    while entry:
        entry, depth = entry.tb_next, depth + 1
    return depth


def _is_list_of_ints(value: Any) -> bool:
    """Whether the value is a short list of small ints, which is its own encoding."""
    if type(value) is not list or len(value) > _SHORT_LIST:
        return False
    return _ONLY_INT.issuperset(map(type, value)) and max(map(abs, value), default=0) < _SMALL


def _drop_output() -> None:
    """Forgets what has been printed or shown, since it is not judged."""
    streams.flush()
    streams.out.kept.clear()
    streams.err.kept.clear()
    shown_calls.calls.clear()
    if sys.stdout is not streams.stdout:
        streams.restore()


def _state(instance: object) -> dict[str, list[int]]:
    """Returns the checksum and size of a pickled object, by which building sees the
    object change.
    """
    import pickle

    try:
        data = pickle.dumps(instance)
    except Exception:  # it holds a lambda or a generator, say
        return {}
    return {"state": [crc32(data), len(data)]}
