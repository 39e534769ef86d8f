"""Gathers what the workers found, keeping little of each submission."""

from __future__ import annotations

from typing import Any, NamedTuple, TypeVar

from grader.model.results import total
from grader.staff.batch.grades.scheme import FAULT, Automatic
from grader.staff.batch.grading.feedback_spool import FeedbackShelf, Place
from grader.staff.batch.grading.grouping import Grouper
from grader.staff.batch.grading.steps import Graded, Verdict
from grader.staff.batch.students.people import Student

_Value = TypeVar("_Value")


class Brief(NamedTuple):
    """What stays in memory of a submission that got a grade."""

    key: str
    verdicts: tuple[Verdict, ...]  # for each check


class Collected:
    """What grading has found in a class so far."""

    def __init__(self, shelf: FeedbackShelf) -> None:
        self.shelf = shelf
        self.briefs: dict[int, Brief] = {}  # by the submission's number
        self.automatic: dict[Student, Automatic] = {}
        self.places: dict[Student, Place] = {}  # on the shelf
        self.grouper = Grouper()
        self.seconds = 0.0  # of grading, also where a stored result was reused
        self.reused = 0
        self.sandboxes: set[str] = set()  # the methods of those that graded
        self._seen: dict[Any, Any] = {}

    def add(self, entry: int, students: list[Student], graded: Graded) -> None:
        """Takes in the result of the submission with this number."""
        for student, automatic, html in zip(students, graded.automatic, graded.html, strict=True):
            self.automatic[student] = self._shared(automatic)
            self.places[student] = self.shelf.add(html)
        self.seconds += graded.seconds
        self.sandboxes.add(graded.sandbox)
        if graded.reused:
            self.reused += 1
        if graded.automatic[0].status != FAULT:
            self.briefs[entry] = Brief(graded.key, self._shared(graded.verdicts))
            score = total(filter(None, graded.automatic[0].scores))
            self.grouper.add(entry, graded.symptoms, score, graded.size)

    def _shared(self, value: _Value) -> _Value:
        """The one object that stands for all equal ones."""
        shared: _Value = self._seen.setdefault(value, value)
        return shared
