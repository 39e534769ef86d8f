"""Reads the sheets of --marks: staff's own marks, and overrides of a check, penalty or total.

A *mark* is one row that staff fill in by hand, such as `ID: ann, Item: Style, Points: 3`. Points
replaces an item's value, and Change adds to it. An item is a check, an entry of the spec's
`marked_by_staff`, the late penalty or the total. `read_marks` validates the rows before `grader
batch` grades, and `scheme.py` applies them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from grader.model.errors import Mistake, did_you_mean
from grader.model.results import points_text, total
from grader.runtime.suite import Suite
from grader.staff.batch.grades.decisions import Decisions, Subject, as_cell, marker_files, read_log
from grader.staff.batch.students.directory import Directory
from grader.staff.batch.students.people import Cohort, Student, renamed_ids
from grader.staff.batch.students.sheets import Row, read_sheet

# An item is something that can be marked, as (kind, name). The kind lets a check be called "Total".
Item = tuple[str, str]
CHECK, BY_STAFF = "check", "by staff"
TOTAL, LATE = ("", "Total"), ("", "Late penalty")


@dataclass(frozen=True)
class Mark:
    """One row of a sheet: an item's new points, a change to its points, or only a comment.

    Equality ignores the row's place and its line breaks, so that a row copied to another sheet is
    recognised.
    """

    points: float | None = None
    change: float | None = None
    words: str = ""  # the reason and the comment, on one line
    reason: str = field(default="", compare=False)
    comment: str = field(default="", compare=False)
    place: str = field(default="", compare=False)
    # From `grader mark`: the `answer_key` of what the marker saw, and any line of that answer.
    work: str = ""
    line: int = 0


Marks = dict[Student, dict[Item, list[Mark]]]
# The marks on groups of students who made the same mistake, and the exceptions to those marks.
MistakeMarks = dict[Subject, Mark]


def check_points(suite: Suite) -> dict[str, float]:
    """What each check is worth, by its name."""
    return {
        check.name: total(
            outcome.max_score for outcome in check.unscored_outcomes(suite.prepared[check.name])
        )
        for check in suite.checks
    }


def read_marks(
    paths: list[Path], folder: Path, cohort: Cohort, suite: Suite
) -> tuple[Marks, MistakeMarks]:
    """Merges the sheets of --marks with the markers' files in the batch's `folder`.

    Refuses a row that can't be applied.
    """
    # The most points that each item can have. The late penalty is a percentage.
    most: dict[Item, float] = {(CHECK, name): p for name, p in check_points(suite).items()}
    most |= {(BY_STAFF, mark.name): mark.points for mark in suite.settings.marked_by_staff}
    most |= {TOTAL: total(most.values()), LATE: 100}
    directory = Directory(cohort.students)
    merged: dict[tuple[Student, Item], Counter[Mark]] = defaultdict(Counter)
    sheets, on_mistakes = _read_decisions(folder, cohort, suite)
    # A sheet must have one column from each of these sets.
    needed = {"item"}, {"points", "change"}, {"reason", "comment"}
    for path in paths:
        if path.resolve() not in map(Path.resolve, marker_files(folder)):
            sheets[path] = list(read_sheet(path, "marks", "ID,Item,Points,Reason,Comment", *needed))
    for path, rows in sheets.items():
        for (student, item), own in _read_one_sheet(rows, directory, most).items():
            is_changed_again = all(_has_change(each) for each in (own, merged[student, item]))
            merged[student, item] |= Counter(own)  # a row that is in two sheets counts once
            if is_changed_again:
                note = f"{path} changes `{item[1]}` too: a copied row counts once, and others add."
                student.notes += (note,)
    marks: Marks = defaultdict(dict)
    for (student, item), counts in merged.items():
        marks[student][item] = list(counts.elements())
        _require_agreement(student, item, marks[student][item])
    return dict(marks), on_mistakes


def _read_decisions(
    folder: Path, cohort: Cohort, suite: Suite
) -> tuple[dict[Path, list[Row]], MistakeMarks]:
    """What was decided in `grader mark`: a sheet for each marker, and the marks on mistakes."""
    paths = {path.stem: path for path in marker_files(folder)}
    logs = {marker: read_log(path) for marker, path in paths.items()}
    decisions = Decisions(logs, suite.settings.marked_by_staff, renamed_ids(cohort.students))
    ids = {as_cell(student.id) for student in cohort.students}
    sheets: dict[Path, list[Row]] = {path: [] for path in paths.values()}
    on_mistakes: MistakeMarks = {}
    gone = set()
    for subject, own in decisions.on.items():
        if subject.id and subject.id not in ids and own[0].row["time"]:
            gone.add(subject.id)
            continue
        decisions.require_agreement(subject)
        if subject.mistake:
            # Markers who agree on the credit give it once.
            credit = max(decisions.points(each) or 0 for each in own) or None
            comment = "\n".join(dict.fromkeys(filter(None, (row["comment"] for _, row in own))))
            mark = Mark(None, credit, as_cell(comment), comment=comment, place=own[0].row.place)
            on_mistakes[subject] = mark
        elif not subject.entry:
            for marker, row in decisions.sheet_rows(subject):
                sheets[paths[marker]].append(row)
    if gone:
        cohort.notices.append(f"Marked, but no longer in the class: {', '.join(sorted(gone))}.")
    return sheets, on_mistakes


def _read_one_sheet(
    rows: list[Row], directory: Directory, most: dict[Item, float]
) -> dict[tuple[Student, Item], list[Mark]]:
    found = defaultdict(list)
    for row in rows:
        is_mark = bool(row["points"] or row["change"] or row["reason"])
        if is_mark or row["comment"]:  # any other row is not marked yet
            # A comment that names no item is a comment on the total.
            item = _item(row, most) if row["item"] or is_mark else TOTAL
            points, change = _numbers(row, item, most[item]) if is_mark else (None, None)
            words = as_cell(f"{row['reason']} {row['comment']}")
            reason, comment = row.paragraphs("reason"), row.paragraphs("comment")
            line = int(row["line"]) if row["line"].isdecimal() else 0
            mark = Mark(points, change, words, reason, comment, row.place, row["work"], line)
            found[directory.named_in(row), item].append(mark)
    return found


def _numbers(row: Row, item: Item, most: float) -> tuple[float | None, float | None]:
    """A row's Points and Change. Exactly one of the two must be filled in."""
    if row["points"].startswith(("+", "-", "\N{MINUS SIGN}")):
        raise row.mistake(
            f"Points is `{row['points']}`, but Points is the new value and takes no sign.",
            "To add points or take them off, write the number in a column Change.",
        )
    if row["points"] and row["change"]:
        raise row.mistake("This row has both Points and Change.", "Keep one.")
    if row["change"] and item == LATE:
        raise row.mistake("The late penalty takes no Change.", "Give its percentage under Points.")
    heading = "change" if row["change"] else "points"
    number = row.number(heading, whole=most)
    if abs(number) > most:
        raise row.mistake(
            f"{row[heading]} is out of range for `{item[1]}`.",
            f"Give a number of points from 0 to {points_text(most)}.",
        )
    if (row["change"] or item[0] != BY_STAFF) and not (row["reason"] or row["comment"]):
        raise row.mistake("This mark has no reason.", "Write one under Reason.")
    return (None, number) if row["change"] else (number, None)


def _has_change(marks: Iterable[Mark]) -> bool:
    return any(mark.change is not None for mark in marks)


def _require_agreement(student: Student, item: Item, marks: list[Mark]) -> None:
    """Raises a Mistake if an item's marks conflict, or change points that were never given."""
    places = {mark.points: mark.place for mark in marks if mark.points is not None}
    if len(places) > 1:
        (first, first_place), (second, second_place), *_ = places.items()
        cause = (
            f"{student.label} has two marks for `{item[1]}`: {points_text(second)} here, "
            f"and {points_text(first)} at {first_place}."
        )
        raise Mistake(cause, "Keep one.", place=second_place)
    if item[0] == BY_STAFF and not places and _has_change(marks):
        cause = f"{student.label} has a Change for `{item[1]}`, but no points for it to change."
        raise Mistake(cause, "Give that item's Points, in a row of its own.", place=marks[0].place)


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
