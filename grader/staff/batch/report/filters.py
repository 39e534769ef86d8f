"""The filters of the report's list of students, such as "failed check 2" or "score from 5 to 6".

In report.html, a click on a bar of the histogram or on a check's count narrows the list to those
students. Each `Filter` is computed here and stored in the page. A *place* is a student's index in
the gradebook. An *entry* is a submission's index, and a team's entry has several places.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from grader.model.results import points_text
from grader.staff.batch.grades.gradebook import Gradebook
from grader.staff.batch.grading.collected import ClassResults
from grader.staff.batch.students.people import Student

# The most bars that the histogram has, besides the bar for full marks.
_BARS = 10


class Filter(NamedTuple):
    """A set of students, by their indices in the gradebook.

    `key` identifies it in the page's URL.
    """

    key: str
    label: str
    members: list[int]


class Filters:
    """Makes the filters for a class, and lists them all in `made`."""

    def __init__(self, book: Gradebook) -> None:
        self.made: list[Filter] = []
        self._book = book
        self._place_of = {grade.student: place for place, grade in enumerate(book.grades)}

    def place_of(self, student: Student | None) -> int | None:
        """A student's index in the gradebook. None for a student who has left the class."""
        return self._place_of.get(student) if student else None

    def places(self, entries: Iterable[int]) -> list[int]:
        """The gradebook indices of the students who handed in these submissions."""
        students = (each for entry in entries for each in self._book.cohort.entries[entry].students)
        return sorted(self._place_of[student] for student in students)

    def add(self, key: str, label: str, members: list[int]) -> Filter:
        """Makes one filter."""
        self.made.append(Filter(key, label, members))
        return self.made[-1]

    def add_statuses(self) -> None:
        """Makes a filter for each status that a student has."""
        members = defaultdict(list)
        for place, grade in enumerate(self._book.grades):
            members[grade.automatic.status].append(place)
        for status, own in sorted(members.items()):
            self.add(f"status-{status.replace(' ', '-')}", f"Status: {status}", own)

    def add_checks(self, collected: ClassResults) -> Iterator[tuple[str, int, int]]:
        """For each check, makes a filter of who failed it and a filter of who didn't attempt it.

        Yields the check's name and both numbers of submissions. The first includes the second.
        """
        for at, name in enumerate(self._book.scheme.points):
            verdicts = {
                entry: summary.verdicts[at] for entry, summary in collected.summaries.items()
            }
            failed = [entry for entry, verdict in verdicts.items() if verdict != "passed"]
            unattempted = [entry for entry in failed if verdicts[entry] == "not attempted"]
            self.add(f"failed-{at + 1}", f"Failed: {name}", self.places(failed))
            self.add(f"unattempted-{at + 1}", f"Not attempted: {name}", self.places(unattempted))
            yield name, len(failed), len(unattempted)

    def add_bars(self) -> list[tuple[str, Filter]]:
        """Makes the histogram of scores, for the students who handed something in.

        Returns each bar's label and filter. Full marks get their own bar. Every other bar runs
        from its label up to the next bar's label.
        """
        most = self._book.scheme.out_of
        # Bars are a whole number of points wide. With under 5 points in all, there are five
        # narrower bars. The rounding below keeps floating-point error from moving a score to the
        # next bar.
        width = math.ceil(most / _BARS) if most >= _BARS / 2 else (most or 1) / (_BARS / 2)
        count = math.ceil(round(most / width, 6))
        members: list[list[int]] = [[] for _ in range(count + 1)]
        for place, grade in enumerate(self._book.grades):
            if grade.total is not None and grade.entry is not None:
                bar = max(0, int(round(grade.total / width, 6)))
                members[count if grade.total >= most else min(bar, count - 1)].append(place)
        edges = [points_text(edge) for edge in (*(n * width for n in range(count)), most)]
        labels = [f"Score from {low} to under {high}" for low, high in pairwise(edges)]
        return [
            (edge, self.add(f"score-{edge}", label, own))
            for edge, label, own in zip(edges, [*labels, "Full marks"], members, strict=True)
        ]
