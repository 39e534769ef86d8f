"""The grades of a whole class, and how they differ from the last run's.

`grader batch` makes the `Gradebook` after grading, and the tables of grades and the report are
written from it. The `Cohort` is the class: its submissions (`entries`) and its absent students.
`Automatic` is a student's scores from the checks. The `Scheme` combines those with staff's *marks*
(points given by hand) and any late penalty into a grade.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from grader.model.results import points_text
from grader.staff.batch.grades.scheme import Automatic, Scheme
from grader.staff.batch.store import Scores
from grader.staff.batch.students.people import Cohort, Student

_NO_GRADE, _NOT_LISTED = "no grade", "not listed"
# The cause of a change from or to something other than a number.
_FROM = {
    _NO_GRADE: "the work was graded after a fault",
    _NOT_LISTED: "the student joined the class",
}
_TO = {_NO_GRADE: "grading broke", _NOT_LISTED: "the student left the class"}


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

    def standings(self) -> dict[str, list[Any]]:
        """Each student's latest standing that has a total, as the output folder keeps it."""
        latest = [*self.scheme.history.standings.items()]
        latest += [(grade.student.id, grade.standing) for grade in self.grades]
        return {key: list(standing) for key, standing in latest if standing.total is not None}

    def history(self) -> list[list[str]]:
        """The ID, the name, both totals and the cause, for each total that has changed."""
        causes = {grade.student: grade.standing.cause for grade in self.grades}
        return [
            [
                student.id,
                student.name,
                before,
                after,
                _TO.get(after) or _FROM.get(before) or causes[student],
            ]
            for student, before, after, _ in self.changes()
            if before != after
        ]

    def preview(self) -> Iterator[str]:
        """Lines that say who gains, who loses and who keeps an earlier total."""
        if self.scheme.history.scores is None:
            yield "There are no earlier scores to compare with."
            return
        lists: dict[str, list[str]] = {"Would gain": [], "Would lose": [], "Other changes": []}
        for key, name, before, after, cause in self.history():
            title = "Other changes"
            if {before, after}.isdisjoint((_NO_GRADE, _NOT_LISTED)):
                title = "Would gain" if float(after) > float(before) else "Would lose"
            lists[title].append(f"  {Student(key, name).label}: {before} -> {after}, as {cause}")
        lists["Would keep an earlier total"] = [
            f"  {grade.student.label}" for grade in self.grades if grade.standing.is_held
        ]
        for title, lines in lists.items():
            if lines:
                yield from (f"{title} ({len(lines):,}):", *lines)
        if not any(lists.values()):
            yield "No score would change."

    def changes(self) -> list[Change]:
        """The students whose total has changed, who have joined or left, or who have a warning."""
        now, earlier = self.scores(), self.scheme.history.scores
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
        return _NO_GRADE if student.id in scores else _NOT_LISTED
    return points_text(score)
