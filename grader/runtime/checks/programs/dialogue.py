"""What a program showed and read, in turns, and which of its words may be prompts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

_PROMPT_ENDS = tuple(":?>=")
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|[^\W\d_]+|[^\s.,:;!?>=]")


def tokens(text: str) -> list[str]:
    """The numbers, words and signs of a text, without its case and punctuation."""
    return _TOKEN.findall(text.casefold())


def outline(text: str) -> str:
    """The text without its numbers, so that `Score 1:` and `Score 2:` are alike."""
    return re.sub(_NUMBER, "#", text.strip())


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def ends_like_prompt(text: str) -> bool:
    return text.rstrip().endswith(_PROMPT_ENDS)


@dataclass(frozen=True)
class Turn:
    """What a program showed since its last read, up to the next."""

    printed: str
    argument: str  # of `input`
    stderr: str
    line: int  # how many lines of the input had been read
    question: frozenset[str]  # the same for the reads that ask for the same thing

    @cached_property
    def lead_in(self) -> str:
        """The end of what was printed, where that could be the prompt for a read that has none.

        It is the unfinished line, or else the last line.
        """
        if any(map(str.isalnum, self.argument)):
            return ""
        unfinished = self.printed.rpartition("\n")[2]
        if unfinished.strip():
            return unfinished
        before = self.printed.rstrip().rpartition("\n")[2]
        start = len(self.printed.rstrip()) - len(before)
        return self.printed[start:]

    @property
    def is_unfinished(self) -> bool:
        """Whether the lead-in is on the line on which the answer is typed."""
        return "\n" not in self.lead_in

    @property
    def before_lead_in(self) -> str:
        return self.printed.removesuffix(self.lead_in)


@dataclass(frozen=True)
class Dialogue:
    turns: list[Turn]
    closing: str  # printed after the last read

    @cached_property
    def first_turns(self) -> dict[frozenset[str], Turn]:
        """The turn in which each question is first asked."""
        return {turn.question: turn for turn in reversed(self.turns)}

    @property
    def printed(self) -> str:
        return "".join(turn.printed for turn in self.turns) + self.closing

    def may_prompt(self, turn: Turn) -> bool:
        """Whether a turn's lead-in is likely a prompt, and not the answer to the last read.

        A program that prompts does so from its first read on, and each time that it asks.
        """
        first = self.first_turns[turn.question]
        if not (turn.lead_in and (first.lead_in or first.argument)):
            return False
        if ends_like_prompt(turn.lead_in):
            return True
        opening = self.turns[0]
        is_as_at_first = outline(turn.lead_in) == outline(first.lead_in)
        return (
            is_as_at_first and has_words(turn.lead_in) and bool(opening.printed or opening.argument)
        )
