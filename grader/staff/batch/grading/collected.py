"""Gathers the results of a whole class, while keeping little in memory for each submission.

`grader batch` adds each submission to `ClassResults` as soon as it is graded. The gradebook and the
class report are then made from this. Only scores and short summaries stay in memory: the HTML
feedback goes to a temporary file (the *spool*), and the full result is in the batch's store on
disk.
"""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

from grader.model.results import total
from grader.staff.batch.grades.scheme import FAULT, Automatic
from grader.staff.batch.grading.feedback_spool import FeedbackSpool, Place
from grader.staff.batch.grading.grouping import Grouper
from grader.staff.batch.grading.pipeline import Graded, Verdict
from grader.staff.batch.students.people import Student

_Value = TypeVar("_Value")


class GradeSummary(NamedTuple):
    """What is kept in memory about a graded submission."""

    # The key under which the store has the full result.
    key: str
    # A word for each check, such as "passed" or "not attempted".
    verdicts: tuple[Verdict, ...]


class ClassResults:
    """The results of a class so far."""

    def __init__(self, spool: FeedbackSpool) -> None:
        self.spool = spool
        self.summaries: dict[int, GradeSummary] = {}  # by the submission's index
        # Each student's status and scores from the checks, before any marks that staff give by
        # hand.
        self.automatic: dict[Student, Automatic] = {}
        self.places: dict[Student, Place] = {}  # where each student's HTML is in the spool
        # Groups the submissions that fail in the same way.
        self.grouper = Grouper()
        self.seconds = 0.0  # total grading time, including that of cached results
        # How many results were taken from the cache and not graded again.
        self.reused = 0
        self.sandboxes: set[str] = set()  # the sandbox methods that were used
        self._seen: dict[Any, Any] = {}

    def add(self, entry: int, students: list[Student], graded: Graded) -> None:
        """Adds the result of the submission with the index `entry`."""
        for student, automatic, html in zip(students, graded.automatic, graded.html, strict=True):
            self.automatic[student] = self._interned(automatic)
            self.places[student] = self.spool.add(html)
        self.seconds += graded.seconds
        self.sandboxes.add(graded.sandbox)
        if graded.reused:
            self.reused += 1
        # A submission whose grading broke says nothing about the class's mistakes. `automatic` has
        # an item for each member of a team, and the first stands for the submission.
        if graded.automatic[0].status != FAULT:
            self.summaries[entry] = GradeSummary(graded.key, self._interned(graded.verdicts))
            score = total(filter(None, graded.automatic[0].scores))
            self.grouper.add(entry, graded.symptoms, score, graded.size)

    def _interned(self, value: _Value) -> _Value:
        """Interns a value, so that equal values share one object in memory."""
        shared: _Value = self._seen.setdefault(value, value)
        return shared
