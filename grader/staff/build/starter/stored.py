"""starter/NAME/ on disk: which files the grader wrote there, and which are the staff's own.

The starter is generated from the reference, unless the spec says `starter: own`. Staff may have
edited a generated file by hand, and that work must not be lost. So `write_starter` records a
digest of each file, and later overwrites only a file that still matches its digest.
"""

from __future__ import annotations

import hashlib
import json

from grader.model.errors import Mistake
from grader.model.files import write_folder
from grader.model.records import Files
from grader.runtime.suite import Suite
from grader.staff.build.notebooks import checked_names
from grader.staff.build.starter import make_starter
from grader.staff.build.starter.notebook import starter_notebooks
from grader.staff.build.starter.written import written_starters
from grader.staff.spec.course import Assignment

RECORD = ".written-by-grader.json"
"""Lies in the starter's folder, and has a digest of each file as the grader wrote it."""


def starter_of(assignment: Assignment, reference: Files, suite: Suite) -> Files:
    """What students start from, less the provided files."""
    settings = suite.settings
    if settings.starter == "generated":
        handed_in = settings.submit + settings.optional
        provided, checked = suite.provided_modules, checked_names(suite)
        files = make_starter(reference, handed_in, settings.requires, provided, checked)
        files |= written_starters(assignment.reference, suite)
        return files | starter_notebooks(assignment.reference, reference, suite)
    stored = assignment.stored_starter()
    if not stored:
        raise Mistake(
            f"The spec says `starter: own`, but {assignment.starter_folder} has no files.",
            "Put your starter there, or remove that line and run `grader starter`.",
        )
    return {name: data for name, data in stored.items() if name not in suite.provided}


def differing_files(assignment: Assignment, files: Files) -> list[str]:
    """The names of the files whose content differs in the stored starter."""
    stored = assignment.stored_starter()
    return [
        name for name in files if name in stored and _digest(stored[name]) != _digest(files[name])
    ]


def require_no_staff_work(assignment: Assignment, suite: Suite) -> None:
    """Refuses to go on if a file of the staff's would be overwritten, or passed over in a kit."""
    stored, written = assignment.stored_starter(), _record(assignment)
    differing = differing_files(assignment, suite.starter | suite.provided)
    if suite.settings.starter == "own":
        written = {}  # what the grader once wrote is the staff's now
    theirs = [name for name in differing if written.get(name) != _digest(stored[name])]
    if not theirs:
        return
    folder, names = assignment.starter_folder, ", ".join(theirs)
    if suite.settings.starter == "own":
        raise Mistake(
            f"{folder} has its own version of a provided file: {names}.",
            "Grading uses the one in the reference's folder. Make them agree, or delete this one.",
        )
    raise Mistake(
        f"{folder} is not what the reference gives: {names}. The grader has no record of writing "
        "that, so it won't replace it or ship another in its place.",
        "If you wrote it, add `starter: own` to the spec. If it was generated, run "
        f"`grader starter {assignment.name} --replace`, which keeps a copy of each.",
    )


def files_left_behind(assignment: Assignment, suite: Suite) -> list[str]:
    """What lies in the starter's folder and isn't shipped, such as hidden files."""
    hidden = [path.name for path in assignment.starter_folder.glob(".*") if path.name != RECORD]
    shipped = suite.starter | suite.provided
    return sorted(hidden + [name for name in assignment.stored_starter() if name not in shipped])


def stray_code(assignment: Assignment, suite: Suite) -> list[str]:
    """The Python files in the starter's folder that are neither generated nor provided."""
    folder = assignment.starter_folder
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*.py")}
    return sorted(present - {*suite.starter, *suite.provided})


def set_aside(assignment: Assignment, suite: Suite) -> list[str]:
    """Renames the files that writing the starter would change, and returns their new names."""
    kept = []
    for name in differing_files(assignment, suite.starter | suite.provided):
        path = assignment.starter_folder / name
        number = 1
        while path.with_name(f".{path.name}.{number}.old").exists():
            number += 1
        copy = path.rename(path.with_name(f".{path.name}.{number}.old"))
        kept.append(copy.relative_to(assignment.starter_folder).as_posix())
    return kept


def write_starter(assignment: Assignment, suite: Suite) -> Files:
    """Writes the generated starter and the provided files, records them, and returns them."""
    require_no_staff_work(assignment, suite)
    files = suite.starter | suite.provided
    digests = _record(assignment) | {name: _digest(data) for name, data in files.items()}
    text = json.dumps(digests, indent=2, sort_keys=True) + "\n"
    write_folder(assignment.starter_folder, files | {RECORD: text.encode()})
    return files


def _record(assignment: Assignment) -> dict[str, str]:
    """The digests of what the grader wrote. Without a readable record, it wrote nothing."""
    try:
        return dict(json.loads((assignment.starter_folder / RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}


def _digest(data: bytes) -> str:
    """A digest that ignores the line ends and byte order mark of a checkout on Windows."""
    return hashlib.sha256(data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")).hexdigest()
