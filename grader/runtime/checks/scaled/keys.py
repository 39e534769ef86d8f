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
    """The inputs for a size `n`. Each entry is a name with a plain Python expression, such as
    `items: list(range(n))`."""
    call: str
    """The Python expression to time. It may use `n` and the names in `scaled`."""
    grows_at_most: str
    """The fastest that the running time may grow: `n`, `n log n`, `n^2`, `n^2 log n` or `n^3`."""
    largest: int = 1 << 18
    """The largest size `n` that may be tried."""
    holds: str = ""
    """A Python expression that must be true of `result` at each size. Without this key, the result
    must equal the reference's."""
    unchanged: bool | list[str] = False
    """The inputs that the student's code must not modify. Give a list of their names, or `true` for
    all of them."""
    in_place: list[str] | None = None
    """The inputs that the call is meant to modify. Their values after the call are judged instead
    of the result, and `holds` sees them as `after.NAME`."""
    changes: list[str] | None = None
    """The inputs that the student's code must modify as the reference does. The result is judged
    too."""
    prints: bool | None = None
    """With `true`, the student's code must print what the reference prints. With `false`, printed
    text is ignored."""
    writes: bool | None = None
    """With `true`, the student's code must write the same files as the reference. With `false`,
    written files are ignored."""
    tolerance: float | Tolerance | None = None
    """How far a float may be from the expected value. Give a relative error, such as `0.001`, or a
    mapping with `relative` and `absolute`."""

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
