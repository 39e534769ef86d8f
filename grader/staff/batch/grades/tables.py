"""The grades as CSV files for a spreadsheet.

`grader batch` writes these files into its output folder. Names and messages may come from students,
and a spreadsheet would run a cell such as `=1+1` as a formula. So `csv_bytes` puts an apostrophe
before such text. *Marks* are the points that staff give by hand.
"""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from grader.model.results import points_text
from grader.runtime.reports.text import escape_controls
from grader.staff.batch.grades.gradebook import Change, Gradebook
from grader.staff.batch.grades.marks import BY_STAFF, Mark
from grader.staff.batch.grades.scheme import Grade
from grader.staff.batch.students.sheets import BEFORE_FORMULA

Cell = str | float | None
HISTORY_HEADER = ("Time", "ID", "Name", "Before", "After", "Cause")
# Where Excel's list separator is a semicolon, a cell also starts after one.
_FORMULA = re.compile(f"(^|;){BEFORE_FORMULA}")
# A cell in Excel holds at most 32,767 characters.
_MAX_CELL = 30_000


class Verbatim(str):
    """Text that is written without escaping. It must never come from a student."""


def grades_csv(book: Gradebook) -> bytes:
    """grades.csv: a row for each student."""
    columns: dict[str, Callable[[Grade], Cell]] = {
        "ID": lambda grade: grade.student.id,
        "Name": lambda grade: grade.student.name,
        "Email": lambda grade: grade.student.email,
    }
    if any(grade.student.roster_id not in ("", grade.student.id) for grade in book.grades):
        columns["Roster ID"] = lambda grade: grade.student.roster_id
    columns["Total"] = lambda grade: grade.total
    has_lateness = book.settings.late or any(grade.late_percent for grade in book.grades)
    late = ["Late penalty %"] if has_lateness else []
    by_staff = [mark.name for mark in book.settings.marked_by_staff]

    def rows() -> Iterator[list[Cell]]:
        yield [*columns, *book.scheme.points, *by_staff, *late, "Status", "Submission", "Notes"]
        for grade in book.grades:
            yield [
                *(column(grade) for column in columns.values()),
                *grade.checks,
                *grade.by_staff,
                *([grade.late_percent] if has_lateness else []),
                grade.automatic.status,
                "" if grade.entry is None else book.cohort.entries[grade.entry].label,
                " | ".join(filter(None, (grade.automatic.problem, *grade.notes))),
            ]

    return csv_bytes(rows())


def marks_csv(book: Gradebook) -> bytes:
    """marks.csv: a row for each student and item that staff mark, and the marks given so far."""
    worth = {(BY_STAFF, item.name): item.points for item in book.settings.marked_by_staff}
    blank = {item: [Mark()] for item in worth}
    rows: list[list[Cell]] = [
        ["ID", "Name", "Item", "Points", "Out of", "Reason", "Comment", "Change"]
    ]
    for grade in book.grades:
        student = grade.student
        for item, marks in (blank | book.scheme.marks.get(student, {})).items():
            start = student.id, student.name, item[1]
            rows += [
                [*start, mark.points, worth.get(item), mark.reason, mark.comment, mark.change]
                for mark in marks
                if not mark.work  # the marker's own file has that mark
            ]
    return csv_bytes(rows)


def changes_csv(changes: list[Change]) -> bytes:
    """changes.csv: the totals that differ from the last run's, and any warnings about marks."""
    rows: list[list[Cell]] = [["ID", "Name", "Before", "After", "Warning"]]
    rows += [[each.student.id, each.student.name, *each[1:4]] for each in changes]
    has_warnings = any(change.warning for change in changes)
    return csv_bytes(rows if has_warnings else [row[:-1] for row in rows])


def history_rows(changes: list[Change]) -> list[list[str]]:
    """What a run adds to history.csv, which has every change of a total so far."""
    now = datetime.now().astimezone().isoformat(" ", "seconds")
    return [
        [now, student.id, student.name, before, after, cause]
        for student, before, after, _, cause in changes
        if before != after
    ]


def csv_bytes(rows: Iterable[Iterable[Cell]], encoding: str = "utf-8-sig") -> bytes:
    """A CSV file in which no text can be taken for a formula.

    By default it starts with a byte order mark, which Excel needs to detect UTF-8.
    """
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode(encoding)


def _cell(value: Cell) -> str:
    if not isinstance(value, str):
        return "" if value is None else points_text(value)
    if not value or isinstance(value, Verbatim):
        return value
    one_line = re.sub(r"[\t\n]", " ", value[:_MAX_CELL])
    return _FORMULA.sub(r"\1'", escape_controls(one_line))
