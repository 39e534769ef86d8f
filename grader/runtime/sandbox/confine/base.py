"""The interface that the fork launcher needs from each way to confine."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from typing import Any

from grader.runtime.sandbox import interpreter
from grader.runtime.sandbox.scratch import Scratch

MAX_TASKS = 128
"""The processes and threads that a job may have at once."""


class Confinement(ABC):
    """A way to confine the fork server, and so every job that is forked from it."""

    environment = staticmethod(interpreter.environment)

    @staticmethod
    @abstractmethod
    def obstacle() -> str:
        """Why this confinement can't be used on this machine. Empty if it can."""

    @staticmethod
    def is_complete() -> bool:
        """Whether a job can signal its processes and move its files without `old_kernel.py`."""
        return True

    @abstractmethod
    def prepare(self, cleanup: contextlib.ExitStack) -> tuple[Scratch, dict[str, Any]]:
        """Makes the server's scratch folder, and the arguments of `grader.worker.server.main`."""

    @abstractmethod
    def enter(self) -> None:
        """Confines the current process. This runs between the fork and the exec of the server."""

    def job_ruleset(self, folder: str) -> int | None:
        """The descriptor of a Landlock ruleset for the job that gets this folder, if any."""
        return None
