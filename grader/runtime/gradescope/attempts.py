"""The limit on submissions.

A refused submission and a fault use up no attempt. Gradescope hands back the results of only the
latest submission, so each run lists the earlier ones that didn't count in its own `extra_data`.

Nor does it hand back earlier files, so a kept result can't be graded again. Each run therefore
also records the autograder's version, and a result of another version is never simply kept.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from grader.model.installation import VERSION
from grader.model.materials import SubmissionLimit
from grader.model.results import points_text
from grader.runtime.gradescope.metadata import Metadata, Previous, moment
from grader.runtime.suite import Suite

_LISTED = 1000


def version_of(suite: Suite) -> str:
    """A digest of all in an autograder that decides a result. The policies apply afterwards."""
    settings = replace(suite.settings, late=None, submission_limit=None)
    text = VERSION + replace(suite, settings=settings).dumps()
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def within_limit(times: Iterable[datetime], limit: SubmissionLimit) -> list[datetime]:
    """Those of one student's submission times that the limit allows, oldest first."""
    allowed: list[datetime] = []
    for time in sorted(times):
        if len(_in_period_before(time, allowed, limit)) < limit.count:
            allowed.append(time)
    return allowed


@dataclass(frozen=True)
class Attempts:
    """What a student's earlier submissions mean for this one."""

    limit: SubmissionLimit
    now: datetime  # of the submission and never of the clock, so that a regrade agrees
    counted: list[datetime]  # within the period
    uncounted: list[Previous]
    last_valid: Previous | None  # a refused one serves too, since it carries the result it kept
    version: str
    is_outdated: bool  # the result that would be kept isn't known to be of this version

    @staticmethod
    def of(limit: SubmissionLimit, metadata: Metadata, version: str) -> Attempts:
        """Counts the earlier submissions in the metadata against the limit."""
        previous, now = metadata.previous, metadata.submitted
        excused = _excused(previous)
        # One that came over the limit was refused, even if the list has since been lost.
        graded = within_limit((e.time for e in previous if e.time not in excused), limit)
        valid = [e for e in previous if e.time not in excused or e.record.get("refused")]
        records = [entry.record for entry in previous if "uncounted" in entry.record]
        return Attempts(
            limit,
            now,
            counted=_in_period_before(now, graded, limit),
            uncounted=[entry for entry in previous if entry.time not in graded],
            last_valid=valid[-1] if valid else None,
            version=version,
            is_outdated=bool(records) and not _is_result_of(version, records[-1]),
        )

    @property
    def are_used_up(self) -> bool:
        """Whether this submission is over the limit."""
        return len(self.counted) >= self.limit.count

    def record(self) -> dict[str, object]:
        """What this run leaves for the next."""
        uncounted = [entry.time.isoformat() for entry in self.uncounted[-_LISTED:]]
        return {"uncounted": uncounted, "version": self.version}

    def note(self) -> str:
        """What a student is told of the limit when the submission is graded."""
        if self.are_used_up:
            return (
                f"You have used all of {self._rule()}, but this submission was graded, because "
                f"the checks have changed since your last graded one. {self._next(self.counted)}"
            )
        times = [*self.counted, self.now]
        note = f"This is submission {len(times)} of {self._rule()}."
        return f"{note} {self._next(times)}" if len(times) == self.limit.count else note

    def refusal(self) -> str:
        """What a student is told when the submission keeps an earlier result."""
        verdict = "doesn't count" if self.is_outdated else "was not graded"
        return (
            f"This submission {verdict}: you have used all of {self._rule()}. "
            "The result of your last graded one stands, and this one uses up nothing. "
            + self._next(self.counted)
        )

    def _rule(self) -> str:
        hours = self.limit.hours
        period = "hour" if hours == 1 else f"{points_text(hours)} hours"
        return f"the {self.limit.count} allowed in any {period}"

    def _next(self, times: list[datetime]) -> str:
        free = times[-self.limit.count] + timedelta(hours=self.limit.hours)
        free += timedelta(minutes=1, microseconds=-1)  # rounded up, since seconds aren't shown
        return f"You can hand in again from {free.astimezone(self.now.tzinfo):%Y-%m-%d %H:%M %Z}."


def _in_period_before(
    time: datetime, earlier: list[datetime], limit: SubmissionLimit
) -> list[datetime]:
    return [other for other in earlier if time - other < timedelta(hours=limit.hours)]


def _is_result_of(version: str, record: dict[str, object]) -> bool:
    return record.get("version") == version and not record.get("fault")


def _excused(entries: list[Previous]) -> set[datetime]:
    """The times of the submissions that use up no attempt."""
    excused: set[datetime] = set()
    for entry in entries:
        record = entry.record
        if entry.broke or record.get("fault") or record.get("refused"):
            excused.add(entry.time)
        excused.update(map(moment, record.get("uncounted") or []))
        if (entry.broke or record.get("fault")) and "uncounted" not in record:
            excused.update(_doubtful(entries, entry))
    return excused


def _doubtful(entries: list[Previous], breakdown: Previous) -> list[datetime]:
    """The times of zeros before a run that lost the list. Each may have been a fault."""
    return [e.time for e in entries if e.time < breakdown.time and not e.results and not e.score]
