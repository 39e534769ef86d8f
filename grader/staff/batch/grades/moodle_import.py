"""Writes moodle.csv: Moodle's exported grading worksheet, with the grades filled in.

Moodle silently ignores a grade that is out of range, so each grade is clamped to the range.

The *worksheet* is a CSV file that staff download from Moodle, with a row for each participant, and
give to `grader batch` as the roster. A student's `roster_id` identifies their row.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from grader.model.results import points_text
from grader.model.wording import counted
from grader.staff.batch.grades.gradebook import Gradebook
from grader.staff.batch.grades.tables import Cell, Verbatim, csv_bytes
from grader.staff.batch.students.roster import Roster
from grader.staff.batch.students.sheets import Row

_IDENTIFIER, _GRADE, _MAXIMUM = "Identifier", "Grade", "maximumgrade"
_NEEDED = {_IDENTIFIER, _GRADE, "Last modified (grade)"}
# Moodle reads these columns back, so they must stay verbatim. That is safe, since no student can
# write in them.
_IMPORTED = {*_NEEDED, "Feedback comments"}
NO_WORKSHEET = (
    "For moodle.csv, give Moodle's grading worksheet as --roster: in English, and of an assignment "
    "that is graded in points."
)


@dataclass(frozen=True)
class Worksheet:
    """Moodle's list of an assignment's participants."""

    rows: dict[str, Row]  # by the ID that the roster gives each
    maximum: float | None

    def participant_number(self, roster_id: str) -> str:
        """Moodle's number for this student. Empty if they aren't on the worksheet."""
        row = self.rows.get(roster_id)
        return re.sub(r"\D", "", row.as_written[_IDENTIFIER]) if row else ""


def find_worksheet(roster: Roster) -> Worksheet | None:
    """The roster as a worksheet, if it has the columns that Moodle's import needs."""
    first = next(iter(roster.values()), None)
    # A filled column Scale means that the assignment is graded in words, and not in points.
    if not first or not first.as_written.keys() >= _NEEDED or first["scale"]:
        return None
    rows = {student.roster_id: row for student, row in roster.items()}
    return Worksheet(rows, first.number(_MAXIMUM) if first[_MAXIMUM] else None)


def moodle_csv(book: Gradebook, worksheet: Worksheet) -> tuple[bytes, list[str]]:
    """The file to import, and notices for staff. A student without a grade keeps their old row."""
    grades, left_out = book.export(
        lambda student: student.roster_id, "moodle.csv doesn't change the grade of"
    )
    most = worksheet.maximum or book.scheme.out_of
    rows: list[list[Cell]] = [list(next(iter(worksheet.rows.values())).as_written)]
    out_of_range = 0
    zeros = []
    for roster_id, row in worksheet.rows.items():
        cells: dict[str, Cell] = {
            heading: Verbatim(text) if heading in _IMPORTED or text == "-" else text
            for heading, text in row.as_written.items()
        }
        if grade := grades.get(roster_id):
            scaled = book.scheme.scaled(grade.total or 0, most)
            cells[_GRADE] = min(max(scaled, 0), worksheet.maximum or max(scaled, 0))
            if cells[_GRADE] != scaled:
                out_of_range += 1
            if cells[_GRADE] == 0:
                zeros.append(grade.student.label)
        rows.append(list(cells.values()))
    notices = book.scheme.scaling_notices("moodle.csv", most, "the worksheet's")
    if zeros:
        notices.append(
            "Moodle's import may skip a grade of 0, and keep the grade that was there. "
            f"After importing moodle.csv, check {counted(len(zeros), 'zero')}: {'; '.join(zeros)}."
        )
    if out_of_range:
        notices.append(
            f"Moodle takes only 0 to {points_text(most)}, so moodle.csv has the nearest of those "
            f"for {counted(out_of_range, 'total')}."
        )
    return csv_bytes(rows, "utf-8"), notices + left_out
