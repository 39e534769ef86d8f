"""Records the reference's replies to series, and learns from them what is judged and how."""

from __future__ import annotations

import ast
import contextlib
import json
import re
from dataclasses import replace
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed, Failure
from grader.runtime.checks.calls.conditions import procedures
from grader.runtime.checks.common.accidents import refuse_accidents
from grader.runtime.checks.common.comparisons import plain_places
from grader.runtime.checks.common.expressions import free_names, trusted_origins
from grader.runtime.checks.common.leeway import Rounding, general_leeway
from grader.runtime.checks.objects.actions import IT
from grader.runtime.checks.objects.judging import Judge, Reply
from grader.runtime.checks.objects.keys import SEEN_BY_HOLDS, ObjectKeys
from grader.runtime.checks.objects.requesting import MOVE_REPLY, packed, started
from grader.runtime.checks.objects.running import Runner
from grader.runtime.checks.objects.series import (
    MAKING,
    Move,
    Recorded,
    Rule,
    Trial,
    compact,
    moves_of,
    with_observations,
)
from grader.runtime.checks.objects.transcript import transcript
from grader.runtime.compare.values import Leeway
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.failures import DRIVERS
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session

_NEVER_MEANT = {"NameError", "RecursionError", "MemoryError", "NoInput", "SystemExit"}
_MEANT_ONLY_IF_RAISED = {"AttributeError", "TypeError"}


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
        reference=reference.submission.files,
    )


def record(check: ObjectKeys, inputs: list[str], reference: Session) -> Recorded:
    """Learns how the check is judged, and records its series."""
    all_series = [with_observations(check, moves_of(case)) for case in inputs]
    recorder = Recorder(check, outline(check, reference), reference)
    if recorder.depends_on_order(all_series):
        recorder.recorded = replace(recorder.recorded, shares_state=True)
    recorder.learn(all_series)
    recorded = record_further(check, recorder.recorded, inputs, reference)
    _refuse_accidents(check, recorded, reference)
    return recorded


def record_further(
    check: ObjectKeys, built: Recorded, inputs: list[str], reference: Session
) -> Recorded:
    """The record of other series, which are judged as the built ones are."""
    recorder = Recorder(check, replace(built, own_leeways={}, short_series=[]), reference)
    trials = recorder.trials([with_observations(check, moves_of(case)) for case in inputs])
    return replace(recorder.recorded, inputs=inputs, replies=[trial.wanted for trial in trials])


class Recorder:
    """Asks the reference. `recorded` grows by what is learnt."""

    def __init__(self, check: ObjectKeys, recorded: Recorded, reference: Session) -> None:
        self.check = check
        self.recorded = recorded
        self.reference = reference

    def replies(
        self, all_series: list[list[Move]], session: Session | None = None, *, survey: bool = False
    ) -> list[list[Reply]]:
        """The replies of the reference, or of a variant, in full and unjudged."""
        session = session or self.reference
        groups = [[moves] for moves in all_series] if self.recorded.shares_state else [all_series]
        replies: list[list[Reply]] = []
        for group in groups:
            with started(
                self.check, self.recorded, session, packed(group), in_detail=True, survey=survey
            ) as job:
                for moves in group:
                    replies.append([])
                    try:
                        for _ in moves:
                            replies[-1].append(read_reply(job.line(), MOVE_REPLY))
                    except Stopped as stop:
                        failure = session.explain.stopped(stop, self.check.timeout)
                        raise self._failed(failure, moves, replies) from stop
        return replies

    def trials(self, all_series: list[list[Move]]) -> list[Trial]:
        """The series with the reference's replies, which must pass."""
        return self.judged(all_series, self.replies(all_series))

    def judged(self, all_series: list[list[Move]], replies: list[list[Reply]]) -> list[Trial]:
        """Makes trials of the reference's replies, and adds their leeway for rounding."""
        trials = []
        for number, (moves, own) in enumerate(zip(all_series, replies, strict=True)):
            trials.append(Trial(moves, list(map(self._stored, moves, own))))
            judge = Judge(self.check, self.recorded, self.reference, trials[-1])
            judge.has_departed = bool(self.check.all_conditions)
            for place, reply in enumerate(own):
                failure = self._unfit(moves[place], reply) or judge.hear(trials[-1].passing[place])
                if failure:
                    raise self._failed(failure, moves, [*replies[:number], own[:place]])
        self._add_rounding(trials)
        return trials

    def depends_on_order(self, all_series: list[list[Move]]) -> bool:
        """Whether the reference's objects share state, such as a count of those made."""
        forwards, backwards = self.replies(all_series), self.replies(all_series[::-1])
        return self._all_stored(all_series, forwards) != self._all_stored(
            all_series, backwards[::-1]
        )

    def learn(self, all_series: list[list[Move]]) -> None:
        """Finds each action's rule, the exceptions, and the comparisons to guard."""
        replies = self.replies(all_series, survey=True)
        by_action: list[list[Reply]] = [[] for _ in self.check.actions]
        for moves, own in zip(all_series, replies, strict=True):
            for move, reply in zip(moves, own, strict=True):
                by_action[move.action].append(reply)
        everything = [reply for own in replies for reply in own]
        if all("error" in reply for reply in by_action[MAKING]):
            failure = self.reference.explain.raised(replies[0][0]["error"])
            raise self._failed(failure, all_series[0], [[]])
        self.recorded = replace(
            self.recorded,
            rules=[self._rule(number, own) for number, own in enumerate(by_action)],
            exceptions=sorted({r["error"]["names"][0] for r in everything if "error" in r}),
            guarded=plain_places(everything),
        )
        changes = self._observing_changes(all_series, replies)
        self.recorded = replace(self.recorded, observing_changes=changes)

    def _rule(self, number: int, replies: list[Reply]) -> Rule:
        check, action = self.check, self.check.actions[number]
        values = [reply["value"] for reply in replies if "value" in reply]
        only_none = all(value is None for value in values)
        is_for_printing = only_none and any(reply.get("printed", "").strip() for reply in replies)
        is_compared = not (action.holds or check.conditions) and number != MAKING
        return Rule(
            has_result=not only_none or action.is_observation or bool(action.holds),
            prints=is_for_printing and is_compared if check.prints is None else check.prints,
            leeway=general_leeway(
                action.source,
                values,
                self.reference.submission.files,
                has_tolerance=check.tolerance is not None,
            ),
        )

    def _observing_changes(self, all_series: list[list[Move]], replies: list[list[Reply]]) -> bool:
        """Whether a series ends otherwise if only its last observation is made, or none."""
        check = self.check
        if not check.observe:
            return False
        quiet, expected = [], []
        for number, (moves, own) in enumerate(zip(all_series, replies, strict=True)):
            places = [n for n, move in enumerate(moves) if move.action <= len(check.steps)]
            places.append(len(moves) - 1 - number % len(check.observe))
            quiet.append([moves[place] for place in places])
            expected.append([own[place] for place in places])
        return self._all_stored(quiet, self.replies(quiet)) != self._all_stored(quiet, expected)

    def _add_rounding(self, trials: list[Trial]) -> None:
        """Adds how far rounding may lead right code from each of the reference's replies."""
        all_series = [trial.moves for trial in trials]

        def rerun(variant: Session) -> list[Any]:
            with contextlib.suppress(Failed):
                stored = self._all_stored(all_series, self.replies(all_series, variant))
                return [json.loads(reply) for own in stored for reply in own]
            return []

        wanted = [reply for trial in trials for reply in trial.wanted]
        if not any(re.search(r"\d(\.\d|e-)", reply) for reply in wanted):
            return
        rounding = Rounding(list(map(json.loads, wanted)), self.reference, rerun)
        text_noise = rounding.text_noise()
        leeways = dict(self.recorded.own_leeways)
        index = 0
        for trial in trials:
            inputs = [json.loads(move.values) for move in trial.moves]
            for move, reply in zip(trial.moves, trial.wanted, strict=True):
                general, key = self.recorded.rules[move.action].leeway, f"{move.action} {reply}"
                own = rounding.leeway(replace(general, text_noise=text_noise), index, inputs)
                if own != general:
                    leeways[key] = _wider(own, leeways.get(key, own))
                index += 1
        self.recorded = replace(self.recorded, own_leeways=leeways)

    def _unfit(self, move: Move, reply: Reply) -> Failure | None:
        """What is wrong with a reply of the reference's, so that it can't be the answer."""
        action = self.check.actions[move.action]
        if "unsendable" in reply:
            return Failure(f"The result {reply['unsendable']}.")
        if "error" in reply and self._is_accident(action.source, reply["error"]):
            failure = self.reference.explain.raised(reply["error"])
            advice = "If that is meant, raise it with a `raise` statement."
            return replace(failure, kind="wrong", detail=failure.detail or advice)
        is_compared = not (action.holds or self.check.conditions)
        if isinstance(reply.get("value"), list | dict) and is_compared:
            opaque = re.search(r'\{"opaque":\["(.*?)"', compact(reply["value"]))
            if opaque:
                raise Mistake(
                    f"The reference's result holds a `{opaque[1]}`, which can't leave the sandbox.",
                    "Name its `fields`, or take from it what matters, as in `it.first().value`.",
                    key=action.key,
                )
        return None

    def _is_accident(self, source: str, error: dict[str, Any]) -> bool:
        """Whether an exception is a slip in the reference or the spec, and so is not asked for."""
        name, frames = error["names"][0], error["frames"]
        if _NEVER_MEANT.intersection(error["names"]):
            return True
        if name == "AssertionError":
            return bool(frames) and frames[-1][0] == f"{DRIVERS}.py"
        if name not in _MEANT_ONLY_IF_RAISED:
            return False
        if not frames:  # an operator or an assignment may be refused by Python itself
            statement = ast.parse(source).body[0]
            return isinstance(getattr(statement, "value", None), ast.Call | ast.Attribute)
        file, line, _ = frames[-1]
        nodes = ast.walk(ast.parse(self.reference.files.get(file, b"")))
        raises = [node for node in nodes if isinstance(node, ast.Raise)]
        return not any(node.lineno <= line <= (node.end_lineno or 0) for node in raises)

    def _stored(self, move: Move, reply: Reply) -> str:
        """Only what is judged, since a kit holds these."""
        rule = self.recorded.rules[move.action]
        kept: Reply = {}
        if "error" in reply:
            kept["raised"] = reply["error"]["names"][:1]
        elif "value" in reply:
            kept["value"] = reply["value"] if rule.has_result else None
        if "printed" in reply and (rule.prints or "printed" in self.check.sees):
            kept["printed"] = reply["printed"]
        return compact(kept)

    def _all_stored(
        self, all_series: list[list[Move]], replies: list[list[Reply]]
    ) -> list[list[str]]:
        pairs = zip(all_series, replies, strict=True)
        return [list(map(self._stored, moves, own)) for moves, own in pairs]

    def _failed(self, failure: Failure, moves: list[Move], replies: list[list[Reply]]) -> Failed:
        """The reference's failure at the move that comes after the last of these replies."""
        wanted = [*map(self._stored, moves, replies[-1]), '{"value":null}']
        call = transcript(self.check, Trial(moves[: len(wanted)], wanted), self.reference.staff)
        return Failed(replace(failure, call=call, case=len(replies) - 1))


def _wider(first: Leeway, second: Leeway) -> Leeway:
    """The leeway for one reply that two series reach, each with rounding of its own."""
    noise = {key: max(first.noise.get(key, 0), size) for key, size in second.noise.items()}
    return replace(
        first,
        noise=first.noise | noise,
        ties=second.ties | first.ties,
        alternatives=second.alternatives | first.alternatives,
    )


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
