"""Compares a student's dialogue with the reference's output and with what its prompts say."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from grader.model.results import Failure
from grader.runtime.checks.programs.dialogue import (
    Dialogue,
    Turn,
    ends_like_prompt,
    has_words,
    outline,
    sentences,
    tokens,
)
from grader.runtime.checks.programs.records import Recorded, Recordings, Telling
from grader.runtime.compare.lines import is_same_line, lines_of
from grader.runtime.compare.matching import EXACT, Matching

_SHOWN = 200


class Readings:
    """The ways to take a student's words: each that may be a prompt is one, or is output."""

    def __init__(self, dialogue: Dialogue, wanted: Recorded, recordings: Recordings) -> None:
        self._dialogue = dialogue
        self._wanted = wanted
        self._recordings = recordings
        self._prompts = recordings.prompts
        self._prompted = set(wanted.prompted)
        self._tellings = {telling.line: telling for telling in wanted.tellings}
        self._typed = wanted.run.stdin.split("\n")

    def likeliest_first(self) -> Iterator[str]:
        """The output under each reading. The student is right if any of them is."""
        dialogue = self._dialogue
        # Which unfinished lines are output.
        choices: list[Callable[[Turn], bool]] = [
            lambda turn: False,
            lambda turn: not dialogue.may_prompt(turn),
            lambda turn: not (ends_like_prompt(turn.lead_in) or turn.lead_in in self._prompts),
            lambda turn: not (ends_like_prompt(turn.lead_in) or has_words(turn.lead_in)),
            lambda turn: True,
        ]
        if self._wanted.writes_between_reads:
            choices.insert(0, choices.pop(1))
        for wanted in (lines_of(self._wanted.output), []):
            for is_output in choices:
                yield _joined(self._parts(is_output), wanted)
        yield "".join(turn.printed + turn.argument for turn in dialogue.turns) + dialogue.closing
        yield dialogue.printed

    def _parts(self, is_output: Callable[[Turn], bool]) -> Iterator[tuple[str, bool]]:
        """Each stretch of text, and whether it is a line that may be a prompt."""
        known = set().union(*map(sentences, self._prompts))
        for turn in self._dialogue.turns:
            printed, prompt = turn.printed, turn.argument
            if turn.lead_in and turn.is_unfinished:
                if is_output(turn):
                    yield printed, False
                    continue
                printed, prompt = turn.before_lead_in, turn.lead_in + prompt
            elif self._dialogue.may_prompt(turn) or self._asks_again(turn):
                printed, prompt = turn.before_lead_in, turn.lead_in + prompt
            lines = printed.splitlines(keepends=True)
            while lines and self._belongs_to_prompt(lines[-1], turn, known, bool(prompt)):
                prompt = lines.pop() + prompt
            yield "".join(lines), False
            yield from ((f"{line}\n", True) for line in prompt.splitlines())
        yield self._dialogue.closing, False

    def _asks_again(self, turn: Turn) -> bool:
        """Whether a line is a reworded prompt, like `Try again`, where the reference has one.

        It must be unlike the reference's output, and must not repeat what was just typed.
        """
        first = self._dialogue.first_turns[turn.question]
        if not (turn.line in self._prompted and first.lead_in and has_words(turn.lead_in)):
            return False
        last_typed = tokens(self._typed[turn.line - 1])
        is_echo = bool(last_typed) and _says(turn.lead_in, last_typed)
        return not is_echo and outline(turn.lead_in) not in self._recordings.output_outlines

    def _belongs_to_prompt(
        self, line: str, turn: Turn, known: set[tuple[str, ...]], has_prompt: bool
    ) -> bool:
        """Whether a line printed just before a read says what the reference's prompt does."""
        if not line.strip():
            return has_prompt and line.endswith("\n")
        said = set(sentences(line))
        telling = self._tellings.get(turn.line)
        if telling:
            known = known.union(sentences(telling.prompt))
            if telling.says and _says(line, telling.says):
                return True
        return bool(said) and said <= known


def _joined(parts: Iterator[tuple[str, bool]], wanted: list[str]) -> str:
    """The text, with those possible prompts that are like the wanted line in their place."""
    kept: list[str] = []
    count, is_at_line_start = 0, True
    for text, is_doubtful in parts:
        if is_doubtful:
            is_wanted = count < len(wanted) and outline(text) == outline(wanted[count])
            if not (is_wanted and is_at_line_start):
                continue
        if text:
            kept.append(text)
            count += text.count("\n")
            is_at_line_start = text.endswith("\n")
    return "".join(kept)


def untold(
    dialogue: Dialogue, tellings: Sequence[list[Telling]], noisy: float, matching: Matching
) -> Failure | None:
    """The first prompt that doesn't say what the reference's does.

    `tellings` has the reference's, and then those of its variants, which are right too.
    """
    shown: dict[int, str] = {}
    if tellings[0]:
        for turn in dialogue.turns:
            shown[turn.line] = shown.get(turn.line, "") + turn.stderr + turn.printed + turn.argument
    for number, telling in enumerate(tellings[0]):
        text = shown.get(telling.line, "")
        right = [variant[number] for variant in tellings if len(variant) == len(tellings[0])]
        last_line = text.strip().rpartition("\n")[2].strip()
        is_told = any(_says(text, one.says, noisy, matching) for one in right)
        never_says = [] if matching.match == "numbers" else telling.never_says
        if not is_told or any(_says(last_line, words) for words in never_says):
            if telling.says:
                needed = f"must say `{' '.join(telling.says)[:_SHOWN]}`"
            else:
                needed = "says what it should on other inputs only"
            return Failure(
                f"The prompt for line {telling.line + 1} of the input {needed}.",
                expected=telling.prompt[-_SHOWN:],
                got=last_line[-_SHOWN:] or "no prompt",
            )
    return None


def _says(text: str, wanted: list[str], noisy: float = 0, matching: Matching = EXACT) -> bool:
    """Whether the text has these tokens in this order, among any others."""
    # A hyphen before a number may be meant as a minus sign even right after a word.
    readings = (text, re.sub(r"(?<=[^\W\d])-(?=\d)", " -", text))
    return any(_has_in_order(tokens(reading), wanted, noisy, matching) for reading in readings)


def _has_in_order(found: list[str], wanted: list[str], noisy: float, matching: Matching) -> bool:
    if matching.match == "exact":
        remaining = iter(found)  # each search goes on from where the last one stopped
        return all(
            any(
                is_same_line(token, other, noisy) or matching.is_within_tolerance(token, other)
                for other in remaining
            )
            for token in wanted
        )
    items = iter(matching.items(" ".join(found)))
    return all(
        any(matching.is_same(item, other, noisy) for other in items)
        for item in matching.items(" ".join(wanted))
    )
