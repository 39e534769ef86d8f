"""Which files of the assignment's folder a test file needs. Running it decides, not its text."""

from __future__ import annotations

from collections.abc import Callable

from grader.model.records import Files


def offered(staff: Files, taken: Files) -> Files:
    """The files that a test may use: no sample answer, and none whose name is `taken`."""
    return {
        name: data
        for name, data in staff.items()
        if name not in taken and not name.startswith("right/")
    }


def also_needed(
    kept: list[str], others: list[str], suffice: Callable[[list[str]], bool]
) -> list[str]:
    """Those of `others` without which the tests end differently, found by halving.

    Tests may need a file that they don't open: they look for it, or a program of theirs reads it.
    """
    if not others or suffice(kept):
        return []
    if len(others) == 1:
        return others
    first, second = others[: len(others) // 2], others[len(others) // 2 :]
    of_second = also_needed(kept + first, second, suffice)
    return also_needed(kept + of_second, first, suffice) + of_second
