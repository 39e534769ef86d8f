"""The words of a report, the same in a terminal, in the kit and on Gradescope."""

from __future__ import annotations

import re

from grader.model.results import Failure, Outcome, Result, StaffMark, points_text
from grader.model.wording import counted

MAX_OUTPUT = 12_000
FAULT = (
    "Grading failed, through a fault of the autograder and not of the submission. "
    "This is not a grade. Please tell the course staff."
)
# Controls, the marks that reorder a line, halves of surrogate pairs, and what XML forbids.
_UNSAFE = "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_LABEL = 10
_FRAMES = 6
_STEPS = 12
_SOURCE_WIDTH = 48


def escape_controls(text: str) -> str:
    """Escapes whatever could steer a terminal or break a file."""
    if text.replace("\n", "").isprintable():  # as nearly all text is, and this test is far quicker
        return text
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text)


def out_of(score: float, most: float) -> str:
    """A score with its maximum, as in "2.5/4"."""
    return f"{points_text(score)}/{points_text(most)}"


def outcome_text(outcome: Outcome) -> str:
    """Why a check failed, with its hint. Empty if it passed."""
    if outcome.passed:
        return ""
    blocks = [failure_text(failure) for failure in outcome.failures]
    text = "\n\n".join(blocks)
    if len(text) > MAX_OUTPUT:
        text = text[:MAX_OUTPUT] + "\n..."
    if outcome.hint:
        text += "\n" + _labelled("Hint", escape_controls(outcome.hint.strip()))
    return "\n\n".join([text, *(failure.aside for failure in outcome.failures if failure.aside)])


def failure_text(failure: Failure) -> str:
    """One failure, as a summary and labelled rows."""
    got = failure.got
    if got and failure.mark is not None:
        got += f"\n{' ' * failure.mark}^"
    rows = [
        f'Not met: "{failure.condition}"' if failure.condition else "",
        failure.summary,
        _labelled("Call", failure.call),
        _labelled("Expected", failure.expected),
        _labelled("Got", got),
        failure.detail,
        _labelled("Picture", failure.picture),
        _labelled("Where", trace_text(failure)),
        _labelled("Steps", steps_text(failure)),
        _labelled("Terminal", failure.session),
        _labelled("Printed", failure.printed),
    ]
    return escape_controls("\n".join(row for row in rows if row))


def trace_text(failure: Failure) -> str:
    """The student's own lines that led to a failure, innermost last."""
    if failure.kind == "syntax":  # its summary has the place
        return ""
    rows = ["..."] if len(failure.frames) > _FRAMES else []
    for frame in failure.frames[-_FRAMES:]:
        place = f", in {frame.function}" if frame.function else ""
        again = " (again and again)" if frame.recurs else ""
        rows += [f"{frame.file}, line {frame.line}{place}{again}", f"    {frame.source}"]
    return "\n".join(rows)


def steps_text(failure: Failure) -> str:
    """The lines that the student's code ran, each with what it did. The middle may be left out."""
    width = min(max((len(step.source) for step in failure.steps), default=0), _SOURCE_WIDTH)
    rows = [
        f"{step.line:>3}  {step.source:<{width}}  # {step.effect}"
        if step.effect
        else f"{step.line:>3}  {step.source}"
        for step in failure.steps
    ]
    if len(rows) > _STEPS + 1:
        rows[_STEPS // 2 : -_STEPS // 2] = [f"     ... {len(rows) - _STEPS} more steps"]
    return "\n".join(rows)


def staff_marks_text(result: Result) -> str:
    """A sentence on the points that staff give by hand. Empty if there are none."""
    marks = [_staff_mark_text(mark) for mark in result.marked_by_staff]
    return f"Marked by staff, and not in this total: {'; '.join(marks)}." if marks else ""


def _staff_mark_text(mark: StaffMark) -> str:
    if mark.bonus:
        return f"{mark.name} (up to {counted(mark.points, 'bonus point')})"
    return f"{mark.name} ({counted(mark.points, 'point')})"


def _labelled(label: str, text: str) -> str:
    if not text:
        return ""
    return f"{label}:".ljust(_LABEL) + text.replace("\n", "\n" + " " * _LABEL)
