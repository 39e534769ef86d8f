"""Shows a dialogue as the student would see it in a terminal.

A *dialogue* is all that one run printed and read, in *turns* that each end with a read. Checks add
this transcript to a failure, with the typed input after each prompt, as in `Celsius? 20`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from grader.model.results import Failure
from grader.runtime.dialogue.turns import Dialogue

# What a report has room for: lines of input, the first and the last lines of the transcript, and
# characters in a line.
_SHOWN_INPUT = 20
_FIRST_LINES = 12
_LAST_LINES = 18
_WIDTH = 200
_INPUT_ENDED = (
    "The input had ended when your code tried to read a line, as if Ctrl-D had been pressed. "
    "`input()` then raises EOFError."
)


def with_terminal(
    failure: Failure, command: str, heading: str, stdin: str | None, dialogue: Dialogue
) -> Failure:
    """The failure with the command, its input, and the terminal's picture under `heading`.

    A run that was stopped has an empty dialogue, and its last output is in the failure. `stdin`
    is None if a player typed the input.
    """
    screen = _shortened("".join(_screen(dialogue)) + failure.printed)
    call = _with_input(command, (stdin or "").splitlines() or dialogue.typed)
    detail = failure.detail
    # Reading to the end of a given input is usual, as in `for line in sys.stdin`. So only a read
    # that shows a prompt, or that finds no input at all, is pointed out.
    late_reads = [turn for turn in dialogue.turns if turn.line >= len(dialogue.typed)]
    if stdin is not None and late_reads and (late_reads[0].prompt or not stdin):
        detail = f"{detail}\n{_INPUT_ENDED}".strip()
    session = f"{heading}\n{screen}".strip("\n")
    return replace(failure, call=call, detail=detail, session=session, printed="")


def _with_input(command: str, lines: list[str]) -> str:
    if not lines:
        return command
    typed = [f"< {line[:_WIDTH]}" for line in lines[:_SHOWN_INPUT]]
    if len(lines) > _SHOWN_INPUT:
        typed.append(f"< ... {len(lines) - _SHOWN_INPUT} more lines")
    return "\n".join([f"{command}, with this input:", *typed])


def _screen(dialogue: Dialogue) -> Iterator[str]:
    """What the code showed and what was typed, in turns."""
    # For each turn, how many lines of the input had been read by the start of the next turn.
    ends = [*(turn.line for turn in dialogue.turns[1:]), len(dialogue.typed)]
    echoed = 0  # a forged reply may name the same lines again and again
    for turn, end in zip(dialogue.turns, ends, strict=False):
        # Which of the two streams came first isn't known. An unfinished line is likely a prompt.
        lines, line_end, unfinished = turn.printed.rpartition("\n")
        yield lines + line_end + turn.stderr + unfinished + turn.prompt
        yield from (f"{line}\n" for line in dialogue.typed[echoed : max(end, 0)])
        echoed = max(echoed, end)
    yield dialogue.closing + dialogue.closing_stderr


def _shortened(text: str) -> str:
    lines = text.replace("\r\n", "\n").rstrip().split("\n")
    left_out = len(lines) - _FIRST_LINES - _LAST_LINES
    if left_out > 1:
        lines[_FIRST_LINES:-_LAST_LINES] = [f"# ... {left_out} more lines"]
    return "\n".join(line[:_WIDTH] for line in lines)
