"""`Conditional`, the base class that gives `call`, `object` and `program` checks their `holds` key.

`holds` has *conditions*: expressions that must be true of what the student's code did. A condition
may have a name and points of its own, so that a sort can earn 1 point for "is ordered" and 2 for
"keeps the items". A failure whose `condition` is "" loses all of the conditions.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

from grader.model.errors import Mistake
from grader.model.results import Failure, Outcome, total
from grader.runtime.checks.base import Generated
from grader.runtime.checks.common.conditions import Condition


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Conditional(Generated):
    """A check on drawn inputs that may say what must be true, in conditions with own points."""

    counted_as: ClassVar[tuple[str, str]] = ("input", "inputs")
    """What a report calls one of the inputs, and several."""

    holds: str | list[str | Condition] = ""
    """A Python expression that must be true, which replaces the comparison with the reference. It
    sees the inputs and `printed`. For a call it also sees `result`, and the reference's result as
    `expected`. A list gives several conditions, which may have names and points of their own."""
    repeat: int = field(default=1, metadata={"ge": 1, "le": 10_000})
    """How many times each input is run, each time with a different seed for `random`."""

    @cached_property
    def conditions(self) -> list[Condition]:
        """The entries of `holds`, however it was written."""
        entries = [self.holds] if isinstance(self.holds, str) else self.holds
        return [Condition("", 0, e) if isinstance(e, str) else e for e in entries if e]

    def validate(self) -> None:
        named = [entry for entry in self.holds if isinstance(entry, Condition)]
        names = [condition.name for condition in named]
        if not all(
            c.name and c.holds and c.points >= 0 and names.count(c.name) == 1 for c in named
        ):
            fix = "Give each a name of its own, 0 or more points, and its `holds`."
            raise Mistake("A named condition is incomplete or repeated.", fix, key=("holds",))
        if named and self.points is None:
            # `points` defaults to the conditions' sum. The class is frozen, so set it this way.
            object.__setattr__(self, "points", total(condition.points for condition in named))
        super().validate()
        if named and not math.isclose(whole := total(c.points for c in named), self.points or 0):
            fix = f"Write `points: {whole:g}`, or leave it out."
            raise Mistake("`points` is not the sum of the conditions'.", fix, key=("points",))

    def is_all_lost(self, failures: list[Failure]) -> bool:
        """Whether these failures, of which there is at least one, leave no condition to be met."""
        lost = {failure.condition for failure in failures}
        return "" in lost or all(condition.name in lost for condition in self.conditions)

    def scored(
        self, shown: list[Failure], lost: set[tuple[str, int | None]], count: int
    ) -> list[Outcome]:
        """The check's outcome, which reports the failures in `shown`.

        `lost` has a (condition's name, input's number) pair for each failure, among `count` inputs.
        """
        parts = {c.name: c.points for c in self.conditions if c.name} or {"": self.points or 0}
        earned = []
        for name, points in parts.items():
            failed = {case for condition, case in lost if condition in ("", name)}
            earned.append(self.earned(points, count - len(failed), count))
        if shown and self.credit == "share":
            passed = count - len({case for _, case in lost})
            tally = f"{passed} of {count:,} {self.counted_as[count != 1]} passed."
            shown = [*shown[:-1], replace(shown[-1], detail=f"{shown[-1].detail}\n{tally}".strip())]
        return self.verdict(shown, total(earned))
