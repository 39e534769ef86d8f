"""Runs a program once in the sandbox, and holds all that it did."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

from grader.model.records import Files
from grader.model.results import Failure
from grader.runtime.checks.common.input_files import as_bytes
from grader.runtime.checks.programs.dialogue import Dialogue, Question, Turn, ends_like_prompt
from grader.runtime.checks.programs.records import Run
from grader.runtime.compare.written import Written
from grader.runtime.sandbox.job import Job
from grader.runtime.session.replies import ERROR, WRITTEN, OneOf, Where, read_reply
from grader.runtime.session.session import Session

_STDERR = {"stderr": str, "messages": str}
_READ = {"line": int, "prompt": str, "places": [(str, int)], **_STDERR}
LAST_REPLY = Where(
    {
        "status": int,
        "error": OneOf(ERROR, None),
        "pieces": [str],
        "reads": [_READ],
        "lines_read": int,
        "written": WRITTEN,
        **_STDERR,
    },
    lambda reply: len(reply["pieces"]) == len(reply["reads"]) + 1,
)


@dataclass(frozen=True)
class Ending:
    """What one run of a program did."""

    dialogue: Dialogue
    typed: list[str]  # the lines that it read
    last_stderr: str  # written after the last read
    messages: str  # the part of standard error that is no prompt, and that no library wrote
    written: Written
    status: int
    crash: Failure | None

    @property
    def stderr(self) -> str:
        """All of standard error, with a line break at each read."""
        parts = [*(turn.stderr for turn in self.dialogue.turns), self.last_stderr]
        return "\n".join(filter(None, parts))


@dataclass(frozen=True)
class Runner:
    """Runs one file as a script, be it the reference's or a student's."""

    program: str
    seconds: float
    seed: Callable[[str, int], int]  # gives the seed of `random`, from a run's text and repeat

    def execute(
        self,
        run: Run,
        session: Session,
        turn: int = 0,
        *,
        without: Collection[str],
        watch_files: bool,
    ) -> Ending:
        """Runs the session's program on the run's input. Raises `Failed` if a limit stops it."""
        with self.started(run, session, turn, without=without, watch_files=watch_files) as job:
            reply = read_reply(job.line(), LAST_REPLY)
        reads = reply["reads"]
        messages = [_without_prompt(read["messages"]) for read in reads]
        # A last line without a line break is not among those counted.
        lines_read = max(reply["lines_read"], reads[-1]["line"] + 1 if reads else 0)
        return Ending(
            _dialogue(reply, run, session.files),
            typed=run.stdin.splitlines()[:lines_read],
            last_stderr=reply["stderr"],
            messages="".join(messages) + reply["messages"],
            written=reply["written"],
            status=reply["status"],
            crash=crash_of(reply["error"], session) if reply["error"] else None,
        )

    def started(
        self,
        run: Run,
        session: Session,
        turn: int,
        *,
        without: Collection[str],
        watch_files: bool,
        live: bool = False,
    ) -> AbstractContextManager[Job]:
        """Starts the session's program, `without` some of the files that were handed in.

        A `live` one asks for each line of its input.
        """
        files = session.files
        if any(name in session.submission.files for name in without):
            files = {name: data for name, data in files.items() if name not in without}
            files |= session.materials.provided
        if run.files:
            files = {name: data for name, data in files.items() if name not in run.files}
            files |= {name: as_bytes(data) for name, data in run.files.items() if data is not None}
        request = {
            "file": self.program,
            "args": run.args,
            "stdin": None if live else run.stdin,
            "seed": self.seed_of(run, turn),
            "watch_files": watch_files,
        }
        return session.call("run.script.run", request, self.seconds, files=files)

    def seed_of(self, run: Run, turn: int) -> int:
        """The seed of one repeat of a run."""
        given = (run.args, run.stdin, run.files) if run.files else (run.args, run.stdin)
        return self.seed(repr(given), turn)


def _dialogue(reply: dict[str, Any], run: Run, files: Files) -> Dialogue:
    questions = _Questions(files)
    typed = dict(enumerate(run.stdin.split("\n")))
    turns = [
        Turn(
            printed,
            argument=read["prompt"],
            stderr=read["stderr"],
            line=read["line"],
            question=questions.at(read["places"]),
            answer=typed.get(read["line"], ""),
        )
        for printed, read in zip(reply["pieces"], reply["reads"], strict=False)
    ]
    return Dialogue(turns, closing=reply["pieces"][-1], args=run.args)


def crash_of(error: dict[str, Any], session: Session) -> Failure:
    """The failure of a program that ended with an exception."""
    failure = session.explain.raised(error, "Your program")
    if "EOFError" in error["names"]:
        return replace(failure, detail="It asked for more input than there is.")
    return failure


def _without_prompt(messages: str) -> str:
    """What was written to standard error before a read, less a prompt at its end."""
    if ends_like_prompt(messages):
        messages = messages.rstrip()
    return messages[: messages.rfind("\n") + 1]


class _Questions:
    """Names what a read asks for, by how the statements that led to it begin.

    So `guess = int(input("Higher: "))` and `guess = int(input("Lower: "))` ask one question, and a
    menu's `name = input("Name: ")` and `price = input("Price: ")` ask two.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self._lines: dict[str, list[bytes]] = {}

    def at(self, places: list[list[Any]]) -> Question:
        """The question of a read, from the file and line of each call that led to it."""
        return frozenset(self._beginning(file, number) for file, number in places)

    def _beginning(self, file: str, number: int) -> str:
        if file not in self._lines:
            self._lines[file] = self._files.get(file, b"").splitlines()
        lines = self._lines[file]
        line = lines[number - 1][:200].decode(errors="replace") if 0 < number <= len(lines) else ""
        beginning = line.partition("(")[0].rpartition(":")[2].strip()
        is_assignment = "=" in beginning
        return beginning if is_assignment else f"{file}:{number}"
