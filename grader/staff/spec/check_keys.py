"""Says what a position in a spec's YAML stands for, for the code that reads and validates specs.

A position is a `Key`: the path of mapping keys and list indices that leads to a value. A check's
kind is *marked* by one of its keys, as `call` marks a check that calls a function.
"""

from __future__ import annotations

from grader.runtime.checks import KINDS, kind_of_check
from grader.runtime.checks.base import Check

Key = tuple[str | int, ...]
"""The path to a value in a YAML file, such as `("checks", 0, "name")`."""


def kinds() -> dict[str, type[Check]]:
    """Each kind of check, by the key that marks it."""
    return {key: kind_of_check(key) for key in KINDS}


def is_check(key: Key) -> bool:
    """Whether the key leads to an entry of a list of checks."""
    return len(key) >= 2 and key[-2] == "checks" and isinstance(key[-1], int)


def is_strategy(key: Key) -> bool:
    """Whether the key leads to a Hypothesis strategy, such as `integers()` in `given: {n: ...}`.

    Strategies stand under a check's `given` or `scaled`.
    """
    return key[-2:-1] in (("given",), ("scaled",))


def is_written_input(key: Key) -> bool:
    """Whether the key leads to a value of an input that staff wrote out under `also`.

    In `also: [{n: 0}]`, the key of the 0 ends with `("also", 0, "n")`.
    """
    return key[-3:-2] == ("also",)
