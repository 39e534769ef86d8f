"""Makes objects and does things to them, with a reply for each move."""

from __future__ import annotations

import json
import marshal
import sys
from binascii import crc32
from typing import Any

from grader.wire.inputs import InputDecoder
from grader.worker import budget, calls, chance, channel, setup, shown_calls, streams
from grader.worker.imports import namespace

_MAKING = 0
_CONSTANT_LINES = {
    None: b'{"value":null}\n',
    True: b'{"value":true}\n',
    False: b'{"value":false}\n',
}
_PRINTED_LIMIT = 1_000_000
_ASIDE_LIMIT = 2000


def perform(
    actions: list[tuple[str, str, list[str], bool, bool]],
    series: bytes,
    exceptions: list[str],
    in_detail: bool,
    guarded: list[str],
    survey: bool,
    seconds: float,
) -> None:
    """Makes each move of each series. Only what is judged is sent, unless it is `in_detail`.

    An action is its source and mode, the names that it draws, and whether its result and its
    printing are judged. Of the `exceptions`, only the names are sent. A `survey` adds the object's state.
    """
    calls.guard_comparisons(guarded, survey)
    table = [
        (compile(text, "<check>", mode, dont_inherit=True), *rest) for text, mode, *rest in actions
    ]
    budget.allow(seconds)
    for moves in marshal.loads(series):
        scopes: dict[int, dict[str, Any]] = {}
        for instance, action, values, seed in moves:
            code, names, has_result, prints = table[action]
            if action == _MAKING:
                chance.seed_when_needed(seed)
                scopes[instance] = dict(namespace)
            elif "it" not in scopes[instance]:  # making it raised
                channel.send_line(b"{}\n")
                continue
            scope = scopes[instance]
            if names:
                scope.update(zip(names, _decoded(values), strict=True))
            reply: dict[str, Any]
            try:
                result = calls.awaited(eval(code, scope))
                if not has_result:
                    result = None
                if (result is None or type(result) is bool) and not (prints or in_detail):
                    _drop_asides()
                    channel.send_line(_CONSTANT_LINES[result])
                    continue
                reply = {"value": calls.encoded(result)}
            except BaseException as error:
                known = [
                    kind.__name__ for kind in type(error).__mro__ if kind.__name__ in exceptions
                ]
                reply = {"raised": known} if known and not in_detail else calls.raised(error)
            if survey and "it" in scope:
                reply.update(_state(scope["it"]))
            if not (prints or in_detail):
                _drop_asides()
            calls.send(reply, _PRINTED_LIMIT if prints else _ASIDE_LIMIT)


def _decoded(values: str | list[Any]) -> list[Any]:
    """Plain values come as they are, and others as JSON."""
    if isinstance(values, list):
        return values
    return [InputDecoder(setup.load_provided).decode(tree) for tree in json.loads(values)]


def _drop_asides() -> None:
    """Forgets what was printed or shown, so that a right answer's reply is the reference's."""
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
