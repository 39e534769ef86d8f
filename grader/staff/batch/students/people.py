"""The records of who is in the class and what each student handed in.

The *download* is the folder or zip of all submissions from a platform such as Canvas. The readers
in `batch/downloads/` turn it into a `Cohort`. The *roster*, staff's sheet of enrolled students,
then adds names, team members and absent students.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from grader.model.file_names import DEVICE_ON_WINDOWS
from grader.staff.batch.students.names import folded

_NOT_IN_A_FILE_NAME = re.compile(r'[\0-\x1f/\\:*?"<>|]' if os.name == "nt" else r"[\0/]")
# An ID becomes part of file names, which most disks limit to 255 bytes.
_MAX_ID_BYTES = 200


@dataclass(slots=True, eq=False)
class Student:
    """A student. It may also stand for a group, until the roster supplies the group's members."""

    # Identifies the student in the batch's output. It comes from the roster, or else the download.
    id: str
    name: str = ""
    email: str = ""
    aliases: tuple[str, ...] = ()  # further IDs, such as a login
    # The ID in the roster's row for this student. Empty if no row was matched.
    roster_id: str = ""
    download_id: str = ""  # the ID in the download, where the roster's ID has replaced it
    # Canvas's own number for the student, which Canvas needs to import a grade.
    canvas_id: str = ""
    is_numbered: bool = False  # the platform assigned the ID, which may be a group's
    is_excused: bool = False  # in Canvas's gradebook
    due: datetime | None = None
    # Remarks for staff, such as "Not on the roster."
    notes: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """The name and the ID, for a message."""
        return f"{self.name} ({self.id})" if self.name not in ("", self.id) else self.id


def renamed_ids(students: Collection[Student]) -> dict[str, str]:
    """Each student's present ID by their ID in the download, where a roster has changed it."""
    taken = {"", *(student.id for student in students)}
    return {each.download_id: each.id for each in students if each.download_id not in taken}


@dataclass(slots=True)
class Entry:
    """One submission in the download, and the students who handed it in."""

    label: str
    students: list[Student]
    # The submission's files and folders: each name in the download -> its name in the submission.
    parts: dict[str, str] = field(default_factory=dict)
    submitted: datetime | None = None  # without a zone, if the download gives none
    is_late_in_canvas: bool | None = None  # None unless the submission is from Canvas
    team: str = ""  # the roster's team, whose members may each have handed in a submission


@dataclass
class Cohort:
    """A class: its submissions, its absent students, and the files that were left out."""

    platform: str
    entries: list[Entry]
    absent: list[Student] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # a name in the download -> why
    read_from: list[str] = field(default_factory=list)  # metadata files, which are not submissions
    notices: list[str] = field(default_factory=list)
    limit_notice: str = (  # for a spec with a limit on submissions
        "The limit on submissions is not applied: the download has no earlier attempts."
    )

    @property
    def students(self) -> list[Student]:
        """Everyone, whether or not they handed something in."""
        return [student for entry in self.entries for student in entry.students] + self.absent

    def shared_prefix(self) -> str:
        """The prefix that all submissions' names share, such as `hw1-` in cloned repositories."""
        shared = os.path.commonprefix([entry.label for entry in self.entries])  # noqa: RUF071
        return shared[: shared.rfind("-") + 1]

    def make_ids_unique(self) -> None:
        """Changes IDs so that each can name a file, also on a disk that ignores letter case."""
        sharing: dict[str, list[Student]] = defaultdict(list)
        # A student on the roster keeps an ID that a stranger's submission has too.
        for student in sorted(self.students, key=lambda student: not student.roster_id):
            usable = _NOT_IN_A_FILE_NAME.sub("_", student.id)
            if os.name == "nt":
                usable = DEVICE_ON_WINDOWS.sub(r"\1_", usable)
            student.id = os.fsdecode(os.fsencode(usable)[:_MAX_ID_BYTES])
            sharing[folded(student.id)].append(student)
        # Of students with the same ID, the first keeps `ann`, and the others get `ann~2`, `ann~3`.
        for first, *others in [same for same in sharing.values() if len(same) > 1]:
            number = 1
            for student in others:
                while folded(f"{student.id}~{number}") in sharing or number == 1:
                    number += 1
                student.id += f"~{number}"
                sharing[folded(student.id)].append(student)
                student.notes += (f"Has the same ID as {first.id}.",)
