"""`TrialCheck`, the base class of the checks that run trials: `call`, `object` and `examples`.

The engine calls `run`, which runs the recorded trials on a submission and reports the first
failure. A subclass may override `explained` to improve that failure, as by shrinking it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

from grader.model.results import Failure, Outcome
from grader.runtime.checks.trials.keys import TrialKeys
from grader.runtime.checks.trials.records import Recording
from grader.runtime.checks.trials.running import Found, Runner
from grader.runtime.session.session import Session
from grader.runtime.session.signatures import diagnosed


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class TrialCheck(TrialKeys):
    """The base of the kinds `call`, `object` and `examples`."""

    def run(self, prepared: Recording, session: Session) -> list[Outcome]:
        runner = Runner(self, prepared, session)
        found = runner.first_failure()
        return self.verdict([self.reported(runner, found)] if found else [])

    def reported(self, runner: Runner, found: Found) -> Failure:
        """The explained failure, with the cause if that is a function's wrong signature."""
        if runner.session.reader == "nobody":
            return replace(found.failure, case=found.trial.case)
        return diagnosed(runner.session, self.explained(runner, found), runner.recording.names)

    def explained(self, runner: Runner, found: Found) -> Failure:
        """The failure as the report shows it. A kind may first look for a clearer case."""
        return runner.presented(found)
