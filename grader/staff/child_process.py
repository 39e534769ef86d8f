"""Helpers for a child process that grades on behalf of a parent, such as a worker of a pool.

The child sends its errors back as Faults, and calls `leave_after` once at its start so that it
never outlives the parent. It leaves by raising `Dismissed`, so that its `with` blocks still close
its sandboxes.
"""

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
    """Arranges for Dismissed to be raised in the main thread on SIGTERM, or once the parent is
    gone.

    `wait_for_parent` must block until the parent has exited. It runs in a background thread.
    """

    def watch() -> None:
        wait_for_parent()
        # Windows has no `pthread_kill` with which to interrupt the main thread.
        if sys.platform == "win32":
            os._exit(1)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    # Ctrl-C reaches the children too, but the parent decides when they stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=watch, daemon=True).start()


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # so that the clean-up runs to its end
    raise Dismissed
