"""Comparing printed text, line by line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest

from grader.model.results import Failure
from grader.runtime.compare.printed_floats import differ_by_noise, is_mixture, without_signs_of_zero

_CONTEXT = 3
_SHOWN = 24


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
) -> Failure | None:
    """The first difference between two texts.

    `noisy` is the reference's `noise_level`. `alternatives` are what it prints when it rounds at a
    tie the other way, and a number from any of them is right too.
    """
    wanted, found = lines_of(expected), lines_of(got)
    if wanted != found:
        wanted = _with_forgiven_lines(wanted, found, noisy, alternatives)
    if wanted == found:
        return None
    first = next(n for n, (one, other) in enumerate(zip_longest(wanted, found)) if one != other)
    shown = _difference(wanted, found, first)
    if found:
        summary = f"{subject} differs at line {first + 1}."
    elif returned is None:
        summary = "Nothing was printed."
    else:
        summary = "Nothing was printed. Did you return it instead?"
    return Failure(
        general=f"{subject} differs." if found else "",
        summary=summary,
        detail="\n".join(["Lines with - were expected, and lines with + are yours:", *shown]),
    )


def _with_forgiven_lines(
    wanted: list[str], found: list[str], noisy: float, alternatives: Sequence[str]
) -> list[str]:
    """The wanted lines, with the found line in the place of each that it is as good as."""
    others = [lines for lines in map(lines_of, alternatives) if len(lines) == len(wanted)]
    forgiven = list(wanted)
    for number, line in enumerate(found[: len(wanted)]):
        choices = [lines[number] for lines in (wanted, *others)]
        is_same = any(is_same_line(choice, line, noisy) for choice in choices)
        if is_same or (others and is_mixture(line, choices)):
            forgiven[number] = line
    return forgiven


def _difference(wanted: list[str], found: list[str], first: int) -> list[str]:
    """The rows of a diff, from a little before the first line that differs."""
    import difflib  # only a failure needs it

    window = slice(max(0, first - _CONTEXT), first + _SHOWN)
    before = [line[:200] for line in wanted[window]]
    after = [line[:200] for line in found[window]]
    return [row.rstrip() for row in difflib.ndiff(before, after)][:_SHOWN]
