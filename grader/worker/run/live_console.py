"""A console at which the grader types each line only once it has seen what the program showed."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from grader.worker import channel, streams
from grader.worker.run.console import Console, Screen


class LiveConsole(Console):
    """Sends what was shown whenever the program waits for input, and takes the answer.

    An answer is a request with `text`. An empty text ends the input, and none ends the program.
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
    """What is typed, asked for when all that was typed before has been read."""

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
