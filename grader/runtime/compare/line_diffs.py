"""Shows how two texts differ, also where the difference can't be seen.

`lines.py` puts this diff into a failure about printed output. `wanted` has the reference's lines,
and `found` has the student's. A difference such as a tab for a space is also explained in words.
"""

from __future__ import annotations

import difflib
import os
import unicodedata

# The lines shown before the first difference, the most rows of a diff, and the most characters
# shown of a line.
_CONTEXT = 3
_SHOWN = 24
_WIDTH = 200


def diff_text(wanted: list[str], found: list[str], first: int) -> str:
    """A diff of the lines, from a little before the `first` that differs."""
    pair = wanted[first : first + 1] + found[first : first + 1]
    column = len(os.path.commonprefix(pair)) if len(pair) == 2 else 0  # noqa: RUF071
    # If the difference is near or beyond the right edge, scroll so that it is in the middle.
    start = column - _WIDTH // 2 if column >= _WIDTH - 10 else 0
    window = slice(max(0, first - _CONTEXT), first + _SHOWN)
    before = [_shown(line, start) for line in wanted[window]]
    after = [_shown(line, start) for line in found[window]]
    rows = [row.rstrip() for row in difflib.ndiff(before, after)][:_SHOWN]
    note = _note(pair[0], pair[1], column) if len(pair) == 2 else ""
    heading = "Lines with - were expected, and lines with + are yours:"
    return "\n".join([heading, *rows, note]).rstrip()


def _shown(line: str, start: int) -> str:
    """A stretch of a line, with an escape for each character that leaves no mark."""
    stretch = line[start : start + _WIDTH]
    escaped = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in stretch)
    return f"...{escaped}" if start and escaped else escaped


def _note(wanted: str, found: str, column: int) -> str:
    """Words for a difference at this column that is easy to miss. Empty for any other."""
    if not wanted or not found:
        return "Yours has an empty line there." if wanted else "An empty line is expected there."
    one, other = wanted[column : column + 1], found[column : column + 1]
    if (one + other).isascii() and (one + other).isprintable():
        return "Only the spaces differ." if wanted.split() == found.split() else ""
    return f"At column {column + 1}, yours has {_named(other)}, where {_named(one)} is expected."


def _named(character: str) -> str:
    if not character:
        return "nothing"
    name = unicodedata.name(character, "").lower()
    return f"{character!a} ({name})" if name else ascii(character)
