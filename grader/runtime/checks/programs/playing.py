"""A dialogue between a program in the sandbox and the staff's `player` outside it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

from grader.model.results import Failure
from grader.runtime.checks.calls.breaches import breach
from grader.runtime.checks.programs.dialogue import Dialogue, Turn
from grader.runtime.checks.programs.running import LAST_REPLY, Ending, crash_of
from grader.runtime.sandbox.job import Job, Stopped
from grader.runtime.session.replies import OneOf, read_reply
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import TRAPPED

_REPLY = OneOf({"shown": str, "stderr": str}, LAST_REPLY)
_MOST_LINES = 5000
_MOST_BYTES = 16_000_000  # of all replies; only forged ones get past the worker's own limits
_ENDS_OF_INPUT = 5  # a reader may meet the end more than once before it gives up
_SECONDS_FOR_TYPING = 2
_ENDLESS = Failure(
    f"The dialogue was stopped after {_MOST_LINES} lines of input. Does your program ever end?",
    kind="stopped",
)
_UNCHECKABLE = Failure("What your program printed could not be checked in time.", kind="stopped")


class _Over(BaseException):
    """Ends the player. It is not an Exception, or the player's own `except` would swallow it."""


class RunningProgram:
    """What a player gets."""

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
        """All that it has printed so far, prompts included."""
        return self._game.printed

    @property
    def ended(self) -> bool:
        """Whether it has ended. If not, it is waiting for input."""
        return self._game.last_reply is not None

    @property
    def status(self) -> int | None:
        """Its exit status, once it has ended."""
        return self._game.last_reply["status"] if self._game.last_reply else None


class Game:
    """One run of a program with a player."""

    def __init__(self, job: Job, session: Session) -> None:
        self._job = job
        self._session = session
        self._turns: list[Turn] = []
        self._typed: list[str] = []
        self._size = 0
        self._failure: Failure | None = None
        self._error: Exception | None = None  # the grader's own, kept from the player's handlers
        self.last_reply: dict[str, Any] | None = None
        self.result: object = None

    def play(
        self, player: Callable[[RunningProgram], object], seed: int, to_the_end: bool
    ) -> Failure | None:
        """Lets the player play. With `to_the_end`, a program that still waits is then ended."""

        def play() -> None:
            self._await_read()
            self.result = player(RunningProgram(self))

        verdict = None
        limits = self._session.judging(self._job.seconds + _SECONDS_FOR_TYPING)
        try:
            with contextlib.suppress(_Over), limits:
                verdict = breach("player()", {"player": play}, ["player"], f"player {seed}")
        except TRAPPED:
            verdict = _UNCHECKABLE
        failure = self._failure or _reworded(verdict)
        if to_the_end and not (failure or self._error):
            with contextlib.suppress(_Over):
                self.end_input()
            # That it has no more input is the player's doing, and so is an exception from that.
            failure = self._failure if self._failure and self._failure.stopped else None
        if self._error:
            raise self._error
        return failure

    def type(self, line: str) -> str:
        """Sends one line, and returns what the program then shows."""
        if self.last_reply:
            summary = "Your program ended when it should have read another line."
            self._fail(Failure(summary, detail=f"That line was: {line[:200]}"))
        if len(self._typed) == _MOST_LINES:
            self._fail(_ENDLESS)
        self._typed.append(line)
        return self._answer(f"{line}\n")

    def end_input(self) -> str:
        """Answers each read with the end of the input, and stops a program that keeps reading."""
        shown = ""
        for text in [""] * _ENDS_OF_INPUT + [None]:
            if not self.last_reply:
                shown += self._answer(text)
        if not self.last_reply:
            self._fail(self._session.explain.stopped(Stopped("garbled"), 0))
        return shown

    @property
    def printed(self) -> str:
        """All that was printed, with the line break that typing adds after a prompt."""
        parts = [turn.printed for turn in self._turns]
        for number, part in enumerate(parts[: len(self._typed)]):
            if part and not part.endswith("\n"):
                parts[number] += "\n"
        return "".join(parts) + self._closing

    def ending(self, args: list[str]) -> Ending:
        """What the program did, as far as it got."""
        reply = self.last_reply or {"stderr": "", "written": {}, "status": 1}
        return Ending(
            Dialogue(self._turns, self._closing, args),
            typed=self._typed,
            last_stderr=reply["stderr"],
            messages="",
            written=reply["written"],
            status=reply["status"],
            crash=None,
        )

    @property
    def _closing(self) -> str:
        return "".join(self.last_reply["pieces"]) if self.last_reply else ""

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
            reply = read_reply(line, _REPLY)
            if "shown" in reply and self._size > _MOST_BYTES:
                raise Stopped("output")
        except Stopped as stop:
            self._fail(self._session.explain.stopped(stop, self._job.seconds))
        except Exception as error:
            self._error = error
            raise _Over from None
        if "shown" in reply:
            shown: str = reply["shown"]
            self._turns.append(Turn(shown, "", reply["stderr"], len(self._typed), frozenset(), ""))
            return shown
        self.last_reply = reply
        if reply["error"]:
            self._fail(crash_of(reply["error"], self._session))
        return self._closing

    def _fail(self, failure: Failure) -> NoReturn:
        self._failure = self._failure or failure
        raise _Over


def _reworded(verdict: Failure | None) -> Failure | None:
    """The player's verdict, with words for an `assert` that has none and for an exception."""
    if not verdict or verdict.kind not in ("untrue", "untestable"):
        return verdict
    summary = "The dialogue doesn't go as it should. It was stopped where the terminal ends."
    return replace(verdict, summary=summary, names=[])
