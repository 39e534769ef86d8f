"""Steps that read standard input: how their output is judged, and how a player takes part."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from grader.model.results import Failure
from grader.runtime.checks.common.players import play
from grader.runtime.checks.trials.records import reply_of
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
    """How a step's output differs from the first of the right replies, prompts aside."""
    cache = values.recording.cache
    noise = values.leeway(place).text_noise
    if ("output judge", noise) not in cache:
        stored = (Reply.stored(reply_of(text)) for own in values.recording.replies for text in own)
        all_expected = list(map(_expected_output, stored))
        cache["output judge", noise] = OutputJudge(all_expected, values.check.matching, noise)
    judge: OutputJudge = cache["output judge", noise]
    expected, *also = map(_expected_output, right_replies)
    return judge.mismatch(expected, reply.dialogue or Dialogue(closing=reply.printed), also)


def with_typing(failure: Failure, mode: str, stdin: str, dialogue: Dialogue | None) -> Failure:
    """The failure with what was typed, and the terminal of its last step if that step read."""
    shown = failure
    if dialogue or failure.stopped or mode == "call":
        # The dialogue has all that was printed. A stopped step has only the failure's `printed`.
        bare = replace(failure, printed="") if dialogue and not failure.stopped else failure
        heading = f"{failure.session}\n>>> {failure.call.splitlines()[-1]}"
        shown = with_terminal(bare, failure.call, heading, stdin, dialogue or Dialogue())
    if mode == "call":
        return shown
    reader = "Each step gets" if mode == "series" else "The examples read in turn from"
    detail = f"{failure.detail}\n{reader} this input: {display(stdin, 200)}".strip()
    return replace(shown, call=failure.call, detail=detail)


def played(values: Values, job: Job) -> tuple[Reply, Failure | None]:
    """Lets the check's player play the call that the job has started.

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
    values.heard[0] = replies[0]
    scope = values.scope(check.player_call, 0, 0)
    failure = play(game, check.player_call, scope, values.trial.steps[0].seed)
    dialogue = game.so_far().dialogue
    return replies[-1]._replace(
        printed=game.printed, dialogue=dialogue, played=game.result
    ), failure


def _expected_output(reply: Reply) -> ExpectedOutput:
    return ExpectedOutput(**reply.output) if reply.output else ExpectedOutput(closing=reply.printed)
