"""Lets one host serve many runs, by forking for each run. This needs Linux.

The parent never reads a run's order or a job's replies, so no run can find another run's data in
its memory. After a run, the parent removes the files that were added to the tests' folder. If
anything else there has changed, the host exits.
"""

from __future__ import annotations

import gc
import os
import select
import signal
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from grader.runtime.pytest_host.orders import Pipe


def fork_for_each_run(pipe: Pipe, folder: str, leave: Callable[[], NoReturn]) -> None:
    """Forks whenever the grader announces a run.

    This returns only in the child. The parent calls `leave` when it can serve no more runs.
    """
    stamps = _stamps(folder)
    signal.signal(signal.SIGTERM, lambda *_: leave())
    gc.freeze()  # otherwise each child's first garbage collection would copy every page
    while os.read(pipe.incoming.fileno(), 1):
        ended, running = os.pipe()
        child = os.fork()
        if child == 0:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            os.close(ended)
            return
        os.close(running)
        status = _wait(child, ended, pipe)
        os.close(ended)
        is_reusable = status == 0 and _restore(folder, stamps)
        try:
            pipe.send(("ended", status, is_reusable))
        except OSError:
            break
        if not is_reusable:
            break
    leave()


def _wait(child: int, ended: int, pipe: Pipe) -> int:
    """Waits for the child's exit status. Kills the child if the grader exits or sends SIGTERM."""

    def kill(*_: object) -> None:
        os.kill(child, signal.SIGKILL)

    usual = signal.signal(signal.SIGTERM, kill)
    waiting = select.poll()
    waiting.register(ended, 0)
    waiting.register(pipe.incoming, 0)  # with an empty mask, only a closed pipe wakes `poll`
    if ended not in dict(waiting.poll()):
        kill()
    # Don't reap yet, or `kill` could hit a reused ID.
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    signal.signal(signal.SIGTERM, usual)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _restore(folder: str, stamps: dict[Path, tuple[int, ...]]) -> bool:
    """Removes the files that a run added. Returns False if anything else has changed."""
    try:
        now = _stamps(folder)
        for path in sorted(now.keys() - stamps.keys(), reverse=True):
            remove = os.rmdir if path.is_dir() else os.unlink
            remove(path)
            del now[path]
    except OSError:
        return False
    return now == stamps


def _stamps(folder: str) -> dict[Path, tuple[int, ...]]:
    """The state of each file in the folder, except bytecode, which `guard` protects."""
    stamps: dict[Path, tuple[int, ...]] = {}
    for path in Path(folder).rglob("*"):
        if path.name != "__pycache__" and path.suffix != ".pyc":
            file = path.lstat()
            changed = 0 if path.is_dir() else file.st_ctime_ns
            stamps[path] = (file.st_ino, file.st_mode, changed)
    return stamps
