"""Records the reference's replies to series."""

from __future__ import annotations

import contextlib
import json
from dataclasses import replace
from typing import Any

from grader.model.results import Failed, Failure
from grader.runtime.checks.common.leeway import Rounding
from grader.runtime.checks.objects.judging import Judge, Reply
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.requesting import MOVE_REPLY, packed, started
from grader.runtime.checks.objects.series import (
    Move,
    Recorded,
    Trial,
    compact,
    moves_of,
    with_observations,
)
from grader.runtime.checks.objects.slips import unfit
from grader.runtime.checks.objects.transcript import transcript
from grader.runtime.compare.tolerance import Leeway
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session
from grader.wire.encode import UNDESCRIBED


def record_further(
    check: ObjectKeys, built: Recorded, inputs: list[str], reference: Session
) -> Recorded:
    """The record of other series, which are judged as the built ones are."""
    recorder = Recorder(
        check, replace(built, own_leeways={}, short_series=[], states=[]), reference
    )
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
                        raise self.failed(failure, moves, replies) from stop
        for number, own in enumerate(replies if session is self.reference else ()):
            for place, reply in enumerate(own):
                if reply.get("unsendable", "").startswith(UNDESCRIBED):
                    failure = Failure(f"The result {reply['unsendable']}.")
                    raise self.failed(failure, all_series[number], [*replies[:number], own[:place]])
        return replies

    def trials(self, all_series: list[list[Move]]) -> list[Trial]:
        """The series with the reference's replies, which must pass."""
        return self.judged(all_series, self.replies(all_series))

    def judged(self, all_series: list[list[Move]], replies: list[list[Reply]]) -> list[Trial]:
        """Makes trials of the reference's replies, and adds their leeway for rounding."""
        trials = []
        for number, (moves, own) in enumerate(zip(all_series, replies, strict=True)):
            trials.append(Trial(moves, list(map(self._judged_part, moves, own))))
            judge = Judge(self.check, self.recorded, self.reference, trials[-1])
            judge.has_departed = bool(self.check.all_conditions)
            for place, reply in enumerate(own):
                failure = unfit(self.check, moves[place], reply, self.reference) or judge.hear(
                    trials[-1].passing[place]
                )
                if failure:
                    raise self.failed(failure, moves, [*replies[:number], own[:place]])
        self._add_rounding(trials)
        return trials

    def _add_rounding(self, trials: list[Trial]) -> None:
        """Adds how far rounding may lead right code from each of the reference's replies."""
        all_series = [trial.moves for trial in trials]
        variants: list[Session] = []

        def rerun(variant: Session) -> list[Any]:
            variants.append(variant)
            with contextlib.suppress(Failed):
                stored = self.stored(all_series, self.replies(all_series, variant))
                return [json.loads(reply) for own in stored for reply in own]
            return []

        wanted = [reply for trial in trials for reply in trial.wanted]
        rounding = Rounding(list(map(json.loads, wanted)), self.reference, rerun)
        if not variants:  # there is no float to round
            return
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

    def _judged_part(self, move: Move, reply: Reply) -> str:
        """Only what is judged, since a kit holds these."""
        rule = self.recorded.rules[move.action]
        kept: Reply = {}
        if "error" in reply:
            kept["raised"] = reply["error"]["names"][:1]
        elif "value" in reply:
            kept["value"] = reply["value"] if rule.has_result else None
        if "printed" in reply and (rule.prints or "printed" in self.check.sees):
            kept["printed"] = reply["printed"]
        kept |= {key: reply[key] for key in ("after", "written") if key in reply}
        return compact(kept)

    def stored(self, all_series: list[list[Move]], replies: list[list[Reply]]) -> list[list[str]]:
        """The replies as they are stored."""
        pairs = zip(all_series, replies, strict=True)
        return [list(map(self._judged_part, moves, own)) for moves, own in pairs]

    def failed(self, failure: Failure, moves: list[Move], replies: list[list[Reply]]) -> Failed:
        """The reference's failure at the move that comes after the last of these replies."""
        wanted = [*map(self._judged_part, moves, replies[-1]), '{"value":null}']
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
