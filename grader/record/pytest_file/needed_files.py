"""Which files of the assignment's folder a test file needs. Running it decides, not its text."""

from __future__ import annotations

from collections.abc import Callable


def also_needed(
    kept: list[str], others: list[str], are_enough: Callable[[list[str]], bool]
) -> list[str]:
    """Those of `others` without which the tests end differently, found by halving.

    Tests may need a file that they don't open: they look for it, or a program of theirs reads it.
    """
    if not others or are_enough(kept):
        return []
    if len(others) == 1:
        return others
    first, second = others[: len(others) // 2], others[len(others) // 2 :]
    of_second = also_needed(kept + first, second, are_enough)
    return also_needed(kept + of_second, first, are_enough) + of_second
