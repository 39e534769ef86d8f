"""Shows a run of a program as the student would see it in a terminal."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import replace

from grader.model.results import Failure
from grader.runtime.checks.common.input_files import listing
from grader.runtime.checks.programs.records import Run
from grader.runtime.checks.programs.running import Ending

_SHOWN_INPUT = 20
_FIRST_LINES = 12
_LAST_LINES = 18
_WIDTH = 200


def illustrated(failure: Failure, program: str, run: Run, ending: Ending | None) -> Failure:
    """The failure with the command, the input and the session. A stopped run has no `ending`."""
    command = shlex.join(["python", program, *run.args])[:1000]
    typed = run.stdin.splitlines() or (ending.typed if ending else [])
    shown = "".join(_screen(ending)) if ending else ""
    screen = _cut(shown + failure.printed)  # a stopped run's last output comes with its failure
    session = "\n".join(filter(None, [listing(run.files), f"$ {command}", screen]))
    return replace(failure, call=_with_input(command, typed), session=session, printed="")


def _with_input(command: str, lines: list[str]) -> str:
    if not lines:
        return command
    typed = [f"< {line[:_WIDTH]}" for line in lines[:_SHOWN_INPUT]]
    if len(lines) > _SHOWN_INPUT:
        typed.append(f"< ... {len(lines) - _SHOWN_INPUT} more lines")
    return "\n".join([f"{command}, with this input:", *typed])


def _screen(ending: Ending) -> Iterator[str]:
    """What the program showed and what was typed, in turns."""
    turns = ending.dialogue.turns
    ends = [*(turn.line for turn in turns[1:]), len(ending.typed)]
    echoed = 0  # a forged reply may name the same lines again and again
    for turn, end in zip(turns, ends, strict=False):
        # Which of the two streams came first isn't known. An unfinished line is likely a prompt.
        lines, line_end, unfinished = turn.printed.rpartition("\n")
        yield lines + line_end + turn.stderr + unfinished + turn.argument
        yield from (f"{line}\n" for line in ending.typed[echoed : max(end, 0)])
        echoed = max(echoed, end)
    yield ending.dialogue.closing + ending.last_stderr


def _cut(text: str) -> str:
    lines = text.replace("\r\n", "\n").rstrip().split("\n")
    left_out = len(lines) - _FIRST_LINES - _LAST_LINES
    if left_out > 1:
        lines[_FIRST_LINES:-_LAST_LINES] = [f"# ... {left_out} more lines"]
    return "\n".join(line[:_WIDTH] for line in lines)
