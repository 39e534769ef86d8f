"""How each student's total has changed from run to run, and why.

A `Standing` is a total together with all that it was computed from. The output folder keeps each
student's last standing, and comparing it with the new standing gives the causes of a change.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from grader.model.results import points_text
from grader.staff.batch.store import Scores
from grader.staff.batch.students.people import Student, renamed_ids


class Standing(NamedTuple):
    """A student's total, and what it rests on. An empty `version` means that this is unknown."""

    total: float | None  # None after a fault
    version: str = ""  # a digest of the assignment
    submission: str = ""  # a digest of the files, or empty if nothing was handed in
    scores: str = ""  # a digest of the checks' points
    late_percent: float = 0
    marks: str = ""  # a digest of the points that staff gave or changed
    is_held: bool = False  # --keep-higher has raised the total to the earlier total
    cause: str = ""  # why the total last changed
    changed_from: float | None = None  # the total before that change

    def notes(self) -> list[str]:
        """What the student's page says about a change of the total."""
        notes = []
        if self.total is not None and self.changed_from is not None:
            before, after = points_text(self.changed_from), points_text(self.total)
            notes.append(f"Your score changed from {before} to {after}: {self.cause}.")
        if self.is_held:
            notes.append("You keep your earlier score, though the points below add up to less.")
        return notes


class History:
    """The students' standings after the last run."""

    def __init__(self, version: str = "", *, keep_higher: bool = False) -> None:
        self.version = version
        self._keep_higher = keep_higher
        # By ID. A student's last total stays here through a fault, or a run that lacks the student.
        self.standings: dict[str, Standing] = {}
        self.scores: Scores | None = None  # None before the first run

    def load(
        self, scores: Scores, standings: Mapping[str, list[Any]], students: Collection[Student]
    ) -> None:
        """Takes in what the last run saved, under the IDs that the students have now."""
        renamed = renamed_ids(students)

        def by_current_id(values: Mapping[str, Any]) -> dict[str, Any]:
            # Where both IDs of a student have a value, the value under the download's ID wins.
            ordered = sorted(values, key=lambda key: key in renamed)
            return {renamed.get(key, key): values[key] for key in ordered}

        self.scores = by_current_id(scores)
        self.standings = {key: Standing(total) for key, total in self.scores.items()}
        for key, fields in by_current_id(standings).items():
            self.standings[key] = Standing(*fields)

    def settled(self, student: Student, now: Standing, *, is_final: bool) -> Standing:
        """Adds how the total has changed, and keeps the earlier total if staff asked for that.

        A total `is_final` if staff set it themselves, and then it may go down in any case.
        """
        before = self.standings.get(student.id)
        if not before or before.total is None or now.total is None:
            return now
        if self._keep_higher and now.total < before.total and not is_final:
            now = now._replace(total=before.total, is_held=True)
        if now.total == before.total:
            return now._replace(cause=before.cause, changed_from=before.changed_from)
        cause = ", and ".join(_causes(before, now)) or "the work was graded again"
        return now._replace(cause=cause, changed_from=before.total)


def _causes(before: Standing, now: Standing) -> Iterator[str]:
    """The differences between two standings that bear on the total, in words for the student."""
    if not before.version:
        return
    # A mark on a group of mistakes comes and goes with the checks, even where no score moves.
    if now.scores != before.scores or now.marks != before.marks:
        if now.submission != before.submission:
            yield "the submission changed"
        if now.version != before.version:
            yield "the checks changed"
    if now.late_percent != before.late_percent:
        earlier, later = points_text(before.late_percent), points_text(now.late_percent)
        yield f"the late penalty went from {earlier}% to {later}%"
    if now.marks != before.marks:
        yield "the staff's marks changed"
    if before.is_held and (now.total or 0) < (before.total or 0):
        yield "the earlier score is no longer kept"
