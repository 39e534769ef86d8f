"""Runs a program once in the sandbox, and holds all that it did."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from grader.model.records import Files
from grader.model.results import Failure
from grader.runtime.checks.programs.dialogue import Dialogue, Question, Turn, ends_like_prompt
from grader.runtime.checks.programs.records import Run
from grader.runtime.compare.written import Written, is_written
from grader.runtime.session.replies import ERROR, OneOf, Where, read_reply
from grader.runtime.session.session import Session

_SHOWN_INPUT = 20
_STDERR = {"stderr": str, "messages": str}
_READ = {"line": int, "prompt": str, "places": [(str, int)], **_STDERR}
_REPLY = Where(
    {
        "status": int,
        "error": OneOf(ERROR, None),
        "pieces": [str],
        "reads": [_READ],
        "written": Where(object, is_written),
        **_STDERR,
    },
    lambda reply: len(reply["pieces"]) == len(reply["reads"]) + 1,
)


@dataclass(frozen=True)
class Ending:
    """What one run of a program did."""

    dialogue: Dialogue
    stderr: str
    messages: str  # the part of it that is no prompt, and that no library wrote
    written: Written
    status: int
    crash: Failure | None


@dataclass(frozen=True)
class Runner:
    """Runs one file as a script, be it the reference's or a student's."""

    program: str
    seconds: float
    seed: Callable[[str], int]  # gives the seed of `random` for a run, from its text

    def execute(
        self, run: Run, session: Session, *, without: Collection[str], watch_files: bool
    ) -> Ending:
        """Runs the session's program, `without` some of the files that were handed in.

        Raises `Failed` if a limit stops it.
        """
        files = session.files
        if any(name in session.submission.files for name in without):
            files = {name: data for name, data in files.items() if name not in without}
            files |= session.materials.provided
        request = {
            "file": self.program,
            "args": run.args,
            "stdin": run.stdin,
            "seed": self.seed(repr((run.args, run.stdin))),
            "watch_files": watch_files,
        }
        with session.call("script.run", request, self.seconds, files=files) as job:
            reply = read_reply(job.line(), _REPLY)
        reads = reply["reads"]
        dialogue = _dialogue(reply, run, files)
        messages = [_without_prompt(read["messages"]) for read in reads]
        return Ending(
            dialogue,
            stderr="\n".join(part["stderr"] for part in (*reads, reply) if part["stderr"]),
            messages="".join(messages) + reply["messages"],
            written=reply["written"],
            status=reply["status"],
            crash=_crash(reply["error"], dialogue, session) if reply["error"] else None,
        )

    def command(self, run: Run) -> str:
        """The run as a student could repeat it."""
        command = shlex.join(["python", self.program, *run.args])[:1000]
        lines = run.stdin.splitlines()
        if not lines:
            return command
        typed = [f"< {line[:200]}" for line in lines[:_SHOWN_INPUT]]
        if len(lines) > _SHOWN_INPUT:
            typed.append(f"< ... {len(lines) - _SHOWN_INPUT} more lines")
        return "\n".join([f"{command}, with this input:", *typed])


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


def _crash(error: dict[str, Any], dialogue: Dialogue, session: Session) -> Failure:
    failure = session.explain.raised(error, "Your program")
    if "EOFError" in error["names"]:
        failure = replace(failure, detail="It asked for more input than there is.")
    return session.explain.observed(failure, {"printed": dialogue.printed[-2000:]})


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
