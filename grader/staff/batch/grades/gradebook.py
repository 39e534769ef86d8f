"""The grades of a whole class, and how they differ from the last run's.

`grader batch` makes the `Gradebook` after grading, and the tables of grades and the report are
written from it. The `Cohort` is the class: its submissions (`entries`) and its absent students.
`Automatic` is a student's scores from the checks. The `Scheme` combines those with staff's *marks*
(points given by hand) and any late penalty into a grade.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from grader.model.results import points_text
from grader.staff.batch.grades.scheme import Automatic, Scheme
from grader.staff.batch.store import Scores
from grader.staff.batch.students.people import Cohort, Student


class Change(NamedTuple):
    """A student whose total differs from the last run's, or who has a mark that may be outdated."""

    student: Student
    before: str
    after: str
    warning: str


class Gradebook:
    """The grades of a class, in the order of the students' names."""

    def __init__(
        self, scheme: Scheme, cohort: Cohort, automatic: Mapping[Student, Automatic]
    ) -> None:
        self.scheme = scheme
        self.settings = scheme.settings
        self.cohort = cohort
        self.grades = [
            scheme.grade(student, number, automatic[student])
            for number, entry in enumerate(cohort.entries)
            for student in entry.students
        ]
        self.grades += [scheme.grade(student, None, scheme.absent) for student in cohort.absent]
        self.grades.sort(key=lambda grade: (grade.student.name or grade.student.id).casefold())

    def scores(self) -> Scores:
        """Each student's total, by ID."""
        return {grade.student.id: grade.total for grade in self.grades}

    def changes(self, earlier: Scores | None) -> list[Change]:
        """The students whose total has changed, who have joined or left, or who have a warning."""
        now = self.scores()
        # On a first run there are no earlier scores, so nothing counts as changed.
        before = now if earlier is None else earlier
        warnings = {grade.student: " ".join(grade.warnings) for grade in self.grades}
        warnings |= {Student(gone): "" for gone in before if gone not in now}
        changes = (
            Change(student, _score_in(before, student), _score_in(now, student), warning)
            for student, warning in warnings.items()
        )
        return [change for change in changes if change.warning or change.before != change.after]


def _score_in(scores: Scores, student: Student) -> str:
    score = scores.get(student.id)
    if score is None:
        return "no grade" if student.id in scores else "not listed"
    return points_text(score)
