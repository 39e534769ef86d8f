"""Detects which shared objects have changed, and which are no longer used.

A pytest file and the student's code run in separate processes, and each process has its own copy of
every mutable object that was passed between them. `Conversation` in `wire/sharing.py` keeps those
copies in a table, by number. Before each message it asks this module what changed, so that it sends
only the changes.

A snapshot is a shallow list of an object's *parts*: a list's items, a dict's keys and values, or an
instance's attribute names and values. If `table[1]` is a list, then after `note(1)` and
`table[1].append(5)`, `changed()` returns `[1]`.

This runs for every message, so the hot loops use `map` and `chain`, which are faster than `for`.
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

# Objects are compared in groups of this size. Most groups are unchanged, and one pass shows that.
_GROUP = 128


class Snapshots:
    """What each object in `table` contained when `note` was last called for that object."""

    def __init__(self, table: dict[int, Any]) -> None:
        self._table = table
        # For each view, the parts that the view gave for each object's number. A dict, for example,
        # is recorded under two views: its keys and its values.
        self._parts: dict[View | None, dict[int, list[Any]]] = {}
        # NumPy arrays and pandas objects have no parts to compare by identity. Each gets a *mark*
        # instead, which is a copy of its contents.
        self._marks: dict[int, Any] = {}

    def note(self, number: int) -> None:
        """Takes a snapshot of the object with this number."""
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
        """Returns the numbers of the objects whose contents differ from their snapshots."""
        found = {
            n for n, mark in self._marks.items() if shared_data.has_changed(self._table[n], mark)
        }
        for view, noted in self._parts.items():
            numbers, before = list(noted), list(noted.values())
            objects = map(self._table.__getitem__, numbers)
            now = list(map(view, objects) if view else objects)
            for start in range(0, len(numbers), _GROUP):
                group = slice(start, start + _GROUP)
                # Only a group that differs is searched object by object.
                if not _are_same(now[group], before[group]):
                    each = zip(numbers[group], now[group], before[group], strict=True)
                    found.update(n for n, new, old in each if not _are_same([new], [old]))
        return sorted(found)

    def size(self) -> int:
        """Counts the objects, parts and array elements, as a measure of what `unused` costs."""
        parts = chain.from_iterable(noted.values() for noted in self._parts.values())
        cells = sum(self._table[number].size for number in self._marks)
        return len(self._table) + sum(map(len, parts)) + int(cells)

    def unused(self, numbers: dict[int, int]) -> list[int]:
        """Returns the numbers of the objects that only the table keeps alive, even in cycles.

        `numbers` maps each object's `id()` to its number. Every snapshot must be up to date.

        The method is that of Python's garbage collector. Count the references to each object that
        come from the table, the snapshots and other shared objects. If Python counts more, the
        program still uses that object, and so also everything that the object contains.
        """
        # For each object, the numbers of the shared objects that it directly contains.
        holds: dict[int, list[int]] = {number: [] for number in self._table}
        for noted in self._parts.values():
            for number, parts in noted.items():
                holds[number] += map(
                    numbers.__getitem__, filter(numbers.__contains__, map(id, parts))
                )
        in_snapshots = Counter(chain.from_iterable(holds.values()))
        # If an instance's `__dict__` is itself shared, both have a snapshot of the attributes, but
        # only the dict really refers to them. So such an instance is not counted here.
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
            # The 2 counts the table's reference and the argument of `getrefcount`.
            if sys.getrefcount(self._table[number]) > 2 + in_snapshots[number] + in_objects[number]
        ]
        # The list grows during the loop. Whatever stays in `holds` was never reached.
        for number in reached:
            reached += holds.pop(number, ())
        return list(holds)


def _views_of(value: Any) -> Iterable[View | None]:
    """Returns the functions that list an object's parts. None means to iterate over the object."""
    if shared_data.is_data(value):
        return ()
    if isinstance(value, dict):
        return (None, dict.values)
    if isinstance(value, list | set | deque | bytearray):
        return (None,)
    has_slots = any(vars(kind).get("__slots__") for kind in type(value).__mro__)
    # `vars` misses attributes in `__slots__`. `fields_of` returns a dict that includes them.
    if has_slots or not hasattr(value, "__dict__"):
        return (fields_of, _field_values)
    return (vars, _attribute_values)


def _field_values(instance: object) -> Collection[Any]:
    return fields_of(instance).values()


def _attribute_values(instance: object) -> Collection[Any]:
    return vars(instance).values()


def _are_same(now: list[Collection[Any]], before: list[list[Any]]) -> bool:
    """Whether each object still has the very same parts, in the same order.

    Parts are compared by identity, because `==` would miss a change from 1 to True, and could run a
    student's `__eq__`.
    """
    if list(map(len, now)) != list(map(len, before)):
        return False
    return all(map(operator.is_, chain.from_iterable(now), chain.from_iterable(before)))
