"""A property: one call, made on many drawn inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from grader.model.records import stored
from grader.model.results import Outcome
from grader.runtime.checks.calls.cases import Cases
from grader.runtime.checks.calls.drawing import image_of
from grader.runtime.checks.calls.keys import PropertyKeys
from grader.runtime.checks.calls.running import all_failures, first_failures, only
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

    def affordable(self, inputs: list[str], reference: Session) -> int:
        from grader.runtime.checks.calls.pace import affordable

        return len(inputs) if self.skip_refused else affordable(self, inputs, reference)

    def names(self, prepared: Cases) -> list[str]:
        return prepared.names

    def has_predicates(self) -> bool:
        return bool(self.holds or self.error_holds or self.picture)

    def has_chance(self) -> bool:
        return self.repeat > 1

    def run(self, prepared: Cases, session: Session) -> list[Outcome]:
        (outcome,) = self._judged(prepared, session)
        is_shown = self.show_figure and not any(failure.stopped for failure in outcome.failures)
        return [replace(outcome, image=image_of(self, prepared, session)) if is_shown else outcome]

    def _judged(self, prepared: Cases, session: Session) -> list[Outcome]:
        gather = all_failures if self.credit == "share" else first_failures
        failures = gather(self, prepared, session)
        if not failures:
            return self.verdict([])
        from grader.runtime.checks.calls.explaining import explained

        firsts = {failure.condition: failure for failure in reversed(failures)}
        shown = [failure for failure in failures if firsts[failure.condition] is failure]
        shown = [explained(self, prepared, failure, session) for failure in shown]
        shown = [session.diagnosed(failure, prepared.names) for failure in shown]
        lost = {(failure.condition, failure.case) for failure in failures}
        return self.scored(shown, lost, len(prepared.inputs))

    def for_kit(self, prepared: Any) -> Any:
        check = super().for_kit(prepared)
        return check and replace(check, files={}, skip_disputed=[])  # type: ignore[call-arg]

    def kit_share(self, prepared: Cases) -> Cases:
        return only(self, prepared, self.kit_cases(len(prepared.inputs)))
