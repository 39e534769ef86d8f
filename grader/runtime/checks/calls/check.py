"""The `call` check, whose class is `Property`: one call, made on many drawn (generated) inputs.

    given: {n: integers()}
    call: double(n)

The result must equal the reference's, or satisfy the conditions under `holds`. A `roundtrip` of
`[encode, decode]` stands for the call `decode(encode(x))`, which must give `x` back.

The fields are the check's keys in the spec. Most methods are hooks that `trials/keys.py` describes,
and the code in `trials/` does the running and judging.
"""

from __future__ import annotations

import contextlib
import importlib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

from grader.model.edits import Rival
from grader.model.records import stored
from grader.model.results import Failed, Failure, Outcome
from grader.runtime.checks.common.conditions import Condition
from grader.runtime.checks.common.expressions import call_text, names_in, parse
from grader.runtime.checks.common.players import player_call, player_clashes
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.checks.trials.keys import Key
from grader.runtime.checks.trials.records import FIRST, Action, Recording, Rule, Step, Trial
from grader.runtime.checks.trials.running import AcrossTrials, Found, Runner
from grader.runtime.session.session import Session
from grader.runtime.session.staff_code import StaffCode

_PNG = re.compile(r"iVBORw0KGg[A-Za-z0-9+/]{1,700000}={0,2}")  # as Base64, of up to 500 kB


@stored("check:call")
@dataclass(frozen=True, kw_only=True)
class Property(DrawnTrials):
    """A check that makes one call on each drawn input: many trials of one step."""

    mode: ClassVar[Literal["call"]] = "call"
    recorder: ClassVar[str] = "grader.record.calls"
    seen_by_holds: ClassVar[tuple[str, ...]] = (
        *("result", "expected", "printed", "after", "error", "figure"),
    )
    expression_keys: ClassVar[tuple[str, ...]] = ("call", "stdin")
    nonempty_keys: ClassVar[tuple[str, ...]] = (
        *("call", "roundtrip", "holds", "raises", "error_holds", "varies", "files", "player"),
    )

    call: str = ""
    """The Python expression to run on each input, such as `median(numbers)`. Its result must equal
    the reference's, unless `holds` says what must be true instead."""
    roundtrip: list[str] = field(default_factory=list)
    """Functions that undo each other, such as `[encode, decode]`, given instead of `call`. They are
    applied in turn to the last value in `given`, and must give that value back."""
    raises: str = ""
    """The name of an exception, such as `ValueError`. The call must raise it on every input on
    which the reference raises it."""
    error_holds: str = ""
    """A Python expression that must be true of the exception named in `raises`. The exception is
    available as `error`."""
    skip_refused: bool = False
    """With `true`, a generated input is left out if the reference raises an unexpected exception on
    it, is slow, or picks one of several equally good answers."""
    skip_if: str = ""
    """A Python expression about the reference's result, such as `expected is None`. Inputs for
    which it is true are left out. This key needs `skip_refused: true`."""
    skip_disputed: list[Rival] = field(default_factory=list)
    """Edits that would leave the reference just as right. Inputs on which an edit changes the
    result are left out. This key needs `skip_refused: true`."""
    in_place: list[str] | None = None
    """The inputs that the call is meant to modify. Their values after the call are judged instead
    of the result, and `holds` sees them as `after.NAME`."""
    varies: bool | str = False
    """With `true`, the `repeat` runs of one input must not all give the same result. An expression,
    such as `sorted(result)`, says what must vary instead."""
    player: str = ""
    """A function of yours that plays the user. It gets the running call, reads what is printed, and
    types the answers to its prompts."""
    show_figure: bool = False
    """With `true`, the report shows the figure that the call draws, so that staff can mark it by
    eye."""

    @cached_property
    def expression(self) -> str:
        """The call, which for a roundtrip is put together from its functions."""
        text = self.call or list(self.given)[-1]
        for function in self.roundtrip:
            text = f"{function}({text})"
        return text

    @cached_property
    def actions(self) -> list[Action]:
        return [Action(("call",), f"(\n{self.expression}\n)", list(self.given))]

    @cached_property
    def to_change(self) -> list[str] | None:
        if self.in_place is None:
            return self.changes
        return [*self.in_place, *(self.changes or ())]

    @property
    def player_call(self) -> str:
        return player_call(self.player)

    def is_compared(self, action: Action) -> bool:
        return not self.player and super().is_compared(action)

    def has_chance(self) -> bool:
        return bool(self.player) or super().has_chance()

    def steps_of(self, case: str) -> list[list[Step]]:
        return [[Step(0, FIRST, case, self.seed(case, turn))] for turn in range(self.repeat)]

    def shown(self, trial: Trial, staff: StaffCode, named: Collection[str] = ()) -> str:
        values = zip(self.given, staff.inputs(trial.steps[0].values), strict=True)
        return call_text(self.expression, dict(values), named)

    def explained(self, runner: Runner, found: Found) -> Failure:
        from grader.runtime.checks.calls.explaining import explained  # right answers don't need it

        return explained(self, runner, found)

    def conditions_after(self, action: Action, has_raised: bool) -> list[Condition]:
        if has_raised:
            return [Condition("", 0, self.error_holds)] if self.error_holds else []
        return self.conditions

    def is_lost_by_an_error(self) -> bool:
        return not self.raises and self.credit == "all"

    def across_trials(self) -> AcrossTrials:
        if not self.varies:
            return None
        from grader.runtime.checks.calls.varying import Repeats

        return Repeats(self.repeat, self.varies).add

    def trusted_texts(self) -> list[tuple[Key, str]]:
        own = {"varies": self.varies, "error_holds": self.error_holds, "player": self.player_call}
        texts = [((key,), text) for key, text in own.items() if text and isinstance(text, str)]
        return [*super().trusted_texts(), *texts]

    def affordable(self, inputs: list[str], reference: Session) -> int:
        """How many of the inputs the reference can answer in time. Only building calls this."""
        count: int = importlib.import_module(self.recorder).affordable(self, inputs, reference)
        return count

    def unrecorded(self, inputs: list[str]) -> Recording:
        """A recording with no replies, with which a `Runner` can just make the calls."""
        return Recording(inputs, [Rule()], sorted(names_in(self.expression) - self.given.keys()))

    def run(self, prepared: Recording, session: Session) -> list[Outcome]:
        (outcome,) = super().run(prepared, session)
        if self.show_figure and not any(failure.stopped for failure in outcome.failures):
            return [replace(outcome, image=self._image(Runner(self, prepared, session)))]
        return [outcome]

    def _image(self, runner: Runner) -> str:
        """A PNG, in Base64, of what the code draws for the middle input. Empty if it draws none."""
        trial = self.trials(runner.recording)[len(runner.recording.inputs) // 2 * self.repeat]
        with contextlib.suppress(Failed):
            (reply,) = runner.replies([trial], wants_image=True)
            return reply.image if _PNG.fullmatch(reply.image) else ""
        return ""

    def for_kit(self, prepared: Any) -> Any:
        check = super().for_kit(prepared)
        # These edits quote the reference's source, which students must not get.
        return check and replace(check, skip_disputed=[])

    def validate(self) -> None:
        # Put the keys into a standard form. The class is frozen, hence `object.__setattr__`.
        switch = {"true": True, "yes": True, "false": False, "no": False}
        object.__setattr__(self, "varies", switch.get(str(self.varies).lower(), self.varies))
        object.__setattr__(self, "raises", self.raises.strip().rpartition(".")[2])
        if self.player and self.prints is None:  # the player judges what is printed
            object.__setattr__(self, "prints", False)
        super().validate()
        parse(self.expression, "roundtrip" if self.roundtrip else "call")

    def clashes(self) -> Iterator[tuple[str, str, str]]:
        if self.call and self.roundtrip:
            yield "call", "A check can't have both `call` and `roundtrip`.", "Keep one."
        if self.roundtrip and not self.given:
            yield "roundtrip", "A roundtrip needs a value to start from.", "Add `given`."
        if self.raises and not self.raises.isidentifier():
            yield "raises", "This is not an exception's name.", "Write it like `ValueError`."
        if self.error_holds and not self.raises:
            yield "error_holds", "No exception is expected here.", "Name one under `raises`."
        for key in ("skip_if", "skip_disputed"):
            if getattr(self, key) and not self.skip_refused:
                yield key, "This adds to what `skip_refused` leaves out.", "Set that to `true`."
        if self.varies and self.repeat < 2:
            yield "varies", "One run can't vary.", "Add `repeat: 20`."
        if self.varies and not (self.holds or self.player):
            cause = "A random answer can't be compared with the reference's."
            yield "varies", cause, "Say in `holds` what every answer must satisfy."
        for key in ("stdin", "prints", "raises"):
            if self.player and getattr(self, key):
                yield key, f"A player types and judges, so there is no `{key}`.", "Keep one."
        yield from player_clashes(self.player, self.given)
        yield from super().clashes()
        for key, name in (("in_place", "after"), ("error_holds", "error")):
            if getattr(self, key) and name in self.given:
                yield key, f"A given value hides this check's `{name}`.", "Rename the given one."
