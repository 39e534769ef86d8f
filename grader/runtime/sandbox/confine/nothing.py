"""No confinement, for a fork server that runs only the user's own code."""

from __future__ import annotations

import contextlib
import resource
from typing import Any

from grader.runtime.sandbox import interpreter
from grader.runtime.sandbox.confine.base import Confinement
from grader.runtime.sandbox.scratch import Scratch, temporary_folder


class Nothing(Confinement):
    """Leaves the server and its jobs with all the rights of the user."""

    environment = staticmethod(interpreter.unconfined_environment)

    @staticmethod
    def obstacle() -> str:
        return ""

    def prepare(self, cleanup: contextlib.ExitStack) -> tuple[Scratch, dict[str, Any]]:
        scratch = Scratch(cleanup, temporary_folder())
        return scratch, {"tasks": resource.getrlimit(resource.RLIMIT_NPROC)[0], "user": 0}

    def enter(self) -> None:
        """There is nothing to enter."""
