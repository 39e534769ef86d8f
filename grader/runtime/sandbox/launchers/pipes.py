"""The pipes between the grader and a forked job.

A spare inherits them, so they can be drained and then used for the next job.
"""

from __future__ import annotations

import os
import select

from grader.runtime.sandbox.launchers.signal_proxy import SignalProxy


class Pipes:
    """A pipe for requests, a pipe for replies, and on an old kernel the signal proxy's socket."""

    def __init__(self, proxy: SignalProxy | None) -> None:
        self.proxy = proxy
        self._their_requests, self.requests = os.pipe()
        self.replies, self._their_replies = os.pipe()
        os.set_blocking(self.requests, False)
        os.set_blocking(self.replies, False)
        self._open = [self._their_requests, self.requests, self.replies, self._their_replies]

    def far_ends(self) -> dict[str, int]:
        """The descriptors that the job is given, by name."""
        ends = {"requests": self._their_requests, "replies": self._their_replies}
        if self.proxy:
            ends["proxy"] = self.proxy.far_end.fileno()
        return ends

    def handed_over(self) -> None:
        """Closes the grader's copy of the job's writing end, so that the job's exit gives EOF."""
        self._open.remove(self._their_replies)
        os.close(self._their_replies)

    def inodes(self) -> set[int]:
        """The inode numbers by which the job's ends appear in /proc."""
        return {os.fstat(end).st_ino for end in self._ends_that_read()}

    def drain(self) -> None:
        """Discards whatever is still unread in either direction, after a job has ended."""
        waiting = select.poll()
        for end in self._ends_that_read():
            waiting.register(end, select.POLLIN)
        while ready := waiting.poll(0):
            for end, events in ready:
                if events != select.POLLIN:
                    raise BrokenPipeError("The job has shut its channel.")
                os.read(end, 1 << 16)

    def close(self) -> None:
        """Closes all our descriptors."""
        while self._open:
            os.close(self._open.pop())
        if self.proxy:
            self.proxy.close()

    def _ends_that_read(self) -> list[int]:
        links = [self.proxy.link, self.proxy.far_end] if self.proxy else []
        return [self._their_requests, self.replies, *(link.fileno() for link in links)]
