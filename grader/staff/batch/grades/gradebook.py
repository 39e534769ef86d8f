"""Each student's grade: the checks' points, less the late penalty, with staff's marks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from grader.model.results import points_text, total
from grader.runtime.suite import Suite
from grader.staff.batch.grades.marks import BY_STAFF, CHECK, LATE, TOTAL, Item, Mark, check_points
from grader.staff.batch.grading.collected import Brief, Collected
from grader.staff.batch.store import Scores
from grader.staff.batch.students.people import Cohort, Student

GRADED, ABSENT, NOT_RUN, FAULT = "graded", "no submission", "not run", "fault"


@dataclass(slots=True)
class Grade:
    """One student's row of the gradebook."""

    student: Student
    entry: int | None
    status: str
    problem: str
    total: float | None  # None after a fault
    checks: tuple[float | None, ...]
    by_staff: tuple[float | None, ...]
    late_percent: float
    notes: tuple[str, ...]
    has_marks: bool


class Change(NamedTuple):
    """A total that differs from the last run's."""

    student: Student
    before: str
    after: str


class Gradebook:
    """The grades of a class, in the order of the students' names."""

    def __init__(
        self,
        suite: Suite,
        cohort: Cohort,
        collected: Collected,
        marks: dict[Student, dict[Item, Mark]],
    ) -> None:
        self.settings = suite.settings
        self.cohort = cohort
        self.points = check_points(suite)
        by_staff = [mark.points for mark in self.settings.marked_by_staff if not mark.bonus]
        # Until staff hand in their marks, the total is the automatic one.
        self.has_staff_marks = any(kind == BY_STAFF for own in marks.values() for kind, _ in own)
        self.out_of = total([*self.points.values(), *(by_staff if self.has_staff_marks else [])])
        self._marks = marks
        self.grades = [
            self._grade(student, number, collected.briefs[number], *lateness)
            for number, entry in enumerate(cohort.entries)
            for student, lateness in zip(
                entry.students, collected.briefs[number].lateness, strict=True
            )
        ]
        self.grades += [self._grade(student, None, None, 0, "") for student in cohort.absent]
        self.grades.sort(key=lambda grade: (grade.student.name or grade.student.id).casefold())

    def scores(self) -> Scores:
        """Each student's total, by ID."""
        return {grade.student.id: grade.total for grade in self.grades}

    def changes(self, earlier: Scores) -> list[Change]:
        """The totals that differ from the `earlier` ones, with students who came or left."""
        now = self.scores()
        students = [grade.student for grade in self.grades]
        students += [Student(gone) for gone in earlier if gone not in now]
        return [
            Change(student, _score_in(earlier, student), _score_in(now, student))
            for student in students
            if earlier.get(student.id, "") != now.get(student.id, "")
        ]

    def _grade(
        self, student: Student, entry: int | None, brief: Brief | None, late: float, late_note: str
    ) -> Grade:
        status, problem = ABSENT, ""
        checks: tuple[float | None, ...] = (0,) * len(self.points)
        if brief and brief.fault:
            status, problem, checks = FAULT, brief.fault, (None,) * len(self.points)
        elif brief:
            status = NOT_RUN if brief.problem else GRADED
            problem, checks = brief.problem, brief.scores
        notes = [*student.notes, *filter(None, [late_note])]
        marks = self._marks.get(student, {})

        def marked(item: Item, value: float | None) -> float | None:
            mark = marks.get(item)
            if not mark:
                return value
            unit = "%" if item == LATE else ""
            was = "" if value is None else f" (was {points_text(value)}{unit})"
            notes.append(f"{item[1]}: {points_text(mark.points)}{unit}{was}. {mark.reason}")
            return mark.points

        if marks:
            checks = tuple(marked((CHECK, n), s) for n, s in zip(self.points, checks, strict=True))
        late = marked(LATE, late) or 0
        by_staff = tuple(marked((BY_STAFF, m.name), None) for m in self.settings.marked_by_staff)
        earned = total(filter(None, checks))
        automatic = earned if earned < 0 else total([earned * (100 - late) / 100])
        whole = None if None in checks else total([automatic, *filter(None, by_staff)])
        whole = marked(TOTAL, whole)
        return Grade(
            student,
            entry,
            status,
            problem,
            whole,
            checks,
            by_staff,
            late,
            tuple(notes),
            bool(marks),
        )


def _score_in(scores: Scores, student: Student) -> str:
    score = scores.get(student.id)
    if score is None:
        return "no grade" if student.id in scores else "not listed"
    return points_text(score)
