"""What staff are told about a batch. Both the terminal summary and report.html render this.

A *batch* is one run of `grader batch` over a class. In its `Findings`, `groups` are the sets of
submissions that fail in the same way, `doubts` are inputs on which most of the class disagrees with
the reference, and `changes` compare the totals with the last run's. A grade's `entry` is the index
of the student's submission, or None for an absent student. *Marks* are points that staff give by
hand.
"""

from __future__ import annotations

import statistics
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from grader.model.results import points_text
from grader.staff.batch.grades.gradebook import Change, Gradebook
from grader.staff.batch.grades.scheme import ABSENT, FAULT, NOT_RUN
from grader.staff.batch.grading.collected import ClassResults
from grader.staff.batch.grading.grouping import Group
from grader.staff.batch.report.doubts import Doubt
from grader.staff.batch.report.examples import GroupExample
from grader.staff.batch.students.people import Student

# The key of the banner for marks that may be outdated.
MARKS_TO_CHECK = "marks-to-check"


class Line(NamedTuple):
    """One line of a banner, most often about a student."""

    student: Student | None
    text: str


class Banner(NamedTuple):
    """A list of students or files that need staff's attention. `key` identifies it in the URL."""

    key: str
    title: str
    lines: list[Line]


@dataclass
class Findings:
    """A graded class, and what stands out in it."""

    book: Gradebook
    collected: ClassResults
    groups: list[Group]
    examples: list[GroupExample]  # only for the largest groups
    doubts: list[Doubt]
    changes: list[Change]
    notices: list[str]

    def figures(self) -> dict[str, str]:
        """The mean, the median and the count of full marks, among students who handed in work."""
        scores = [g.total for g in self.book.grades if g.total is not None and g.entry is not None]
        if not scores:
            return {}
        return {
            "mean": points_text(round(statistics.fmean(scores), 1)),
            "median": points_text(round(statistics.median(scores), 1)),
            "full": f"{sum(score >= self.book.scheme.out_of for score in scores):,}",
        }

    def unfinished(self) -> list[int]:
        """The submissions in which the work for some check wasn't attempted."""
        summaries = self.collected.summaries
        return [
            entry for entry, summary in summaries.items() if "not attempted" in summary.verdicts
        ]

    def banners(self) -> list[Banner]:
        """The students and files that need staff's attention, with one banner for each reason."""
        book = self.book
        # Once staff have begun to mark by hand, list each item that still lacks points, except a
        # bonus.
        unmarked = [
            Line(grade.student, item.name)
            for grade in book.grades
            if book.scheme.has_staff_marks and grade.entry is not None
            for item, points in zip(book.settings.marked_by_staff, grade.by_staff, strict=True)
            if points is None and not item.bonus
        ]
        noted = [Line(g.student, " ".join(g.student.notes)) for g in book.grades if g.student.notes]
        changed = [
            Line(student, f"{before} -> {after}")
            for student, before, after, _ in self.changes
            if before != after
        ]
        warned = [Line(each.student, each.warning) for each in self.changes if each.warning]
        found = [
            Banner("broke", "No grade, since grading broke", self._with_status(FAULT)),
            Banner("empty", "Empty or unreadable", self._with_status(NOT_RUN)),
            Banner("absent", "Handed in nothing", self._with_status(ABSENT)),
            Banner("unmarked", "Not marked by staff yet", unmarked),
            Banner("noted", "With a note", noted),
            Banner("left-out", "Left out of the download, by reason", self._left_out()),
            Banner("changed", "Scores changed since the last run", changed),
            Banner(MARKS_TO_CHECK, "Marks to look at again", warned),
        ]
        return [banner for banner in found if banner.lines]

    def _with_status(self, status: str) -> list[Line]:
        return [
            Line(grade.student, grade.automatic.problem)
            for grade in self.book.grades
            if grade.automatic.status == status
        ]

    def _left_out(self) -> list[Line]:
        names = defaultdict(list)
        for name, why in self.book.cohort.left_out.items():
            names[why].append(name)
        return [Line(None, f"{why} ({len(own):,}): {', '.join(own)}") for why, own in names.items()]
