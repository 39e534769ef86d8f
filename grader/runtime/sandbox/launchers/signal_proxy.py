"""Sends signals on behalf of a job, on a kernel whose Landlock can't let a job do so safely.

`worker/platform/old_kernel.py` is the job's side.
"""

from __future__ import annotations

import contextlib
import os
import socket

from grader.model.errors import Fault
from grader.worker.platform.old_kernel import CANNOT_RENAME


class SignalProxy:
    """Serves one job. It signals only the processes in the group of `server`, except the server."""

    def __init__(self, server: int, may_signal: bool) -> None:
        self._server = server
        self._may_signal = may_signal
        self.link, self.far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.link.setblocking(False)

    def serve(self) -> None:
        """Answers a request, if one is waiting. The request is untrusted."""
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
        belongs_to_job = pid > 0 and pid != self._server and os.getpgid(pid) == self._server
        if belongs_to_job and self._may_signal:
            os.kill(pid, number)
