"""`DrawnTrials`, the base class of the `call` and `object` checks.

Both kinds make their trials from *drawn* inputs, which are generated from the spec's `given` key.
This class has the spec keys that they share, validates those keys, and runs and scores the trials.
A *condition* is an expression under `holds`. Conditions and the other *trusted texts* are staff's
expressions that run in the grader, outside the sandbox.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Outcome
from grader.runtime.checks.common.conditions import validate_condition
from grader.runtime.checks.common.expressions import parse
from grader.runtime.checks.conditional import Conditional
from grader.runtime.checks.trials.check import TrialCheck
from grader.runtime.checks.trials.keys import Key
from grader.runtime.checks.trials.records import Action, Recording
from grader.runtime.checks.trials.running import AcrossTrials, Found, Runner
from grader.runtime.session.session import Session


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class DrawnTrials(TrialCheck, Conditional):
    """Adds the keys about inputs and effects, and gives points by condition and by input."""

    prints: bool | None = None
    """With `true`, the student's code must print what the reference prints. With `false`, printed
    text is ignored."""
    prompts: bool | None = None
    """With `true`, the prompts of `input()` must match the reference's. With `false`, students may
    word their prompts as they like."""
    writes: bool | None = None
    """With `true`, the student's code must write the same files as the reference. With `false`,
    written files are ignored."""
    changes: list[str] | None = None
    """The inputs that the student's code must modify as the reference does. The result is judged
    too."""
    unchanged: bool | list[str] = False
    """The inputs that the student's code must not modify. Give a list of their names, or `true` for
    all of them."""
    picture: str = ""
    """A Python expression that draws a failing case as text for the report. It can use the same
    names as `holds`."""

    @cached_property
    def to_change(self) -> list[str] | None:
        """The given names whose change the spec asks for. None if it doesn't say."""
        return self.changes

    @cached_property
    def kept(self) -> list[str]:
        """The given names that the code must leave alone."""
        if self.unchanged is True:
            return [name for name in self.given if name not in (self.to_change or ())]
        return self.unchanged or []

    def is_compared(self, action: Action) -> bool:
        return not (action.holds or self.conditions)

    def trusted_texts(self) -> list[tuple[Key, str]]:
        own = [((*action.key, "holds"), action.holds) for action in self.actions if action.holds]
        return [*own, *((("holds", n), each.holds) for n, each in enumerate(self.conditions))]

    def has_predicates(self) -> bool:
        return bool(self.trusted_texts() or self.picture)

    def has_chance(self) -> bool:
        return self.repeat > 1

    def validate(self) -> None:
        super().validate()
        for key, cause, fix in self.clashes():
            raise Mistake(cause, fix, key=(key,))
        for place, text in self.trusted_texts():
            if place in (("varies",), ("player",)):
                parse(text, *place)
            else:
                validate_condition(text, [*self.given, *self.seen_by_holds], *place)
        parse(self.picture or "None", "picture")

    def clashes(self) -> Iterator[tuple[str, str, str]]:
        """The key, the cause and the fix for each setting that doesn't go with the others."""
        if self.prompts and (self.prints is False or not self.stdin):
            fix = "Remove this key, or give `stdin` and leave `prints` on."
            yield "prompts", "No prompt is compared here.", fix
        for key in ("unchanged", "changes", "in_place"):
            names = getattr(self, key, None)
            for name in names if isinstance(names, list) else ():
                if name not in self.given:
                    yield key, f"`{name}` is not given.", "Use a name in `given`."

    def run(self, prepared: Recording, session: Session) -> list[Outcome]:
        runner = Runner(self, prepared, session)
        firsts: dict[str, Found] = {}  # by the condition that failed
        lost: set[tuple[str, int | None]] = set()
        # With `credit: share` each input earns its own points, so every input must be tried.
        # Otherwise, a condition is skipped as soon as it is in `firsts`.
        is_shared = self.credit == "share"
        failures = runner.failures(None, () if is_shared else firsts, self.across_trials())
        # Close the generator here. Ending its job may raise a Fault, which would be lost if the
        # garbage collector closed the generator.
        with contextlib.closing(failures):
            for found in failures:
                firsts.setdefault(found.failure.condition, found)
                lost.add((found.failure.condition, found.trial.case))
                if not is_shared and self.is_all_lost([each.failure for each in firsts.values()]):
                    break
        shown = [self.reported(runner, found) for found in firsts.values()]
        return self.scored(shown, lost, len(prepared.inputs))

    def across_trials(self) -> AcrossTrials:
        """What tests several trials together, if the check has such a test."""
        return None

    def with_cases(self, recording: Recording, cases: Sequence[int]) -> Recording:
        """The recording with just the inputs that have these numbers."""
        # Each input has `repeat` trials, and `replies` and `states` have a row for each trial.
        rows = [case * self.repeat + turn for case in cases for turn in range(self.repeat)]
        return replace(
            recording,
            inputs=[recording.inputs[case] for case in cases],
            replies=[recording.replies[row] for row in rows if recording.replies],
            files=[recording.files[case] for case in cases if recording.files],
            stdin=[recording.stdin[case] for case in cases if recording.stdin],
            states=[recording.states[row] for row in rows if recording.states],
        )

    def for_kit(self, prepared: Any) -> Any:
        # The kit's recording already holds each input's files and typed text, so drop their
        # expressions.
        check = super().for_kit(prepared)
        return check and replace(check, files={}, stdin="")  # type: ignore[call-arg]

    def kit_share(self, prepared: Recording) -> Recording:
        shared = self.with_cases(prepared, self.kit_cases(len(prepared.inputs)))
        return replace(shared, reference={})
