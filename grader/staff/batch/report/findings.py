"""What staff are told about a batch. Both the terminal summary and report.html render this.

A *batch* is one run of `grader batch` over a class. In its `Findings`, `groups` are the sets of
submissions that fail in the same way, `doubts` are inputs on which most of the class disagrees with
the reference. A grade's `entry` is the index
of the student's submission, or None for an absent student. *Marks* are points that staff give by
hand.
"""

from __future__ import annotations

import statistics
from collections import defaultdict
from typing import NamedTuple

from grader.model.results import points_text
from grader.staff.batch.grades.gradebook import Gradebook
from grader.staff.batch.grades.scheme import ABSENT, FAULT, NOT_RUN
from grader.staff.batch.grading.collected import ClassResults
from grader.staff.batch.grading.pipeline import Pipeline
from grader.staff.batch.grading.runners import Runner
from grader.staff.batch.report.doubts import find_doubts
from grader.staff.batch.report.examples import group_examples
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


class Findings:
    """A graded class, and what stands out in it."""

    def __init__(
        self,
        book: Gradebook,
        collected: ClassResults,
        pipeline: Pipeline,
        runner: Runner,
        notices: list[str],
    ) -> None:
        self.book, self.collected = book, collected
        self.groups = collected.grouper.groups()
        self.examples = group_examples(self.groups, collected, pipeline, runner)  # of the largest
        self.doubts = find_doubts(pipeline.suite, collected)
        self.notices = [*notices, *book.scheme.unused_mark_notices(book.grades)]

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
        unanswered = [
            Line(grade.student, "; ".join(grade.automatic.unanswered))
            for grade in book.grades
            if grade.automatic.unanswered
        ]
        noted = [Line(g.student, " ".join(g.student.notes)) for g in book.grades if g.student.notes]
        changed = [
            Line(student, f"{before} -> {after}")
            for student, before, after, *_ in book.changes
            if before != after
        ]
        warned = [Line(each.student, each.warning) for each in book.changes if each.warning]
        found = [
            Banner("broke", "No grade, since grading broke", self._with_status(FAULT)),
            Banner("empty", "Empty or unreadable", self._with_status(NOT_RUN)),
            Banner("absent", "Handed in nothing", self._with_status(ABSENT)),
            Banner("unanswered", "Answer to mark is missing, blank or unchanged", unanswered),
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
