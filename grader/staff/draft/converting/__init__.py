"""Converts another grader's assignment. Each grader has a module with a function `convert`.

`grader new --from` calls `converted`, which tries otter-grader, nbgrader and gradescope-utils in
turn. The result is a `Draft`: a spec and its files, which have not been built yet.
"""

from __future__ import annotations

from grader.model.records import Files
from grader.staff.draft.converting import gradescope, nbgrader, otter
from grader.staff.draft.drafts import Draft


def converted(name: str, files: Files, starter: Files) -> Draft | None:
    """The draft, or None if these files are no other grader's.

    `starter` is what students already get, if staff gave that. It is changed as it must be to work
    without the other grader.
    """
    return (
        otter.convert(name, files, starter)
        or nbgrader.convert(name, files, starter)
        or gradescope.convert(name, files)
    )
