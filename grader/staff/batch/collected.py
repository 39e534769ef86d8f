"""Gathers what the workers found, keeping little of each submission."""

from __future__ import annotations

import base64
import zlib
from collections import Counter
from typing import Any, NamedTuple

from grader.model.results import total
from grader.staff.batch.report.grouping import Grouper
from grader.staff.batch.steps import Graded
from grader.staff.batch.store import digest

_BLOCK_CHARACTERS = 1_000_000


class FeedbackShelf:
    """Each distinct feedback once, in compressed blocks that the page unpacks when it needs one."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[int, int]] = {}
        self._blocks: list[str] = []
        self._open: list[str] = []
        self._open_size = 0

    def add(self, feedback: str) -> tuple[int, int]:
        """Returns its block, and its place in that."""
        key = digest(feedback.encode())
        if key not in self._places:
            self._places[key] = len(self._blocks), len(self._open)
            self._open.append(feedback)
            self._open_size += len(feedback)
            if self._open_size > _BLOCK_CHARACTERS:
                self._pack()
        return self._places[key]

    def blocks(self) -> list[str]:
        if self._open:
            self._pack()
        return self._blocks

    def _pack(self) -> None:
        packed = zlib.compress(f"[{','.join(self._open)}]".encode(), 3)
        self._blocks.append(base64.b64encode(packed).decode())
        self._open, self._open_size = [], 0


class Kept(NamedTuple):
    key: str
    fault: str
    problem: str
    scores: tuple[float, ...]
    lateness: list[tuple[float, str]]
    feedback: tuple[int, int]


class Tally:
    def __init__(self) -> None:
        self.kept: dict[int, Kept] = {}
        self.passes: Counter[tuple[bool, ...]] = Counter()
        self.grouper = Grouper()
        self.feedback = FeedbackShelf()
        self.seconds = 0.0  # of grading, also where a stored result was reused
        self.reused = 0
        self._scores: dict[Any, Any] = {}  # so that equal rows of scores are one object

    def add(self, entry: int, graded: Graded) -> None:
        scores = self._scores.setdefault(graded.scores, graded.scores)
        place = self.feedback.add(graded.feedback)
        self.kept[entry] = Kept(
            graded.key, graded.fault, graded.problem, scores, graded.lateness, place
        )
        self.seconds += graded.seconds
        self.reused += graded.reused
        if not graded.fault:
            self.passes[graded.passed] += 1
            self.grouper.add(entry, graded.symptoms, total(scores), graded.size)
