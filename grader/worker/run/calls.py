"""Runs a check's expression on each of its cases, or a transcript's lines, and replies to each."""

from __future__ import annotations

import marshal
import sys
from types import CoroutineType
from typing import Any

from grader.wire.encode import MAX_BYTES, Encoder, Unsendable, fields_of, safe_repr
from grader.wire.functions import without_functions
from grader.wire.inputs import InputDecoder
from grader.wire.own_objects import FieldsEncoder
from grader.worker import budget, chance, channel, setup, shown_calls, streams, tracebacks
from grader.worker.imports import namespace
from grader.worker.run import comparing, stateless, stepping

_TOP_LEVEL_AWAIT = 0x2000  # ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, without importing ast
_CONSTANT_LINES = {True: b'{"value":true}\n', False: b'{"value":false}\n'}
_TOO_LARGE = f'{{"unsendable":"is larger than {MAX_BYTES // 1_000_000} MB"}}\n'


def cases(
    code: str,
    inputs: bytes,
    plain: bool,
    seeds: list[int],
    watched: list[int],
    want_result: bool,
    printed_limit: int,
    may_raise: bool,
    watch_files: bool,
    guarded: list[str],
    survey: bool,
    traced: list[str],
    fields: dict[str, list[str]],
    files: list[dict[str, str | bytes | None]],
    draws: str,
    wants_image: bool,
    seconds: float,
) -> None:
    """Calls the function that `code` makes on each row of `inputs`, and replies to each.

    The `watched` arguments are sent back afterwards. So are the steps that the call takes in the
    `traced` files, and a figure that it `draws`: as the "result", or "aside" from that. A small int
    or a bool takes a shortcut.
    """
    guard_comparisons(guarded, survey)
    function = eval(compile(code, "<check>", "eval", dont_inherit=True), namespace)
    stateless.note(function.__code__)
    rows = marshal.loads(inputs)
    looks_at_pyplot = rows == [[]] and bool({"gcf", "gca"} & set(function.__code__.co_names))
    send_line, flush, out, err = channel.send_line, streams.flush, streams.out, streams.err
    simple = want_result and not (watched or watch_files or survey or traced or draws)
    if traced:
        stepper = stepping.Stepper(traced)
        function = stepper.traced(function)
    if watch_files or files:
        from grader.worker.run import written

        files_before = original_files = written.snapshot()
    if draws:
        from grader.worker.run.drawn import Easel

        easel = Easel(wants_image)
    budget.allow(seconds)
    for index, row in enumerate(rows):
        arguments = row if plain else InputDecoder(setup.load_provided).decode(row)
        if files:
            files_before = written.lay(files[index], original_files)
        if seeds:
            chance.seed_when_needed(seeds[index])
        reply: dict[str, Any] = {}
        try:
            if draws and not looks_at_pyplot:
                easel.begin()
            result = function(*arguments)
            kind = type(result)
            if simple and (kind is bool or (kind is int and -(1 << 62) < result < 1 << 62)):
                flush()
                if not (out.kept or err.kept or shown_calls.calls):
                    send_line(
                        _CONSTANT_LINES[result] if kind is bool else b'{"value":%d}\n' % result
                    )
                    continue
            result = awaited(result)
            drawn = easel.report(result) if draws else {}
            if drawn and draws == "result":
                reply["value"] = drawn.pop("figure")
            else:
                reply["value"] = encoded(result, fields) if want_result else None
            reply.update(drawn)
        except BaseException as error:
            reply = raised(error)
        if watched and "unsendable" not in reply:
            try:
                reply["after"] = encoded(without_functions([arguments[n] for n in watched]), fields)
            except BaseException as error:
                reply = raised(error)
        if watch_files:
            reply["written"] = written.take(files_before)
        if traced:
            reply.update(stepper.report())
        send(reply, printed_limit)
        if "value" not in reply and not may_raise:
            return  # the check is lost


def transcript(sources: list[str], guarded: list[str], survey: bool, seconds: float) -> None:
    """Runs each line as the interactive prompt would, and replies with its value and output."""
    guard_comparisons(guarded, survey)
    budget.allow(seconds)
    chance.seed(0)
    for source in sources:
        reply: dict[str, Any] = {"value": None}
        encoder = Encoder(setup.provided)
        try:
            try:
                code = compile(source, "<example>", "eval", flags=_TOP_LEVEL_AWAIT)
            except SyntaxError:
                code = compile(source, "<example>", "single", flags=_TOP_LEVEL_AWAIT)
            stateless.note(code)
            result = awaited(eval(code, namespace))
            if result is not None:
                namespace["_"] = result
                reply["repr"] = safe_repr(result, streams.MAX_KEPT)
                # An iterator that has a name is left for the later lines.
                named = source.strip().isidentifier() and hasattr(result, "__next__")
                reply["value"] = None if named else encoder.encode(result)
        except Unsendable as problem:
            reply["unsendable"] = str(problem)
        except BaseException as error:
            reply = raised(error)
        if survey and encoder.met_library:
            reply["of_library"] = True
        send(reply, streams.MAX_KEPT)


def guard_comparisons(guarded: list[str], survey: bool) -> None:
    """Sets up `comparing` for the expressions that follow."""
    namespace["_grader_compare"] = comparing.compare
    comparing.guard(guarded)
    if survey:
        comparing.start_survey()


def encoded(value: Any, fields: dict[str, list[str]] | None = None) -> Any:
    """The tree of a value of the student's, with their own objects by these `fields`."""
    encoder = FieldsEncoder(setup.provided, fields) if fields else Encoder(setup.provided)
    return encoder.encode(value)


def awaited(result: Any) -> Any:
    """The result, or what it comes to if it is a coroutine."""
    if type(result) is not CoroutineType:
        return result
    import asyncio

    return asyncio.run(result)


def raised(error: BaseException) -> dict[str, Any]:
    """The reply for an exception."""
    if isinstance(error, Unsendable):
        return {"unsendable": str(error)}
    described = tracebacks.describe(error)
    try:
        carried = {**fields_of(error), "args": error.args}
        described["carried"] = encoded(carried)
    except Exception:
        described["carried"] = {"dict": []}
    return {"error": described}


def send(reply: dict[str, Any], printed_limit: int) -> None:
    """Sends a reply, with what the code did on the side."""
    reply.update(tracebacks.observations(printed_limit), **comparing.report_survey())
    value = reply.get("value")
    if len(reply) == 1 and type(value) is dict and "floats" in value:
        parts = ['{"value":{"floats":"', value["floats"], '"}}\n']  # nothing needs escaping
    else:
        parts = [channel.to_json(reply) + "\n"]
    for part in parts if sum(map(len, parts)) <= MAX_BYTES else [_TOO_LARGE]:
        channel.send_text(part)
    if sys.stdout is not streams.stdout:
        streams.restore()
