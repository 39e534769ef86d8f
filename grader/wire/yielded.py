"""Stands in for a student's iterator or dict view when staff's conditions inspect a result.

An iterator cannot leave the sandbox, so the worker sends the values that it yielded. If a student
returns `map(str, [1, 2])`, a condition gets an object of a class below, with the values `["1",
"2"]`. The class depends on whether the check accepts an iterator as the result.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import total_ordering
from types import GeneratorType
from typing import Any


class Yielded:
    """An iterator where the reference returned none. It has no length, and equals no list."""

    def __init__(self, kind: str, values: list[Any]) -> None:
        self.kind = kind  # the name of the student's type, such as "map"
        self.values = values
        self._left = iter(values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __next__(self) -> Any:
        return next(self._left)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `inspect.isgenerator` true if the student returned a generator."""
        return GeneratorType if self.kind == "generator" else type(self)


@total_ordering
class YieldedList(Yielded, Sequence[Any]):
    """An iterator that the check accepts. A condition may also use it as a list of its values."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    def __eq__(self, other: object) -> bool:
        return self.values == (other.values if isinstance(other, Yielded) else other)

    def __lt__(self, other: Any) -> bool:
        return self.values < (other.values if isinstance(other, Yielded) else other)

    def __add__(self, other: Any) -> list[Any]:
        return [*self, *other]

    def __radd__(self, other: Any) -> list[Any]:
        return [*other, *self]

    __hash__ = Yielded.__hash__
