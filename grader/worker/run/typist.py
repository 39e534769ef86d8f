"""Supplies keyboard input to a student's function that calls `input()`.

`trials.py` calls `begin` before each step (one line of a check's Python) and `end` after it. In
between, a *console* replaces `input` and standard input, and records the *dialogue*: what the code
printed and what it read, in order. The input is either a fixed text, or comes line by line from a
*player*, which is staff's code in the grader that answers the prompts.
"""

from __future__ import annotations

import builtins
import io
from typing import Any

from grader.worker import budget, streams
from grader.worker.run.console import Console
from grader.worker.run.live_console import LiveConsole


class Typist:
    """Puts a console in place for one step at a time. The output stays in the usual streams."""

    def __init__(self) -> None:
        # The fixed input that no step has read yet, or None if a player types each line.
        self.unread: str | None = ""

    def begin(self) -> None:
        """Lets the next step read the `unread` input."""
        self._console: Console
        if self.unread is None:
            self._console = LiveConsole(self, lambda: budget.stop("output", None))
        else:
            self._console = Console(self.unread, self)
        self._originals = {name: vars(builtins)[name] for name in ("input", "open")}
        vars(builtins).update(input=self._console.input, open=self._console.open)
        streams.silence.keyboard = self._console.keyboard
        streams.out.elsewhere = self._terminal

    def end(self) -> dict[str, Any]:
        """Takes the console away. Returns the reply's fields, of which a silent step has none."""
        streams.silence.keyboard = io.BytesIO()
        streams.stdin.read()  # the rest of a line must not reach the next step
        streams.silence.keyboard = streams.out.elsewhere = None
        vars(builtins).update(self._originals)
        dialogue = self._console.transcript(self.printed())
        if self.unread is None:
            return {"dialogue": dialogue, "typed": ""}
        lines = self.unread.splitlines(keepends=True)
        typed = "".join(lines[: dialogue["lines_read"]])
        self.unread = self.unread[len(typed) :]
        return {"dialogue": dialogue, "typed": typed} if dialogue["reads"] else {}

    def printed(self, start: int = 0) -> bytes:
        """What the step has printed, from `start` on."""
        streams.flush()
        return bytes(streams.out.kept[start:])

    def take_stderr(self) -> dict[str, str]:
        """Returns empty fields for the console, since a call's standard error is never judged."""
        return {"stderr": "", "messages": ""}

    def _terminal(self) -> bytes:
        """Returns the dialogue so far, to report in place of bare output if the step is stopped."""
        shown = self._console.unreported()
        streams.out.kept.clear()
        return shown
