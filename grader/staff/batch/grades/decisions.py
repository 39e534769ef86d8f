"""Reads OUT/marks/MARKER.csv, the files in which `grader mark` saves what each marker decides.

A file is a log. Each row decides one *subject*, such as one student's points for one item. A row
has a `Time`, and names under `Replaces` the times of the earlier rows on that subject that no
longer count. The order of the rows and the markers' clocks therefore don't matter. If rows that
still count give one subject different points, the markers disagree.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.model.results import StaffMark, points_text, total
from grader.staff.batch.students.sheets import Row, read_sheet

MARKS = "marks"
# The columns that hold what was decided. A row with none of them only takes an earlier row back.
_CONTENT = ("points", "change", "rubric", "reason", "comment")


class Subject(NamedTuple):
    """What a row is about. The fields are columns of the file."""

    item: str
    id: str = ""  # a student's. With a `mistake`, the row is an exception for that student.
    mistake: str = ""  # the key of a group of students who fail the check `item` in one way
    entry: str = ""  # an entry of the item's rubric, whose worth the row sets
    line: str = ""  # a line of the student's answer, on which the row comments


class Decision(NamedTuple):
    """A row that still counts."""

    marker: str
    row: Row

    @property
    def time(self) -> str:
        """How a later row refers to this row. A row that was typed into the file has no time."""
        return self.row["time"] or f"typed-by-{'-'.join(self.marker.split())}"

    @property
    def entries(self) -> list[str]:
        """The names of the rubric's entries that the marker applied."""
        try:
            return [str(name) for name in json.loads(self.row["rubric"] or "[]")]
        except (ValueError, TypeError):
            raise self.row.mistake("Rubric is damaged.", 'Write it like ["One", "Two"].') from None


def as_cell(text: str) -> str:
    """A text as it is read back from a sheet, with single spaces."""
    return " ".join(text.split())


def marker_files(folder: Path) -> list[Path]:
    """The markers' files in a batch's folder, without the hidden and lock files of editors."""
    return sorted(folder.glob(f"{MARKS}/[!.~]*.csv"))


def read_log(path: Path) -> list[Row]:
    """All rows of one marker's file."""
    return list(read_sheet(path, "marks", "ID,Item,Points,Comment", {"item"}))


def starting_points(item: StaffMark) -> float:
    """What a rubric's entries are added to: 0 if the spec's entries only add, else full marks."""
    only_adds = bool(item.rubric) and all(entry.points >= 0 for entry in item.rubric)
    return 0 if item.bonus or only_adds else item.points


class Decisions:
    """What all markers have decided so far."""

    def __init__(
        self, logs: Mapping[str, list[Row]], items: list[StaffMark], renamed: Mapping[str, str]
    ) -> None:
        """`renamed` has each student's present ID by the download's, where a roster changed it."""
        self._items = {as_cell(item.name): item for item in items}
        rows = []
        for marker, log in logs.items():
            for row in log:
                # A row that was typed into the file may name its student as any sheet does.
                who = row["id"] or " ".join([*row.ids, row["email"], row.name]).strip()
                about = (
                    row["item"],
                    renamed.get(who, who),
                    row["mistake"],
                    row["entry"],
                    row["line"],
                )
                rows.append((Subject(*about), Decision(marker, row)))
        replaced = {(about, time) for about, (_, row) in rows for time in row["replaces"].split()}
        self.on: dict[Subject, list[Decision]] = {}
        for subject, decision in rows:
            if (subject, decision.time) not in replaced and any(decision.row[c] for c in _CONTENT):
                self.on.setdefault(subject, []).append(decision)
        # For each item, what each entry of its rubric is worth. The spec's entries come first.
        self.rubrics: dict[str, dict[str, float]] = defaultdict(dict)
        for name, item in self._items.items():
            self.rubrics[name] = {as_cell(entry.name): entry.points for entry in item.rubric}
        for subject, decisions in self.on.items():
            if subject.entry:
                self.rubrics[subject.item][subject.entry] = decisions[0].row.number("change")

    def points(self, decision: Decision) -> float | None:
        """An answer's points, a mistake's credit or an entry's worth. None if the row has none."""
        row = decision.row
        item, rubric = self._items.get(row["item"]), self.rubrics[row["item"]]
        if row["mistake"] or row["entry"]:
            return row.number("change") if row["change"] else None
        if item and row["points"]:
            return row.number("points", whole=item.points)
        if item and decision.entries and all(name in rubric for name in decision.entries):
            added_up = total([starting_points(item), *(rubric[name] for name in decision.entries)])
            return min(max(added_up, 0), item.points)
        return None

    def is_disputed(self, subject: Subject) -> bool:
        """Whether markers give this subject different points."""
        decisions = self.on.get(subject, [])
        return len(decisions) > 1 and len({*map(self.points, decisions)} - {None}) > 1

    def require_agreement(self, subject: Subject) -> None:
        """Raises a Mistake if markers give this subject different points."""
        if self.is_disputed(subject):
            given = [(each, self.points(each)) for each in self.on[subject]]
            sides = ", and ".join(
                f"{each.marker} gives {points_text(points)} at {each.row.place}"
                for each, points in given
                if points is not None
            )
            about = subject.id or subject.entry or "a mistake"
            raise given[0][0].row.mistake(
                f"Markers disagree about {about} in `{subject.item}`: {sides}.",
                "Settle it in `grader mark`, which lists all disagreements, or delete a row.",
            )

    def sheet_rows(self, subject: Subject) -> Iterator[tuple[str, Row]]:
        """The decisions on a student's item as rows of a sheet of marks, each with its marker."""
        rubric = self.rubrics[subject.item]
        for decision in self.on[subject]:
            row, names = decision.row, decision.entries
            cells = {"id": row.paragraphs("id")}
            if names:
                points = self.points(decision)
                if points is None:
                    raise row.mistake(
                        f"The rubric of `{subject.item}` no longer has all of: {'; '.join(names)}.",
                        "Add the entry again, in the spec or in `grader mark`.",
                    )
                cells["points"] = points_text(points)
                cells["reason"] = "\n".join(f"{name} ({rubric[name]:+g})" for name in names)
            written = {"reason": row.paragraphs("reason"), "comment": row.paragraphs("comment")}
            yield decision.marker, replace(row, cells=row.cells | cells, as_written=written | cells)
