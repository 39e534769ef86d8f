"""Reaches the verdict on each reply of one series."""

from __future__ import annotations

import importlib
import json
from dataclasses import replace
from typing import Any, NamedTuple

from grader.model.errors import Fault
from grader.model.results import Failure
from grader.runtime.checks.calls.breaches import breach
from grader.runtime.checks.objects.actions import Action
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.requesting import MOVE_REPLY
from grader.runtime.checks.objects.series import Recorded, Trial
from grader.runtime.checks.objects.transcript import values_of
from grader.runtime.compare.display import display, mismatch
from grader.runtime.compare.effects import files_mismatch, printed_mismatch
from grader.runtime.compare.tolerance import Leeway, Tolerance
from grader.runtime.compare.values import difference
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.replies import read_reply, require_shape
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import TRAPPED, UNCHECKABLE
from grader.wire.decode import Decoder, libraries_in
from grader.wire.yielded import Yielded, YieldedList

Reply = dict[str, Any]
_OF_STEPS = {"result", "expected", "before"}  # which the making of an object doesn't have


class Done(NamedTuple):
    """An entry of the `history` that a condition sees."""

    step: str
    given: dict[str, Any]
    result: Any
    error: str | None
    observed: list[Any]


def exception_names(reply: Reply) -> list[str]:
    """The names along the bases of what a move raised, as far as they were sent."""
    names: list[str] = reply["error"]["names"] if "error" in reply else reply.get("raised", [])
    return names


class Judge:
    """Judges the replies to one trial, which must be shown to it in order."""

    def __init__(
        self, check: ObjectKeys, recorded: Recorded, session: Session, trial: Trial
    ) -> None:
        self.check = check
        self.recorded = recorded
        self.session = session
        self.trial = trial
        self.lines: list[bytes] = []
        self.has_departed = False  # from the reference's replies, so that conditions need testing
        self._history: dict[int, Done] = {}  # by the place of its step

    def hear(self, line: bytes) -> Failure | None:
        """What is wrong with the next reply, if anything."""
        place = len(self.lines)
        self.lines.append(line)
        if line == self.trial.passing[place] and not self.has_departed:
            return None
        self.has_departed = bool(self.check.all_conditions)
        reply = read_reply(line, MOVE_REPLY)
        self.session.require_time()
        self._import_ahead(place)
        try:
            with self.session.judging(self.check.timeout, self.trial.wanted[place]):
                failure = self._failure(place, reply)
        except TRAPPED:
            return UNCHECKABLE
        return failure and self.session.explain.observed(failure, reply)

    def _failure(self, place: int, reply: Reply) -> Failure | None:
        wanted = json.loads(self.trial.wanted[place])
        if not wanted:  # the reference's object could not be made, and that has been judged
            return None
        if not reply:
            if "error" in self.check.sees:
                return None
            raise Stopped("garbled")
        if "unsendable" in reply:
            return Failure(f"The result {strip_addresses(reply['unsendable'])}.")
        return (
            self._exception(place, reply, wanted)
            or self._printing(place, reply, wanted)
            or self._effects(place, reply, wanted)
            or self._result(place, reply, wanted)
            or self._own_condition(place)
            or self._conditions(place)
        )

    def _exception(self, place: int, reply: Reply, wanted: Reply) -> Failure | None:
        action = self._action(place)
        if self.check.judges_errors(action):
            return None
        names, ought = exception_names(reply), wanted.get("raised", [""])[0]
        if not names:
            if not ought:
                return None
            got = self._got(place, reply) if self._has_result(place) else ""
            what = "an exception" if self.check.any_exception else ought
            return Failure(f"The last line should raise {what}, but it didn't.", got=got)
        if ought in names or (ought and self.check.any_exception):
            return None
        error = reply.get("error") or {"names": names, "text": "", "frames": []}
        failure = self.session.explain.raised(error)
        if ought:
            return replace(failure, detail=f"It should raise {ought}. {failure.detail}".strip())
        if self._has_result(place) and not (action.holds or self.check.conditions):
            return replace(failure, expected=display(self._value(place, wanted), 100))
        return failure

    def _printing(self, place: int, reply: Reply, wanted: Reply) -> Failure | None:
        if not self.recorded.rules[self.trial.moves[place].action].prints:
            return None
        ought, printed = wanted.get("printed", ""), reply.get("printed", "")
        return printed_mismatch(ought, printed, reply.get("value"), self._leeway(place))

    def _effects(self, place: int, reply: Reply, wanted: Reply) -> Failure | None:
        if "after" in wanted:
            names = self.check.drawn_names[self.trial.moves[place].action]
            ought, left = (self._value(place, each, "after") for each in (wanted, reply))
            require_shape(left, (object,) * len(names))
            for name, expected, got in zip(names, ought, left, strict=True):
                if failure := self._mismatch(
                    place, expected, got, f"After the last line, `{name}`"
                ):
                    return replace(failure, names=[name])
        if "written" in wanted:
            return files_mismatch(wanted["written"], reply.get("written", {}), self._leeway(place))
        return None

    def _result(self, place: int, reply: Reply, wanted: Reply) -> Failure | None:
        is_free = self.check.conditions or self._action(place).holds or not self._has_result(place)
        if is_free or "value" not in reply:
            return None
        expected, got = self._value(place, wanted), self._value(place, reply)
        return self._mismatch(place, expected, got, "The result of the last line")

    def _mismatch(self, place: int, expected: Any, got: Any, subject: str) -> Failure | None:
        found = difference(expected, got, Tolerance.of(self.check.tolerance), self._leeway(place))
        return mismatch(expected, got, found, subject) if found else None

    def _own_condition(self, place: int) -> Failure | None:
        """Tests the `holds` of single moves. One that sees `observed` waits for all of those."""
        step = self._step_at(place)
        for subject in range(step, place + 1):
            action = self._action(subject)
            waits = action.holds and {"observed", "history"}.intersection(
                self.check.uses(action.holds)
            )
            if not action.holds or place != (step + len(self.check.observe) if waits else subject):
                continue
            reply = json.loads(self.lines[subject])
            if "value" in reply or self.check.judges_errors(action):
                failure = self._breach(action.holds, self._scope(subject, place), place)
                if failure:
                    return replace(failure, got=self._got(place, reply) if subject == place else "")
        return None

    def _conditions(self, place: int) -> Failure | None:
        """Tests the check's own `holds`, once a step and its observations are complete."""
        step = self._step_at(place)
        if not self.check.conditions or place != step + len(self.check.observe):
            return None
        for holds in self.check.conditions:
            scope = self._scope(step, place)
            lacks_value = any(
                n in self.check.given and n not in scope for n in self.check.uses(holds)
            )
            if lacks_value or (
                step == self._making(step) and _OF_STEPS & set(self.check.uses(holds))
            ):
                continue
            if failure := self._breach(holds, scope, place):
                return failure
        return None

    def _breach(self, holds: str, scope: dict[str, Any], place: int) -> Failure | None:
        move = self.trial.moves[place]
        case = f"{self.check.name} {place} {move.seed} {move.values}"
        return breach(holds, scope, self.recorded.asserting, case)

    def _scope(self, subject: int, place: int) -> dict[str, Any]:
        """What a condition sees of the move at `subject`, when the replies up to `place` are in."""
        step = self._step_at(place)
        done = self._done(step, place)
        reply = json.loads(self.lines[subject])
        instance = self.trial.moves[step].instance
        earlier = [
            n
            for n, move in enumerate(self.trial.moves[:step])
            if move.instance == instance and not self.check.actions[move.action].is_observation
        ]
        scope = self._staff_scope() | self._given(self._making(step)) | done.given
        if "history" in self.check.sees:
            scope["history"] = [*map(self._remembered, earlier), done]
        return scope | {
            "step": done.step,
            "result": self._for_staff(subject, reply),
            "expected": self._for_staff(subject, json.loads(self.trial.wanted[subject])),
            "error": next(iter(exception_names(reply)), None),
            "printed": reply.get("printed", ""),
            "observed": done.observed,
            "before": self._remembered(earlier[-1]).observed if earlier else [],
        }

    def _remembered(self, step: int) -> Done:
        if step not in self._history:
            self._history[step] = self._done(step, step + len(self.check.observe))
        return self._history[step]

    def _done(self, step: int, last: int) -> Done:
        replies = {n: json.loads(self.lines[n]) for n in range(step, last + 1)}
        result, *observed = (self._for_staff(n, reply) for n, reply in replies.items())
        source = self._action(step).source
        error = next(iter(exception_names(replies[step])), None)
        return Done(source, self._given(step), result, error, observed)

    def _action(self, place: int) -> Action:
        return self.check.actions[self.trial.moves[place].action]

    def _step_at(self, place: int) -> int:
        """The place of the step that an observation follows. For a step, its own."""
        while self._action(place).is_observation:
            place -= 1
        return place

    def _making(self, place: int) -> int:
        """The place at which this move's object was made."""
        instances = [move.instance for move in self.trial.moves]
        return instances.index(instances[place])

    def _given(self, place: int) -> dict[str, Any]:
        return values_of(self.check, self.trial.moves[place], self.session.staff)

    def _has_result(self, place: int) -> bool:
        return self.recorded.rules[self.trial.moves[place].action].has_result

    def _leeway(self, place: int) -> Leeway:
        action = self.trial.moves[place].action
        general = self.recorded.rules[action].leeway
        return self.recorded.own_leeways.get(f"{action} {self.trial.wanted[place]}", general)

    def _got(self, place: int, reply: Reply) -> str:
        return display(self._value(place, reply), 200) if "value" in reply else ""

    def _for_staff(self, place: int, reply: Reply) -> Any:
        """The result for a condition, with real arrays and tables where the reference has them."""
        return self._value(place, reply, libraries=self._libraries(place))

    def _libraries(self, place: int) -> set[str]:
        wanted = json.loads(self.trial.wanted[place]).get("value")
        return libraries_in([wanted], self.session.staff.provided_module)

    def _import_ahead(self, place: int) -> None:
        """So that a slow import isn't charged to the student's value."""
        if self.check.all_conditions:
            self._staff_scope()
            for library in self._libraries(place):
                importlib.import_module(library)

    def _value(
        self, place: int, reply: Reply, part: str = "value", libraries: set[str] | None = None
    ) -> Any:
        allows_iterator = (
            self._leeway(place).iterators == "anywhere" or '{"yielded"' in self.trial.wanted[place]
        )
        yielded = YieldedList if allows_iterator else Yielded
        return self.session.staff.decode(
            reply.get(part), lambda load: Decoder(load, yielded, libraries)
        )

    def _staff_scope(self) -> dict[str, Any]:
        try:
            return self.session.staff.scope(self.recorded.origins)
        except Exception as error:
            raise Fault(f"The assignment's own code can't be imported: {error!r}") from error
