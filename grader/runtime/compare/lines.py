"""Comparing printed text, line by line or by its words and numbers."""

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
    """The first difference between two texts.

    `noisy` is the reference's `noise_level`. `alternatives` are what it prints when it rounds at a
    tie the other way, and a number from any of them is right too.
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
    """The wanted lines, with the found line in the place of each that it is as good as."""
    others = [lines for lines in map(lines_of, alternatives) if len(lines) == len(wanted)]
    forgiven = list(wanted)
    for number, line in enumerate(found[: len(wanted)]):
        choices = [lines[number] for lines in (wanted, *others)]
        is_same = any(
            is_same_line(choice, line, noisy) or matching.is_within_tolerance(choice, line)
            for choice in choices
        )
        if is_same or (others and is_mixture(line, choices)):
            forgiven[number] = line
    return forgiven
