"""Imports a submission once, and forks copies of the process so later checks need not import it.

Such a copy is called a *spare*. `runtime/session/reuse.py` requests `load`, and the grader then
sends single bytes: `FORK` for each spare that it wants, and `GO_ON` to continue with ordinary
requests. A new spare waits in the same loop as the process that it was copied from.

The grader trusts none of this code, and inspects each spare from outside. Forking must leave the
heap unchanged. Otherwise objects' addresses, and so the order of a set, would depend on whether the
import was slow enough for the grader to want a spare.
"""

from __future__ import annotations

import ctypes
import os
from os import _exit, read, write
from signal import ITIMER_PROF, ITIMER_REAL, getitimer, setitimer

from grader.wire.protocol import FORK
from grader.worker import channel, imports

# The answer to `FORK`. The original process sends it, even if no spare could be made.
FORKED = b"\n"
# The C library's `fork` runs no hooks, which would reseed `random` and close the channel.
fork, waitpid = ctypes.PyDLL(None).fork, ctypes.CDLL(None).waitpid


def load(modules: list[str], stuck: list[str], seconds: float) -> None:
    """Imports the modules within `seconds` of CPU, then forks for each `FORK` until `GO_ON`."""
    imports.load_modules(modules, stuck, seconds)
    # Stop the CPU timer that limited the import.
    setitimer(ITIMER_PROF, 0)
    # A fork does not inherit an alarm that student code has set, so a copy would behave
    # differently.
    has_alarm = getitimer(ITIMER_REAL)[0] > 0
    requests, replies = channel.descriptors()
    while read(requests, 1) == FORK:
        if has_alarm or not _fork_an_orphan():
            write(replies, FORKED)


def reopen(files: list[tuple[int, str, int]]) -> None:
    """Reopens files in a spare, given each file's descriptor, path and position.

    A fork shares file positions with its parent, so reading in either would disturb the other.
    """
    for descriptor, path, position in files:
        own = os.open(path, os.O_RDONLY)
        os.lseek(own, position, os.SEEK_SET)
        os.dup2(own, descriptor, os.get_inheritable(descriptor))
        os.close(own)


def _fork_an_orphan() -> bool:
    """Makes a spare. Returns True in the spare, and False in the original process.

    The process forks twice and the middle process exits. The orphaned copy then becomes a child of
    the fork server, which is the process that starts all jobs.
    """
    middle = fork()
    if middle == 0:
        if fork() == 0:
            return True
        _exit(0)
    waitpid(middle, None, 0)
    return False
