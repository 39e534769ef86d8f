"""Lets a host exchange short, quick messages with the job directly, bypassing the grader.

Waking the grader twice for each call would cost more than most calls do. The grader still enforces
the limits: it takes over any exchange that is slow, long or malformed, and five times a second it
is sent a record of the other exchanges.
"""

from __future__ import annotations

import os
import select
import time

_PATIENCE_MS = 10
_SECONDS_BETWEEN_REPORTS = 0.2
_LONGEST_READ = 1 << 16


class Shortcut:
    """The job's own non-blocking pipes. The grader says when the host may use them."""

    def __init__(self, requests: int, replies: int) -> None:
        self._requests = requests
        self._replies = replies
        self._waiting = select.poll()
        self._waiting.register(replies, select.POLLIN)
        self._closes_at = 0.0

    def allow(self, is_allowed: bool) -> None:
        """Opens the shortcut until the next report to the grader is due, or closes it."""
        self._closes_at = time.monotonic() + _SECONDS_BETWEEN_REPORTS if is_allowed else 0.0

    def is_open(self) -> bool:
        """Whether it may be used now."""
        return time.monotonic() < self._closes_at

    def send(self, data: bytes) -> int:
        """Sends as much as the pipe takes, and returns how many bytes that was."""
        try:
            return os.write(self._requests, data)
        except OSError:
            return 0

    def receive(self) -> bytes:
        """What the job sends within `_PATIENCE_MS`. Empty if it sends nothing, or has ended."""
        try:
            return (
                os.read(self._replies, _LONGEST_READ) if self._waiting.poll(_PATIENCE_MS) else b""
            )
        except OSError:
            return b""
