"""Sends objects of a student's own classes, as the attributes that the spec names for them.

With the fields `{"Node": ["value", "next"]}`, any such object that has both attributes is sent as a
"Node" with just those two, whatever its class is called. `worker/run/trials.py` encodes results
this way. The grader rebuilds the object as an instance of an empty class from `own_class`. So the
reference's objects and the student's can be compared, and no student code leaves the sandbox.
"""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any

from grader.wire.encode import LIBRARIES, Encoder

OWN = ":"
"""What the name of such an object's class starts with, where a provided class has its module."""


class FieldsEncoder(Encoder):
    """Encodes one value. `fields` maps each *label*, such as "Node", to its attributes' names."""

    def __init__(self, provided: Collection[str], fields: dict[str, list[str]]) -> None:
        super().__init__(provided)
        self._fields = fields
        self._labels: dict[int, str] = {}

    def state(self, instance: Any) -> list[Any]:
        """Returns an object's class name and attributes, as they are sent."""
        label = self._labels.get(id(instance))
        if label is None:
            return super().state(instance)
        values = {name: getattr(instance, name) for name in self._fields[label]}
        return [OWN + label, self.pairs(values, 0)]

    def _builtin(self, value: Any, depth: int) -> Any:
        """Encodes an object that has a label as a reference, whose contents `state` supplies."""
        label = self._label(value)
        if not label:
            return super()._builtin(value, depth)
        self._labels[id(value)] = label
        return self.link(value)

    def _label(self, value: object) -> str:
        """Chooses among the labels whose attributes the value has. Returns "" if there is none.

        The label that is the name of the value's class wins, or else the label with most
        attributes.
        """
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
    """A rebuilt object. In staff's conditions, objects with the same class and fields are equal."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(v for v in vars(self).values() if isinstance(v, int | float | str)))


@functools.lru_cache(maxsize=200)
def own_class(name: str) -> type:
    """The class that stands for the student's, given its name in a tree."""
    return type(name.removeprefix(OWN)[:100], (_OwnObject,), {})
