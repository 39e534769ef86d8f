"""Finds which of many mutable objects have changed, and which nothing uses any more.

A conversation asks before every message, so the loops over objects are left to `map` and `chain`.
"""

from __future__ import annotations

import operator
import sys
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable
from itertools import chain
from typing import Any

from grader.wire import shared_data
from grader.wire.encode import fields_of

View = Callable[[Any], Collection[Any]]
"""Gives some of the parts that an object holds directly, such as the values of a dict."""

_GROUP = 128  # objects that are compared at once


class Snapshots:
    """What each object of a table held when it was last noted."""

    def __init__(self, table: dict[int, Any]) -> None:
        self._table = table
        self._parts: dict[View | None, dict[int, list[Any]]] = {}
        self._marks: dict[int, Any] = {}  # of arrays and tables

    def note(self, number: int) -> None:
        """Records what an object holds now."""
        value = self._table[number]
        if shared_data.is_data(value):
            self._marks[number] = shared_data.mark(value)
        for view in _views_of(value):
            self._parts.setdefault(view, {})[number] = list(view(value) if view else value)

    def forget(self, number: int) -> None:
        """Drops the record of an object."""
        self._marks.pop(number, None)
        for noted in self._parts.values():
            noted.pop(number, None)

    def changed(self) -> list[int]:
        """The numbers of the objects that no longer hold the very same parts."""
        found = {
            n for n, mark in self._marks.items() if shared_data.has_changed(self._table[n], mark)
        }
        for view, noted in self._parts.items():
            numbers, before = list(noted), list(noted.values())
            objects = map(self._table.__getitem__, numbers)
            now = list(map(view, objects) if view else objects)
            for start in range(0, len(numbers), _GROUP):
                group = slice(start, start + _GROUP)
                if not _are_same(now[group], before[group]):
                    each = zip(numbers[group], now[group], before[group], strict=True)
                    found.update(n for n, new, old in each if not _are_same([new], [old]))
        return sorted(found)

    def size(self) -> int:
        """How many objects and parts are noted."""
        parts = chain.from_iterable(noted.values() for noted in self._parts.values())
        cells = sum(self._table[number].size for number in self._marks)
        return len(self._table) + sum(map(len, parts)) + int(cells)

    def unused(self, numbers: dict[int, int]) -> list[int]:
        """The objects that only the table keeps alive, in cycles too. `numbers` is by id().

        It counts as Python's collector does: an object with more references than the table and its
        objects explain is in use, and so is all that it holds. Every object must be freshly noted.
        """
        holds: dict[int, list[int]] = {number: [] for number in self._table}
        for noted in self._parts.values():
            for number, parts in noted.items():
                holds[number] += map(
                    numbers.__getitem__, filter(numbers.__contains__, map(id, parts))
                )
        in_snapshots = Counter(chain.from_iterable(holds.values()))
        # The fields of an object whose `vars()` is in the table are held once, but noted twice.
        in_objects = Counter(
            chain.from_iterable(
                held
                for number, held in holds.items()
                if id(getattr(self._table[number], "__dict__", None)) not in numbers
            )
        )
        reached = [
            number
            for number in self._table
            # The two are the table's own, and this call's.
            if sys.getrefcount(self._table[number]) > 2 + in_snapshots[number] + in_objects[number]
        ]
        for number in reached:
            reached += holds.pop(number, ())
        return list(holds)


def _views_of(value: Any) -> Iterable[View | None]:
    """None stands for the object itself, as it is iterated."""
    if shared_data.is_data(value):
        return ()
    if isinstance(value, dict):
        return (None, dict.values)
    if isinstance(value, list | set | deque | bytearray):
        return (None,)
    has_slots = any(vars(kind).get("__slots__") for kind in type(value).__mro__)
    if has_slots or not hasattr(value, "__dict__"):
        return (fields_of, _field_values)
    return (vars, _attribute_values)


def _field_values(instance: object) -> Collection[Any]:
    return fields_of(instance).values()


def _attribute_values(instance: object) -> Collection[Any]:
    return vars(instance).values()


def _are_same(now: list[Collection[Any]], before: list[list[Any]]) -> bool:
    """By identity, since `1 == True`, and since `==` may be the student's."""
    if list(map(len, now)) != list(map(len, before)):
        return False
    return all(map(operator.is_, chain.from_iterable(now), chain.from_iterable(before)))
