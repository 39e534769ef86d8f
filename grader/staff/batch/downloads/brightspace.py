"""Reads a download from Brightspace.

An attempt is named `USER-TASK - Full Name - Oct 10, 2025 1022 AM`. That is either a folder, or a
prefix that is followed by ` - FILE`.

USER and TASK are Brightspace's numbers for the student and the assignment. `read` makes an `Entry`
for each attempt, whose `parts` map its names in the download to its names in the submission. The
returned `Cohort` (the class) keeps each student's latest attempt. `is_numbered` records that a
student's ID is only Brightspace's own number.
"""

from __future__ import annotations

import re
from collections import defaultdict
from datetime import datetime, timezone

from grader.model.errors import Mistake
from grader.staff.batch.downloads.attempts import latest_attempts
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.downloads.hints import Hints
from grader.staff.batch.students.people import Cohort, Entry, Student
from grader.staff.batch.students.times import parse_time

NAME = "Brightspace"
_INDEX = "index.html"
# The time's format depends on the account's language, so any text counts that has a year, two more
# digits after that, and no ` - `.
_FORM = re.compile(
    r"(?P<attempt>(?P<user>\d+)-(?P<task>\d+) - (?P<name>.+?) ?- "
    r"(?P<time>(?:(?! - ).)*\b20\d\d\b(?:(?! - ).)*\d\d(?:(?! - ).)*))(?: - (?P<file>.+))?"
)
_TIME_OF_DAY = re.compile(r" (\d\d?)[:_]?(\d\d) ?([AP]M)?$", re.IGNORECASE)


def read(download: Download, hints: Hints) -> Cohort | None:
    """The class in this download, or None if it is not Brightspace's."""
    matches = download.matching(_FORM)
    if not matches:
        return None
    number = _students_number(matches)
    by_user: dict[str, dict[object, Entry]] = defaultdict(dict)
    for found in matches:
        student = Student(found[number], found["name"], is_numbered=True)
        attempt = Entry(found["attempt"], [student], submitted=_time(found["time"]))
        attempt = by_user[student.id].setdefault(attempt.submitted or attempt.label, attempt)
        attempt.parts[found[0]] = download.name_within(found[0], found["file"])
    attempts_of_each = [list(attempts.values()) for attempts in by_user.values()]
    for attempts in attempts_of_each:
        undated = [attempt.label for attempt in attempts if not attempt.submitted]
        if undated and len(attempts) > 1:
            raise Mistake(
                f"The time in `{undated[0]}` can't be read, so the latest attempt isn't known.",
                "Download with your account's language set to English, or remove earlier attempts.",
            )
    cohort = latest_attempts(NAME, attempts_of_each, hints.limit)
    if _INDEX in download.names:
        cohort.left_out[_INDEX] = "Brightspace's index"
    return cohort


def _students_number(matches: list[re.Match[str]]) -> str:
    """Which group of `_FORM` holds the student's number. Brightspace doesn't document the order."""
    users, tasks, names = ({found[part] for found in matches} for part in ("user", "task", "name"))
    return "task" if len(users) == 1 and len(tasks) > 1 and len(names) > 1 else "user"


def _time(text: str) -> datetime | None:
    """Parses the time in a name, where 9:22 is written `922`.

    None unless the month is in English.
    """
    spaced = " ".join(re.sub("[,.]", "", text).split())
    try:
        return parse_time(_TIME_OF_DAY.sub(r" \1:\2 \3", spaced), timezone.utc).replace(tzinfo=None)
    except ValueError:
        return None
