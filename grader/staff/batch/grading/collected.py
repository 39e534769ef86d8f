"""Gathers what the workers found, keeping little of each submission."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

from grader.model.results import total
from grader.staff.batch.grading.grouping import Grouper
from grader.staff.batch.grading.shelf import FeedbackShelf
from grader.staff.batch.grading.steps import Graded


class Brief(NamedTuple):
    """What stays in memory of one graded submission."""

    key: str
    fault: str
    problem: str
    scores: tuple[float, ...]
    lateness: list[tuple[float, str]]
    feedback: tuple[int, int]


class Collected:
    """What grading has found in a class so far."""

    def __init__(self) -> None:
        self.briefs: dict[int, Brief] = {}
        self.passes: Counter[tuple[bool, ...]] = Counter()
        self.grouper = Grouper()
        self.feedback = FeedbackShelf()
        self.seconds = 0.0  # of grading, also where a stored result was reused
        self.reused = 0
        self._scores: dict[Any, Any] = {}  # so that equal rows of scores are one object

    def add(self, entry: int, graded: Graded) -> None:
        """Takes in the result of the submission with this number."""
        scores = self._scores.setdefault(graded.scores, graded.scores)
        place = self.feedback.add(graded.feedback)
        self.briefs[entry] = Brief(
            graded.key, graded.fault, graded.problem, scores, graded.lateness, place
        )
        self.seconds += graded.seconds
        self.reused += graded.reused
        if not graded.fault:
            self.passes[graded.passed] += 1
            self.grouper.add(entry, graded.symptoms, total(scores), graded.size)
