"""Loads a submission, and can then leave a spare: a copy of this process for the next check.

The grader trusts none of this, and inspects the copy from outside. Leaving one must not change the
heap, or a set's order would depend on whether loading was slow enough to make that worthwhile.
"""

from __future__ import annotations

import ctypes
import os
from os import _exit, read, write
from signal import ITIMER_PROF, ITIMER_REAL, getitimer, setitimer

from grader.worker import channel, imports

FORK, GO_ON = b"f", b"g"
FORKED = b"\n"
# The C library's `fork` runs no hooks, which would reseed `random` and close the channel.
fork, waitpid = ctypes.PyDLL(None).fork, ctypes.CDLL(None).waitpid


def load(modules: list[str], stuck: list[str], seconds: float) -> None:
    """Imports the modules, and leaves a spare for each `FORK` that comes before `GO_ON`."""
    imports.load_modules(modules, stuck, seconds)
    setitimer(ITIMER_PROF, 0)
    has_alarm = getitimer(ITIMER_REAL)[0] > 0  # which a fork doesn't carry
    requests, replies = channel.descriptors()
    while read(requests, 1) == FORK:
        if has_alarm or not _fork_an_orphan():
            write(replies, FORKED)


def reopen(files: list[tuple[int, str, int]]) -> None:
    """Opens each descriptor's path anew, at its position, which a spare would otherwise share."""
    for descriptor, path, position in files:
        own = os.open(path, os.O_RDONLY)
        os.lseek(own, position, os.SEEK_SET)
        os.dup2(own, descriptor, os.get_inheritable(descriptor))
        os.close(own)


def _fork_an_orphan() -> bool:
    """Forks twice, so that the copy becomes the server's child. True in the copy."""
    middle = fork()
    if middle == 0:
        if fork() == 0:
            return True
        _exit(0)
    waitpid(middle, None, 0)
    return False
