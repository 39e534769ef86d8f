"""Each time that a program asks a question, and what its prompt could merely count or repeat."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

from grader.runtime.checks.programs.dialogue import Dialogue, Question, Turn, token_value, tokens

_MOST_TOKENS = 8  # of one answer, that a prompt may repeat singly

Values = list[float | str]
"""The `token_value` of each token of a text."""


@dataclass(frozen=True)
class Asking:
    """One turn, with what came before it in its run."""

    turn: Turn
    times_asked: Counter[Question]  # before this turn
    times_in_a_row: int  # that its question was asked just before
    streak: tuple[int, int]  # the same for the turns of one run that ask one question in a row
    answers: dict[Hashable, str]  # earlier input, by where it came from

    @property
    def times_before(self) -> int:
        """How often its question was asked before."""
        return self.times_asked[self.turn.question]

    @cached_property
    def counters(self) -> dict[Hashable, float]:
        """The counts that a prompt may show, from any start, each under a key for its meaning."""
        counters: dict[Hashable, float] = dict(self.times_asked.items())
        counters["up"] = self.times_before
        counters["down"] = -self.times_before
        counters["in a row"] = self.times_in_a_row
        return counters

    @cached_property
    def echoes(self) -> dict[Hashable, Values]:
        """The input that a prompt may repeat, each piece under a key for its meaning."""
        echoes: dict[Hashable, Values] = {}
        for source, answer in self.answers.items():
            values = [token_value(token) for token in tokens(answer)]
            echoes[source, "whole"] = values
            for place, value in enumerate(values[:_MOST_TOKENS]):
                echoes[source, place] = [value]
                if isinstance(value, float):
                    for meaning, number in self._counted_against(value).items():
                        echoes[source, place, meaning] = [number]
        return echoes

    def _counted_against(self, size: float) -> dict[str, float]:
        """The numbers that come of counting up to a size which was typed."""
        row, column = divmod(self.times_before, size or 1)
        return {
            "last index": size - 1,
            "left": size - self.times_before,
            "left after this": size - self.times_before - 1,
            "row index": row,
            "row": row + 1,
            "column index": column,
            "column": column + 1,
        }


def askings(dialogue: Dialogue, run_number: int = 0) -> Iterator[Asking]:
    """An `Asking` for each turn of a run."""
    answered: dict[Question, list[str]] = defaultdict(list)
    in_a_row, last_question = 0, None
    for number, turn in enumerate(dialogue.turns):
        in_a_row = in_a_row + 1 if turn.question == last_question else 0
        times_asked = Counter({question: len(given) for question, given in answered.items()})
        times_before = times_asked[turn.question]
        answers: dict[Hashable, str] = dict(enumerate(dialogue.args[:_MOST_TOKENS]))
        for question, given in answered.items():
            answers[question, "latest"] = given[-1]
            if times_before < len(given):  # as where names are read first, and then their scores
                answers[question, "in step"] = given[times_before]
        yield Asking(turn, times_asked, in_a_row, (run_number, number - in_a_row), answers)
        answered[turn.question].append(turn.answer)
        last_question = turn.question
