"""Gradescope's `submission_metadata.json`, as far as the policies need it."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Previous:
    """One of the student's earlier submissions."""

    time: datetime
    score: float | None
    broke: bool  # the platform failed to run it
    results: dict[str, Any]  # empty for all but the latest

    @property
    def record(self) -> dict[str, Any]:
        """What that run left for the next."""
        return self.results.get("extra_data") or {}


@dataclass(frozen=True)
class Metadata:
    """When this submission was made and due, and those that came before it."""

    submitted: datetime
    due: datetime | None
    previous: list[Previous]  # oldest first

    @staticmethod
    def read(path: Path) -> Metadata | None:
        """Reads the file. None if it is missing or can't be understood."""
        try:
            document = json.loads(path.read_bytes())
            submitted = moment(document["created_at"])
            previous = map(_previous, document.get("previous_submissions") or [])
            # A regrade must not be changed by what was handed in since.
            earlier = [entry for entry in previous if entry.time < submitted]
            return Metadata(submitted, _due(document), sorted(earlier, key=lambda p: p.time))
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            print(f"{path.name} can't be used: {error!r}")
            return None


def moment(text: str) -> datetime:
    """Parses an ISO time, which is in UTC unless it says otherwise."""
    time = datetime.fromisoformat(text.replace("Z", "+00:00"))
    return time if time.tzinfo else time.replace(tzinfo=timezone.utc)


def _due(document: dict[str, Any]) -> datetime | None:
    """The due date. Each student may have their own, and a group has its latest member's."""

    def due_date(holder: dict[str, Any]) -> str | None:
        return (holder.get("assignment") or {}).get("due_date")

    dates = [due_date(user) or due_date(document) for user in document.get("users") or [{}]]
    return max((moment(date) for date in dates if date), default=None)


def _previous(entry: dict[str, Any]) -> Previous:
    score = math.nan if entry.get("score") in (None, "") else float(entry["score"])
    return Previous(
        time=moment(entry["submission_time"]),
        score=score if math.isfinite(score) else None,
        broke=bool(entry.get("autograder_error")),
        results=dict(entry.get("results") or {}),
    )
