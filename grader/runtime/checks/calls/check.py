"""A property: one call, made on many drawn inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace

from grader.model.records import stored
from grader.model.results import Outcome, total
from grader.runtime.checks.calls.cases import Cases
from grader.runtime.checks.calls.judging import failures_of
from grader.runtime.checks.calls.keys import PropertyKeys
from grader.runtime.session.session import Session


@stored("check:call")
@dataclass(frozen=True, kw_only=True)
class Property(PropertyKeys):
    """A check that makes one call on each drawn input."""

    def prepare(self, inputs: list[str], reference: Session) -> Cases:
        from grader.runtime.checks.calls.recording import record  # only building needs it

        return record(self, inputs, reference)

    def prepare_further(self, built: Cases, inputs: list[str], reference: Session) -> Cases:
        from grader.runtime.checks.calls.recording import record_further

        return record_further(self, built, inputs, reference)

    def names(self, prepared: Cases) -> list[str]:
        return prepared.names

    def has_predicates(self) -> bool:
        return bool(self.holds or self.error_holds or self.picture)

    def has_chance(self) -> bool:
        return self.repeat > 1

    def run(self, prepared: Cases, session: Session) -> list[Outcome]:
        failures = failures_of(self, prepared, session)
        lost = {failure.condition for failure in failures}
        earned = 0 if "" in lost else total(c.points for c in self.conditions if c.name not in lost)
        return self.verdict([session.diagnosed(f, prepared.names) for f in failures], earned)

    def kit_share(self, prepared: Cases) -> Cases:
        shared = self.kit_cases(len(prepared.inputs))
        rows = [case * self.repeat + turn for case in shared for turn in range(self.repeat)]
        replies = [prepared.replies[row] for row in rows]
        leeways = prepared.own_leeways
        return replace(
            prepared,
            inputs=[prepared.inputs[case] for case in shared],
            replies=replies,
            own_leeways={reply: leeways[reply] for reply in replies if reply in leeways},
        )
