"""A dialogue: what code printed and read, split into turns at each read of standard input.

The worker sends a *transcript* of a run, and `Dialogue.parse` turns it into these records for the
checks to judge and show. For example, `print("Hi"); name = input("Name? "); print(name)` with the
input `Ann` has one `Turn`, whose `printed` is the line `Hi` and whose `prompt` is `Name? `. The
dialogue's `closing` is the line `Ann`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from grader.runtime.session.replies import Where

# These shapes validate a reply, which student code could forge. `[str]` means a list of strings,
# and `Where` adds a condition: `pieces` has the text printed before each read and after the last.
_STDERR = {"stderr": str, "messages": str}
_READ = {"line": int, "prompt": str, "places": [(str, int)], **_STDERR}
TRANSCRIPT = Where(
    {"pieces": [str], "reads": [_READ], "lines_read": int, **_STDERR},
    lambda transcript: len(transcript["pieces"]) == len(transcript["reads"]) + 1,
)
"""The shape of what the worker's `Console.transcript` sends."""


@dataclass(frozen=True)
class Turn:
    """One read, with all that the code showed since the read before."""

    printed: str  # to standard output, without `prompt`
    prompt: str  # the argument of `input`
    stderr: str
    line: int  # how many lines of the input had been read before
    places: tuple[tuple[str, int], ...] = ()  # the file and line of each call that led to the read

    @property
    def last_line(self) -> str:
        """The last printed line that isn't blank, if `input` got no prompt with words in it.

        This line may be a prompt, as in `print("Celsius:")` followed by `input()`.
        """
        if any(map(str.isalnum, self.prompt)):
            return ""
        return self.printed[self.printed.rstrip().rfind("\n") + 1 :]


@dataclass(frozen=True)
class Dialogue:
    """All that one run printed and read."""

    turns: list[Turn] = field(default_factory=list)
    closing: str = ""  # printed after the last read
    typed: list[str] = field(default_factory=list)  # the lines that the code read
    closing_stderr: str = ""
    messages: str = ""  # standard error, without prompts and without what libraries wrote

    @staticmethod
    def parse(transcript: dict[str, Any], stdin: str) -> Dialogue:
        """The dialogue of a transcript that fits `TRANSCRIPT`, for code that was given `stdin`."""
        *pieces, closing = transcript["pieces"]
        reads = transcript["reads"]
        turns = [
            Turn(text, read["prompt"], read["stderr"], read["line"], (*map(tuple, read["places"]),))
            for text, read in zip(pieces, reads, strict=True)
        ]
        messages = "".join(_without_prompt(read["messages"]) for read in reads)
        typed = stdin.splitlines()[: transcript["lines_read"]]
        return Dialogue(
            turns, closing, typed, transcript["stderr"], messages + transcript["messages"]
        )

    @property
    def printed(self) -> str:
        """Standard output, without the arguments of `input`."""
        return "".join(turn.printed for turn in self.turns) + self.closing

    @property
    def with_prompts(self) -> str:
        """Standard output with the arguments of `input`, and a line break after each prompt."""
        shown = (as_whole_lines(turn.printed + turn.prompt) for turn in self.turns)
        return "".join(shown) + self.closing

    @property
    def stderr(self) -> str:
        """All of standard error, with a line break at each read."""
        return "\n".join(filter(None, [*(turn.stderr for turn in self.turns), self.closing_stderr]))

    @property
    def ends_prompt_line(self) -> bool:
        """Whether `closing` starts with a line break that only ends the last prompt's line.

        Where the input ends (Ctrl-D), nobody presses Enter, so tidy programs call `print()`.
        """
        last = self.turns[-1] if self.turns else None
        if not last or last.line < len(self.typed):
            return False
        return bool((last.printed + last.prompt).rpartition("\n")[2]) and self.closing[:1] == "\n"

    def outputs_for_conditions(self) -> list[str]:
        """The versions of the output, from no prompts to all prompts, for the spec's `holds`.

        `holds` has staff's conditions, which see the output under the name `printed`. Nobody knows
        for sure which printed text was a prompt, so the conditions are tried with each version.
        """
        bare = "".join(
            turn.printed.removesuffix(turn.last_line)
            if ends_like_prompt(turn.last_line) or "\n" not in turn.last_line
            else turn.printed
            for turn in self.turns
        )
        return list(dict.fromkeys([bare + self.closing, self.printed, self.with_prompts]))


def ends_like_prompt(text: str) -> bool:
    """Whether the text ends with a sign that asks for an answer, such as a colon."""
    return text.rstrip().endswith((":", "?", ">", "="))


def as_whole_lines(text: str) -> str:
    """The text, with a line break added if its last line is unfinished."""
    return text if not text or text.endswith("\n") else f"{text}\n"


def _without_prompt(messages: str) -> str:
    """What was written to standard error before a read, less a prompt at its end."""
    if ends_like_prompt(messages):
        messages = messages.rstrip()
    return messages[: messages.rfind("\n") + 1]
