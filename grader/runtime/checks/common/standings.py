"""What may go on a leaderboard."""

from __future__ import annotations

from typing import Any, Literal

from grader.model.results import Standing

Direction = Literal["asc", "desc"]
_LONGEST_TEXT = 100
_LARGEST = 1e300


def standings_for(name: str, value: Any, order: Direction) -> list[Standing]:
    """The entry for a finite number or a text, which is cut short. Nothing for any other value."""
    if type(value) is str:
        return [Standing(name, value[:_LONGEST_TEXT], order)]
    if type(value) in (int, float) and abs(value) < _LARGEST:
        return [Standing(name, value, order)]
    return []
