"""The channel of a forked job. A spare inherits it, so it can be emptied and used again."""

from __future__ import annotations

import os
import select

from grader.runtime.sandbox.launchers.signal_proxy import Proxy


class Pipes:
    """A pipe for requests, one for replies, and the link of a proxy if there is one."""

    def __init__(self, proxy: Proxy | None) -> None:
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
        """Closes our copy of the job's end for replies, so that the job's end is noticed."""
        self._open.remove(self._their_replies)
        os.close(self._their_replies)

    def inodes(self) -> set[int]:
        """What the job's ends are known by in /proc."""
        return {os.fstat(end).st_ino for end in self._ends_that_read()}

    def drain(self) -> None:
        """Drops all that a job which has ended left unread, or wrote and we did not read."""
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
