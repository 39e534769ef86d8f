"""Runs a program once in the sandbox, and holds all that it did."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from grader.model.records import Files
from grader.model.results import Failure
from grader.runtime.checks.programs.dialogue import Dialogue, Turn, ends_like_prompt
from grader.runtime.compare.written import Written, is_written
from grader.runtime.session.replies import ERROR, OneOf, Where, read_reply
from grader.runtime.session.session import Session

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


def execute(session: Session, files: Files, seconds: float, **request: Any) -> Ending:
    """`request` is for `grader.worker.script.run`. Raises `Failed` if a limit stops the program."""
    with session.call("script.run", request, seconds, files=files) as job:
        reply = read_reply(job.line(), _REPLY)
    reads = reply["reads"]
    questions = _Questions(files)
    turns = [
        Turn(printed, read["prompt"], read["stderr"], read["line"], questions.at(read["places"]))
        for printed, read in zip(reply["pieces"], reads, strict=False)
    ]
    dialogue = Dialogue(turns, reply["pieces"][-1])
    return Ending(
        dialogue,
        stderr="\n".join(part["stderr"] for part in (*reads, reply) if part["stderr"]),
        messages="".join(_without_prompt(read["messages"]) for read in reads) + reply["messages"],
        written=reply["written"],
        status=reply["status"],
        crash=reply["error"] and _crash(reply["error"], dialogue, session),
    )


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

    def at(self, places: list[list[Any]]) -> frozenset[str]:
        return frozenset(self._beginning(file, number) for file, number in places)

    def _beginning(self, file: str, number: int) -> str:
        if file not in self._lines:
            self._lines[file] = self._files.get(file, b"").splitlines()
        lines = self._lines[file]
        line = lines[number - 1][:200].decode(errors="replace") if 0 < number <= len(lines) else ""
        beginning = line.partition("(")[0].rpartition(":")[2].strip()
        is_assignment = "=" in beginning
        return beginning if is_assignment else f"{file}:{number}"
