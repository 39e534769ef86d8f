"""What the output folder keeps of its last finished run, in .grader-batch/state.json.

`store.py` reads and writes the file, and `grades/history.py` compares a new run with it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from grader.model.results import points_text

FORMAT = 1
# Each student's total, by ID. It is None if grading broke.
Scores = dict[str, float | None]


class Earned(NamedTuple):
    """What a student's total is computed from, besides the staff's marks."""

    scores: Mapping[str, float | None]  # by the check's name; None after a fault
    mistakes: Sequence[tuple[str, str]] = ()  # each is a check's name and a `mistake_key`
    late_percent: float = 0
    rest: float = 0  # points of a kept total whose origin wasn't recorded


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
    changed_from: float | None = None  # the total before that change, if that was a regrade
    earned: Earned | None = None  # the results that count, which may be kept from an earlier run

    def notes(self) -> list[str]:
        """What the student's page says about a change of the total."""
        notes = []
        if self.total is not None and self.changed_from is not None:
            before, after = points_text(self.changed_from), points_text(self.total)
            notes.append(f"Your score changed from {before} to {after}: {self.cause}.")
        if self.is_held:
            notes.append("You keep your earlier score from the checks, which now give you less.")
        return notes


@dataclass
class State:
    """The content of state.json. `assignment` is empty if no run has finished."""

    format: int = FORMAT
    assignment: str = ""
    scores: Scores = field(default_factory=dict)
    written: list[str] = field(default_factory=list)  # the digests of the grader's own files
    standings: dict[str, Standing] = field(default_factory=dict)  # by ID
    history: list[list[str]] = field(default_factory=list)  # the rows of history.csv

    @staticmethod
    def from_json(saved: dict[str, Any]) -> State:
        """Raises unless this is what `Store.finish` writes."""
        state = State(**saved)
        for key, fields in state.standings.items():
            standing = Standing(*fields)
            earned = Earned(*standing.earned) if standing.earned else None
            state.standings[key] = standing._replace(earned=earned)
        texts = [saved["assignment"], *saved["written"], *chain(*state.history)]
        totals = [*saved["scores"].values(), *(each.total for each in state.standings.values())]
        are_finite = all(math.isfinite(total) for total in totals if total is not None)
        if not (are_finite and all(isinstance(text, str) for text in texts)):
            raise ValueError(saved)
        return state
