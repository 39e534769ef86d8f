"""Starts the worker inside the WebAssembly (WASI) Python: `main` once, and `serve` for each job.

That Python has no pipes to the grader. It calls the *host*, the process that runs it, through the
module `wit_world`. So this file routes requests, replies, exits and the CPU clock through the host.
The host's functions carry strings, so bytes travel as Latin-1, one character each.
"""

from __future__ import annotations

import os
import time
from typing import Any

import wit_world

_SIGABRT = 6
_arrived = bytearray()


def main() -> None:
    """Connects the channel to the host, and fills in what WASI does differently."""
    # Patch these before importing the worker's modules, which keep their own references to them.
    vars(os).update(_exit=_exit, abort=lambda: wit_world.end(-_SIGABRT))
    vars(time).update(
        process_time=wit_world.cpu_seconds,
        process_time_ns=lambda: int(wit_world.cpu_seconds() * 1e9),
    )
    from grader.worker.wasi import files

    files.install()
    from grader.worker import channel, job
    from grader.worker.wasi import descriptors, likeness

    vars(channel).update(_read=_read, write=_write, close=lambda _: None)
    job.prepare()
    descriptors.install()
    likeness.install()


def serve() -> None:
    """Performs one job's requests."""
    from grader.worker import job
    from grader.worker.wasi import lacks, likeness

    lacks.watch(wit_world, likeness.renumber)
    # There are no descriptors, since `main` has replaced the channel's reading and writing.
    job.serve(requests=-1, replies=-1)


def _exit(status: int) -> None:
    wit_world.end(status & 0xFF)


def _read(count: int) -> bytearray:
    while len(_arrived) < count:
        _arrived.extend(wit_world.receive().encode("latin-1"))
    data = _arrived[:count]
    del _arrived[:count]
    return data


def _write(_descriptor: int, data: Any) -> int:
    wit_world.send(str(data, "latin-1"))
    return len(data)
