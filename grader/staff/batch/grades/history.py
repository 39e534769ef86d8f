"""How each student's total has changed from run to run, and why.

A `Standing` is a total together with all that it was computed from. The output folder keeps each
student's last standing, and comparing it with the new standing gives the causes of a change.

A *regrade* is any change of a total that the staff's marks don't account for. Only a regrade is
mentioned on the student's page, and only a regrade is held back by --keep-higher.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from grader.model.results import points_text
from grader.staff.batch.state import Earned, Scores, Standing, State
from grader.staff.batch.students.people import Student, renamed_ids


class History:
    """The students' standings after the last run."""

    def __init__(self, version: str = "", *, keep_higher: bool = False) -> None:
        self.version = version
        self._keep_higher = keep_higher
        # By ID. A student's last total stays here through a fault, or a run that lacks the student.
        self.standings: dict[str, Standing] = {}
        self.scores: Scores | None = None  # None before the first run

    def load(self, saved: State, students: Collection[Student]) -> None:
        """Takes in what the last run saved, under the IDs that the students have now."""
        renamed = renamed_ids(students)

        def by_current_id(values: Mapping[str, Any]) -> dict[str, Any]:
            # Where both IDs of a student have a value, the value under the download's ID wins.
            ordered = sorted(values, key=lambda key: key in renamed)
            return {renamed.get(key, key): values[key] for key in ordered}

        self.scores = by_current_id(saved.scores)
        self.standings = {key: Standing(total) for key, total in self.scores.items()}
        self.standings |= by_current_id(saved.standings)

    def settled(
        self, student: Student, now: Standing, with_marks: Callable[[Earned], float]
    ) -> Standing:
        """Adds how the total has changed, and keeps the earlier results if staff asked for that.

        `with_marks` computes a total with the student's present marks.
        """
        before = self.standings.get(student.id)
        if not before or before.total is None or now.total is None:
            return now
        earlier = before.earned or Earned({}, rest=before.total - with_marks(Earned({})))
        without_regrade = with_marks(earlier)
        if self._keep_higher and now.earned:
            # An extension counts for the kept results too.
            penalty = min(earlier.late_percent, now.earned.late_percent)
            kept = earlier._replace(late_percent=penalty)
            if with_marks(kept) > now.total:
                now = now._replace(total=with_marks(kept), is_held=True, earned=kept)
        if now.total == before.total:
            return now._replace(cause=before.cause, changed_from=before.changed_from)
        cause = ", and ".join(_causes(before, now)) or "the work was graded again"
        is_regrade = now.total != without_regrade
        return now._replace(cause=cause, changed_from=before.total if is_regrade else None)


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
    if before.is_held and not now.is_held and (now.total or 0) < (before.total or 0):
        yield "the earlier score is no longer kept"
