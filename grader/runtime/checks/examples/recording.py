"""Builds a transcript: learns from the reference how each line is to be judged."""

from __future__ import annotations

import ast
import contextlib
import json
import re
from dataclasses import replace
from typing import Any

from grader.model.results import Failed
from grader.runtime.checks.common.accidents import refuse_accidents
from grader.runtime.checks.common.comparisons import (
    compares_plain_data,
    plain_places,
    split,
)
from grader.runtime.checks.common.expressions import UNREADABLE, free_names
from grader.runtime.checks.common.leeway import Rounding, general_leeway
from grader.runtime.checks.common.table_keys import TableKeys
from grader.runtime.checks.examples.running import Runner
from grader.runtime.checks.examples.transcript import Example, Transcript
from grader.runtime.compare.lines import lines_of
from grader.runtime.session.session import Session
from grader.wire.encode import Encoder


def record(parsed: list[Any], runner: Runner, keys: TableKeys, reference: Session) -> Transcript:
    """The transcript for doctest's examples. Refuses one that shows an accident."""
    names = free_names("\n".join(example.source for example in parsed), ["_"])
    bare = Transcript([Example(example.source) for example in parsed], names)
    replies = runner.replies(bare, reference, judged=False, survey=True)
    examples = list(map(_expectation, parsed, replies))
    transcript = Transcript(examples, names, plain_places(replies))
    transcript = _with_splits(runner, transcript, reference, replies)
    keys.refuse_idle_table_keys(replies)
    transcript = _with_leeway(runner, transcript, keys, reference, replies)

    def differs(variant: Session) -> bool:
        failure = runner.failure(transcript, variant)
        return failure is not None and failure.kind not in ("stopped", "raised")

    if not runner.failure(transcript, reference):  # if it fails, building says why
        refuse_accidents(reference, 1, differs)
    return transcript


def _with_splits(
    runner: Runner, transcript: Transcript, reference: Session, replies: list[Any]
) -> Transcript:
    """Has the lines that compare with plain data decided outside, if they then still pass."""
    for index, example in enumerate(transcript.examples):
        comparison = split(example.source, (), reference.materials)
        is_plain = compares_plain_data([replies[index]])
        if comparison and is_plain and example.value in ("true", "false"):
            examples = list(transcript.examples)
            examples[index] = replace(example, split=comparison)
            outside = replace(transcript, examples=examples)
            if not runner.failure(outside, reference):
                transcript = outside
    return transcript


def _with_leeway(
    runner: Runner, transcript: Transcript, keys: TableKeys, reference: Session, replies: list[Any]
) -> Transcript:
    def judged_parts(replies: list[Any]) -> list[Any]:
        return [
            [
                reply.get("value"),
                reply.get("repr") if example.text else None,
                "\n".join(lines_of(reply.get("printed", ""))) if example.prints else None,
            ]
            for example, reply in zip(transcript.examples, replies, strict=True)
        ]

    def rerun(variant: Session) -> list[Any]:
        with contextlib.suppress(Failed):
            return judged_parts(runner.replies(transcript, variant, judged=False))
        return []

    rounding = Rounding(judged_parts(replies), reference, rerun)
    text_noise = rounding.text_noise()
    examples = []
    for index, (example, reply) in enumerate(zip(transcript.examples, replies, strict=True)):
        general = general_leeway(
            example.source,
            [reply.get("value"), json.loads(example.value)],
            reference.submission.files,
            has_tolerance=runner.tolerance is not None,
        )
        leeway = rounding.leeway(replace(general, text_noise=text_noise), index)
        examples.append(replace(example, leeway=keys.with_table_keys(leeway)))
    return replace(transcript, examples=examples)


def _expectation(example: Any, reply: dict[str, Any]) -> Example:
    """The reference's reply tells which of the shown text is printed, and which is a value."""
    if example.exc_msg:
        name = re.split(r"[:\s]", example.exc_msg, maxsplit=1)[0]
        return Example(example.source, raises=name.rpartition(".")[2])
    shown = lines_of(example.want.replace("<BLANKLINE>", ""))
    printed = lines_of(reply.get("printed", ""))
    if shown[: len(printed)] != printed:
        printed = [] if "repr" in reply else shown
    expectation = Example(example.source, prints="\n".join(printed))
    if not (text := "\n".join(shown[len(printed) :]).strip("\n")):
        return expectation
    value = json.dumps(reply.get("value"))
    tags = set(re.findall(r'\{"(opaque|graph|named|enum)":', value))
    if value.startswith('{"yielded"') and text.startswith("<"):  # such as <generator object ...>
        return replace(expectation, value=value)
    is_its_repr = text.split() == reply.get("repr", "").split()
    if reply.get("of_library") and is_its_repr and "opaque" not in tags:
        return replace(expectation, value=value)  # its repr rounds numbers and hides rows
    if not tags:  # with one, its repr could only look like a literal
        with contextlib.suppress(*UNREADABLE, TypeError):
            literal = Encoder(()).encode(ast.literal_eval(text))
            if '{"yielded"' in value:
                literal = _with_iterators(literal, reply["value"])
            return replace(expectation, value=json.dumps(literal))
    elif "opaque" not in tags and lines_of(text) == lines_of(reply.get("repr", "")):
        # Equal provided values may print otherwise, such as a set of them in another order.
        return replace(expectation, text=text, value=value)
    return replace(expectation, text=text)


def _with_iterators(literal: Any, given: Any) -> Any:
    """A literal's tree, with an iterator in place of each list where the reference gave one."""
    match literal, given:
        case list(), {"yielded": [kind, items]}:
            return {"yielded": [kind, _with_iterators(literal, items)]}
        case list(), list() if len(literal) == len(given):
            return list(map(_with_iterators, literal, given))
        case dict(), dict() if literal.keys() == given.keys():
            return {tag: _with_iterators(body, given[tag]) for tag, body in literal.items()}
    return literal
