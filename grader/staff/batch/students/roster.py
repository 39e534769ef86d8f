"""Matches the roster to the download, to find students' names, teams' members and who is absent.

The roster is staff's sheet of enrolled students (`grader batch --roster`). The download is the
class's submissions from a course platform, which were read into a `Cohort` with an `Entry` for each
submission. So one person has two `Student` objects: the *submitter* from the download, and the
*enrolled* student from the roster. `add_roster` pairs them, and copies the roster's details to the
submitter. The roster's ID replaces the submitter's, which sheets may still use.
"""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from grader.model.errors import Mistake
from grader.staff.batch.students.directory import Directory
from grader.staff.batch.students.names import is_same_name, words_of
from grader.staff.batch.students.people import Cohort, Entry, Student
from grader.staff.batch.students.sheets import Row, read_sheet
from grader.staff.batch.students.teams import Teams

# Each enrolled student, with the row of the sheet that lists them.
Roster = dict[Student, Row]
_BLIND = "Participant"  # Moodle's name for everyone, when marking is anonymous
# The headings of Canvas's gradebook export, joined by commas. Only some staff get the SIS columns.
_CANVAS_HEADER = re.compile(r"(.*,)?ID,SIS (User|Login) ID|Student,ID,.* \(\d+\)")


def add_roster(cohort: Cohort, rows: Roster, path: Path) -> None:
    """Fills in each submitter's details, adds team members, and lists the absent students."""
    teams = Teams(cohort, rows)
    matches = _matches(cohort, rows, teams)
    # The roster has Canvas's IDs if it is Canvas's export, or if a submitter's Canvas ID is their
    # ID on the roster. Every student needs that ID for the file of grades that Canvas imports.
    is_export = any(_CANVAS_HEADER.match(",".join(row.as_written)) for row in rows.values())
    if is_export or any(student.canvas_id == row.id for student, row in matches.items()):
        for enrolled in rows:
            enrolled.canvas_id = enrolled.id if enrolled.id.isdigit() else ""
    handed_in: dict[Student, list[Entry]] = defaultdict(list)
    for entry in cohort.entries:
        for student in entry.students:
            found = matches.get(student)
            if found:
                handed_in[found].append(entry)
                student.name = found.name or student.name
                student.email = found.email or student.email
                student.roster_id = found.id
                student.canvas_id = student.canvas_id or found.canvas_id
                student.aliases += found.aliases
    in_teams = teams.join(handed_in)
    if not matches and not in_teams:
        raise Mistake(
            f"Nobody in {path} has a submission in the download.",
            f"Give it a column with IDs such as `{cohort.students[0].id}`.",
        )
    for student in cohort.students:
        if student.roster_id not in ("", student.id):
            student.aliases += (student.id,)
            student.download_id, student.id = student.id, student.roster_id
        if student in matches and len(handed_in[matches[student]]) > 1:
            student.notes += ("Has more than one submission.",)
        elif not student.roster_id:
            student.notes += ("Not on the roster.",)
    cohort.absent = [row for row in rows if row not in handed_in and row not in in_teams]


def read_roster(path: Path) -> tuple[Roster, Row | None]:
    """Returns each enrolled student with their row, and any row "Points Possible" from Canvas."""
    maxima = None
    rows: dict[str, tuple[Student, Row]] = {}
    for row in read_sheet(path, "roster", "ID,Name,Email"):
        identity = next(filter(None, (*row.ids, row["email"], row.name)), "")
        is_maxima = words_of(row.name) == ["points", "possible"]
        if is_maxima:
            maxima = row
        if is_maxima or not words_of(identity):  # skip a row of dashes under the header
            continue
        student = Student(identity, row.name, row["email"], tuple(row.ids[1:]), identity)
        first, first_row = rows.setdefault(identity, (student, row))
        if first.name != row.name or any(first_row[key] != row[key] for key in ("email", "team")):
            cause = f"`{identity}` is on the roster twice, here and at {first_row.place}."
            raise row.mistake(cause, "Keep one row, or give each its own ID.")
    return dict(rows.values()), maxima


def _matches(cohort: Cohort, rows: Roster, teams: Teams) -> dict[Student, Student]:
    """Maps each submitter to a student on the roster. Names are tried only after all IDs."""
    matches: dict[Student, Student] = {}

    def record(student: Student, found: list[Student]) -> None:
        if len(found) > 1:
            raise rows[found[1]].mistake(
                f"The submission of {student.label} fits this row and {rows[found[0]].place}.",
                f"Add a column Submission, with `{student.id}` in the right row.",
            )
        if found:
            matches[student] = found[0]

    by_submission_column = defaultdict(list)
    for enrolled, row in rows.items():
        by_submission_column[row["submission"]].append(enrolled)
    roster, prefix = Directory(rows), cohort.shared_prefix()
    people = [student for student in cohort.students if not teams.is_team(student)]
    for student in people:
        # In the optional column Submission, staff give a submitter's ID to settle whose row it is.
        found = by_submission_column.get(student.id) or roster.with_id(student.email)
        record(student, found or _by_id(student, prefix, roster, rows))
    taken = set(matches.values())
    rest = Directory(row for row in rows if row not in taken)
    for student in people:
        if student not in matches:
            record(student, rest.with_name(student.name or student.id))
    return matches


def _by_id(student: Student, prefix: str, roster: Directory, rows: Roster) -> list[Student]:
    """The roster's students with the submitter's ID.

    Raises a Mistake if the names contradict that.
    """
    # `prefix` is the start that all submissions' names share, such as `hw1-` in `hw1-ann`.
    keys = (student.id, *student.aliases, student.id.removeprefix(prefix))
    found = next(filter(None, map(roster.with_id, keys)), [])
    if len(found) != 1 or student.name == _BLIND or is_same_name(student.name, found[0].name):
        return found
    # The ID matches but the name doesn't. That may be a coincidence if the platform assigned the ID
    # (`is_numbered`), or if the name is someone else's on the roster.
    if student.is_numbered or roster.with_name(student.name):
        raise rows[found[0]].mistake(
            f"`{student.id}` is {found[0].name} here, but {student.name} in the download.",
            f"If that is a team, write `{student.name}` in a column Group for its members. "
            f"Otherwise add a column Submission, with `{student.id}` in the right row.",
        )
    return found
