"""Learns from all the reference's runs which of its words are prompts, and what those must say.

A prompt's wording is the student's to choose. What it says that depends on the input is not.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from grader.model.records import stored
from grader.runtime.checks.programs.dialogue import (
    Dialogue,
    Turn,
    ends_like_prompt,
    outline,
    tokens,
)

_STATEMENT = re.compile(r"(!|[:=]\s*\w+)\s*$")  # as `Welcome!` and `Round: 2` are
_FEW_WORDINGS = 4

_Group = tuple[frozenset[str], bool]
"""A question, and whether this is a first asking that is worded unlike the later ones."""


@stored("telling prompt")
@dataclass(frozen=True)
class Telling:
    """A prompt of the reference's that says something which depends on the input."""

    line: int  # how many lines of the input had been read
    prompt: str
    says: list[str]
    never_says: list[list[str]] = field(default_factory=list)  # what it says on other inputs


@dataclass(frozen=True)
class _Asking:
    text: str
    times_before: int  # that the question was asked in this run
    times_in_a_row: int


class Prompts:
    """The reference's ways of prompting."""

    def __init__(self, dialogues: list[Dialogue]) -> None:
        self._later_outlines = {
            (turn.question, outline(_text(turn)))
            for dialogue in dialogues
            for turn in dialogue.turns
            if turn is not dialogue.first_turns[turn.question]
        }
        askings: dict[_Group, list[_Asking]] = defaultdict(list)
        for dialogue in dialogues:
            for turn, asking in _askings(dialogue):
                askings[self._group(dialogue, turn)].append(asking)
        self._varying = {
            group: _Wordings({asking.text for asking in members})
            for group, members in askings.items()
            if _depends_on_input(members)
        }

    def output(self, dialogue: Dialogue) -> str:
        """What was printed, less the prompts."""
        parts = [
            turn.before_lead_in if self._is_prompt(dialogue, turn) else turn.printed
            for turn in dialogue.turns
        ]
        return "".join(parts) + dialogue.closing

    def writes_between_reads(self, dialogue: Dialogue) -> bool:
        """Whether output is left on an unfinished line, as with `print(n, end=" ")`."""
        return any(
            turn.lead_in and turn.is_unfinished and not self._is_prompt(dialogue, turn)
            for turn in dialogue.turns
        )

    def prompted_lines(self, dialogue: Dialogue) -> list[int]:
        """The lines of the input that are read after a prompt, counted from 0."""
        return [turn.line for turn in dialogue.turns if self._prompt(dialogue, turn)]

    def constant(self, dialogue: Dialogue) -> set[str]:
        """The prompts that depend on no input."""
        return {
            self._prompt(dialogue, turn)
            for turn in dialogue.turns
            if self._group(dialogue, turn) not in self._varying
        } - {""}

    def tellings(self, dialogue: Dialogue) -> list[Telling]:
        found = []
        for turn in dialogue.turns:
            wordings = self._varying.get(self._group(dialogue, turn))
            prompt = self._prompt(dialogue, turn)
            if not (wordings and prompt):
                continue
            first = (turn.question, True)
            is_plain = prompt == _text(dialogue.first_turns[turn.question]) == outline(prompt)
            says = [] if is_plain and first not in self._varying else wordings.said(prompt)
            found.append(Telling(turn.line, prompt, says, wordings.said_by_others(prompt)))
        return found

    def _prompt(self, dialogue: Dialogue, turn: Turn) -> str:
        return _text(turn) if self._is_prompt(dialogue, turn) else turn.argument.strip()

    def _is_prompt(self, dialogue: Dialogue, turn: Turn) -> bool:
        """Whether the turn's lead-in is. In doubt it is output."""
        if not dialogue.may_prompt(turn):
            return False
        if wordings := self._varying.get(self._group(dialogue, turn)):
            return turn.is_unfinished and wordings.all_end_like_prompts
        if turn.is_unfinished or ends_like_prompt(turn.lead_in):
            return True
        return not (turn.argument or _STATEMENT.search(turn.lead_in))

    def _group(self, dialogue: Dialogue, turn: Turn) -> _Group:
        is_first = turn is dialogue.first_turns[turn.question]
        is_repeated = (turn.question, outline(_text(turn))) in self._later_outlines
        return turn.question, is_first and not is_repeated


class _Wordings:
    """The different texts with which one question is asked."""

    def __init__(self, texts: set[str]) -> None:
        self.all_end_like_prompts = all(map(ends_like_prompt, filter(None, texts)))
        self._texts = sorted(texts)
        first, *others = (Counter(tokens(text)) for text in self._texts)
        self._shared = {
            token for token, count in first.items() if all(o[token] == count for o in others)
        }

    def said(self, text: str) -> list[str]:
        """The numbers, words and signs that set one of the texts apart."""
        return [token for token in tokens(text) if token not in self._shared]

    def said_by_others(self, text: str) -> list[list[str]]:
        """The words of the other texts, where there are a few, such as `low` and `high`."""
        if len(self._texts) > _FEW_WORDINGS:
            return []
        own = set(tokens(text))
        sayings = (self.said(other) for other in self._texts)
        return [s for s in sayings if s and all(map(str.isalpha, s)) and not own.issuperset(s)]


def _text(turn: Turn) -> str:
    return (turn.lead_in + turn.argument).strip()


def _askings(dialogue: Dialogue) -> Iterator[tuple[Turn, _Asking]]:
    counts: Counter[frozenset[str]] = Counter()
    in_a_row, last = 0, None
    for turn in dialogue.turns:
        in_a_row = in_a_row + 1 if turn.question == last else 0
        yield turn, _Asking(_text(turn), counts[turn.question], in_a_row)
        counts[turn.question] += 1
        last = turn.question


def _depends_on_input(askings: list[_Asking]) -> bool:
    """Whether the texts differ in a way that counting doesn't explain, as it does `Score 2:`."""
    by_count = {(asking.times_before, asking.text) for asking in askings}
    by_row = {(asking.times_in_a_row, asking.text) for asking in askings}
    return all(len(pairs) > len(dict(pairs)) for pairs in (by_count, by_row))
