"""When each student handed in, and when their work was due, given any extension."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone, tzinfo
from pathlib import Path

from grader.model.errors import Mistake
from grader.model.materials import LatePolicy
from grader.staff.batch.options import Options
from grader.staff.batch.students.directory import Directory
from grader.staff.batch.students.people import Cohort, Entry, Student
from grader.staff.batch.students.roster import Roster
from grader.staff.batch.students.sheets import Row, read_sheet
from grader.staff.batch.students.times import parse_time

NO_DUE_DATE = "none"
_MOODLE_TIME = "lastmodifiedsubmission"  # the heading in Moodle's grading worksheet, normalised
_EXAMPLE = '--due "2026-03-01 23:59 America/New_York"'


def set_deadlines(
    cohort: Cohort, policy: LatePolicy | None, options: Options, roster: Roster
) -> list[str]:
    """Sets the times of handing in and the due dates. Returns notices for staff about lateness."""
    if options.due in (None, NO_DUE_DATE):
        return _without_deadline(cohort, policy, options)
    if not policy:
        fix = f"Add `late` to the spec, or give --due {NO_DUE_DATE}."
        raise Mistake("The spec has no late policy for --due to apply.", fix)
    try:
        deadline = parse_time(str(options.due))
    except ValueError as error:
        raise Mistake(f"--due: {error}", f"Write it like {_EXAMPLE}, or with +01:00.") from None
    notices = _set_times(cohort, options.submitted, roster, deadline.tzinfo)
    if not any(entry.submitted or _is_from_canvas(entry) for entry in cohort.entries):
        raise Mistake(
            "This download has no submission times to compare with --due.",
            f"Give a sheet of them as --submitted, or give --due {NO_DUE_DATE}. "
            "To read the times of clones, git must be installed.",
        )
    extended = _extensions(options.extensions, cohort, deadline) if options.extensions else {}
    for entry in cohort.entries:
        for student in entry.students:
            student.due = extended.get(student, deadline).astimezone(timezone.utc)
            if not entry.submitted and not _is_from_canvas(entry):  # Canvas says who is late
                student.notes += ("Has no submission time, so no late penalty.",)
    return notices + _late_without_time(cohort)


def _without_deadline(cohort: Cohort, policy: LatePolicy | None, options: Options) -> list[str]:
    """Says that the late policy is not applied, or raises a Mistake if --due was forgotten."""
    if options.due:
        return [f"The late policy is not applied: --due is {NO_DUE_DATE}."] if policy else []
    if options.extensions or options.submitted:
        raise Mistake("--extensions and --submitted need a due date.", f"Add {_EXAMPLE}.")
    if not policy:
        return []
    if any(entry.submitted for entry in cohort.entries):
        raise Mistake(
            "The spec has a late policy, but the download doesn't say when the work was due.",
            f"Add {_EXAMPLE}, or --due {NO_DUE_DATE} to grade without penalties.",
        )
    return ["The late policy is not applied: there is no --due.", *_late_without_time(cohort)]


def _is_from_canvas(entry: Entry) -> bool:
    return entry.is_late_in_canvas is not None


def _late_without_time(cohort: Cohort) -> list[str]:
    """A notice that names everyone whom Canvas calls late, but who has no time of handing in."""
    late = [entry for entry in cohort.entries if entry.is_late_in_canvas and not entry.submitted]
    names = "; ".join(student.label for entry in late for student in entry.students)
    notice = "Late in Canvas, but without a penalty until --submitted gives their times"
    return [f"{notice}: {names}."] if late else []


def _set_times(
    cohort: Cohort, sheet: Path | None, roster: Roster, zone: tzinfo | None
) -> list[str]:
    """Times each submission by the sheet, or else by the download, or else by Moodle's worksheet.

    A team's time is the latest of its members' times. Returns any notice for staff.
    """
    given = _submitted(sheet, cohort, zone) if sheet else {}
    rows = {enrolled.roster_id: row for enrolled, row in roster.items()}
    unzoned = set()
    for entry in cohort.entries:
        times = [given[student] for student in entry.students if student in given]
        own_rows = {s: rows[s.roster_id] for s in entry.students if s.roster_id in rows}
        if times:
            entry.submitted = max(times)
        elif not entry.submitted:
            timed = [row for row in own_rows.values() if row[_MOODLE_TIME].strip("-")]
            entry.submitted = max((_time(row, _MOODLE_TIME, zone) for row in timed), default=None)
            if timed:
                unzoned.add("worksheet")
        elif not entry.submitted.tzinfo:
            entry.submitted = entry.submitted.replace(tzinfo=zone)
            unzoned.add("download")
        for student, row in own_rows.items():
            if "extension" in row["status"].lower():
                student.notes += ("Has an extension in Moodle; only --extensions counts here.",)
    return [f"The {each}'s times name no zone, and are read as {zone}." for each in sorted(unzoned)]


def _submitted(path: Path, cohort: Cohort, zone: tzinfo | None) -> dict[Student, datetime]:
    """Reads the sheet of --submitted. A row without a time is skipped."""
    directory = Directory(cohort.students)
    times: dict[Student, datetime] = {}
    for row in read_sheet(path, "submitted", "ID,Submitted", {"submitted"}):
        if row["submitted"].strip("-"):
            student, time = directory.named_in(row), _time(row, "submitted", zone)
            if times.setdefault(student, time) != time:
                raise row.mistake(f"{student.label} has two times.", "Keep one.")
    return times


def _time(row: Row, heading: str, zone: tzinfo | None) -> datetime:
    try:
        return parse_time(row[heading], zone)
    except ValueError as error:
        raise row.mistake(str(error), "Write it like 2026-03-04 23:59.") from None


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
