"""Reads a download from Moodle.

`Name_NUMBER_assignsubmission_file` is either a folder, or a prefix of each file's name. The name
and the number may be a participant's or a group's, and only the roster can tell which.

The download is Moodle's zip of all submissions, with names such as `Ann
Lee_123_assignsubmission_file/task.py`. `read` makes a `Cohort` (the class) with an `Entry` for each
submission, whose `parts` map its names in the download to its names in the submission.
`is_numbered` records that a student's ID is only Moodle's own number. `hints.enrolled` is empty if
staff gave no roster.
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
        # Use the form of Moodle's grading worksheet, since a bare number could be mistaken for a
        # student ID. Only Moodle's default group has no number.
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
    """The suffix that this Moodle site expects on a folder of feedback.

    Before version 4.1, Moodle writes and requires a trailing underscore. Later versions accept both
    forms.
    """
    names = (name for entry in cohort.entries for name in entry.parts)
    is_recent = any(name.endswith("_assignsubmission_file") for name in names)
    return "assignsubmission_file" if is_recent else "assignsubmission_file_"
