"""The grades as CSV files for a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator

from grader.model.results import points_text
from grader.runtime.reports.text import escape_controls
from grader.staff.batch.grades.gradebook import Change, Grade, Gradebook

Cell = str | float | None
# Where Excel's list separator is a semicolon, a cell also starts after one.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@\uff0b\uff0d\uff1d\uff20])")
_MAX_CELL = 30_000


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
        yield [*columns, *book.points, *by_staff, *late, "Status", "Submission", "Notes"]
        for grade in book.grades:
            yield [
                *(column(grade) for column in columns.values()),
                *grade.checks,
                *grade.by_staff,
                *([grade.late_percent] if has_lateness else []),
                grade.status,
                "" if grade.entry is None else book.cohort.entries[grade.entry].label,
                " | ".join(filter(None, (grade.problem, *grade.notes))),
            ]

    return csv_bytes(rows(), "utf-8-sig")  # without the mark, Excel doesn't take it for UTF-8


def left_out_csv(left_out: dict[str, str]) -> bytes:
    """left_out.csv: what in the download is in no row, and why."""
    rows: list[list[Cell]] = [["Name", "Why"]]
    rows += [[name, why] for name, why in sorted(left_out.items())]
    return csv_bytes(rows, "utf-8-sig")


def changes_csv(changes: list[Change]) -> bytes:
    """changes.csv: the totals that differ from the last run's."""
    rows: list[list[Cell]] = [["ID", "Name", "Before", "After"]]
    rows += [[student.id, student.name, before, after] for student, before, after in changes]
    return csv_bytes(rows, "utf-8-sig")


def csv_bytes(rows: Iterable[list[Cell]], encoding: str) -> bytes:
    """A CSV file in which no text can be taken for a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode(encoding)


def _cell(value: Cell) -> str:
    if not isinstance(value, str):
        return "" if value is None else points_text(value)
    if not value:
        return ""
    one_line = re.sub(r"[\t\n]", " ", value[:_MAX_CELL])
    return _FORMULA.sub(r"\1'", escape_controls(one_line))
