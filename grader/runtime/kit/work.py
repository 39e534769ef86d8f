"""Collects the student's files for the checker, and packs them into the zip to hand in.

The *kit* is what students download: the handout, the starter files and the *checker*, `check.pyz`,
which runs the visible checks on their own machine. The checker takes the files in its own folder as
the submission, apart from the kit's own files. `Contents` describes the kit, and its `digests` are
hashes of the files as they were handed out.
"""

from __future__ import annotations

import sys
from pathlib import Path

from grader.model.errors import Mistake
from grader.model.files import write_whole
from grader.model.records import Files
from grader.runtime.kit.archive import zipped
from grader.runtime.kit.contents import CHECKER, PROSE, SELFCHECK, Contents, digest
from grader.runtime.reports.text import (
    escape_controls,
)
from grader.runtime.submission import Refused, Submission, arrange, needed_files, read_files
from grader.runtime.submission.usage import asked_files
from grader.runtime.suite import Suite

PACKED = "submission.zip"


def work_in(folder: Path, kit: Contents, unsaved: Files | None = None) -> Submission:
    """The submission in a folder, with the `unsaved` files laid over it."""
    try:
        present = read_files(folder)
    except Refused as refusal:
        fix = f"Keep {CHECKER} and your work in a folder of their own."
        raise Mistake(f"{folder} can't be checked. {refusal}", fix) from None
    not_work = (CHECKER, kit.handout, PACKED, SELFCHECK)
    work = {name: data for name, data in present.items() if name.split("/")[0] not in not_work}
    submission = arrange(work | (unsaved or {}), kit.suite)
    # A file from the kit that is unchanged, such as an example, isn't handed in unless it is a
    # starter file or the student's code uses it.
    needed = needed_files(submission.files, kit.suite)
    for name, data in list(submission.files.items()):
        is_as_given = kit.digests.get(name) == digest(data)
        if is_as_given and name not in needed and name not in kit.suite.starter:
            del submission.files[name]
    return submission


def pack(submission: Submission, suite: Suite, path: Path) -> int:
    """Writes the zip to hand in, and returns the exit status."""
    for note in submission.notes:
        print(escape_controls(note))
    if not asked_files(submission.files, suite):
        path.unlink(missing_ok=True)  # or older work would be handed in
        wanted = ", ".join(suite.settings.submit)
        print(f"There is nothing to pack. Put {wanted} beside check.pyz.", file=sys.stderr)
        return 1
    # Notebooks were converted to Python files for checking. Pack them as they were saved, for staff
    # who read them.
    files = dict(submission.files)
    for file, notebook in submission.notebooks.items():
        del files[file]
        files[suite.notebooks.get(file, notebook.name)] = notebook.data
    write_whole(path, zipped(files))
    print(escape_controls(f"Wrote {path}, with {', '.join(sorted(files))}."))
    if missing := [name for name in suite.settings.submit if name in submission.problems]:
        print(escape_controls(f"It lacks {', '.join(missing)}, and will lose points for that."))
    # A written answer that still equals the starter's text counts as missing.
    texts = [name for name in suite.settings.submit if name.endswith(PROSE) and name in files]
    if unwritten := [name for name in texts if files[name] == suite.starter.get(name)]:
        print(escape_controls(f"It lacks {', '.join(unwritten)} with your own text in it."))
    return 1 if missing or unwritten else 0
