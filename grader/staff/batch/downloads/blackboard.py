"""Reads a download from Blackboard.

Files are named `Title_USER_attempt_TIME_FILE`, and each attempt has a receipt
`Title_USER_attempt_TIME.txt`.

An example is `HW1_alee_attempt_2026-03-01-22-15-07_task.py`. Its *owner* is the part before
`_attempt_`, here `HW1_alee`. `read` makes an `Entry` for each attempt, whose `parts` map its names
in the download to its names in the submission. The returned `Cohort` (the class) keeps each
student's latest attempt.
"""

from __future__ import annotations

import os
import re
from collections import defaultdict
from datetime import datetime

from grader.model.errors import Fault, Mistake
from grader.staff.batch.downloads.attempts import latest_attempts
from grader.staff.batch.downloads.files import Download
from grader.staff.batch.downloads.hints import Hints
from grader.staff.batch.students.people import Cohort, Entry, Student

NAME = "Blackboard"
_FORM = re.compile(
    r"(?P<owner>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|(?P<suffix>\.\w+))?",
    re.DOTALL,
)
_FIRST_LINE = re.compile(r"[^:]+: *(?P<name>.*) \((?P<user>[^()]+)\)")  # Name: Full Name (user)


def read(download: Download, hints: Hints) -> Cohort | None:
    """The class in this download, or None if it is not Blackboard's."""
    by_owner: dict[str, list[re.Match[str]]] = defaultdict(list)
    for found in download.matching(_FORM):
        by_owner[found["owner"]].append(found)
    if not by_owner:
        return None
    # The assignment's title is the start that all owners share, up to an underscore.
    shared = os.path.commonprefix(list(by_owner))  # noqa: RUF071
    title = shared[: shared.rfind("_") + 1]
    attempts_of_each, all_receipts = [], []
    for owner, matches in by_owner.items():
        receipts = [found[0] for found in matches if found["suffix"] == ".txt"]
        student = _from_receipts(download, receipts, owner) or Student(owner.removeprefix(title))
        attempts: dict[str, Entry] = {}
        for found in matches:
            label = f"{owner}_attempt_{found['time']}"
            attempt = attempts.setdefault(label, Entry(label, [student], submitted=_time(found)))
            if found[0] not in receipts:
                attempt.parts[found[0]] = download.name_within(found[0], found["file"])
        attempts_of_each.append(list(attempts.values()))
        all_receipts += receipts
    cohort = latest_attempts(NAME, attempts_of_each, hints.limit)
    cohort.left_out.update(dict.fromkeys(all_receipts, "Blackboard's receipt"))
    return cohort


def _from_receipts(download: Download, receipts: list[str], owner: str) -> Student | None:
    """The student, as named in a receipt. A file name doesn't show where the user name starts."""
    for receipt in receipts:
        try:
            with download.open(receipt) as file:
                line = file.readline(1000).decode(errors="replace").strip()
        except Fault:  # fall back on the file names
            continue
        found = _FIRST_LINE.fullmatch(line)
        if found and owner.endswith(f"_{found['user']}"):
            return Student(found["user"], found["name"])
    return None


def _time(found: re.Match[str]) -> datetime:
    try:
        return datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        raise Mistake(f"{found[0]} has no real time in its name.", "Rename it.") from None
