"""What every process that grades for another does: report errors, and leave with its parent."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Callable

from grader.model.errors import Fault


class Dismissed(BaseException):
    """Ends a worker. Not SystemExit, which Hypothesis would take for a failing test."""


def as_fault(error: Exception) -> Fault:
    """An error in a task, in the form in which it is sent to the parent."""
    return Fault(f"{type(error).__name__}: {error}")


def leave_after(wait_for_parent: Callable[[], object]) -> None:
    """Raises Dismissed in the main thread on SIGTERM, or when that call returns."""

    def watch() -> None:
        wait_for_parent()
        if sys.platform == "win32":
            os._exit(1)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=watch, daemon=True).start()


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # so that the clean-up runs to its end
    raise Dismissed
