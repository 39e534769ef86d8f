"""How far a right value may be from the expected one: by the spec, and by what building found."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.runtime.compare.noise import DEFAULT_TOLERANCE, Noise

Aspect = Literal["row_order", "column_order", "index"]
"""What a check may ignore of arrays and tables."""


@stored("tolerance")
@dataclass(frozen=True)
class Tolerance:
    """How far a float may be from the expected one."""

    relative: float = DEFAULT_TOLERANCE
    """The allowed error as a share of the expected value. For example, 0.01 allows 1%."""
    absolute: float = 0
    """The allowed error as a fixed amount, whatever the size of the expected value."""

    @staticmethod
    def of(setting: float | Tolerance | None) -> Tolerance:
        """The tolerance for a spec's setting, in which a plain number is relative."""
        if isinstance(setting, Tolerance):
            return setting
        return Tolerance() if setting is None else Tolerance(relative=setting)

    def test(self) -> Callable[[float, float], bool]:
        """Says whether two floats are close, with no leeway."""
        if self == Tolerance():
            return math.isclose  # whose default this is, and which is far quicker on its own
        return functools.partial(math.isclose, rel_tol=self.relative, abs_tol=self.absolute)

    def validate(self) -> None:
        """Raises a Mistake if a figure is out of range."""
        if not (0 <= self.relative < 1 and 0 <= self.absolute < math.inf):
            fix = "A plain figure is relative, such as `1e-6`. Or write `{absolute: 2}`."
            raise Mistake("This tolerance is out of range.", fix, key=("tolerance",))


@stored("leeway")
@dataclass(frozen=True)
class Leeway:
    """How a right value may differ from the reference's, as building found by running it."""

    exact_ints: bool = False
    """The reference gives no float, so no tolerance applies to its ints."""
    iterators: Literal["where_given", "anywhere", "required"] = "anywhere"
    """Where an iterator may stand for the list that it yields."""
    noise: Noise = field(default_factory=Noise)
    """How far from each float of the reference's rounding may lead right code."""
    ties: dict[str, list[float]] = field(default_factory=dict)
    """What a float of the reference's, by its repr, is when ties are rounded down or up."""
    text_noise: float = 0
    """The `noise_level` of the floats in the reference's texts."""
    alternatives: dict[str, list[str]] = field(default_factory=dict)
    """The texts that are as right as one of the reference's, since they round a tie otherwise."""
    others: list[str] = field(default_factory=list)
    """Whole replies that are as right as the reference's, since rounding decides between them."""
    ignored: list[Aspect] = field(default_factory=list)
    """What the check leaves out when it compares arrays and tables."""
    same_dtype: bool = False
    same_names: bool = False
    """Whether the names of a Series and of a table's axes count."""
