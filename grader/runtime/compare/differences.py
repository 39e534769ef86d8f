"""The records that describe how two values differ, which `values.py` and `tables.py` return.

Comparing `[1, [2]]` with `[1, [3]]` gives `Difference("value", 2, 3, (("item", 1), ("item", 0)))`.
The path leads from the whole value to the parts that differ, so that the report can point there.
"""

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


@dataclass(frozen=True)
class PictureDifference(Difference):
    """A difference between two figures or two images. Its reason is a sentence for the student."""


class Comparing(Protocol):
    """What `tables.py` needs of the comparison in `values.py`, which it can't import.

    `first` finds the first difference between two values. `suspects` yields the indices at which
    two sequences may differ. `unmatched` yields the members that only one collection has. The
    attributes say what the check ignores in tables, and whether dtypes and names count.
    """

    ignored: Collection[Aspect]
    same_dtype: bool
    same_names: bool

    def first(self, expected: Any, got: Any) -> Difference | None: ...
    def suspects(self, expected: Any, got: Any) -> Iterator[int]: ...
    def unmatched(
        self, expected: Collection[Any], got: Collection[Any], partners: dict[int, Any]
    ) -> Iterator[Difference]: ...
