"""Starts and controls the `memory_guard` process, which enforces a job's memory limit."""

from __future__ import annotations

import contextlib
import os
import subprocess

from grader.runtime.sandbox import interpreter


class MemoryLimit:
    """Limits the total memory of a process group, except for the process `exempt`, until closed."""

    def __init__(self, megabytes: int, group: int, exempt: int = 0) -> None:
        self.megabytes = megabytes
        self._guard = subprocess.Popen(
            [*interpreter.COMMAND, str(group), str(exempt), str(megabytes << 20)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=interpreter.environment("/"),
            start_new_session=True,
        )
        assert self._guard.stdin is not None and self._guard.stdout is not None
        self._kills = self._guard.stdout
        os.set_blocking(self._kills.fileno(), False)
        self._guard.stdin.write(interpreter.compiled("grader.runtime.sandbox.memory_guard"))

    def is_in_force(self) -> bool:
        """Whether the guard is still running."""
        return self._guard.poll() is None

    def set_spare(self, pid: int) -> None:
        """Names the spare, which is killed first when memory is short. 0 means no spare."""
        assert self._guard.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            self._guard.stdin.write(b"%d\n" % pid)

    def was_exceeded(self) -> bool:
        """Whether the guard has killed the job since the last call."""
        return bool(self._kills.read(1 << 16))

    def close(self) -> None:
        """Ends the guard."""
        with self._guard:
            self._guard.kill()
