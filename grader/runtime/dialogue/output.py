"""Judges what a student's code printed in a dialogue, leaving its prompts aside.

Between two reads, the code must print what the reference prints. Whatever follows that, up to the
read, is its prompt, unless it repeats a line that the reference prints as output.

A *dialogue* is all that one run printed and read, and a *turn* is what the code showed before one
read. For example, the reference runs `input("Celsius? ")` and then prints `68.0`. A student who
prints `Enter a temperature:`, calls `input()` and prints `68.0` is right too, since students may
word prompts freely. Checks that give code standard input use `OutputJudge` for this.

`Matching` is the spec's `match` key: "exact" compares lines, and the loose matches compare only
words and numbers. `typed` always means the lines of input that the code read.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, product

from grader.model.records import stored
from grader.model.results import Failure
from grader.runtime.compare.lines import output_mismatch
from grader.runtime.compare.matching import EXACT, Matching
from grader.runtime.dialogue.turns import Dialogue, as_whole_lines

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?"
_WORD = r"[^\W\d_]+"


@stored("expected output")
@dataclass(frozen=True)
class ExpectedOutput:
    """What the reference prints on one input, without the prompts that students may word freely."""

    before_line: list[str] = field(default_factory=list)  # printed before each line is read
    closing: str = ""  # printed after the last read
    # Whether `closing` starts with a line break that only ends the last prompt's line.
    ends_prompt_line: bool = False
    has_prompts: bool = False  # under `prompts: true`, the prompts are part of the output
    typed: list[str] = field(default_factory=list)
    prompt_lines: list[str] = field(default_factory=list)  # the whole lines of the free prompts

    @property
    def text(self) -> str:
        """All of the output."""
        return "".join(self.before_line) + self.closing

    def right_texts(self) -> list[str]:
        """The output, and also without a line break that only ends the last prompt's line."""
        shorter = "".join(self.before_line) + self.closing[1:]
        return [shorter, self.text] if self.ends_prompt_line else [self.text]


@dataclass(frozen=True)
class OutputJudge:
    """Compares dialogues with the expected outputs of one check."""

    # The expected outputs for all inputs. They show which lines are real output, and so no prompts.
    all_expected: Sequence[ExpectedOutput]
    matching: Matching = EXACT
    # A printed float below this size stands for zero. It is 0 if the reference prints no raw float.
    noise: float = 0

    def mismatch(
        self, expected: ExpectedOutput, dialogue: Dialogue, also: Sequence[ExpectedOutput] = ()
    ) -> Failure | None:
        """How the dialogue's output differs from `expected`. Numbers from `also` are right too."""
        first_failure = None
        # A line break that only ends the last prompt's line is optional, so try without and with
        # it.
        closings = [dialogue.closing[1:]] * dialogue.ends_prompt_line + [dialogue.closing]
        # `also` holds what the reference prints when it rounds a tie the other way.
        right = list(zip(*(each.right_texts() for each in (expected, *also)), strict=False))
        for start in self._outputs_before_last_read(expected, dialogue):
            for (wanted, *alternatives), closing in product(right, closings):
                failure = output_mismatch(
                    wanted,
                    start + closing,
                    noisy=self.noise,
                    alternatives=alternatives,
                    matching=self.matching,
                )
                if not failure:
                    return None
                first_failure = first_failure or failure
        return first_failure

    def _outputs_before_last_read(
        self, expected: ExpectedOutput, dialogue: Dialogue
    ) -> Iterator[str]:
        """Each way to take the prompts out of the turns. The code is right if any of them is."""
        printed = "".join(turn.printed for turn in dialogue.turns)
        if expected.has_prompts:
            yield "".join(as_whole_lines(turn.printed + turn.prompt) for turn in dialogue.turns)
        elif not dialogue.turns or dialogue.printed == expected.text:
            yield printed
        else:
            yield self._without_prompts(dialogue, expected.before_line)
            # Code may also read further ahead than the reference does, or less far.
            yield self._without_prompts(dialogue, [])
            yield printed

    def _without_prompts(self, dialogue: Dialogue, before_line: list[str]) -> str:
        """Keeps of each turn as much as the reference has printed by then, and any output line."""
        # `due[n]` is how many lines (or words and numbers) the reference prints before it reads its
        # nth line of input. `size` counts how many of the student's have been kept so far.
        due = [0, *accumulate(sum(map(self._size, self._pieces(text))) for text in before_line)]
        is_exact = self.matching.match == "exact"
        has_whole_lines = is_exact and all(text == as_whole_lines(text) for text in before_line)
        typed_words = _words_of(dialogue.typed)
        output, size = [], 0
        for turn in dialogue.turns:
            shown = turn.printed + turn.prompt
            output_end = self._end_of_output_lines(shown, typed_words)
            size_due = due[max(0, min(turn.line + 1, len(before_line)))]
            kept = 0
            for piece in self._pieces(turn.printed) + self._pieces(turn.prompt):
                # A piece is output while the student's code is behind the reference. An unfinished
                # line is a prompt, though, if the reference prints only whole lines.
                is_due = size < size_due and (piece.endswith("\n") or not has_whole_lines)
                if not is_due and kept >= output_end:
                    break
                kept += len(piece)
                size += self._size(piece)
            output.append(shown[:kept] if is_exact else as_whole_lines(shown[:kept]))
        return "".join(output)

    def _pieces(self, text: str) -> list[str]:
        """Splits a text wherever a prompt may start: at lines, or under a loose match at words."""
        return re.findall(r".*\n|.+" if self.matching.match == "exact" else r"\S+\s*|\s+", text)

    def _size(self, piece: str) -> int:
        """How many of the things that are compared a piece has: lines, words or numbers."""
        if self.matching.match == "exact":
            return 1
        return len(self.matching.items(piece, has_thousands=True))

    def _end_of_output_lines(self, shown: str, typed_words: set[str]) -> int:
        """Where the last whole line ends that repeats a line of the reference's output."""
        end = shown.rfind("\n") + 1
        for line in reversed(shown.split("\n")[:-1]):
            if line_pattern(line, self.matching, typed_words) in self._output_patterns:
                break
            end -= len(line) + 1
        return end

    @cached_property
    def _output_patterns(self) -> set[str]:
        """The pattern of each line that the reference prints as output, and never as a prompt."""
        output, prompts = set(), {""}
        for expected in self.all_expected:
            words = _words_of(expected.typed)
            lines = set(expected.text.split("\n"))
            output |= {line_pattern(line, self.matching, words) for line in lines}
            prompts |= {line_pattern(line, self.matching, words) for line in expected.prompt_lines}
        return output - prompts


def line_pattern(line: str, matching: Matching = EXACT, typed_words: Iterable[str] = ()) -> str:
    """A line with `#` for its numbers and typed words, so `Ann: 5` and `Bo Li: 12` are alike."""
    signs = r"|\S" if matching.match == "exact" else ""
    tokens = re.findall(rf"({_NUMBER})|({_WORD}{signs})", line.casefold())
    pattern = " ".join("#" if number or word in typed_words else word for number, word in tokens)
    return re.sub(r"#( #)+", "#", pattern)


def _words_of(lines: list[str]) -> set[str]:
    return set(re.findall(_WORD, "\n".join(lines).casefold()))
