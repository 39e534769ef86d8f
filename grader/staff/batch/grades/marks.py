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
    """What staff gave for an item, and what they wrote about it."""

    points: float | None  # None if there are only words
    reason: str
    comment: str

    @property
    def words(self) -> str:
        """The reason and the comment, on one line."""
        return " ".join(f"{self.reason} {self.comment}".split())


Marks = dict[Student, dict[Item, Mark]]


def check_points(suite: Suite) -> dict[str, float]:
    """What each check is worth, by its name."""
    return {
        check.name: total(
            outcome.max_score for outcome in check.unscored_outcomes(suite.prepared[check.name])
        )
        for check in suite.checks
    }


def read_marks(path: Path, cohort: Cohort, suite: Suite) -> Marks:
    """Reads the sheet of --marks, and refuses a row that can't be applied."""
    most: dict[Item, float] = {(CHECK, name): p for name, p in check_points(suite).items()}
    most |= {(BY_STAFF, mark.name): mark.points for mark in suite.settings.marked_by_staff}
    most |= {TOTAL: total(most.values()), LATE: 100}
    directory = Directory(cohort.students)
    marks: Marks = defaultdict(dict)
    example = "ID,Item,Points,Reason,Comment"
    for row in read_sheet(path, "marks", example, {"item"}, {"points"}, {"reason", "comment"}):
        if not (row["points"] or row["reason"] or row["comment"]):  # not marked yet
            continue
        student = directory.named_in(row)
        item = _item(row, most) if row["item"] or row["points"] else TOTAL
        mark, earlier = _mark(row, item, most[item]), marks[student].get(item)
        if earlier and earlier.points is not None and mark.points is not None:
            raise row.mistake(f"{student.label} has two marks for `{item[1]}`.", "Keep one.")
        marks[student][item] = _joined(earlier, mark) if earlier else mark
    return dict(marks)


def _mark(row: Row, item: Item, most: float) -> Mark:
    """A row's mark. With only a comment, it changes no points."""
    reason, comment = row.paragraphs("reason"), row.paragraphs("comment")
    if not row["points"] and not reason:
        return Mark(None, "", comment)
    points = row.number("points", whole=most)
    if not 0 <= points <= most:
        raise row.mistake(
            f"{row['points']} is out of range for `{item[1]}`.",
            f"Give the new value, from 0 to {points_text(most)}.",
        )
    if item[0] != BY_STAFF and not reason and not comment:
        raise row.mistake("This mark has no reason.", "Write one under Reason.")
    return Mark(points, reason, comment)


def _joined(first: Mark, second: Mark) -> Mark:
    """Two rows for one item, of which at most one has points."""
    points = second.points if first.points is None else first.points
    comment = "\n".join(filter(None, (first.comment, second.comment)))
    return Mark(points, first.reason or second.reason, comment)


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
