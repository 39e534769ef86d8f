"""Handles the steps of a trial that read standard input, for `judging.py` and `running.py`.

A `Dialogue` is what such a step printed and read, in order. This module compares the printed part
with the reference's, shows the dialogue in a failure, and runs a *player*: a function of staff's
that types input in response to what the student's code prints.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from grader.model.results import Failure
from grader.runtime.checks.common.players import play
from grader.runtime.checks.trials.records import Recording, reply_of
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.compare.display import display
from grader.runtime.dialogue.ending import Ending
from grader.runtime.dialogue.output import ExpectedOutput, OutputJudge
from grader.runtime.dialogue.playing import Game
from grader.runtime.dialogue.terminal import with_terminal
from grader.runtime.dialogue.turns import Dialogue
from grader.runtime.sandbox.job import Job

if TYPE_CHECKING:
    from grader.runtime.checks.trials.values import Values


def dialogue_mismatch(
    values: Values, place: int, reply: Reply, right_replies: list[Reply]
) -> Failure | None:
    """The failure if the output of the step at index `place` is wrong, or else None.

    `right_replies` has the reference's reply first, and then any other replies that are as right.
    """
    cache = values.recording.cache
    noise = values.leeway(place).text_noise
    # An OutputJudge is made from all of the check's expected outputs, so cache it. `noise` is how
    # much rounding error is forgiven in printed floats.
    if ("output judge", noise) not in cache:
        all_expected = all_outputs(values.recording)
        cache["output judge", noise] = OutputJudge(all_expected, values.check.matching, noise)
    judge: OutputJudge = cache["output judge", noise]
    expected, *also = map(expected_output, right_replies)
    return judge.mismatch(expected, reply.dialogue or Dialogue(closing=reply.printed), also)


def with_typing(
    failure: Failure, mode: str, stdin: str | None, dialogue: Dialogue | None
) -> Failure:
    """Adds to a failure the input that was typed, and a view of the terminal if the step read.

    `mode` is "call" for a `call` check, "series" for an `object` check, and otherwise examples.
    """
    shown = failure
    if dialogue or failure.stopped or mode == "call":
        # The dialogue already shows what was printed, so drop the failure's own copy. If the step
        # was stopped, as by a timeout, that copy is all there is.
        bare = replace(failure, printed="") if dialogue and not failure.stopped else failure
        heading = f"{failure.session}\n>>> {failure.call.splitlines()[-1]}"
        shown = with_terminal(bare, failure.call, heading, stdin, dialogue or Dialogue())
    if mode == "call":
        return shown
    reader = "Each step gets" if mode == "series" else "The examples read in turn from"
    detail = f"{failure.detail}\n{reader} this input: {display(stdin, 200)}".strip()
    return replace(shown, call=failure.call, detail=detail)


def played(values: Values, job: Job) -> tuple[Reply, Failure | None]:
    """Lets the player play the call that the job has started. Returns the reply and any failure.

    A call that still waits for input when the player returns counts as having returned None.
    """
    check, session = values.check, values.session
    replies = [Reply(value=None)]

    def parse_ending(fields: dict[str, Any]) -> Ending:
        reply = Reply.checked(fields)
        replies.append(reply)
        crash = session.explain.raised(reply.error) if reply.error else None
        return Ending(reply.dialogue or Dialogue(), 0, crash)

    game = Game(job, session, parse_ending)
    # The call has not replied yet, so the player's variables are made from a placeholder.
    values.heard[0] = replies[0]
    scope = values.scope(check.player_call, 0, 0)
    failure = play(game, check.player_call, scope, values.trial.steps[0].seed)
    dialogue = game.so_far().dialogue
    return replies[-1]._replace(
        printed=game.printed, dialogue=dialogue, played=game.result
    ), failure


def all_outputs(recording: Recording) -> list[ExpectedOutput]:
    """What the reference prints in each step of a check."""
    stored = (Reply.stored(reply_of(text)) for own in recording.replies for text in own)
    return list(map(expected_output, stored))


def expected_output(reply: Reply) -> ExpectedOutput:
    """What the reference prints in the step with this reply."""
    return ExpectedOutput(**reply.output) if reply.output else ExpectedOutput(closing=reply.printed)
