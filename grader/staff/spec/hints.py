"""Reads and writes an assignment's hints.yaml, where `grader mark` keeps comments as hints.

The file maps a check's name to that check's `hints`: a text for each `likeness_key`.
"""

from __future__ import annotations

from pathlib import Path

import pydantic
import yaml

from grader.model.errors import Mistake
from grader.model.files import write_whole
from grader.staff.spec.course import Assignment

_HINTS = "hints.yaml"


def read_hints(assignment: Assignment) -> dict[str, dict[str, str]]:
    """The hints that staff have kept. Empty if there is no such file."""
    if _HINTS not in assignment.files:
        return {}
    try:
        content = yaml.load(assignment.files[_HINTS], yaml.BaseLoader) or {}
        return pydantic.TypeAdapter(dict[str, dict[str, str]]).validate_python(content)
    except (yaml.YAMLError, pydantic.ValidationError):
        fix = "Under each check's name, write a line `KEY: HINT` for each mistake."
        raise Mistake(
            "This is no list of hints.", fix, place=str(assignment.folder / _HINTS)
        ) from None


def save_hint(assignment: Assignment, check: str, key: str, hint: str) -> Path:
    """Sets the hint for one mistake, or removes it if `hint` is empty. Returns the file's path."""
    hints, path = read_hints(assignment), assignment.folder / _HINTS
    hints[check] = {
        each: text for each, text in (hints.get(check, {}) | {key: hint}).items() if text
    }
    write_whole(path, yaml.safe_dump(hints, allow_unicode=True).encode())
    return path
