"""The key `fields`, by which objects of a student's own classes are compared."""

from __future__ import annotations

from grader.model.errors import Mistake


def validate_fields(fields: dict[str, list[str]]) -> None:
    """Raises a Mistake unless each class has some attributes, and all have Python names."""
    for label, names in fields.items():
        if not names or not all(name.isidentifier() for name in (label, *names)):
            raise Mistake(
                "This is not a class with the names of its attributes.",
                "Write it like `Node: [value, next]`.",
                key=("fields", label),
            )
