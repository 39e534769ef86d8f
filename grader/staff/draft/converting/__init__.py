"""Converts another grader's assignment. Each grader has a module with a function `convert`.

`grader new --from` calls `converted`, which tries otter-grader, nbgrader, plain notebooks with
`assert`, and gradescope-utils in turn. The result is a `Draft`: a spec and its files, which have
not been built yet.
"""

from __future__ import annotations

from posixpath import dirname, join

from grader.model.records import Files
from grader.staff.draft.converting import asserts, gradescope, nbgrader, otter
from grader.staff.draft.converting.companions import within
from grader.staff.draft.converting.notebooks import notebooks_in
from grader.staff.draft.converting.student_work import separate_work
from grader.staff.draft.drafts import Draft


def converted(name: str, files: Files, starter: Files, *, is_complete: bool) -> Draft | None:
    """The draft, or None if these files are no other grader's.

    `starter` is what students already get, if staff gave that. It is changed as it must be to work
    without the other grader. `is_complete` means that the starter is a whole folder or zip.
    """
    given = within(_home(starter), starter)
    # A solved copy often lacks data or tests that came with the blank version.
    lacking = {join(_home(files), path): given[path] for path in given.keys() - notebooks_in(given)}
    whole = lacking | files
    draft = otter.convert(name, whole, given) or nbgrader.convert(name, whole, given)
    has_grader = draft is not None
    draft = draft or asserts.convert(name, whole, given)
    if not draft:
        return gradescope.convert(name, files)
    separate_work(draft, given, is_complete=is_complete, has_grader=has_grader)
    starter.clear()
    starter.update(given)
    return draft


def _home(files: Files) -> str:
    """The folder of the notebook that lies least deep."""
    return min(map(dirname, notebooks_in(files)), key=len, default="")
