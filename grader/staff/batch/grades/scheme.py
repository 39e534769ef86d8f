"""How a grade is made: the checks' points, less the late penalty, with staff's marks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from grader.model.results import points_text, total
from grader.runtime.suite import Suite
from grader.staff.batch.grades.marks import BY_STAFF, CHECK, LATE, TOTAL, Item, Marks, check_points
from grader.staff.batch.students.people import Student

GRADED, ABSENT, NOT_RUN, FAULT = "graded", "no submission", "not run", "fault"


class Automatic(NamedTuple):
    """What a student gets before any mark of the staff's."""

    status: str
    problem: str  # why there was nothing to run, or why grading broke
    scores: tuple[float | None, ...]  # for each check; None after a fault
    late_percent: float = 0
    late_note: str = ""


@dataclass(slots=True)
class Grade:
    """One student's row of the gradebook."""

    student: Student
    entry: int | None  # the number of their submission
    automatic: Automatic
    checks: tuple[float | None, ...]
    by_staff: tuple[float | None, ...]
    late_percent: float
    added_up: float | None  # the total, before any override of it
    total: float | None  # None after a fault
    notes: tuple[str, ...]  # for staff
    has_marks: bool

    @property
    def is_to_enter(self) -> bool:
        """Whether a course site should get it. A student who was merely absent may be excused."""
        return self.total is not None and (self.entry is not None or self.has_marks)


class Scheme:
    """What an assignment's items are worth, and the marks that staff gave."""

    def __init__(self, suite: Suite, marks: Marks) -> None:
        self.settings = suite.settings
        self.marks = marks
        self.points = check_points(suite)
        self.has_staff_marks = any(
            kind == BY_STAFF and mark.points is not None
            for own in marks.values()
            for (kind, _), mark in own.items()
        )
        by_staff = [mark.points for mark in self.settings.marked_by_staff if not mark.bonus]
        self.full_marks = total([*self.points.values(), *by_staff])
        # Until staff hand in their marks, the total is the automatic one.
        self.out_of = self.full_marks if self.has_staff_marks else total(self.points.values())
        self.absent = Automatic(ABSENT, "", (0,) * len(self.points))

    def grade(self, student: Student, entry: int | None, automatic: Automatic) -> Grade:
        """Applies a student's lateness and marks."""
        notes = [*student.notes, *filter(None, [automatic.late_note])]
        marks = self.marks.get(student, {})

        def marked(item: Item, value: float | None) -> float | None:
            mark = marks.get(item)
            if not mark:
                return value
            if mark.points is None:
                notes.append(f"{item[1]}: {mark.words}")
                return value
            unit = "%" if item == LATE else ""
            was = "" if value is None else f" (was {points_text(value)}{unit})"
            notes.append(f"{item[1]}: {points_text(mark.points)}{unit}{was}. {mark.words}".strip())
            return mark.points

        checks = automatic.scores
        if marks:
            checks = tuple(marked((CHECK, n), s) for n, s in zip(self.points, checks, strict=True))
        late = marked(LATE, automatic.late_percent) or 0
        by_staff = tuple(marked((BY_STAFF, m.name), None) for m in self.settings.marked_by_staff)
        earned = total(filter(None, checks))
        less_penalty = earned if earned < 0 else total([earned * (100 - late) / 100])
        added_up = None if None in checks else total([less_penalty, *filter(None, by_staff)])
        final = marked(TOTAL, added_up)
        has_marks = any(mark.points is not None for mark in marks.values())
        return Grade(
            student,
            entry,
            automatic,
            checks,
            by_staff,
            late,
            added_up,
            final,
            tuple(notes),
            has_marks,
        )
