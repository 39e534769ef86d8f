"""Writes canvas.csv, the grades in the form that Canvas's gradebook imports.

An imported row overwrites the existing grade, even `EX` (excused), and does so for the student's
whole group. So only students with a grade get a row.

If staff give an export of Canvas's gradebook as the roster, `find_column` finds the assignment's
column in it. That export's row "Points Possible" (`maxima`) gives the maximum to which totals are
scaled. `title` is the spec's title, and `chosen` is the value of `--canvas-column`.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from grader.model.errors import Mistake
from grader.model.results import points_text
from grader.staff.batch.grades.gradebook import Gradebook
from grader.staff.batch.grades.tables import Cell, csv_bytes
from grader.staff.batch.students.names import words_of
from grader.staff.batch.students.people import Cohort
from grader.staff.batch.students.roster import Roster
from grader.staff.batch.students.sheets import Row

# An assignment's heading in the export: its title and Canvas's number, as in `Homework 1 (4321)`.
_ASSIGNMENT = re.compile(r"(?P<title>.+) \(\d+\)")


class CanvasColumn(NamedTuple):
    """The assignment's column in the gradebook."""

    heading: str
    maximum: float | None = None  # Canvas keeps this, whatever an import says


def find_column(
    cohort: Cohort, roster: Roster, maxima: Row | None, title: str, chosen: str | None
) -> CanvasColumn | None:
    """The gradebook column to fill, or None if the class is not from Canvas.

    It also sets `is_excused` on the students who have `EX` in that column.
    """
    if not any(student.canvas_id for student in cohort.students):
        if chosen:
            raise Mistake(
                "--canvas-column needs Canvas's download or its export as --roster.",
                "Leave it out, and add --forget canvas-column.",
            )
        return None
    headings = next(iter(roster.values())).as_written if roster else {}
    columns = list(filter(None, map(_ASSIGNMENT.fullmatch, headings)))
    wanted = chosen or title
    found = [column[0] for column in columns if wanted in (column[0], column["title"])] or [
        column[0] for column in columns if words_of(column["title"]) == words_of(wanted)
    ]
    if len(found) > 1 or (chosen and columns and not found):
        raise Mistake(
            f"The roster has {len(found) or 'no'} columns for `{wanted}`.",
            f"Give --canvas-column one of: {'; '.join(found or [each[0] for each in columns])}.",
        )
    if not found:
        return CanvasColumn(wanted)
    excused = {
        own.id for own, row in roster.items() if row.as_written[found[0]].strip().upper() == "EX"
    }
    for student in cohort.students:
        if student.roster_id in excused:
            student.is_excused = True
            student.notes += ("Excused in Canvas, so not in canvas.csv.",)
    if not maxima or not maxima.as_written[found[0]].strip():
        return CanvasColumn(found[0])
    return CanvasColumn(found[0], maxima.number(found[0]))


def canvas_csv(book: Gradebook, column: CanvasColumn) -> tuple[bytes, list[str]]:
    """The file to import, and what staff must know before they import it."""
    grades, left_out = book.export(lambda student: student.canvas_id, "canvas.csv has no row for")
    rows: list[list[Cell]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", column.heading],
        ["Points Possible", "", "", "", "", column.maximum or book.scheme.out_of],
    ]
    rows += [
        [grade.student.name, key, "", "", "", book.scheme.scaled(grade.total or 0, column.maximum)]
        for key, grade in grades.items()
    ]
    notices = book.scheme.scaling_notices("canvas.csv", column.maximum, "the column's")
    if not column.maximum:
        notices.append(
            f"canvas.csv has the totals out of {points_text(book.scheme.out_of)}, and Canvas keeps "
            "an assignment's own maximum. To scale to that, give a gradebook export that has it "
            "as --roster."
        )
    if not _ASSIGNMENT.fullmatch(column.heading):
        notices.append(
            f"canvas.csv fills the column `{column.heading}`, which Canvas creates if no "
            "assignment has just that title. To name another, use --canvas-column."
        )
    return csv_bytes(rows, "utf-8"), notices + left_out
