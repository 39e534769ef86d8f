"""Learns from all the reference's runs which of its words are prompts, and what those must say.

A prompt's wording is the student's to choose. What it tells that was worked out is not.
"""

from __future__ import annotations

import re
from collections import defaultdict

from grader.runtime.checks.programs.askings import Asking, askings
from grader.runtime.checks.programs.dialogue import (
    Dialogue,
    Question,
    Turn,
    ends_like_prompt,
    outline,
)
from grader.runtime.checks.programs.records import Telling
from grader.runtime.checks.programs.wordings import Wordings, depends_on_input

_STATEMENT = re.compile(r"(!|[:=]\s*\w+)\s*$")  # as `Welcome!` and `Round: 2` are

_Group = tuple[Question, bool]
"""A question, and whether this is a first asking that is worded unlike the later ones."""


class Prompts:
    """The reference's ways of prompting."""

    def __init__(self, dialogues: list[Dialogue]) -> None:
        self._later_outlines = {
            (turn.question, outline(turn.possible_prompt))
            for dialogue in dialogues
            for turn in dialogue.turns
            if turn is not dialogue.first_turns[turn.question]
        }
        groups: dict[_Group, list[Asking]] = defaultdict(list)
        for number, dialogue in enumerate(dialogues):
            for asking in askings(dialogue, number):
                groups[self._group(dialogue, asking.turn)].append(asking)
        self._varying = {
            group: Wordings(members)
            for group, members in groups.items()
            if depends_on_input(members, [asking.turn.possible_prompt for asking in members])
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
        """The prompts that depend on the input, each with what a student's must say."""
        found = []
        for asking in askings(dialogue):
            turn = asking.turn
            wordings = self._varying.get(self._group(dialogue, turn))
            prompt = self._prompt(dialogue, turn)
            if not (wordings and prompt):
                continue
            if prompt != turn.possible_prompt:  # what varies is the lead-in, which is output
                found.append(Telling(turn.line, prompt, says=[]))
                continue
            says = [] if self._is_plain_opening(dialogue, turn) else wordings.said(asking)
            found.append(Telling(turn.line, prompt, says, wordings.said_by_others(asking)))
        return found

    def _is_plain_opening(self, dialogue: Dialogue, turn: Turn) -> bool:
        """Whether a prompt is the constant one, with no number, that its question begins with."""
        prompt = turn.possible_prompt
        return (
            prompt == dialogue.first_turns[turn.question].possible_prompt
            and prompt == outline(prompt)
            and (turn.question, True) not in self._varying
        )

    def _prompt(self, dialogue: Dialogue, turn: Turn) -> str:
        return turn.possible_prompt if self._is_prompt(dialogue, turn) else turn.argument.strip()

    def _is_prompt(self, dialogue: Dialogue, turn: Turn) -> bool:
        """Whether the turn's lead-in is a prompt. In doubt it is output."""
        if not dialogue.may_prompt(turn):
            return False
        wordings = self._varying.get(self._group(dialogue, turn))
        if wordings:
            return wordings.all_end_like_prompts and (turn.is_unfinished or wordings.only_asks)
        if turn.is_unfinished or ends_like_prompt(turn.lead_in):
            return True
        return not (turn.argument or _STATEMENT.search(turn.lead_in))

    def _group(self, dialogue: Dialogue, turn: Turn) -> _Group:
        is_first = turn is dialogue.first_turns[turn.question]
        is_repeated = (turn.question, outline(turn.possible_prompt)) in self._later_outlines
        return turn.question, is_first and not is_repeated
