"""Each student's due date, from --due and a sheet of extensions."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone
from pathlib import Path

from grader.model.errors import Mistake
from grader.model.materials import LatePolicy
from grader.staff.batch.students.directory import Directory
from grader.staff.batch.students.people import Cohort, Student
from grader.staff.batch.students.sheets import Row, read_sheet
from grader.staff.batch.students.times import parse_time

NO_DUE_DATE = "none"
_EXAMPLE = '--due "2026-03-01 23:59 America/New_York"'


def set_deadlines(
    cohort: Cohort, policy: LatePolicy | None, due: str | None, extensions: Path | None
) -> list[str]:
    """Sets each student's due date. Returns notices for staff about how lateness is applied."""
    has_times = any(entry.submitted for entry in cohort.entries)
    if due in (None, NO_DUE_DATE):
        if extensions and not due:
            raise Mistake("Extensions need a due date.", f"Add {_EXAMPLE}.")
        if policy and has_times and not due:
            raise Mistake(
                "The spec has a late policy, but the download doesn't say when the work was due.",
                f"Add {_EXAMPLE}, or --due {NO_DUE_DATE} to grade without penalties.",
            )
        why = f"--due is {NO_DUE_DATE}" if has_times else "the download has no submission times"
        return [f"The late policy is not applied: {why}."] if policy else []
    if not policy:
        fix = f"Add `late` to the spec, or give --due {NO_DUE_DATE}."
        raise Mistake("The spec has no late policy for --due to apply.", fix)
    if not has_times:
        raise Mistake(
            "This download has no submission times to compare with --due.",
            "Leave --due out, and give penalties as the item `Late penalty` in --marks.",
        )
    try:
        deadline = parse_time(str(due))
    except ValueError as error:
        raise Mistake(f"--due: {error}", f"Write it like {_EXAMPLE}, or with +01:00.") from None
    extended = _extensions(extensions, cohort, deadline) if extensions else {}
    notices = []
    for entry in cohort.entries:
        if entry.submitted and not entry.submitted.tzinfo:
            entry.submitted = entry.submitted.replace(tzinfo=deadline.tzinfo)
            notices = [f"The download's times name no zone, and are read as {deadline.tzinfo}."]
        for student in entry.students:
            student.due = extended.get(student, deadline).astimezone(timezone.utc)
            if not entry.submitted:
                student.notes += ("Has no submission time, so no late penalty.",)
    return notices


def _extensions(path: Path, cohort: Cohort, deadline: datetime) -> dict[Student, datetime]:
    directory = Directory(cohort.students)
    extended: dict[Student, datetime] = {}
    for row in read_sheet(path, "extensions", "ID,Days,Reason", {"due", "days", "hours"}):
        reason = row["reason"] or row["comment"]
        if not (row["due"] or row["days"] or row["hours"]):
            if reason:
                raise row.mistake("This extension has no length.", "Give Days, Hours or Due.")
            continue
        student = directory.named_in(row)
        if student in extended:
            raise row.mistake(f"{student.label} has two extensions.", "Keep one.")
        extended[student] = own = _own_deadline(row, deadline)
        why = f": {reason}" if reason else "."
        student.notes += (f"Extension to {own:%Y-%m-%d %H:%M %Z}{why}",)
    return extended


def _own_deadline(row: Row, deadline: datetime) -> datetime:
    spans = {unit: row.number(unit) for unit in ("days", "hours") if row[unit]}
    if spans and row["due"]:
        raise row.mistake("This row has both a date and a length of time.", "Keep one.")
    try:
        if spans:
            own = deadline + timedelta(**spans)
        else:
            own = parse_time(row["due"], deadline.tzinfo, deadline.time())
    except (ValueError, OverflowError) as error:
        raise row.mistake(str(error), "Write it like 2026-03-04 23:59, or give Days.") from None
    if own < deadline:
        raise row.mistake(f"{own:%Y-%m-%d %H:%M} is before --due.", "Give a later time.")
    return own
