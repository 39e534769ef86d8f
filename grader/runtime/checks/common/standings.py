"""Turns a value that a check measured into a `Standing`, which is an entry on a leaderboard."""

from __future__ import annotations

from typing import Any, Literal

from grader.model.results import Standing

Direction = Literal["asc", "desc"]
# The value may come from a student's code, so its size is limited. The bound on numbers also rules
# out infinity and NaN, which JSON can't hold.
_LONGEST_TEXT = 100
_LARGEST = 1e300


def standings_for(name: str, value: Any, order: Direction) -> list[Standing]:
    """A list with the one entry for a number or a (shortened) string. Empty for any other value."""
    if type(value) is str:
        return [Standing(name, value[:_LONGEST_TEXT], order)]
    if type(value) in (int, float) and abs(value) < _LARGEST:
        return [Standing(name, value, order)]
    return []
