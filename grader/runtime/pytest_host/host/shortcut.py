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

    def exchange(self, requests: bytes) -> tuple[int, bytes]:
        """Sends as much as the pipe takes. Returns how many bytes that was, and any quick reply.

        The reply is what the job sends within `_PATIENCE_MS`. While closed, this does nothing.
        """
        sent = 0
        try:
            if time.monotonic() < self._closes_at:
                sent = os.write(self._requests, requests)
                if sent == len(requests) and self._waiting.poll(_PATIENCE_MS):
                    return sent, os.read(self._replies, _LONGEST_READ)
        except OSError:  # the pipe is full, or the job has ended
            pass
        return sent, b""
