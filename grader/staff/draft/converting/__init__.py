"""Converts another grader's assignment. Each grader has a module with a function `convert`."""

from __future__ import annotations

from grader.model.records import Files
from grader.staff.draft.converting import gradescope, nbgrader, otter
from grader.staff.draft.drafts import Draft


def converted(name: str, files: Files) -> Draft | None:
    """The draft, or None if these files are no other grader's."""
    for convert in (otter.convert, nbgrader.convert, gradescope.convert):
        draft = convert(name, files)
        if draft:
            return draft
    return None
