"""Makes objects and does things to them, with a reply for each move."""

from __future__ import annotations

import json
import marshal
import sys
from binascii import crc32
from typing import Any

from grader.wire.encode import MAX_BYTES, Unsendable
from grader.wire.functions import without_functions
from grader.wire.inputs import InputDecoder
from grader.worker import budget, chance, channel, setup, shown_calls, streams
from grader.worker.imports import namespace
from grader.worker.run import calls

_MAKING = 0
_SMALL = 1 << 150
_SHORT_LIST = 100
_ONLY_INT = frozenset({int})
_NOTHING = {"value": None}
_PRINTED_LIMIT = 1_000_000
_ASIDE_LIMIT = 2000


def perform(
    actions: list[tuple[str, str, list[str], list[str]]],
    series: bytes,
    exceptions: list[str],
    in_detail: bool,
    guarded: list[str],
    survey: bool,
    fields: dict[str, list[str]],
    seconds: float,
) -> None:
    """Makes each move of each series. Only what is judged is sent, unless it is `in_detail`.

    An action is its source and mode, the names that it draws, and the fields of its replies that
    are judged. Of the `exceptions`, only the names are sent. A `survey` adds the object's state.
    """
    calls.guard_comparisons(guarded, survey)
    table = [
        (compile(text, "<check>", mode, dont_inherit=True), *rest) for text, mode, *rest in actions
    ]
    mover = _Mover(exceptions, fields, in_detail=in_detail, survey=survey)
    budget.allow(seconds)
    for moves in marshal.loads(series):
        scopes: dict[int, dict[str, Any]] = {}
        for instance, action, values, seed in moves:
            code, names, judged = table[action]
            if action == _MAKING:
                chance.seed_when_needed(seed)
                scopes[instance] = dict(namespace)
                _drop_asides()
            elif "it" not in scopes[instance]:  # making it raised
                channel.send_line(b"{}\n")
                continue
            scope = scopes[instance]
            if names:
                scope.update(zip(names, _decoded(values), strict=True))
            mover.move(code, scope, names, judged)


class _Mover:
    """Makes single moves, and sends their replies."""

    def __init__(
        self, exceptions: list[str], fields: dict[str, list[str]], *, in_detail: bool, survey: bool
    ) -> None:
        self._exceptions = exceptions
        self._fields = fields
        self._in_detail = in_detail
        self._survey = survey

    def move(self, code: Any, scope: dict[str, Any], names: Any, judged: Any) -> None:
        if "written" in judged:
            from grader.worker.run import written

            files_before = written.snapshot()
        tells_printing = self._in_detail or "printed" in judged
        if tells_printing:
            _drop_asides()
        reply = self._outcome(code, scope, has_result="value" in judged)
        if "after" in judged:
            try:
                values = without_functions([scope[name] for name in names])
                reply["after"] = calls.encoded(values, self._fields)
            except BaseException as error:
                reply = calls.raised(error)
        if self._survey and "it" in scope:
            reply.update(_state(scope["it"]))
        if "written" in judged:
            reply["written"] = written.take(files_before)
        if tells_printing:
            calls.send(reply, _PRINTED_LIMIT if "printed" in judged else _ASIDE_LIMIT)
        elif reply == _NOTHING:
            channel.send_line(b'{"value":null}\n')
        elif len(reply) == 1 and type(reply.get("value")) is int:
            channel.send_line(b'{"value":%d}\n' % reply["value"])
        else:
            line = channel.to_json(reply).encode() + b"\n"
            if len(line) <= MAX_BYTES:
                channel.send_line(line)
            else:
                calls.send(reply, 0)  # which says that it is too large

    def _outcome(self, code: Any, scope: dict[str, Any], *, has_result: bool) -> dict[str, Any]:
        try:
            result = calls.awaited(eval(code, scope))
            if not has_result:
                return {"value": None}
            return {
                "value": result if _is_own_tree(result) else calls.encoded(result, self._fields)
            }
        except BaseException as error:
            bases = [kind.__name__ for kind in type(error).__mro__]
            known = [name for name in bases if name in self._exceptions]
            is_brief = known and not (self._in_detail or isinstance(error, Unsendable))
            return {"raised": known} if is_brief else calls.raised(error)


def _is_own_tree(value: Any) -> bool:
    """Whether it is one of the commonest results, which need no encoding."""
    kind = type(value)
    if kind is list and len(value) < _SHORT_LIST and _ONLY_INT.issuperset(map(type, value)):
        return not value or -_SMALL < min(value) <= max(value) < _SMALL
    return kind is bool or (kind is int and -_SMALL < value < _SMALL)


def _decoded(values: str | list[Any]) -> list[Any]:
    """Plain values come as they are, and others as JSON."""
    if isinstance(values, list):
        return values
    return [InputDecoder(setup.load_provided).decode(tree) for tree in json.loads(values)]


def _drop_asides() -> None:
    """Forgets what was printed or shown, which is not judged."""
    streams.flush()
    streams.out.kept.clear()
    streams.err.kept.clear()
    shown_calls.calls.clear()
    if sys.stdout is not streams.stdout:
        streams.restore()


def _state(instance: object) -> dict[str, list[int]]:
    """A digest and the size of all that an object holds, as fields of a reply, if it can be had."""
    import pickle

    try:
        data = pickle.dumps(instance)
    except Exception:  # it holds a lambda or a generator, say
        return {}
    return {"state": [crc32(data), len(data)]}
