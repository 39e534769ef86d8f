"""Staff's own marks, and their overrides of a check, a late penalty or a total."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from grader.model.errors import did_you_mean
from grader.model.results import points_text, total
from grader.runtime.suite import Suite
from grader.staff.batch.students.directory import Directory
from grader.staff.batch.students.people import Cohort, Student
from grader.staff.batch.students.sheets import Row, read_sheet

# An item is its kind and its name, so that a check may be called "Total".
Item = tuple[str, str]
CHECK, BY_STAFF = "check", "by staff"
TOTAL, LATE = ("", "Total"), ("", "Late penalty")


@dataclass(frozen=True)
class Mark:
    """A value that staff gave to an item, and why."""

    points: float
    reason: str


def check_points(suite: Suite) -> dict[str, float]:
    """What each check is worth, by its name."""
    return {
        check.name: total(
            outcome.max_score for outcome in check.unscored_outcomes(suite.prepared[check.name])
        )
        for check in suite.checks
    }


def read_marks(path: Path, cohort: Cohort, suite: Suite) -> dict[Student, dict[Item, Mark]]:
    """Reads the sheet of --marks, and refuses a row that can't be applied."""
    most: dict[Item, float] = {(CHECK, name): p for name, p in check_points(suite).items()}
    most |= {(BY_STAFF, mark.name): mark.points for mark in suite.settings.marked_by_staff}
    most |= {TOTAL: total(most.values()), LATE: 100}
    directory = Directory(cohort.students)
    marks: dict[Student, dict[Item, Mark]] = defaultdict(dict)
    for row in read_sheet(path, "ID,Item,Points,Reason", {"item"}, {"points"}, {"reason"}):
        if not row["points"] and not row["reason"]:  # not marked yet
            continue
        student, item, points = directory.named_in(row), _item(row, most), row.number("points")
        if not 0 <= points <= most[item]:
            raise row.mistake(
                f"{row['points']} is out of range for `{item[1]}`.",
                f"Give the new value, from 0 to {points_text(most[item])}.",
            )
        if not row["reason"]:
            raise row.mistake("This mark has no reason.", "Write one under Reason.")
        if item in marks[student]:
            raise row.mistake(f"{student.label} has two marks for `{item[1]}`.", "Keep one.")
        marks[student][item] = Mark(points, row["reason"])
    return marks


def _item(row: Row, items: dict[Item, float]) -> Item:
    """The item that a row names, whatever its case and spacing."""
    written = row["item"]
    exact = [item for item in items if item[1] == written]
    alike = [item for item in items if item[1].casefold().split() == written.casefold().split()]
    found = exact or alike
    if len(found) == 1:
        return found[0]
    if found:
        raise row.mistake(f"More than one item is called `{written}`.", "Rename one in the spec.")
    names = [name for _, name in items]
    fix = did_you_mean(written, names) or f"Use one of: {'; '.join(names)}."
    raise row.mistake(f"There is no item `{written}`.", fix)
