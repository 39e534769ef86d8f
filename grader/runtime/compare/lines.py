"""Compares the text that a student's code printed or wrote with the reference's text.

Checks call `output_mismatch`, which returns a `Failure` or None. The check's `match` key (a
`Matching`) says whether whole lines count, or only the *items*: words and numbers. `wanted` is
always from the reference, and `found` is from the student.

Rounding *noise* in floats is forgiven, as in `0.30000000000000004` for `0.3`. The argument `noisy`
is the size below which a printed float stands for zero. It is 0 if the reference prints no
unrounded floats, and then no noise is forgiven.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from grader.model.results import Failure
from grader.runtime.compare.matching import EXACT, Item, Matching
from grader.runtime.compare.printed_floats import differ_by_noise, is_mixture, without_signs_of_zero

_ITEMS_BEFORE = 8
_ITEMS_AFTER = 4


def lines_of(text: str) -> list[str]:
    """The lines of a text, without their ends, trailing space and the empty last ones."""
    if not text.strip():
        return []
    return [line.rstrip() for line in re.split(r"\r\n|\r|\n", text.rstrip())]


def is_same_line(wanted: str, found: str, noisy: float = 0) -> bool:
    """Whether two lines are the same but for the sign of a zero, and for noise if `noisy`."""
    if wanted == found:
        return True
    wanted, found = without_signs_of_zero(wanted, found)
    return wanted == found or (bool(noisy) and differ_by_noise(wanted, found, noisy))


def output_mismatch(
    expected: str,
    got: str,
    returned: object = None,
    *,
    noisy: float = 0,
    alternatives: Sequence[str] = (),
    subject: str = "The output",
    matching: Matching = EXACT,
) -> Failure | None:
    """The first difference between two texts, or None if `got` is right.

    `alternatives` are what the reference prints when it rounds a tie the other way, and a number
    from any of them is right too. `returned` is the code's return value, for the hint to a student
    who returned the text and printed nothing. `subject` begins the message.
    """
    if expected == got:
        return None
    if matching.match == "exact":
        failure = _line_mismatch([expected, *alternatives], got, noisy, subject, matching)
    else:
        failure = _item_mismatch([expected, *alternatives], got, noisy, subject, matching)
    if not failure or got.strip():
        return failure
    question = "" if returned is None else " Did you return it instead?"
    return replace(failure, summary=f"Nothing was printed.{question}", general="")


def _line_mismatch(
    right: list[str], got: str, noisy: float, subject: str, matching: Matching
) -> Failure | None:
    wanted, found = lines_of(right[0]), lines_of(got)
    if wanted != found:
        wanted = _with_forgiven_lines(wanted, found, noisy, right[1:], matching)
    if wanted == found:
        return None
    from grader.runtime.compare.line_diffs import diff_text  # only a failure needs it

    first = next(n for n, (one, other) in enumerate(zip_longest(wanted, found)) if one != other)
    summary = f"{subject} differs at line {first + 1}."
    return Failure(summary, f"{subject} differs.", detail=diff_text(wanted, found, first))


def _item_mismatch(
    right: list[str], got: str, noisy: float, subject: str, matching: Matching
) -> Failure | None:
    difference = matching.first_difference(right, got, noisy)
    if not difference:
        return None
    place, wanted, found = difference
    if wanted and found:
        summary = f"{subject} has {_quoted(found)} where {_quoted(wanted)} is expected."
    elif wanted:
        summary = f"{subject} ends where {_quoted(wanted)} is expected."
    else:
        summary = f"{subject} goes on with {_quoted(found)} where it should end."
    if matching.match == "words":
        rule = "Words and numbers count, in their order. Case, spacing and punctuation don't."
    else:
        rule = "Only the numbers count, in their order."
    return Failure(
        summary,
        f"{subject} differs.",
        expected=_around(matching.items(right[0]), place),
        got=_around(matching.items(got, most=place + _ITEMS_AFTER + 2), place),
        detail=rule,
    )


def _quoted(item: Item | None) -> str:
    """An item, spelt out too if a letter of it could pass for another."""
    text = item.text[:60] if item else ""
    return f"`{text}`" if text.isascii() else f"`{text}` ({text!a})"


def _around(items: list[Item], place: int) -> str:
    """The items just before and after the difference at `place`, for the report."""
    start, end = max(0, place - _ITEMS_BEFORE), place + _ITEMS_AFTER + 1
    shown = [item.text[:60] for item in items[start:end]]
    return " ".join(["..." if start else "", *shown, "..." if items[end:] else ""]).strip()


def _with_forgiven_lines(
    wanted: list[str],
    found: list[str],
    noisy: float,
    alternatives: Sequence[str],
    matching: Matching,
) -> list[str]:
    """The wanted lines, with each replaced by the student's line if that is acceptable too.

    The diff then shows only the differences that count.
    """
    others = [lines for lines in map(lines_of, alternatives) if len(lines) == len(wanted)]
    forgiven = list(wanted)
    for number, line in enumerate(found[: len(wanted)]):
        choices = [lines[number] for lines in (wanted, *others)]
        is_same = any(
            is_same_line(choice, line, noisy) or matching.is_within_tolerance(choice, line)
            for choice in choices
        )
        # A line is also right if each of its floats is from one of the right lines.
        if is_same or (others and is_mixture(line, choices)):
            forgiven[number] = line
    return forgiven
