"""Sends the signals that a job can't send itself. `worker.platform.old_kernel` asks for them."""

from __future__ import annotations

import contextlib
import os
import socket

from grader.model.errors import Fault
from grader.worker.platform.old_kernel import CANNOT_RENAME


class Proxy:
    """Serves one job, whose processes are those in the group of `server`."""

    def __init__(self, server: int, may_signal: bool) -> None:
        self._server = server
        self._may_signal = may_signal
        self.link, self.far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.link.setblocking(False)

    def serve(self) -> None:
        """Answers a request, if one is waiting. It may hold anything."""
        with contextlib.suppress(OSError):
            request = self.link.recv(64)
            if request == CANNOT_RENAME:
                raise Fault(
                    "The code moves a file or folder that is in use into another folder, which "
                    "the sandbox can't allow before Linux 5.19. Grade it as root."
                )
            with contextlib.suppress(OSError, ValueError, OverflowError):
                pid, _, number = request.partition(b" ")
                self._signal(int(pid), int(number))
            self.link.send(b".")

    def close(self) -> None:
        """Closes both ends of the link."""
        self.link.close()
        self.far_end.close()

    def _signal(self, pid: int, number: int) -> None:
        is_the_jobs = pid > 0 and pid != self._server and os.getpgid(pid) == self._server
        if is_the_jobs and self._may_signal:
            os.kill(pid, number)
