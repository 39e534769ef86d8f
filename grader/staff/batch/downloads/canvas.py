"""Reads a download from Canvas.

It is one folder of files named `NAME[_LATE]_USER_ATTACHMENT_FILE`, where NAME is in lower case and
USER and ATTACHMENT are numbers.

A group appears once, under the group's name and one member's number. If the group is graded
individually, each member appears with the same attachments.

For example, `leeann_LATE_123_4567_task.py` is the file `task.py` of user 123. Since NAME and FILE
may contain numbers too, a file name can have several *readings*, and `_likeliest` picks among them.
`read` returns a `Cohort` (the class) with an `Entry` for each submission. `hints` has the IDs on
the roster (`enrolled`), the files that the spec asks for (`wanted`) and the value of `--layout`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from grader.model.errors import Mistake
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.downloads.hints import PLAIN, Hints
from grader.staff.batch.students.people import Cohort, Entry, Student

NAME = "Canvas"
# With anonymous grading, USER is like `anon_a1B2c`. A typed text or a link has no attachment.
_AFTER_NAME = (
    r"(?P<user>\d+|anon_[0-9A-Za-z]{5})_"
    r"(?:(?P<attachment>\d+)_(?P<file>.+)|(?P<page>text|link)\.html)$"
)
_FORM = re.compile(rf"(?:.*_)?{_AFTER_NAME}", re.DOTALL)
# Matches, without consuming anything, at each position where USER could start.
_EACH_READING = re.compile(rf"(?:^|(?<=_))(?={_AFTER_NAME})", re.DOTALL)
_FEW_DIGITS = 2  # a number this short is more likely a team's than Canvas's
_MANY_DIGITS = 5  # a number this long is Canvas's, and not a team's


class _Upload(NamedTuple):
    """One way to parse a file name in the download."""

    # The whole file name in the download. `name` is the student's name, and `file` is the file's
    # own.
    whole: str
    name: str
    is_late: bool
    user: str
    attachment: str  # empty for a text or a link
    file: str

    @property
    def digits(self) -> tuple[int, int]:
        """The lengths of the two numbers, which vary little within a class."""
        return len(self.user), len(self.attachment)


def read(download: Download, hints: Hints) -> Cohort | None:
    """The class in this download, or None if it is not Canvas's."""
    names = [found[0] for found in download.matching(_FORM) if not download.names[found[0]]]
    readings = [_readings(name) for name in names]
    certain = [own[0] for own in readings if len(own) == 1]
    names_and_users = {(upload.name, upload.user) for upload in certain}
    digits = {upload.digits for upload in certain}
    readings = [_likeliest(own, hints.enrolled, names_and_users, digits) for own in readings]
    uploads = [own[0] for own in readings]
    if not uploads or not (hints.layout or _is_canvas(uploads, download, hints)):
        return None
    for first, *others in readings:
        if others:
            raise Mistake(
                f"{first.whole} could be from Canvas's user {first.user} or {others[0].user}.",
                "Give Canvas's gradebook export as --roster, or take the number that isn't "
                f"Canvas's out of the name. If this isn't from Canvas, add --layout {PLAIN}.",
            )
    return Cohort(NAME, [_entry(own) for _, own in sorted(_by_student(uploads).items())])


def _readings(whole: str) -> list[_Upload]:
    """Every way to parse a name. There are several if NAME or FILE also contains numbers."""
    readings = []
    for found in _EACH_READING.finditer(whole):
        before = whole[: found.start()]
        is_late = f"_{before}".endswith("_LATE_")
        name = (before.removesuffix("LATE_") if is_late else before).removesuffix("_")
        file = found["file"] or f"{found['page']}.html"
        readings.append(
            _Upload(whole, name, is_late, found["user"], found["attachment"] or "", file)
        )
    return readings


def _likeliest(
    readings: list[_Upload],
    enrolled: set[str],
    users: set[tuple[str, str]],
    digits: set[tuple[int, int]],
) -> list[_Upload]:
    """Narrows down the ways to parse a name, by applying the most reliable clues first.

    `users` and `digits` come from the names that can be parsed in only one way.
    """
    # Each clue keeps the readings for which it is true, unless that would leave none.
    clues: list[Callable[[_Upload], object]] = [
        lambda upload: upload.is_late or upload.user.startswith("anon"),
        lambda upload: upload.name,
        lambda upload: upload.user in enrolled,
        lambda upload: (upload.name, upload.user) in users,
        lambda upload: len(upload.user) > _FEW_DIGITS,
        lambda upload: not re.search(r"_\d+_", upload.name),  # Canvas strips these from NAME
        lambda upload: not 0 < len(upload.attachment) <= _FEW_DIGITS,
        lambda upload: upload.digits in digits,
        lambda upload: len(upload.attachment) in {length for _, length in digits},
        lambda upload: not re.search(rf"_\d{{{_MANY_DIGITS},}}$", upload.name),
    ]
    for clue in clues:
        if len(readings) > 1:
            readings = list(filter(clue, readings)) or readings
    return readings


def _is_canvas(uploads: list[_Upload], download: Download, hints: Hints) -> bool:
    """Tells Canvas's names from lookalikes such as CS_101_1234_hw.py.

    Raises a Mistake if unsure.
    """
    students = _by_student(uploads)
    users = {user for _, user in students}
    multi_file = [own for own in students.values() if len(own) > 1]
    # The students who seem to have the same file twice, which suggests several real students.
    repeating = [own for own in multi_file if len({upload.file for upload in own}) < len(own)]
    is_minority = 2 * len(uploads) < sum(not name.startswith(".") for name in download.names)
    is_unlike_canvas = is_minority or len(users) < len(students) or _breaks_the_form(uploads)
    if len(users) == 1 and (
        is_unlike_canvas or repeating or (multi_file and len(*users) <= _FEW_DIGITS)
    ):
        return False  # the number is a course's or an assignment's
    if is_unlike_canvas and not multi_file and users.isdisjoint(hints.enrolled):
        return False  # either layout makes each file a submission
    has_one_name = len(uploads) > 1 and len({name.lower() for name, _ in students}) == 1
    if (
        is_unlike_canvas
        or 2 * len(repeating) >= len(students)
        or any(own[0].name != own[0].name.lower() for own in multi_file)
        or (has_one_name and not _is_one_piece_of_work(uploads, hints))
    ):
        example = (multi_file[0] if multi_file else uploads)[0].whole
        raise Mistake(
            f"Names such as {example} could be Canvas's, or each be another student's file.",
            f"Add --layout {NAME.lower()} or --layout {PLAIN}.",
        )
    return True


def _breaks_the_form(uploads: list[_Upload]) -> bool:
    """Whether an attachment's number is on two different files, or a student has no name."""
    files = {upload.attachment: upload.file for upload in uploads if upload.attachment}
    return any(
        files.get(upload.attachment, upload.file) != upload.file
        or not (upload.name or upload.user.startswith("anon"))
        for upload in uploads
    )


def _is_one_piece_of_work(uploads: list[_Upload], hints: Hints) -> bool:
    """Whether these files look like one submission: exactly one of them is a required file."""
    return len({upload.attachment for upload in uploads if upload.file in hints.wanted}) == 1


def _by_student(uploads: list[_Upload]) -> dict[tuple[str, str], list[_Upload]]:
    students = defaultdict(list)
    for upload in uploads:
        students[upload.name, upload.user].append(upload)
    return students


def _entry(uploads: list[_Upload]) -> Entry:
    """One student's submission.

    If a file was uploaded twice, the older copy goes in a subfolder.
    """
    name, user = uploads[0].name, uploads[0].user
    student = Student(user, name, canvas_id=user if user.isdigit() else "")
    entry = Entry(f"{name}_{user}".lstrip("_"), [student])
    entry.is_late_in_canvas = any(upload.is_late for upload in uploads)
    if entry.is_late_in_canvas:
        student.notes = ("Canvas marks it late.",)
    # Take the newest upload, with the highest attachment number, first. `parts` maps each name in
    # the download to the file's name in the submission.
    for upload in sorted(uploads, key=lambda upload: -int(upload.attachment or 0)):
        is_older = upload.file in entry.parts.values()
        entry.parts[upload.whole] = (
            f"{upload.attachment}/{upload.file}" if is_older else upload.file
        )
    return entry
