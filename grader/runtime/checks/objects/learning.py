"""Builds an `object` check: learns from the reference what is judged and how, and records it."""

from __future__ import annotations

import contextlib
import json
from dataclasses import replace
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.runtime.checks.calls.conditions import procedures
from grader.runtime.checks.common.accidents import refuse_accidents
from grader.runtime.checks.common.comparisons import plain_places
from grader.runtime.checks.common.expressions import free_names, trusted_origins
from grader.runtime.checks.common.leeway import general_leeway
from grader.runtime.checks.objects.actions import IT
from grader.runtime.checks.objects.judging import Reply
from grader.runtime.checks.objects.keys import SEEN_BY_HOLDS, ObjectKeys
from grader.runtime.checks.objects.recording import Recorder, record_further
from grader.runtime.checks.objects.running import Runner
from grader.runtime.checks.objects.series import (
    MAKING,
    Move,
    Recorded,
    Rule,
    moves_of,
    with_observations,
)
from grader.runtime.checks.objects.transcript import values_of
from grader.runtime.session.session import Session
from grader.wire.encode import Encoder
from grader.wire.functions import without_functions


def outline(check: ObjectKeys, reference: Session) -> Recorded:
    """The record as far as it is known without running anything. It asks for every result."""
    origins: dict[str, str] = {}
    for key, text in check.all_conditions:
        bound, secret = [*check.given, *SEEN_BY_HOLDS], check.visibility != "visible"
        origins |= trusted_origins(text, bound, reference, secret=secret, key=key)
    sources = "\n".join(action.source for action in check.actions)
    return Recorded(
        inputs=[],
        replies=[],
        names=free_names(sources, [IT, *check.given]),
        origins=origins,
        asserting=[name for name in procedures(reference.staff.files) if name in origins],
        rules=[Rule(prints=True) for _ in check.actions],
        reference={} if check.cell else reference.submission.files,
    )


def record(check: ObjectKeys, inputs: list[str], reference: Session) -> Recorded:
    """Learns how the check is judged, and records its series."""
    survey = _Survey(check, inputs, reference)
    survey.learn_rules()
    survey.learn_effects()
    survey.learn_about_observing()
    recorded = record_further(check, survey.recorder.recorded, inputs, reference)
    recorded = replace(recorded, states=survey.states() if check.visibility == "visible" else [])
    _refuse_accidents(check, recorded, reference)
    return recorded


class _Survey:
    """The reference's full replies to all the series. What they show goes to the `recorder`."""

    def __init__(self, check: ObjectKeys, inputs: list[str], reference: Session) -> None:
        self.check = check
        self.reference = reference
        self.recorder = Recorder(check, outline(check, reference), reference)
        self.series = [with_observations(check, moves_of(case)) for case in inputs]
        self.replies = self.recorder.replies(self.series, survey=True)
        if self._differ(self.series[::-1], self.replies[::-1]):  # as a count of the objects would
            self._note(shares_state=True)
            self.replies = self.recorder.replies(self.series, survey=True)

    def learn_rules(self) -> None:
        """Finds each action's rule, the exceptions, and the comparisons to guard."""
        everything = self._paired(self.replies)
        if all("error" in reply for move, reply in everything if move.action == MAKING):
            failure = self.reference.explain.raised(self.replies[0][0]["error"])
            raise self.recorder.failed(replace(failure, kind="wrong"), self.series[0], [[]])
        self.check.refuse_idle_table_keys([reply.get("value") for _, reply in everything])
        self._note(
            rules=[
                self._rule(number, [reply for move, reply in everything if move.action == number])
                for number in range(len(self.check.actions))
            ],
            exceptions=sorted({r["error"]["names"][0] for _, r in everything if "error" in r}),
            guarded=plain_places(reply for _, reply in everything),
        )

    def learn_effects(self) -> None:
        """Finds the steps whose only purpose is to write files or to change their values."""
        rules, idle = self.recorder.recorded.rules, self._idle_steps()
        if not idle:
            return
        # Files that outlast a series are read again, and such a round trip leaves the format open.
        may_write = self.check.writes is not False and not self.recorder.recorded.shares_state
        watching = [
            replace(rule, changes=True, writes=may_write) if number in idle else rule
            for number, rule in enumerate(rules)
        ]
        self._note(rules=watching)
        pairs = self._paired(self.recorder.replies(self.series))
        writing = {move.action for move, reply in pairs if reply.get("written")}
        changing = {move.action for move, reply in pairs if self._has_changed(move, reply)}
        self._note(
            rules=[
                replace(rule, changes=number in changing, writes=number in writing or rule.writes)
                for number, rule in enumerate(rules)
            ]
        )
        self.replies = self.recorder.replies(self.series, survey=True)

    def learn_about_observing(self) -> None:
        """Finds whether a series goes otherwise if only one observation is made, at its end."""
        check = self.check
        if not check.observe:
            return
        quiet, expected = [], []
        for number, (moves, own) in enumerate(zip(self.series, self.replies, strict=True)):
            places = [n for n, move in enumerate(moves) if move.action <= len(check.steps)]
            places.append(len(moves) - 1 - number % len(check.observe))
            quiet.append([moves[place] for place in places])
            expected.append([own[place] for place in places])
        self._note(observing_changes=self._differ(quiet, expected))

    def states(self) -> list[list[int]]:
        """For each series, a number for the object's state after each step. 0 if it is unknown."""
        numbers: dict[tuple[int, ...], int] = {(): 0}
        stride = 1 + len(self.check.observe)
        return [
            [
                numbers.setdefault(tuple(reply.get("state", ())), len(numbers))
                for reply in own[stride - 1 :: stride]
            ]
            for own in self.replies
        ]

    def _rule(self, number: int, replies: list[Reply]) -> Rule:
        check, action = self.check, self.check.actions[number]
        values = [reply["value"] for reply in replies if "value" in reply]
        only_none = all(r.get("value") is None and "unsendable" not in r for r in replies)
        is_for_printing = only_none and any(reply.get("printed", "").strip() for reply in replies)
        is_compared = not (action.holds or check.conditions) and number != MAKING
        files, has_tolerance = self.reference.submission.files, check.tolerance is not None
        leeway = general_leeway(action.source, values, files, has_tolerance=has_tolerance)
        return Rule(
            has_result=not only_none
            or bool(action.holds)
            or (action.is_observation and not is_for_printing),
            prints=is_for_printing and is_compared if check.prints is None else check.prints,
            writes=bool(check.writes) and number in check.step_numbers,
            leeway=check.with_table_keys(leeway),
        )

    def _idle_steps(self) -> set[int]:
        """The steps of which nothing is compared so far, and that leave the object as it was."""
        rules = self.recorder.recorded.rules
        idle = {n for n in self.check.step_numbers if not (rules[n].has_result or rules[n].prints)}
        for moves, own in zip(self.series, self.replies, strict=True):
            states: dict[int, Any] = {}
            for move, reply in zip(moves, own, strict=True):
                if reply and ("state" not in reply or reply["state"] != states.get(move.instance)):
                    idle.discard(move.action)
                states[move.instance] = reply.get("state")
        return set() if self.check.conditions else idle

    def _has_changed(self, move: Move, reply: Reply) -> bool:
        if "after" not in reply:
            return False
        values = values_of(self.check, move, self.reference.staff).values()
        encoder = Encoder(self.reference.materials.provided_modules)
        before = encoder.encode(without_functions(list(values)))
        return json.dumps(before) != json.dumps(reply["after"]) and not encoder.met_opaque

    def _differ(self, series: list[list[Move]], expected: list[list[Reply]]) -> bool:
        """Whether the reference replies otherwise to these series than is expected."""
        replies = self.recorder.replies(series)
        return self.recorder.stored(series, replies) != self.recorder.stored(series, expected)

    def _paired(self, replies: list[list[Reply]]) -> list[tuple[Move, Reply]]:
        both = zip(self.series, replies, strict=True)
        return [pair for moves, own in both for pair in zip(moves, own, strict=True)]

    def _note(self, **found: Any) -> None:
        self.recorder.recorded = replace(self.recorder.recorded, **found)


def _refuse_accidents(check: ObjectKeys, recorded: Recorded, reference: Session) -> None:
    def differs(variant: Session) -> bool:
        with contextlib.suppress(Failed):
            found = Runner(check, recorded, variant).first_failure(recorded.trials(check))
            return found is not None and found.failure.kind not in ("stopped", "raised")
        return False

    try:
        refuse_accidents(reference, len(recorded.inputs), differs)
    except Mistake as mistake:
        raise Mistake(mistake.cause, mistake.fix, key=("steps",)) from None
