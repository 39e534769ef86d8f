"""Sorts the files beside an otter-grader notebook by who gets them.

otter.py calls `sorted_files` while converting. `solved` has the notebook's cells, questions and
otter settings, and `beside` the files in its folder. A *master* is the notebook that staff give
to `otter assign`. `below` picks files by path, and `used_by` picks the files that code names.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.runtime.submission.notebooks import source
from grader.staff.build.cells import is_code
from grader.staff.draft.converting.companions import below, used_by
from grader.staff.draft.converting.notebooks import notebooks_in
from grader.staff.draft.converting.otter_master import Solved
from grader.staff.draft.converting.otter_tests import is_test_file

# The list in `grader.export(files=[...])`, and the path of a picture in Markdown or HTML.
_EXPORTED = re.compile(r"\.export\([^)]*\bfiles *= *\[([^\]]*)")
_PICTURE = re.compile(r"""(?:!\[[^\]]*\]\(|\bsrc *= *["']?)(?:\./)?([^"'()>]+\.\w+)""")


class SortedFiles(NamedTuple):
    """The files of an assignment, other than its notebook and its tests."""

    provided: Files
    handed_in: Files  # the staff's versions of what students write
    secret: Files  # for the tests alone
    unlisted: list[str]  # mentioned in the notebook, but not given to students


def sorted_files(solved: Solved, beside: Files, starter: Files) -> SortedFiles:
    """Students get what a master lists under `files`.

    A solved notebook has no such list. Then they get what its code and the public tests use, and
    the pictures in the starter's text.
    """
    config = solved.config
    others = {
        name: data
        for name, data in beside.items()
        if not name.startswith("../") and not (name.startswith("tests/") and is_test_file(data))
    }
    code = [source(cell).encode() for cell in solved.cells if is_code(cell)]
    handed_in = _student_files(solved, others)
    withheld = below(config.get("autograder_files") or [], others)
    listed = below(config.get("files") or [], others)
    others = {
        name: data
        for name, data in others.items()
        if name not in handed_in and not name.endswith(".ipynb")
    }
    cases = [case for question in solved.questions for case in question.cases]
    public = [*code, *handed_in.values(), *(case.as_code() for case in cases if not case.is_hidden)]
    used = used_by(public, others)
    blank = [source(cell) for cells in notebooks_in(starter).values() for cell in cells]
    guessed = {} if "files" in config else used | below(_PICTURE.findall("\n".join(blank)), others)
    given = {name: data for name, data in others.items() if name in starter}
    provided = {name: data for name, data in listed.items() if name in others} | guessed | given
    of_tests = withheld | used_by([case.as_code() for case in cases], others)
    secret = {name: data for name, data in of_tests.items() if name not in provided}
    return SortedFiles(provided, handed_in, secret, sorted(used.keys() - {*provided, *secret}))


def _student_files(solved: Solved, files: Files) -> Files:
    """The staff's versions of the files that students hand in beside the notebook."""
    grading = solved.config.get("generate")
    names = [*(solved.config.get("student_files") or [])]
    names += grading.get("extra_submission_files") or [] if isinstance(grading, dict) else []
    for name in names:
        if not below([name], files):
            cause = f"There is no {name}, which students hand in with the notebook."
            raise Mistake(cause, "Put your version beside the notebook.")
    # Of the further files that are exported, only code is needed for grading.
    exported = _EXPORTED.findall("\n".join(map(source, solved.cells)))
    exported.append(str(solved.config.get("export_cell")))
    return below(names + re.findall(r"[\w./-]+\.py\b", " ".join(exported)), files)
