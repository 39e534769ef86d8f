"""Computes a grade: the checks' points, minus the late penalty, with staff's marks applied.

`grader batch` calls `Scheme.grade` for each student. *Marks* are what staff enter by hand in the
sheet `--marks`. Each mark is for an *item*, a pair of a kind and a name: a check, something that
staff mark themselves (`BY_STAFF`), the late penalty or the total. A mark either overrides the
item's points or adds a change to them.

For example, 8 points from the checks, a late penalty of 25% and 3 points from staff make 9. The
penalty applies only to the checks' points.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.model.results import points_text, total
from grader.runtime.reports.text import out_of
from grader.runtime.suite import Suite
from grader.staff.batch.grades.decisions import Subject, as_cell
from grader.staff.batch.grades.history import History
from grader.staff.batch.grades.marks import (
    BY_STAFF,
    CHECK,
    LATE,
    TOTAL,
    Item,
    Mark,
    Marks,
    MistakeMarks,
    check_points,
)
from grader.staff.batch.state import Earned, Standing
from grader.staff.batch.store import digest
from grader.staff.batch.students.people import Student

# A student's status. "not run" means that the submission had nothing to grade.
GRADED, ABSENT, NOT_RUN, FAULT = "graded", "no submission", "not run", "fault"
_UNKNOWN = Standing(None)


class Automatic(NamedTuple):
    """A student's automatic grade, before staff's marks are applied."""

    status: str
    problem: str  # why there was nothing to run, or why grading broke
    scores: tuple[float | None, ...]  # for each check; None after a fault
    submission: str = ""  # a digest of the files that were handed in
    late_percent: float = 0
    late_note: str = ""
    answers: tuple[str, ...] = ()  # for each item that staff mark, the `answer_key`
    mistakes: tuple[tuple[str, str], ...] = ()  # each is a check's name and a `mistake_key`
    unanswered: tuple[str, ...] = ()  # the items whose `answer` was not handed in


@dataclass(slots=True)
class Grade:
    """One student's row of the gradebook."""

    student: Student
    entry: int | None  # the index of their submission; None if they handed in nothing
    automatic: Automatic
    # The points for each check and for each item that staff mark, after the marks are applied.
    checks: tuple[float | None, ...]
    by_staff: tuple[float | None, ...]
    late_percent: float
    added_up: float | None  # the total, before any override of it
    total: float | None  # None after a fault
    notes: list[str]  # for staff
    warnings: list[str]  # about marks that a regrade may have outdated
    marks: dict[Item, list[Mark]]  # the student's own, and those on the student's mistakes
    standing: Standing = _UNKNOWN  # how the total has changed
    has_marks: bool = False


class Scheme:
    """What an assignment's items are worth, and the marks that staff gave."""

    def __init__(self, suite: Suite, marks: Marks, on_mistakes: MistakeMarks) -> None:
        self.settings = suite.settings
        self.marks = marks
        self.on_mistakes = on_mistakes
        self.points = check_points(suite)
        self.has_staff_marks = any(
            kind == BY_STAFF and mark.points is not None
            for own in marks.values()
            for (kind, _), item_marks in own.items()
            for mark in item_marks
        )
        by_staff = [mark.points for mark in self.settings.marked_by_staff if not mark.bonus]
        self.full_marks = total([*self.points.values(), *by_staff])
        # Until staff hand in their marks, the total is the automatic one.
        self.out_of = self.full_marks if self.has_staff_marks else total(self.points.values())
        self.history = History()  # a batch sets this once it has locked its folder
        self.absent = Automatic(ABSENT, "", (0,) * len(self.points))

    def scaled(self, points: float, maximum: float | None) -> float:
        """Scales a total to `maximum`, which is what the assignment is worth on a course site."""
        if not maximum or maximum == self.out_of:
            return points
        return total([points * maximum / (self.full_marks or maximum)])

    def scaling_notices(self, file: str, maximum: float | None, whose: str) -> list[str]:
        """Tells staff if `scaled` changes the totals in this file."""
        if self.scaled(1, maximum) == 1:
            return []
        return [
            f"{file} has the totals scaled from {points_text(self.full_marks)} points "
            f"to {whose} maximum of {points_text(maximum or 0)}."
        ]

    def unused_mark_notices(self, grades: list[Grade]) -> list[str]:
        """Tells staff of marks on mistakes that nobody makes any more, as after a check changed."""
        made = {key for grade in grades for _, key in grade.automatic.mistakes}
        return [
            f"{mark.place}: this mark is unused, as nobody now fails `{subject.item}` that way."
            for subject, mark in self.on_mistakes.items()
            if subject.mistake not in made and not subject.id
        ]

    def grade(self, student: Student, entry: int | None, automatic: Automatic) -> Grade:
        """Applies a student's lateness and marks."""
        scores = dict(zip(self.points, automatic.scores, strict=True))
        earned = Earned(scores, automatic.mistakes, automatic.late_percent)
        grade = self._marked(student, entry, automatic, earned)
        numbers = sorted(
            repr((item, mark.points, mark.change))
            for item, own in grade.marks.items()
            for mark in own
            if (mark.points, mark.change) != (None, None)
        )
        now = Standing(
            grade.total,
            self.history.version,
            automatic.submission,
            scores=digest(repr([float(each or 0) for each in automatic.scores]).encode()),
            late_percent=grade.late_percent,
            marks=digest(*map(str.encode, numbers)),
            earned=earned,
        )
        standing = self.history.settled(
            student, now, lambda other: self._marked(student, entry, automatic, other).total or 0
        )
        if standing.is_held:
            grade.notes.append(
                f"Keeps the earlier total, in place of {points_text(now.total or 0)}."
            )
        grade.total, grade.standing, grade.has_marks = standing.total, standing, bool(numbers)
        return grade

    def _marked(
        self, student: Student, entry: int | None, automatic: Automatic, results: Earned
    ) -> Grade:
        """The grade for these results, which may be an earlier run's, with the present marks."""
        notes = [*student.notes, *filter(None, [automatic.late_note])]
        marks = self._marks_of(student, results)
        warnings = [
            f"The answer to `{item.name}` has changed since it was marked."
            for item, answer in zip(self.settings.marked_by_staff, automatic.answers, strict=False)
            if any(
                mark.work not in ("", answer) and not mark.line
                for mark in marks.get((BY_STAFF, item.name), ())
            )
        ]

        def marked(item: Item, earned: float | None, most: float) -> float | None:
            """An item's final value: Points replace what was earned, and each Change is added."""
            if item not in marks:
                return earned
            value, unit = earned, "%" if item == LATE else ""
            # Apply overrides first, so that changes are added to the overridden value.
            for mark in sorted(marks[item], key=lambda mark: mark.points is None):
                amount = ""
                if mark.points is not None:
                    value, amount = mark.points, f"{points_text(mark.points)}{unit}"
                    if earned is not None:
                        amount += f" (was {points_text(earned)}{unit})"
                        # Without a due date there is no automatic penalty, so staff's penalty
                        # overrides nothing.
                        # Warn if an override leaves the student worse off, as may happen after a
                        # regrade.
                        if (student.due and value > earned) if item == LATE else value < earned:
                            warnings.append(
                                f"An override holds `{item[1]}` at {points_text(value)}{unit}, "
                                f"but without the override it would be {points_text(earned)}{unit}."
                            )
                elif mark.change is not None:
                    value = None if value is None else total([value, mark.change])
                    amount = f"{mark.change:+g}"
                notes.append(f"{item[1]}: {'. '.join(filter(None, (amount, mark.words)))}")
            if value is not None and value != earned and not 0 <= value <= most:
                warnings.append(f"The marks take `{item[1]}` to {out_of(value, most)}.")
            return value

        checks = tuple(
            marked((CHECK, name), score, self.points.get(name, 0))
            for name, score in results.scores.items()
        )
        late = marked(LATE, results.late_percent, 100) or 0
        by_staff = tuple(
            marked((BY_STAFF, item.name), None, item.points)
            for item in self.settings.marked_by_staff
        )
        earned = total(filter(None, checks))
        less_penalty = earned if earned < 0 else total([earned * (100 - late) / 100])
        parts = [less_penalty, results.rest, *filter(None, by_staff)]
        added_up = None if None in checks else total(parts)
        final = marked(TOTAL, added_up, self.full_marks)
        return Grade(
            student,
            entry,
            automatic,
            checks,
            by_staff,
            late,
            added_up,
            final,
            notes,
            warnings,
            marks,
        )

    def _marks_of(self, student: Student, results: Earned) -> dict[Item, list[Mark]]:
        """A student's own marks, with the marks on each mistake that the student made.

        Credit for a mistake never takes a check above its worth, and never adds to an override.
        """
        marks = dict(self.marks.get(student, {}))
        for check, key in results.mistakes:
            group = Subject(as_cell(check), mistake=key)
            exception = self.on_mistakes.get(group._replace(id=as_cell(student.id)))
            if mark := exception or self.on_mistakes.get(group):
                own = marks.get((CHECK, check), [])
                so_far = total(
                    filter(None, [results.scores[check], *(each.change for each in own)])
                )
                is_overridden = any(each.points is not None for each in own)
                room = 0 if is_overridden else max(total([self.points.get(check, 0), -so_far]), 0)
                mark = replace(mark, change=min(mark.change or 0, room) or None)
                if mark.change or mark.comment:
                    marks[CHECK, check] = [*own, mark]
        return marks
