"""What a program showed and read, in turns, and which of its words may be prompts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

_PROMPT_ENDS = tuple(":?>=")
# The hyphen in `1-5` or `Item-5` is no minus sign.
_NUMBER = r"(?:(?<![^\W_])-)?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_SENTENCE_END = re.compile(r"[.!?:](?=\s)|\n")
_TOKEN = re.compile(rf"{_NUMBER}|[^\W\d_]+|[^\s.,:;!?>=]")

Question = frozenset[str]
"""Names what a read asks for. It is the same for the reads that ask for the same thing."""


def tokens(text: str) -> list[str]:
    """The numbers, words and signs of a text, without its case and punctuation."""
    return _TOKEN.findall(text.casefold())


def token_value(token: str) -> float | str:
    """A token's number if it is one, so that `5` equals `5.0`. Otherwise the token."""
    return float(token) if re.fullmatch(_NUMBER, token) else token


def sentences(text: str) -> list[tuple[str, ...]]:
    """The tokens of each sentence that has any."""
    found = (tuple(tokens(sentence)) for sentence in _SENTENCE_END.split(text))
    return [sentence for sentence in found if sentence]


def outline(text: str) -> str:
    """The text without its numbers, so that `Score 1:` and `Score 2:` are alike."""
    return re.sub(_NUMBER, "#", text.strip())


def has_words(text: str) -> bool:
    """Whether the text has a letter."""
    return any(map(str.isalpha, text))


def ends_like_prompt(text: str) -> bool:
    """Whether the text ends with a sign that asks for an answer, such as a colon."""
    return text.rstrip().endswith(_PROMPT_ENDS)


@dataclass(frozen=True)
class Turn:
    """What a program showed since its last read, up to the next."""

    printed: str
    argument: str  # of `input`
    stderr: str
    line: int  # how many lines of the input had been read
    question: Question
    answer: str  # the line that this read gets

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
        """What was printed, less the lead-in."""
        return self.printed.removesuffix(self.lead_in)

    @property
    def possible_prompt(self) -> str:
        """The lead-in and the argument of `input`."""
        return (self.lead_in + self.argument).strip()


@dataclass(frozen=True)
class Dialogue:
    """All that one run printed and read."""

    turns: list[Turn]
    closing: str  # printed after the last read
    args: list[str]  # of the command

    @cached_property
    def first_turns(self) -> dict[Question, Turn]:
        """The turn in which each question is first asked."""
        return {turn.question: turn for turn in reversed(self.turns)}

    @property
    def printed(self) -> str:
        """All of standard output, without the arguments of `input`."""
        return "".join(turn.printed for turn in self.turns) + self.closing

    def readings(self) -> list[str]:
        """What it printed: without evident prompts, without those of `input`, and with all."""
        bare, full = [], []
        for turn in self.turns:
            is_evident = turn.is_unfinished or ends_like_prompt(turn.lead_in)
            is_prompt = is_evident and self.may_prompt(turn)
            bare.append(turn.before_lead_in if is_prompt else turn.printed)
            shown = turn.printed + turn.argument
            full.append(shown if not shown or shown.endswith("\n") else f"{shown}\n")
        texts = ["".join(bare) + self.closing, self.printed, "".join(full) + self.closing]
        return list(dict.fromkeys(texts))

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
