"""What a way to confine has to offer the fork server."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from typing import Any

from grader.runtime.sandbox.scratch import Scratch

MAX_TASKS = 128
"""The processes and threads that a job may have at once."""


class Confinement(ABC):
    """A way to shut a fork server in."""

    @staticmethod
    @abstractmethod
    def obstacle() -> str:
        """Why it can't be used here; empty if it can."""

    @staticmethod
    def is_complete() -> bool:
        """Whether a job may signal its own processes and move its own files without help."""
        return True

    @abstractmethod
    def prepare(self, cleanup: contextlib.ExitStack) -> tuple[Scratch, dict[str, Any]]:
        """Makes the server's scratch folder, and the arguments of `grader.worker.server.main`."""

    @abstractmethod
    def enter(self) -> None:
        """Runs in the new process, before it becomes the server."""

    def job_ruleset(self, folder: str) -> int | None:
        """The descriptor of a Landlock ruleset for the job that gets this folder, if any."""
        return None
