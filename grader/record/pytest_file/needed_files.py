"""Finds the staff's files that the tests need, by running the tests without some of them."""

from __future__ import annotations

from collections.abc import Callable


def also_needed(
    kept: list[str], others: list[str], are_enough: Callable[[list[str]], bool]
) -> list[str]:
    """Finds by bisection which of the `others` the tests need, besides the files in `kept`.

    Tests can depend on a file without opening it: they may check that it exists, or start a program
    that reads it. `are_enough` says whether the tests end as usual with a given list of files.
    """
    if not others or are_enough(kept):
        return []
    if len(others) == 1:
        return others
    first, second = others[: len(others) // 2], others[len(others) // 2 :]
    needed_from_second = also_needed(kept + first, second, are_enough)
    return also_needed(kept + needed_from_second, first, are_enough) + needed_from_second
