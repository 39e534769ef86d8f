"""What a comparison finds, and what its parts may ask of it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from grader.runtime.compare.tolerance import Aspect

Step = tuple[str, Any]
"""("item", index), ("key", key) or ("field", name)."""


@dataclass(frozen=True)
class Difference:
    """The first place at which two values differ, and the parts that are there."""

    reason: str  # "value", "type", "length", "missing" or "extra"
    expected: Any
    got: Any
    path: tuple[Step, ...] = ()


@dataclass(frozen=True)
class TableDifference(Difference):
    """A difference within two arrays or tables, which are `expected` and `got`.

    Its reason is "shape", "dtype", "names", "length", "label", "cell", "missing row", "extra row",
    "missing column", "extra column" or "column order".
    """

    rows: tuple[int, int] = (0, 0)  # the position in each of the two
    columns: tuple[int, int] = (0, 0)


class Comparing(Protocol):
    """A comparison with its tolerance and leeway."""

    ignored: Collection[Aspect]
    same_dtype: bool
    same_names: bool

    def first(self, expected: Any, got: Any) -> Difference | None: ...
    def suspects(self, expected: Any, got: Any) -> Iterator[int]: ...
    def unmatched(
        self, expected: Collection[Any], got: Collection[Any], partners: dict[int, Any]
    ) -> Iterator[Difference]: ...
