"""The `scaled` check: a bound, such as `n log n`, on how a call's time grows with its input.

The keys are in `keys.py`. Building prepares a `Size` for each value of n, with an input and the
reference's reply. `running.py` times the student's code on those sizes. `diagnosed` adds a hint to
the failure if a function has the wrong signature.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from grader.model.records import stored
from grader.model.results import Outcome
from grader.runtime.checks.scaled.keys import ScaledKeys
from grader.runtime.checks.scaled.running import failure_of
from grader.runtime.checks.scaled.sizes import Size
from grader.runtime.session.session import Session
from grader.runtime.session.signatures import diagnosed


@stored("check:scaled")
@dataclass(frozen=True, kw_only=True)
class Scaled(ScaledKeys):
    """A check that a call is right at growing sizes, and that its time keeps to a bound."""

    recorder: ClassVar[str] = "grader.record.scaled"

    def names(self, prepared: list[Size]) -> list[str]:
        return prepared[0].recording.names

    def has_predicates(self) -> bool:
        return bool(self.holds)

    def run(self, prepared: list[Size], session: Session) -> list[Outcome]:
        failure = failure_of(self, prepared, session)
        return self.verdict([diagnosed(session, failure, self.names(prepared))] if failure else [])
