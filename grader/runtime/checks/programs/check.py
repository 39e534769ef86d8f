"""The `program` check: runs a student's script, and judges its output, exit status and files.

The spec's keys are in `keys.py`. Building prepares the reference's runs as `Recordings`, and
`judging.py` compares the student's runs with those. The other methods are hooks of `Check`.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from grader.model.materials import python_file
from grader.model.records import stored
from grader.model.results import Outcome
from grader.runtime.checks.programs.judging import Judge
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.programs.records import Recordings
from grader.runtime.session.session import Session


@stored("check:program")
@dataclass(frozen=True, kw_only=True)
class Program(ProgramKeys):
    """A check that runs a submitted file as a script."""

    recorder: ClassVar[str] = "grader.record.programs.runs"

    def run(self, prepared: Recordings, session: Session) -> list[Outcome]:
        session.require_file(self.program)
        judge = Judge(self, prepared, session)
        shown, lost = judge.failures()
        return self.scored(shown, lost, judge.count)

    def scripts(self) -> list[str]:
        return [python_file(self.program)]

    def has_predicates(self) -> bool:
        return bool(self.conditions or self.player)

    def has_chance(self) -> bool:
        return self.repeat > 1 or bool(self.player)

    def for_kit(self, prepared: Any) -> Any:
        """The check without its input expressions, since the kit's runs are stored ready-made."""
        check = super().for_kit(prepared)
        return check and replace(check, args="", stdin="", files={})  # type: ignore[call-arg]

    def kit_share(self, prepared: Recordings) -> Recordings:
        """The runs that students get. Some inputs are held back, so memorised answers fail."""
        return prepared.with_cases(self.kit_cases(len(prepared.inputs)))
