"""Words that many messages need."""

from __future__ import annotations

from grader.model.results import points_text


def counted(count: float, noun: str) -> str:
    """A number with its noun, as in "1 point", "2.5 points" and "1,200 files"."""
    number = f"{count:,}" if isinstance(count, int) else points_text(count)
    return f"{number} {noun}" if count == 1 else f"{number} {noun}s"
