"""The spec keys of a `scaled` check, which bounds how a call's time grows with the input size `n`.

    scaled: {items: list(range(n))}
    call: has_duplicates(items)
    grows_at_most: n log n

The keys from `holds` on mean what they mean in a `call` check, and are passed on to `each_call`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from grader.model.errors import Mistake
from grader.runtime.checks.base import Check
from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.scaled.growth import POWERS
from grader.runtime.compare.tolerance import Tolerance


@dataclass(frozen=True, kw_only=True)
class ScaledKeys(Check):
    """A check of growth as the spec gives it."""

    expression_keys: ClassVar[tuple[str, ...]] = ("call",)
    nonempty_keys: ClassVar[tuple[str, ...]] = ("call", "holds")

    scaled: dict[str, str]
    """An expression of the size `n` for each name. A later one may use an earlier name."""
    call: str
    grows_at_most: str
    """n, n log n, n^2, n^2 log n or n^3."""
    largest: int = 1 << 18
    """No size is larger than this."""
    holds: str = ""
    """What must be true. Without it, the result must equal the reference's."""
    unchanged: bool | list[str] = False
    in_place: list[str] | None = None
    changes: list[str] | None = None
    prints: bool | None = None
    writes: bool | None = None
    tolerance: float | Tolerance | None = None

    @cached_property
    def each_call(self) -> Property:
        """The `call` check that judges whether the answer is right at one size."""
        return Property(
            name=self.name,
            points=self.points,
            visibility=self.visibility,
            timeout=self.timeout,
            given={"n": "n", **self.scaled},
            call=self.call,
            holds=self.holds,
            unchanged=self.unchanged,
            in_place=self.in_place,
            changes=self.changes,
            prints=self.prints,
            writes=self.writes,
            tolerance=self.tolerance,
        )

    def validate(self) -> None:
        super().validate()
        object.__setattr__(self, "grows_at_most", _standard_bound(self.grows_at_most))
        try:
            self.each_call.validate()
        except Mistake as mistake:
            # What the `call` check knows as `given` is under `scaled` in the spec.
            key = tuple("scaled" if part == "given" else part for part in mistake.key)
            raise Mistake(mistake.cause, mistake.fix, key=key) from None


def _standard_bound(written: str) -> str:
    """The key of `POWERS` for a bound, which may be written `O(n**2)` or `n*log(n)`."""

    def letters(text: str) -> str:
        text = text.lower().replace("**", "^").replace("²", "^2").replace("³", "^3")
        return re.sub(r"^o\(|[\s*()]", "", text)

    for bound in POWERS:
        if letters(bound) == letters(written):
            return bound
    raise Mistake(
        f"Times can't tell `{written}` apart from the bounds next to it.",
        f"Use one of: {', '.join(POWERS)}. For an operation that takes less than n, have `call` "
        "do it n times, and bound that by `n log n`.",
        key=("grows_at_most",),
    )
