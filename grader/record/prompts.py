"""Separates the reference's prompts, which students may word freely, from its required output.

The recorders of checks that read standard input call `expected_outputs`. The argument of
`input("Age? ")` is plainly a prompt. The hard case is a printed line before a bare `input()`:

    print("Enter a number")  # a prompt: the same request comes on every input
    n = int(input())
    print(n * 2)             # output, although a read follows
    m = int(input())

A *dialogue* is what one run printed and read. A *turn* is one read, with the text printed before
it. A read's *target* is the variable that it reads into, which identifies the read across runs.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.model.errors import Question
from grader.model.records import Files
from grader.runtime.dialogue.output import ExpectedOutput, line_pattern
from grader.runtime.dialogue.turns import Dialogue, Turn, as_whole_lines, ends_like_prompt

# Matches a line that states something and asks for nothing, such as `Welcome!` or `Round: 2`.
_STATEMENT = re.compile(r"(!|[:=]\s*\w+)\s*$")


class _Read(NamedTuple):
    """One turn of one of the reference's dialogues."""

    turn: Turn
    target: frozenset[str]  # the same for all reads into one variable
    earlier: int  # how often the run has read this target before
    is_as_at_first: bool  # its last line is worded as before the target's first read


def expected_outputs(
    dialogues: Sequence[Dialogue], source: Files, prompts: bool | None
) -> list[ExpectedOutput]:
    """What students must print in place of each of the reference's dialogues.

    `source` has the reference's files, and `prompts` is the check's key. If that is unset and a
    prompt depends on the input, this raises a `Question`.
    """
    if prompts:
        return [_expected(dialogue, [], has_prompts=True) for dialogue in dialogues]
    runs = [list(_reads(dialogue, source)) for dialogue in dialogues]
    printed_prompts = _targets_with_printed_prompts([read for run in runs for read in run])
    # The first prompt seen for the nth read of each target. Another wording depends on the input.
    wordings: dict[tuple[frozenset[str], int], str] = {}
    expected = []
    for dialogue, reads in zip(dialogues, runs, strict=True):
        printed = [
            read.turn.last_line if (read.target, read.earlier > 0) in printed_prompts else ""
            for read in reads
        ]
        for read, line in zip(reads, printed, strict=True):
            prompt = (line + read.turn.prompt).strip()
            other = wordings.setdefault((read.target, read.earlier), prompt)
            if prompts is None and other != prompt:
                raise _question(other, prompt)
        expected.append(_expected(dialogue, printed, has_prompts=False))
    return expected


def _expected(dialogue: Dialogue, printed_prompts: list[str], has_prompts: bool) -> ExpectedOutput:
    """The output to expect for a dialogue. With `has_prompts`, prompts count as output.

    Otherwise, `printed_prompts` has for each turn the end of its printed text that is a prompt.
    """
    # The text that must be printed before each line of input is read.
    before_line = [""] * (dialogue.turns[-1].line + 1 if dialogue.turns else 0)
    prompt_lines: set[str] = set()
    for number, turn in enumerate(dialogue.turns):
        if has_prompts:
            before_line[turn.line] += as_whole_lines(turn.printed + turn.prompt)
        else:
            before_line[turn.line] += turn.printed.removesuffix(printed_prompts[number])
            prompt_lines.update((printed_prompts[number] + turn.prompt).split("\n")[:-1])
    return ExpectedOutput(
        before_line,
        dialogue.closing,
        dialogue.ends_prompt_line,
        has_prompts,
        dialogue.typed,
        sorted(prompt_lines),
    )


def _targets_with_printed_prompts(reads: list[_Read]) -> set[tuple[frozenset[str], bool]]:
    """The reads whose last printed line is a prompt, as pairs of (target, is a repeated read).

    The line is a prompt if it always ends like a prompt, or is the same request on every input.
    """
    groups: dict[tuple[frozenset[str], bool], list[_Read]] = defaultdict(list)
    for read in reads:
        groups[read.target, read.earlier > 0].append(read)
    return {
        key
        for key, group in groups.items()
        if all(ends_like_prompt(read.turn.last_line) for read in group) or _is_one_request(group)
    }


def _is_one_request(group: list[_Read]) -> bool:
    """Whether a line such as `Enter a number` comes before each read, whatever the input."""
    wordings = {(read.earlier, read.turn.last_line) for read in group}
    # The lengths are equal if the nth read has the same wording in every run.
    return len(wordings) == len(dict(wordings)) and all(
        read.is_as_at_first
        and any(map(str.isalpha, read.turn.last_line))
        and not (read.turn.prompt or _STATEMENT.search(read.turn.last_line))
        for read in group
    )


def _reads(dialogue: Dialogue, source: Files) -> Iterator[_Read]:
    """Each turn of a dialogue, with its target and how it relates to the target's earlier reads."""
    counts: Counter[frozenset[str]] = Counter()
    first_patterns: dict[frozenset[str], str] = {}
    for turn in dialogue.turns:
        target = frozenset(_target(source, file, line) for file, line in turn.places)
        pattern = line_pattern(turn.last_line)
        # Code that prompts does so from its first read on. If nothing precedes the first read,
        # later lines are answers to the input and not prompts.
        opens_with_prompt = bool(dialogue.turns[0].printed or dialogue.turns[0].prompt)
        is_as_at_first = first_patterns.setdefault(target, pattern) == pattern
        yield _Read(turn, target, counts[target], is_as_at_first and opens_with_prompt)
        counts[target] += 1


def _target(source: Files, file: str, number: int) -> str:
    """The start of the assignment on a line of the source, or else the line's place.

    So `guess = int(input("Higher: "))` and `guess = int(input("Lower: "))` have one target, and
    its prompt depends on the input. `name = input(...)` and `price = input(...)` have two.
    """
    line = b"".join(source.get(file, b"").splitlines()[number - 1 : number])
    start = line.decode(errors="replace").partition("(")[0].rpartition(":")[2].strip()
    return start if "=" in start else f"{file}:{number}"


def _question(one: str, other: str) -> Question:
    cause = (
        f"The reference's prompt depends on the input: it is {one[-80:]!r} on one input and "
        f"{other[-80:]!r} on another. Does the handout ask for these prompts?"
    )
    answers: list[tuple[object, str]] = [
        (True, "prompts are compared like other output, under `match`"),
        (False, "students may word their prompts as they like"),
    ]
    return Question.of(cause, "prompts", answers)
