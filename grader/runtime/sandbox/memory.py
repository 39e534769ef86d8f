"""The limit on a job's memory, as the launchers see it. `memory_guard` enforces it."""

from __future__ import annotations

import contextlib
import os
import subprocess

from grader.runtime.sandbox import interpreter


class MemoryLimit:
    """Limits the memory of a process group, less a spared member, until it is closed."""

    def __init__(self, megabytes: int, group: int, spared: int = 0) -> None:
        self.megabytes = megabytes
        self._guard = subprocess.Popen(
            [*interpreter.COMMAND, str(group), str(spared), str(megabytes << 20)],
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

    def set_apart(self, pid: int) -> None:
        """Names the one member that gives way when memory is short. 0 is nobody."""
        assert self._guard.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            self._guard.stdin.write(b"%d\n" % pid)

    def was_passed(self) -> bool:
        """Whether processes were killed for it since the last call."""
        return bool(self._kills.read(1 << 16))

    def close(self) -> None:
        """Ends the guard."""
        with self._guard:
            self._guard.kill()
