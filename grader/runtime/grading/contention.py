"""Measures how long other programs keep this process, and those below it, from a core.

Linux counts, for each thread, the time that it ran and the time that it waited for a core. The
counts go when the thread ends, so a thread of ours reads them a few times a second.
"""

from __future__ import annotations

import _thread
import contextlib
import os
import time
from typing import NamedTuple

IS_MEASURED = os.path.exists(f"/proc/self/task/{os.getpid()}/children") and os.path.exists(
    "/proc/self/schedstat"
)
_INTERVAL = 0.2
_MAX_THREADS = 500
_watching_in = 0  # the process that has the thread, which a fork doesn't copy
_lost = 0.0


class _Times(NamedTuple):
    """A thread's seconds on a core, and in the queue for one."""

    ran: float = 0.0
    waited: float = 0.0


def seconds_lost() -> float:
    """The seconds lost to other programs, from an arbitrary start. Constant if not measured."""
    global _watching_in
    if IS_MEASURED and _watching_in != os.getpid():
        _watching_in = os.getpid()
        _thread.start_new_thread(_watch, ())
    return _lost


def _watch() -> None:
    global _lost
    before = _times_by_thread()
    while True:
        time.sleep(_INTERVAL)
        with contextlib.suppress(MemoryError):  # judging lowers the whole process's limit
            now = _times_by_thread()
            _lost += _lost_between(before, now)
            before = now


def _lost_between(before: dict[str, _Times], now: dict[str, _Times]) -> float:
    """The longest wait of any thread, less what our other threads ran, which may have caused it."""
    changes = []
    for thread, times in now.items():
        earlier = before.get(thread, _Times())
        changes.append(_Times(times.ran - earlier.ran, times.waited - earlier.waited))
    all_ran = sum(change.ran for change in changes)
    return max([0.0, *(change.waited - (all_ran - change.ran) for change in changes)])


def _times_by_thread() -> dict[str, _Times]:
    """The times of each thread of this process and of its descendants."""
    times: dict[str, _Times] = {}
    processes = [str(os.getpid())]
    while processes and len(times) < _MAX_THREADS:
        folder = f"/proc/{processes.pop()}/task"
        with contextlib.suppress(OSError, ValueError):  # it has just ended
            for thread in os.listdir(folder):
                ran, waited, _ = _words(f"{folder}/{thread}/schedstat")
                times[thread] = _Times(int(ran) / 1e9, int(waited) / 1e9)
                processes += _words(f"{folder}/{thread}/children")
    return times


def _words(path: str) -> list[str]:
    with open(path, "rb", buffering=0) as file:
        return file.read().decode().split()
