"""Finds an assignment's folder from the argument that staff typed on the command line.

`hw1`, `assignments/hw1` and `assignments/hw1/assignment.yaml` all mean the same assignment.
"""

from __future__ import annotations

from pathlib import Path

SPEC = "assignment.yaml"


def places_for(argument: str) -> tuple[Path, Path]:
    """The folders that a name, a folder or a spec file may mean, the likelier first."""
    given = Path(argument)
    return Path("assignments", argument), given.parent if given.name == SPEC else given


def folder_of(argument: str) -> Path | None:
    """The first of the possible folders that has a spec."""
    return next((place for place in places_for(argument) if (place / SPEC).is_file()), None)
