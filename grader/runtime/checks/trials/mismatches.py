"""Compares a student's reply to one step with a right reply, and words the first difference.

`judging.py` calls `exception_mismatch` and then `reply_mismatch`. Each returns a Failure or None.
In all the functions here, `place` is the step's index in its trial, `reply` is the student's reply,
and `right` is the reference's or an equally right reply. `values` decodes the replies, and gives
the step's `rule`, which says what is compared.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from grader.model.results import Failure
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.checks.trials.values import Values
from grader.runtime.compare.display import display, mismatch
from grader.runtime.compare.lines import output_mismatch
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.compare.values import change, difference
from grader.runtime.compare.written import written_mismatch
from grader.runtime.session.failures import strip_addresses
from grader.wire.yielded import Yielded

_PRINTED_ANSWER = (
    "Your code printed the answer, but it must return it. `print` only shows a value, and the "
    "caller gets None. Use `return` in place of `print`."
)


def exception_mismatch(values: Values, place: int, reply: Reply, right: Reply) -> Failure | None:
    """Fails unless the step raises where the `right` reply does, and nowhere else."""
    check, action, rule = values.check, values.action(place), values.rule(place)
    name = next(iter(right.raised), "")
    if check.judges_errors(action) or not (name or reply.raised):
        return None
    if not reply.raised:
        what = "an exception" if check.is_right_exception(name, ()) else name
        summary = f"{check.subject} should raise {what}, but it returned."
        return Failure(summary, got=shown_result(values, place, reply))
    if name and check.is_right_exception(name, reply.raised):
        return None
    error = reply.error or {"names": reply.raised, "text": "", "frames": []}
    failure = values.session.explain.raised(error)
    if name:
        return replace(failure, detail=f"It should raise {name}. {failure.detail}".strip())
    if check.mode == "series" and failure.kind == "raised":
        detail = f"No exception was expected at this step. {failure.detail}"
        failure = replace(failure, detail=detail.strip())
    if rule.has_result and check.is_compared(action) and check.mode != "transcript":
        return replace(failure, expected=display(_right_result(values, place, right), 100))
    return failure


def reply_mismatch(values: Values, place: int, reply: Reply, right: Reply) -> Failure | None:
    """The first way in which the step's effects or its result differ from the `right` reply."""
    return (
        _changed_argument(values, place, reply)
        or _wrong_change(values, place, reply, right)
        or _wrong_text(values, place, reply, right)
        or (None if reply.raised or right.raised else _wrong_result(values, place, reply, right))
    )


def shown_result(values: Values, place: int, reply: Reply) -> str:
    """What the step gave, for a report. Empty if a driver shows its own calls instead."""
    rule = values.rule(place)
    worked_on = [] if rule.has_result else [name for name in rule.watched if name not in rule.kept]
    if worked_on:
        after = values.after(place, reply)
        return ", ".join(f"{name} = {display(after[name], 200)}" for name in worked_on)
    if reply.shown or not (rule.has_result and reply.has_value):
        return ""
    return display(values.result(place, reply), 200)


def _changed_argument(values: Values, place: int, reply: Reply) -> Failure | None:
    """Fails if the step changed an argument that must be left alone (`rule.kept`)."""
    kept = values.rule(place).kept
    if not kept:
        return None
    before, after = values.given_as_sent_back(place), values.after(place, reply)
    for name in kept:
        if found := change(before[name], after[name]):
            summary = f"{values.check.subject} changed `{name}`. It must not."
            return replace(
                mismatch(before[name], after[name], found), summary=summary, names=[name]
            )
    return None


def _wrong_change(values: Values, place: int, reply: Reply, right: Reply) -> Failure | None:
    """Fails if an argument that must change (`rule.changes`) differs from the reference's."""
    rule = values.rule(place)
    # A step that is there to change its arguments may leave them half done when it raises.
    if not rule.changes or (right.raised and not rule.has_result):
        return None
    expected, got = values.after(place, right), values.after(place, reply)
    for name in rule.changes:
        subject = f"After {values.check.subject.lower()}, `{name}`"
        if failure := _difference(values, place, expected[name], got[name], subject):
            return replace(failure, names=[name])
    return None


def _wrong_text(values: Values, place: int, reply: Reply, right: Reply) -> Failure | None:
    """Compares what was printed and written. Each number may be from any of the right replies."""
    rule, leeway, matching = values.rule(place), values.leeway(place), values.check.matching
    others = [Reply.stored(text) for text in leeway.others] if rule.prints or rule.writes else []
    failure = None
    if rule.prints and (reply.dialogue or right.output):
        from grader.runtime.checks.trials.dialogues import dialogue_mismatch  # few checks need it

        failure = dialogue_mismatch(values, place, reply, [right, *others])
    elif rule.prints:
        failure = output_mismatch(
            right.printed,
            reply.printed,
            reply.tree,
            noisy=leeway.text_noise,
            alternatives=[other.printed for other in others],
            matching=matching,
        )
    if rule.writes and not failure:
        files = [other.written or {} for other in others]
        expected, got = right.written or {}, reply.written or {}
        failure = written_mismatch(
            expected, got, leeway.text_noise, files, matching, values.check.tolerance
        )
    return failure


def _wrong_result(values: Values, place: int, reply: Reply, right: Reply) -> Failure | None:
    """Fails if the step's figure, repr or returned value is wrong."""
    check, rule = values.check, values.rule(place)
    if rule.draws == "result" and _has_tag(right, "figure") and not _has_tag(reply, "figure"):
        return Failure(f"{check.subject} should draw a figure, but it drew none.")
    if rule.by_repr:
        return _wrong_repr(values, place, reply, right)
    if not rule.has_result:
        return None
    if not check.is_compared(values.action(place)):
        # A condition judges the result, and this only asks for an iterator where one is required.
        is_required = values.leeway(place).iterators == "required" and _has_tag(right, "yielded")
        if not is_required or isinstance(values.result(place, reply), Yielded):
            return None
    expected, got = _right_result(values, place, right), values.result(place, reply)
    failure = _difference(values, place, expected, got, check.result_subject)
    # The call is a comparison such as `f(n) == 3`, so also say what `f(n)` was.
    if failure and rule.split:
        return replace(failure, detail=rule.split.explained(values.decoded(place, reply.tree)))
    return failure and _noting_printed_answer(failure, reply, expected)


def _noting_printed_answer(failure: Failure, reply: Reply, expected: object) -> Failure:
    """Says so if the step returned None, and the last thing that it printed is the answer."""
    answer = expected if isinstance(expected, str) else display(expected, len(reply.printed))
    before, found, after = reply.printed.rpartition(answer.strip() or "''")
    is_whole = not (after.strip() or before[-1:].isalnum() or before.endswith(("-", ".")))
    if reply.tree is None and found and is_whole:
        return replace(failure, detail=_PRINTED_ANSWER)
    return failure


def _wrong_repr(values: Values, place: int, reply: Reply, right: Reply) -> Failure | None:
    """Compares the result's repr with a transcript's text. An equal value passes too."""
    failure = output_mismatch(right.repr, reply.repr, noisy=values.leeway(place).text_noise)
    if failure and right.tree is not None and reply.has_value:
        expected, got = values.result(place, right), values.result(place, reply)
        failure = _difference(values, place, expected, got, "") and failure
    if not failure:
        return None
    if "\n" in right.repr:
        return replace(failure, summary="The result's repr is not what was expected.")
    shown = display(reply.repr, 200) if "\n" in reply.repr else strip_addresses(reply.repr, 200)
    failure = Failure("The result is not what was expected.", expected=right.repr, got=shown)
    return _noting_printed_answer(failure, reply, right.repr.strip("'\n"))


def _right_result(values: Values, place: int, right: Reply) -> Any:
    """The reference's result. A roundtrip must give back the value that it started from."""
    if values.rule(place).returns_input:
        return list(values.given_as_sent_back(place).values())[-1]
    return values.result(place, right)


def _difference(
    values: Values, place: int, expected: Any, got: Any, subject: str
) -> Failure | None:
    found = difference(expected, got, Tolerance.of(values.check.tolerance), values.leeway(place))
    return mismatch(expected, got, found, subject) if found else None


def _has_tag(reply: Reply, tag: str) -> bool:
    """Whether the result is encoded under this tag, as a figure or an iterator is."""
    return type(reply.value) is dict and tag in reply.value
