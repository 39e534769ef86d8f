"""Comparing printed text, line by line."""

from __future__ import annotations

import re
from collections.abc import Sequence

from grader.model.results import Failure
from grader.runtime.compare.printed_floats import differ_by_noise, is_mixture

_CONTEXT = 3
_SHOWN = 24


def lines_of(text: str) -> list[str]:
    """Line ends, trailing space and empty last lines are forgiven."""
    return (
        [line.rstrip() for line in re.split(r"\r\n|\r|\n", text.rstrip())] if text.strip() else []
    )


def is_same_line(wanted: str, found: str, noisy: float = False) -> bool:
    return wanted == found or (bool(noisy) and differ_by_noise(wanted, found, noisy))


def output_mismatch(
    expected: str,
    got: str,
    returned: object = None,
    *,
    noisy: float = False,
    alternatives: Sequence[str] = (),
    subject: str = "The output",
) -> Failure | None:
    """The first difference between two texts.

    `noisy` is the reference's `noise_level`. `alternatives` are what it prints when it rounds at a
    tie the other way, and a number from any of them is right too.
    """
    wanted, found = lines_of(expected), lines_of(got)
    if noisy or alternatives:
        others = [lines for lines in map(lines_of, alternatives) if len(lines) == len(wanted)]
        for number, line in enumerate(found[: len(wanted)]):
            choices = [lines[number] for lines in (wanted, *others)]
            if any(is_same_line(one, line, noisy) for one in choices) or is_mixture(line, choices):
                wanted[number] = line
    if wanted == found:
        return None
    import difflib

    pairs = zip([*wanted, None], [*found, None], strict=False)
    first = next(n for n, (one, other) in enumerate(pairs) if one != other)
    window = slice(max(0, first - _CONTEXT), first + _SHOWN)
    before, after = ([line[:200] for line in side[window]] for side in (wanted, found))
    rows = difflib.ndiff(before, after)
    shown = [row.rstrip() for row in rows][:_SHOWN]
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
