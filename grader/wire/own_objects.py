"""Objects of a student's own classes, carried by the fields that a check names.

Whatever its class is called, such an object arrives as an instance of an empty class that has the
name from the spec. So the reference's and a student's can be compared, and no code comes along.
"""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any

from grader.wire.encode import LIBRARIES, Encoder

OWN = ":"
"""What the name of such an object's class starts with, where a provided class has its module."""


class FieldsEncoder(Encoder):
    """Encodes one value. `fields` has the attributes that matter of each kind of object."""

    def __init__(self, provided: Collection[str], fields: dict[str, list[str]]) -> None:
        super().__init__(provided)
        self._fields = fields
        self._labels: dict[int, str] = {}

    def state(self, instance: Any) -> list[Any]:
        label = self._labels.get(id(instance))
        if label is None:
            return super().state(instance)
        values = {name: getattr(instance, name) for name in self._fields[label]}
        return [OWN + label, self.pairs(values, 0)]

    def _builtin(self, value: Any, depth: int) -> Any:
        label = self._label(value)
        if not label:
            return super()._builtin(value, depth)
        self._labels[id(value)] = label
        return self.link(value)

    def _label(self, value: object) -> str:
        """Of the kinds whose fields it has, that of its class's name, or else the most exact."""
        kind = type(value)
        if kind.__module__.partition(".")[0] in LIBRARIES:
            return ""
        fitting = [
            label
            for label, names in self._fields.items()
            if all(hasattr(value, name) for name in names)
        ]
        if kind.__name__ in fitting:
            return kind.__name__
        return max(fitting, key=lambda label: len(self._fields[label]), default="")


class _OwnObject:
    """For staff's conditions, it equals another of its kind that has equal fields."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(v for v in vars(self).values() if isinstance(v, int | float | str)))


@functools.lru_cache(maxsize=200)
def own_class(name: str) -> type:
    """The class that stands for the student's, given its name in a tree."""
    return type(name.removeprefix(OWN)[:100], (_OwnObject,), {})
