"""Makes `multiprocessing` work in a confined job, which has no /dev/shm and can bind no socket."""

from __future__ import annotations

import _multiprocessing
import ctypes
import mmap
import multiprocessing
import multiprocessing.heap
import os
from typing import Any

from grader.worker import managers, setup

_CORES = 2  # a pool with a process for each core of a large machine would pass the job's limits
_SEMAPHORE_BYTES = 64
_Named: Any = _multiprocessing.SemLock
_pages: list[mmap.mmap] = []


class _Unnamed:
    """Gives a semaphore in shared memory, which forked processes inherit."""

    SEM_VALUE_MAX = _Named.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
        _pages.append(page := mmap.mmap(-1, _SEMAPHORE_BYTES))
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        return _Named._rebuild(address, kind, most, None)


def enable() -> None:
    os.register_at_fork(after_in_parent=setup.part_from_child)
    vars(_multiprocessing)["SemLock"] = _Unnamed
    vars(os).update(cpu_count=lambda: _CORES, process_cpu_count=lambda: _CORES)
    managers.enable()
    heap: Any = multiprocessing.heap
    heap.Arena._dir_candidates = []
    contexts: Any = multiprocessing.context
    contexts._concrete_contexts.update(
        dict.fromkeys(("spawn", "forkserver"), multiprocessing.get_context("fork"))
    )
    contexts._default_context._default_context = multiprocessing.get_context("fork")
