"""Lets a host serve many runs, each in a fork of itself. It needs Linux.

The process that stays never reads a run's message or a job's line, so no run finds another's in its
memory. What a run adds to the tests' folder is removed, and any other change there ends the host.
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
    """Returns in a new process whenever the grader announces a run. This one calls `leave`."""
    stamps = _stamps(folder)
    signal.signal(signal.SIGTERM, lambda *_: leave())
    gc.freeze()  # or each run's first collection would copy every page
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
        is_fit = status == 0 and _restore(folder, stamps)
        try:
            pipe.send(("ended", status, is_fit))
        except OSError:
            break
        if not is_fit:
            break
    leave()


def _wait(child: int, ended: int, pipe: Pipe) -> int:
    """The run's exit status. It is killed if the grader goes, or sends SIGTERM."""

    def kill(*_: object) -> None:
        os.kill(child, signal.SIGKILL)

    usual = signal.signal(signal.SIGTERM, kill)
    waiting = select.poll()
    waiting.register(ended, 0)
    waiting.register(pipe.incoming, 0)  # with no event asked for, only its closing counts
    if ended not in dict(waiting.poll()):
        kill()
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)  # its ID stays its own for now
    signal.signal(signal.SIGTERM, usual)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _restore(folder: str, stamps: dict[Path, tuple[int, ...]]) -> bool:
    """Removes what was added. False if anything else has changed."""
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
    """What is in the folder, less compiled code, which `guard` keeps a test from writing."""
    stamps: dict[Path, tuple[int, ...]] = {}
    for path in Path(folder).rglob("*"):
        if path.name != "__pycache__" and path.suffix != ".pyc":
            file = path.lstat()
            changed = 0 if path.is_dir() else file.st_ctime_ns
            stamps[path] = (file.st_ino, file.st_mode, changed)
    return stamps
