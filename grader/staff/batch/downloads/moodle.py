"""Moodle: `Name_NUMBER_assignsubmission_file`, as a folder or in front of each file's name.

The name and the number are a participant's or a group's. Only the roster can tell which.
"""

from __future__ import annotations

import re

from grader.staff.batch.downloads.files import Download
from grader.staff.batch.downloads.hints import Hints
from grader.staff.batch.students.people import Cohort, Entry, Student

NAME = "Moodle"
_FORM = re.compile(r"(?P<name>.*?)(?:_(?P<number>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")
_NO_ROSTER = (
    "Moodle's numbers are taken for participants'. If the work was handed in by groups, they are "
    "not: give the grading worksheet as --roster."
)


def read(download: Download, hints: Hints) -> Cohort | None:
    """The class in this download, or None if it is not Moodle's."""
    entries: dict[str, Entry] = {}
    for found in download.matching(_FORM):
        # As in Moodle's grading worksheet: the bare number could pass for a student's own ID.
        # Only the default group has no number.
        label = f"Participant {found['number']}" if found["number"] else found["name"]
        student = Student(label, found["name"], is_numbered=True)
        entry = entries.setdefault(label, Entry(label, [student]))
        entry.parts[found[0]] = download.name_within(found[0], found["file"])
    if not entries:
        return None
    return Cohort(NAME, list(entries.values()), notices=[] if hints.enrolled else [_NO_ROSTER])


def owner_of(entry: Entry) -> tuple[str, str] | None:
    """The name and the number that Moodle gave a submission. None if it isn't Moodle's."""
    found = _FORM.fullmatch(next(iter(entry.parts), ""))
    return (found["name"], found["number"] or "") if found else None


def folder_end(cohort: Cohort) -> str:
    """How the name of a folder of feedback must end for the site that made this download.

    Before version 4.1, Moodle writes and needs a last underscore. Later ones take both forms.
    """
    names = (name for entry in cohort.entries for name in entry.parts)
    is_recent = any(name.endswith("_assignsubmission_file") for name in names)
    return "assignsubmission_file" if is_recent else "assignsubmission_file_"
