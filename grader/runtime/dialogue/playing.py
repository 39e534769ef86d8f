"""Plays an interactive program, with a function of the staff's typing its input.

The spec's `player` is that function. It runs outside the sandbox, and gets a `RunningProgram`. For
a guessing game, the player might call `program.type(50)`, look for "higher" in the text that comes
back, guess again, and finally `assert program.ended`.

The check makes a `Game` for each run. The game sends each typed line to the sandboxed job, and
waits until the student's code reads again or ends. An `Ending` is what the finished run did: its
output, its exit status and any crash.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

from grader.model.results import Failure
from grader.runtime.dialogue.ending import Ending
from grader.runtime.dialogue.turns import Dialogue, Turn, as_whole_lines
from grader.runtime.sandbox.job import Job, Stopped, parse_reply
from grader.runtime.session.replies import fits
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import TRAPPED

_WAITING = {"shown": str, "stderr": str}  # what the code showed before the read that it waits at
# A dialogue with more lines of input than this is taken to be endless.
_MOST_LINES = 5000
_MOST_BYTES = 16_000_000  # of all replies; only forged ones get past the worker's own limits
_ENDS_OF_INPUT = 5  # a reader may meet the end more than once before it gives up
# The time that the player gets beyond the timeout of the student's code.
_SECONDS_FOR_TYPING = 2
_ENDLESS = Failure(
    f"The dialogue was stopped after {_MOST_LINES} lines of input. Does your program ever end?",
    kind="stopped",
)
_UNCHECKABLE = Failure("What your program printed could not be checked in time.", kind="stopped")


class _Over(BaseException):
    """Ends the player. It is not an Exception, or the player's own `except` would swallow it."""


class RunningProgram:
    """The student's running program, as the staff's player sees it."""

    def __init__(self, game: Game) -> None:
        self._game = game

    def type(self, line: object) -> str:
        """Answers a read, and returns what is printed up to the next read or the end."""
        lines = str(line).removesuffix("\n").split("\n")
        return "".join(self._game.type(each) for each in lines)

    def end_input(self) -> str:
        """Ends the input, as Ctrl-D does, and returns what is printed from then on."""
        return self._game.end_input()

    @property
    def printed(self) -> str:
        """All that the program has printed so far, prompts included."""
        return self._game.printed

    @property
    def ended(self) -> bool:
        """Whether the program has ended. If not, it is waiting for input."""
        return self._game.ending is not None

    @property
    def status(self) -> int | None:
        """The program's exit status, once it has ended."""
        return self._game.ending.status if self._game.ending else None


class Game:
    """One run of a program or a function, with a player who types its input."""

    def __init__(
        self, job: Job, session: Session, parse_ending: Callable[[dict[str, Any]], Ending]
    ) -> None:
        """`parse_ending` gets the reply that the job sends once the code has ended."""
        self._parse_ending = parse_ending
        self._job = job
        self._session = session
        self._turns: list[Turn] = []
        self._typed: list[str] = []
        self._size = 0
        self._failure: Failure | None = None
        # An error of the grader's own. It is kept here so that the player's `except` can't hide it.
        self._error: Exception | None = None
        self.ending: Ending | None = None
        # What the player returned.
        self.result: object = None

    def play(
        self,
        player: Callable[[RunningProgram], object],
        judge: Callable[[Callable[[], None]], Failure | None],
        to_the_end: bool,
    ) -> Failure | None:
        """Lets the player play. With `to_the_end`, the input is then ended for code that waits.

        `judge` calls the function that it gets, and turns a failed `assert` into a failure.
        """

        def play() -> None:
            self._await_read()
            self.result = player(RunningProgram(self))

        verdict = None
        limits = self._session.judging(self._job.seconds + _SECONDS_FOR_TYPING)
        try:
            with contextlib.suppress(_Over), limits:
                verdict = judge(play)
        # The player ran into the limits on judging.
        except TRAPPED:
            verdict = _UNCHECKABLE
        failure = self._failure or _reworded(verdict)
        if to_the_end and not (failure or self._error):
            with contextlib.suppress(_Over):
                self.end_input()
            # The player chose to end the input, so a resulting EOFError is not the student's fault.
            # Only a run that had to be stopped counts as a failure here.
            failure = self._failure if self._failure and self._failure.stopped else None
        if self._error:
            raise self._error
        return failure

    def type(self, line: str) -> str:
        """Sends one line, and returns what the program then shows."""
        if self.ending:
            summary = "Your program ended when it should have read another line."
            self._fail(Failure(summary, detail=f"That line was: {line[:200]}"))
        if len(self._typed) == _MOST_LINES:
            self._fail(_ENDLESS)
        self._typed.append(line)
        return self._answer(f"{line}\n")

    def end_input(self) -> str:
        """Answers each read with the end of the input, and stops a program that keeps reading."""
        shown = ""
        # An empty text tells the worker that the input has ended, and None tells it to stop the
        # code.
        for text in [""] * _ENDS_OF_INPUT + [None]:
            if not self.ending:
                shown += self._answer(text)
        if not self.ending:
            self._fail(self._session.explain.stopped(Stopped("garbled"), 0))
        return shown

    @property
    def printed(self) -> str:
        """All that was printed, with the line break that typing adds after a prompt."""
        answered = len(self._typed)
        parts = [as_whole_lines(turn.printed) for turn in self._turns[:answered]]
        parts += [turn.printed for turn in self._turns[answered:]]
        return "".join(parts) + (self.ending.dialogue.closing if self.ending else "")

    def so_far(self) -> Ending:
        """What the code did, as far as it got."""
        ending = self.ending or Ending(Dialogue())
        dialogue = replace(ending.dialogue, turns=self._turns, typed=self._typed)
        return replace(ending, dialogue=dialogue)

    def _answer(self, text: str | None) -> str:
        self._job.request("answer", text=text)
        return self._await_read()

    def _await_read(self) -> str:
        """Waits until the program reads or ends, and returns what it printed meanwhile."""
        if self._failure or self._error:  # the player has caught `_Over`
            raise _Over
        try:
            line = self._job.line()
            self._size += len(line)
            reply = parse_reply(line)
            if not fits(reply, _WAITING):
                self.ending = self._parse_ending(reply)
            elif self._size > _MOST_BYTES:
                raise Stopped("output")
        except Stopped as stop:
            self._fail(self._session.explain.stopped(stop, self._job.seconds))
        except Exception as error:
            self._error = error
            raise _Over from None
        if not self.ending:
            self._turns.append(Turn(reply["shown"], "", reply["stderr"], len(self._typed)))
            return self._turns[-1].printed
        if self.ending.crash:
            self._fail(self.ending.crash)
        return self.ending.dialogue.closing

    def _fail(self, failure: Failure) -> NoReturn:
        """Records the first failure, and ends the player."""
        self._failure = self._failure or failure
        raise _Over


def _reworded(verdict: Failure | None) -> Failure | None:
    """The player's verdict, with words for an `assert` that has none and for an exception."""
    # "untrue" is a failed `assert` without a message, and "untestable" is another exception.
    if not verdict or verdict.kind not in ("untrue", "untestable"):
        return verdict
    summary = "The dialogue doesn't go as it should. It was stopped where the terminal ends."
    return replace(verdict, summary=summary, names=[])
