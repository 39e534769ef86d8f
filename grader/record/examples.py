"""Records an `examples` check. The transcript says what is expected, and the reference how."""

from __future__ import annotations

import ast
import contextlib
import json
import re
from typing import Any

from grader.model.results import Failed
from grader.record.recorder import Recorder
from grader.record.rounding import with_rounding
from grader.runtime.checks.common.comparisons import compares_plain_data, split
from grader.runtime.checks.common.expressions import UNREADABLE, free_names
from grader.runtime.checks.examples.check import Examples
from grader.runtime.checks.trials.records import Recording, Rule, compact
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.compare.lines import lines_of
from grader.runtime.session.session import Session
from grader.wire.encode import Encoder


def record(check: Examples, inputs: list[str], reference: Session) -> Recording:
    """All that grading needs of the check. Refuses a transcript that shows an accident."""
    names = free_names("\n".join(action.source for action in check.actions), ["_"])
    rules = [Rule(by_repr=True, prints=True)] * len(check.actions)
    recorder = Recorder.starting(check, ["[]"], names, rules, reference)
    (survey,) = recorder.replies(recorder.trials, survey=True)
    expected = list(map(_expectation, check.parsed(), survey))
    recorder.note(rules=[Rule(by_repr="repr" in e, prints="printed" in e) for e in expected])
    # A float in the transcript allows a tolerance, as one from the reference does.
    both = [
        r._replace(value=[r.tree, e.get("value")]) for r, e in zip(survey, expected, strict=True)
    ]
    recorder.learn_comparisons([both])
    recorder.note(replies=[list(map(compact, expected))])
    _learn_splits(recorder, survey)
    recorder.note(replies=[with_rounding(recorder, recorder.trials, fixed=[0])[0].expected])
    if _passes(recorder):  # if it doesn't, building goes on to say why
        recorder.refuse_accidents("examples")
    return recorder.recording


def _passes(recorder: Recorder) -> bool:
    with contextlib.suppress(Failed):
        return not recorder.runner().first_failure()
    return False


def _learn_splits(recorder: Recorder, survey: list[Reply]) -> None:
    """Has the lines that compare with plain data decided outside, if they then still pass.

    Only the outcome is stored, since the value that is compared may be an answer. It ends in a line
    break, which no line from a job does, so every reply to such a line is judged.
    """
    for number, action in enumerate(recorder.check.actions):
        before = recorder.recording
        comparison = split(action.source, (), recorder.reference.materials)
        expected = list(before.replies[0])
        outcome = json.loads(expected[number])
        is_a_bool = outcome.keys() == {"value"} and type(outcome["value"]) is bool
        if comparison and is_a_bool and compares_plain_data([survey[number].plain]):
            expected[number] = compact({"outcome": outcome["value"]}) + "\n"
            recorder.note(replies=[expected])
            recorder.note_rule(number, split=comparison)
            if not _passes(recorder):
                recorder.recording = before


def _expectation(example: Any, reply: Reply) -> dict[str, Any]:
    """The fields of the reply that a line of the transcript asks for.

    The reference's reply tells which of the shown text is printed, and which is a value.
    """
    if example.exc_msg:
        name = re.split(r"[:\s]", example.exc_msg, maxsplit=1)[0]
        return {"raised": [name.rpartition(".")[2]]}
    shown, printed = lines_of(example.want.replace("<BLANKLINE>", "")), lines_of(reply.printed)
    if shown[: len(printed)] != printed:
        printed = shown if reply.repr == "None" else []
    text = "\n".join(shown[len(printed) :]).strip("\n")
    expected = _shown_value(text, reply) if text else {"value": None}
    return expected | ({"printed": "\n".join(printed) + "\n"} if printed else {})


def _shown_value(text: str, reply: Reply) -> dict[str, Any]:
    """A literal is compared by value, and any other text with the result's `repr`."""
    value = compact(reply.tree)
    tags = set(re.findall(r'\{"(opaque|graph|named|enum)":', value))
    if value.startswith('{"yielded"') and text.startswith("<"):  # such as <generator object ...>
        return {"value": reply.tree}
    if reply.of_library and text.split() == reply.repr.split() and "opaque" not in tags:
        return {"value": reply.tree}  # an array's repr rounds numbers and hides rows
    if not tags:  # with one, the repr could only look like a literal
        with contextlib.suppress(*UNREADABLE, TypeError):
            return {
                "value": _with_iterators(Encoder(()).encode(ast.literal_eval(text)), reply.tree)
            }
    elif "opaque" not in tags and lines_of(text) == lines_of(reply.repr):
        # Equal provided values may print otherwise, such as a set of them in another order.
        return {"value": reply.tree, "repr": text}
    return {"value": None, "repr": text}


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
