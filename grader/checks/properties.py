"""A property: one call, made on many drawn inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace

from grader.checks.cases import Cases
from grader.checks.judging import failures_of
from grader.checks.property_keys import PropertyKeys
from grader.results import Outcome, total
from grader.run.session import Session


@dataclass(frozen=True, kw_only=True)
class Property(PropertyKeys):
    def prepare(self, inputs: list[str], reference: Session) -> Cases:
        from grader.checks.recording import record  # only building needs it

        return record(self, inputs, reference)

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
