"""Starts a host's Python process.

This module imports little, so that a command can start a host before it loads the rest of the
grader.
"""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, NamedTuple

from grader.model.installation import PACKAGE_FOLDER


class Started(NamedTuple):
    """A host process that is waiting for its `Setup`."""

    process: subprocess.Popen[bytes]
    log: IO[bytes]  # receives what the host prints
    handover: socket.socket | None  # sends the job's pipes to the host, on Linux
    far_end: int | None  # the host's number for that socket


_PROGRAM = (
    "import gc, sys; gc.disable(); sys.path[0] = sys.argv[1];"
    "from grader.runtime.pytest_host.host.main import main; main()"
)
# By the ID of the process that started the host, since only a parent can wait for its child.
_early: dict[int, Started] = {}


def start() -> Started:
    """Returns the host that `started_early` started, or else starts a new host."""
    if os.getpid() in _early:
        return _early.pop(os.getpid())
    log = tempfile.TemporaryFile()  # noqa: SIM115
    ours, theirs = socket.socketpair() if sys.platform == "linux" else (None, None)
    passed = [theirs.fileno()] if theirs else []
    process = subprocess.Popen(
        [sys.executable, "-c", _PROGRAM, os.path.dirname(PACKAGE_FOLDER)],
        pass_fds=passed,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        env=_environment(),
    )
    if theirs:
        theirs.close()
    return Started(process, log, ours, passed[0] if passed else None)


@contextlib.contextmanager
def started_early() -> Iterator[None]:
    """Starts a host now, so that it imports pytest in parallel.

    Kills it on exit if it is unused.
    """
    _early[os.getpid()] = start()
    try:
        yield
    finally:
        if os.getpid() in _early:
            process, log, handover, _ = start()
            with process, log, handover or contextlib.nullcontext():
                process.kill()


def _environment() -> dict[str, str]:
    environment = {**os.environ, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "COLUMNS": "100"}
    environment["OPENBLAS_NUM_THREADS"] = "1"  # each thread would count against the host's memory
    environment["JE_ARROW_MALLOC_CONF"] = "background_thread:false"  # a fork would lose the thread
    for name in ("CI", "BUILD_NUMBER"):  # pytest and Hypothesis behave differently under these
        environment.pop(name, None)
    return environment
