"""The grades of a whole class, and how they differ from the last run's.

`grader batch` makes the `Gradebook` after grading, and the tables of grades and the report are
written from it. The `Cohort` is the class: its submissions (`entries`) and its absent students.
`Automatic` is a student's scores from the checks. The `Scheme` combines those with staff's *marks*
(points given by hand) and any late penalty into a grade.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from grader.model.results import points_text
from grader.staff.batch.grades.scheme import Automatic, Grade, Scheme
from grader.staff.batch.state import Scores, Standing
from grader.staff.batch.students.people import Cohort, Student

_NO_GRADE, _NOT_LISTED = "no grade", "not listed"
# The cause of a change from or to something other than a number.
_FROM = {
    _NO_GRADE: "the work was graded after a fault",
    _NOT_LISTED: "the student joined the class",
}
_TO = {_NO_GRADE: "grading broke", _NOT_LISTED: "the student left the class"}
# Why a grade is not exported to a course site, and what staff can do about that.
_NO_SITE_ID = "Their ID on that site is unknown. Enter their totals from grades.csv by hand."
_SEVERAL = (
    "There are several submissions for one student. "
    "Remove all but one from the download, and run the batch again."
)
_BROKE = "Grading broke on their work. Mend the fault that report.html shows, and run again."
_NOTHING = (
    "They handed in nothing, and may be excused. "
    "To give a 0, enter it on the site, or set their `Total` to 0 in --marks."
)
_NAMED = 5  # the most students that a notice names


class Change(NamedTuple):
    """A student whose total differs from the last run's, or who has a mark that may be outdated."""

    student: Student
    before: str
    after: str
    warning: str
    cause: str  # empty if the total is the same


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
        self.changes = list(self._changes())

    def export(
        self, site_id: Callable[[Student], str], notice_start: str = ""
    ) -> tuple[dict[str, Grade], list[str]]:
        """The grades to export to a course site, by the ID that `site_id` gives for that site.

        Also returns notices that name the other students, with the reason and the remedy. Each
        begins with `notice_start`, such as "canvas.csv has no row for".
        """
        counts = Counter(site_id(grade.student) for grade in self.grades)
        exported: dict[str, Grade] = {}
        left_out: dict[str, list[str]] = defaultdict(list)  # the students' labels, by the reason
        for grade in (each for each in self.grades if not each.student.is_excused):
            key = site_id(grade.student)
            reasons = {
                _NO_SITE_ID: not key,
                _SEVERAL: counts[key] > 1,
                _BROKE: grade.total is None,
                _NOTHING: grade.entry is None and not grade.has_marks,
            }
            if reason := next(filter(reasons.get, reasons), ""):
                left_out[reason].append(grade.student.label)
            else:
                exported[key] = grade
        notices = []
        for reason, labels in left_out.items():
            more = f"; and {len(labels) - _NAMED} more" if labels[_NAMED:] else ""
            notices.append(f"{notice_start} {'; '.join(labels[:_NAMED])}{more}. {reason}")
        return exported, notices

    def scores(self) -> Scores:
        """Each student's total, by ID."""
        return {grade.student.id: grade.total for grade in self.grades}

    def standings(self) -> dict[str, Standing]:
        """Each student's latest standing that has a total, as the output folder keeps it."""
        latest = [*self.scheme.history.standings.items()]
        latest += [(grade.student.id, grade.standing) for grade in self.grades]
        return {key: standing for key, standing in latest if standing.total is not None}

    def preview(self) -> Iterator[str]:
        """Lines that say who gains, who loses and who keeps an earlier total."""
        if self.scheme.history.scores is None:
            yield "There are no earlier scores to compare with."
            return
        lists: dict[str, list[str]] = {"Would gain": [], "Would lose": [], "Other changes": []}
        for student, before, after, _, cause in filter(lambda each: each.cause, self.changes):
            title = "Other changes"
            if {before, after}.isdisjoint((_NO_GRADE, _NOT_LISTED)):
                title = "Would gain" if float(after) > float(before) else "Would lose"
            lists[title].append(f"  {student.label}: {before} -> {after}, as {cause}")
        lists["Would keep an earlier total"] = [
            f"  {grade.student.label}" for grade in self.grades if grade.standing.is_held
        ]
        for title, lines in lists.items():
            if lines:
                yield from (f"{title} ({len(lines):,}):", *lines)
        if not any(lists.values()):
            yield "No score would change."

    def _changes(self) -> Iterator[Change]:
        """The students whose total has changed, who have joined or left, or who have a warning."""
        now, earlier = self.scores(), self.scheme.history.scores
        # On a first run there are no earlier scores, so nothing counts as changed.
        earlier = now if earlier is None else earlier
        everyone = [(g.student, " ".join(g.warnings), g.standing.cause) for g in self.grades]
        everyone += [(Student(gone), "", "") for gone in earlier if gone not in now]
        for student, warning, cause in everyone:
            before, after = _score_in(earlier, student), _score_in(now, student)
            if before != after:
                yield Change(
                    student, before, after, warning, _TO.get(after) or _FROM.get(before) or cause
                )
            elif warning:
                yield Change(student, before, after, warning, "")


def _score_in(scores: Scores, student: Student) -> str:
    score = scores.get(student.id)
    if score is None:
        return _NO_GRADE if student.id in scores else _NOT_LISTED
    return points_text(score)
