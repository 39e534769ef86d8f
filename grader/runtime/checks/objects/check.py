"""A class, checked by series of steps on its objects."""

from __future__ import annotations

from dataclasses import dataclass, replace

from grader.model.records import stored
from grader.model.results import Outcome
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.running import Runner
from grader.runtime.checks.objects.series import Recorded, Trial, moves_of
from grader.runtime.checks.objects.transcript import transcript
from grader.runtime.session.session import Session
from grader.runtime.session.staff_code import StaffCode


@stored("check:object")
@dataclass(frozen=True, kw_only=True)
class ObjectCheck(ObjectKeys):
    """A check that makes an object, takes drawn steps on it, and compares with the reference."""

    def prepare(self, inputs: list[str], reference: Session) -> Recorded:
        # Right answers need none of these modules.
        from grader.runtime.checks.objects.exploring import with_short_series
        from grader.runtime.checks.objects.learning import record

        recorded = record(self, inputs, reference)
        is_in_kit = self.visibility == "visible"
        return with_short_series(self, recorded, reference) if is_in_kit else recorded

    def prepare_further(self, built: Recorded, inputs: list[str], reference: Session) -> Recorded:
        from grader.runtime.checks.objects.recording import record_further

        return record_further(self, built, inputs, reference)

    def names(self, prepared: Recorded) -> list[str]:
        return prepared.names

    def has_predicates(self) -> bool:
        return bool(self.all_conditions)

    def draws_inputs(self) -> bool:
        return True

    def shown_input(self, case: str, staff: StaffCode, room: int) -> str:
        moves = moves_of(case)
        lines = transcript(self, Trial(moves, ['{"value":null}'] * len(moves)), staff)
        text = lines.replace("\n", "; ")
        return text if len(text) <= room else f"{text[:room]}..."

    def run(self, prepared: Recorded, session: Session) -> list[Outcome]:
        runner, trials = Runner(self, prepared, session), prepared.trials(self)
        if self.credit == "share":
            found = list(runner.failures(trials))
        else:
            found = list(filter(None, [runner.first_failure(trials)]))
        if not found:
            return self.verdict([])
        from grader.runtime.checks.objects.shortening import explained

        failure = session.diagnosed(explained(runner, found[0]), prepared.names)
        passed = len(trials) - len(found)
        if self.credit == "share":
            tally = f"{passed} of {len(trials)} series passed."
            failure = replace(failure, detail=f"{failure.detail}\n{tally}".strip())
        return self.verdict([failure], self.earned(self.points or 0, passed, len(trials)))

    def kit_share(self, prepared: Recorded) -> Recorded:
        shared = self.kit_cases(len(prepared.inputs))
        replies = [prepared.replies[case] for case in shared]
        known = {reply for own in replies for reply in own}
        known.update(reply for *_, own in prepared.short_series for reply in own)
        leeways = prepared.own_leeways.items()
        return replace(
            prepared,
            inputs=[prepared.inputs[case] for case in shared],
            replies=replies,
            own_leeways={key: own for key, own in leeways if key.partition(" ")[2] in known},
            states=[prepared.states[case] for case in shared],
            reference={},
        )
