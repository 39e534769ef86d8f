"""Standard input for a check with a *player*: staff's code that answers the program's prompts.

In a guessing game, the right input depends on what the program has printed, so the input cannot be
typed ahead as `Console` does. Whenever student code waits for input, `LiveConsole` sends the new
output to the grader, as in `{"shown": "Guess? "}`, and waits for the player's line.
"""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from grader.worker import channel, streams
from grader.worker.run.console import Console, Screen


class LiveConsole(Console):
    """A console that asks the grader for each line. `stop` ends the code that is running.

    The grader answers with a request that has `text`. An empty text means the end of the input, and
    a missing text means that the program must stop.
    """

    def __init__(self, screen: Screen, stop: Callable[[], NoReturn]) -> None:
        super().__init__("", screen)
        self.keyboard.source = io.BufferedReader(_Typing(self._ask))
        self._stop = stop
        self._process = os.getpid()
        self._sent = 0  # bytes of standard output

    def input(self, prompt: object = "", /) -> str:
        """Stands in for the builtin `input`. Its prompt is output like any other."""
        sys.stdout.write(str(prompt))
        return super().input()

    def read(self, count: int, real_read: Callable[[int, int], bytes]) -> bytes:
        return self.keyboard.read(count) or b""

    def note_read(self, prompt: str = "") -> None:
        """Notes nothing, since the grader sees each read as it happens."""

    def unreported(self) -> bytes:
        return self.screen.printed(self._sent)

    def transcript(self, printed: bytes) -> dict[str, Any]:
        return super().transcript(printed[self._sent :])

    def _ask(self) -> bytes:
        if os.getpid() != self._process:  # a child that the program forked has no channel
            return b""
        shown = self.unreported()
        if self._sent + len(shown) > streams.MAX_KEPT:
            self._stop()
        self._sent += len(shown)
        stderr = self.screen.take_stderr()["stderr"]
        channel.send({"shown": shown.decode(errors="replace"), "stderr": stderr})
        _, answer = channel.receive()
        text: str | None = answer.get("text")
        if text is None:
            self._stop()
        return text.encode(errors="replace")


class _Typing(io.RawIOBase):
    """Raw standard input that calls `ask` for more text once the earlier text has been read."""

    def __init__(self, ask: Callable[[], bytes]) -> None:
        self._ask = ask
        self._unread = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        typed = self._unread or self._ask()
        count = min(len(typed), len(buffer))
        buffer[:count], self._unread = typed[:count], typed[count:]
        return count
