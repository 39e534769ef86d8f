"""Records an `examples` check, which is a transcript in the style of doctest. Building calls this.

    >>> evens(5)
    [0, 2, 4]

The transcript says what is expected of each `>>>` line, but only as text: `[0, 2, 4]` could be
returned or printed. So `record` runs the lines on the reference (the survey) to learn which, and
stores each expectation in the form of a reply, here `{"value":[0,2,4]}`.

A *tree* is a value encoded as JSON data. A value that JSON lacks is an object with a *tag* as its
key, such as `{"yielded": [kind, items]}` for an iterator.
"""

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
    """Returns the expected reply to each line, and the rules for comparing a student's replies.

    Refuses a transcript whose answers depend on an accident: chance, the clock or a set's order.
    """
    # The names that the lines need from the code. `_` is the prompt's name for the last result.
    names = free_names("\n".join(action.source for action in check.actions), ["_"])
    # For the survey, ask for every line's repr and printed text. The real rules are set below.
    rules = [Rule(by_repr=True, prints=True)] * len(check.actions)
    # A transcript is a single trial with no given values, so its one input is an empty JSON list.
    recorder = Recorder.starting(check, ["[]"], names, rules, reference)
    (survey,) = recorder.replies(recorder.trials, survey=True)
    expected = list(map(_expectation, check.parsed(), survey))
    recorder.note(rules=[Rule(by_repr="repr" in e, prints="printed" in e) for e in expected])
    # Floats allow a tolerance whether the reference or the transcript has them, so the recorder is
    # shown both values of each line.
    both = [
        r._replace(value=[r.tree, e.get("value")]) for r, e in zip(survey, expected, strict=True)
    ]
    recorder.learn_comparisons([both])
    recorder.note(replies=[list(map(compact, expected))])
    _learn_splits(recorder, survey)
    # Add leeway for rounding. `fixed=[0]` marks the only input, number 0, as written by staff, so a
    # line whose answer depends on rounding accepts either answer and is never dropped.
    recorder.note(replies=[with_rounding(recorder, recorder.trials, fixed=[0])[0].expected])
    # If the reference fails the transcript, building reports that failure later.
    if _passes(recorder):
        recorder.refuse_accidents("examples")
    return recorder.recording


def _passes(recorder: Recorder) -> bool:
    """Whether the reference passes the check as it is recorded so far."""
    with contextlib.suppress(Failed):
        return not recorder.runner().first_failure()
    return False


def _learn_splits(recorder: Recorder, survey: list[Reply]) -> None:
    """Splits each line that compares the student's value with plain data (numbers, lists...).

    To *split* `evens(5) == [0, 2, 4]` is to run only `evens(5)` in the sandbox, and to compare in
    the grader. A student's object whose `__eq__` always says True then can't pass. A split is
    undone if it makes the reference fail.

    Only the outcome (True or False) is stored, since the compared value may give away an answer.
    """
    for number, action in enumerate(recorder.check.actions):
        before = recorder.recording
        comparison = split(action.source, (), recorder.reference.materials)
        expected = list(before.replies[0])
        outcome = json.loads(expected[number])
        is_a_bool = outcome.keys() == {"value"} and type(outcome["value"]) is bool
        # `plain` says whether each comparison in the reference's run met only plain data.
        if comparison and is_a_bool and compares_plain_data([survey[number].plain]):
            # A reply equal to the stored text passes unjudged. No reply ends in a line break, so
            # adding a line break stops a student from passing by forging this text.
            expected[number] = compact({"outcome": outcome["value"]}) + "\n"
            recorder.note(replies=[expected])
            recorder.note_rule(number, split=comparison)
            if not _passes(recorder):
                recorder.recording = before


def _expectation(example: Any, reply: Reply) -> dict[str, Any]:
    """The fields of the reply that one line of the transcript, a `doctest.Example`, asks for.

    The reference's `reply` tells which part of the text under the line is printed, and which part
    is the line's value.
    """
    # Of an exception, only the class's own name counts: `Empty` in `queue.Empty: no items`.
    if example.exc_msg:
        name = re.split(r"[:\s]", example.exc_msg, maxsplit=1)[0]
        return {"raised": [name.rpartition(".")[2]]}
    shown, printed = lines_of(example.want.replace("<BLANKLINE>", "")), lines_of(reply.printed)
    # If the shown text doesn't start with what the reference printed, take the whole text as
    # printed when the line has no value, and otherwise take the whole text as the value.
    if shown[: len(printed)] != printed:
        printed = shown if reply.repr == "None" else []
    text = "\n".join(shown[len(printed) :]).strip("\n")
    expected = _shown_value(text, reply) if text else {"value": None}
    return expected | ({"printed": "\n".join(printed) + "\n"} if printed else {})


def _shown_value(text: str, reply: Reply) -> dict[str, Any]:
    """What to expect of a line whose value the transcript shows as `text`.

    In general, a Python literal is compared by value, and any other text with the result's `repr`.
    """
    value = compact(reply.tree)
    # These tags mark values that no literal can express. An `opaque` value is an object that can't
    # leave the sandbox at all, so only its repr can be compared.
    tags = set(re.findall(r'\{"(opaque|graph|named|enum)":', value))
    # Text such as `<generator object ...>` shows no items, so expect the reference's items.
    if value.startswith('{"yielded"') and text.startswith("<"):
        return {"value": reply.tree}
    # The text shows the reference's array or table, so expect the reference's full value.
    if reply.of_library and text.split() == reply.repr.split() and "opaque" not in tags:
        return {"value": reply.tree}  # an array's repr rounds numbers and hides rows
    # Try the text as a literal. The repr of a value with those tags could only look like a literal.
    if not tags:
        with contextlib.suppress(*UNREADABLE, TypeError):
            return {
                "value": _with_iterators(Encoder(()).encode(ast.literal_eval(text)), reply.tree)
            }
    elif "opaque" not in tags and lines_of(text) == lines_of(reply.repr):
        # Keep the value too, since equal values may print differently, as a set in another order
        # does.
        return {"value": reply.tree, "repr": text}
    # No value is known, so only the repr is compared.
    return {"value": None, "repr": text}


def _with_iterators(literal: Any, given: Any) -> Any:
    """The tree `literal`, with each list marked as an iterator where the reference gave an
    iterator.

    `given` is the tree of the reference's result.
    """
    match literal, given:
        case list(), {"yielded": [kind, items]}:
            return {"yielded": [kind, _with_iterators(literal, items)]}
        case list(), list() if len(literal) == len(given):
            return list(map(_with_iterators, literal, given))
        case dict(), dict() if literal.keys() == given.keys():
            return {tag: _with_iterators(body, given[tag]) for tag, body in literal.items()}
    return literal
