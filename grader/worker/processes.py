"""Makes `multiprocessing` work in a confined job, which has no /dev/shm and can bind no socket."""

from __future__ import annotations

import _multiprocessing
import ctypes
import mmap
import os
from typing import Any

from grader.worker import chance, import_hooks, managers

_SEMAPHORE_BYTES = 64
_Named: Any = _multiprocessing.SemLock


class _InPage(_Named):  # type: ignore[misc]
    """A semaphore that owns its page, so that no shared memory outlives it."""

    page: mmap.mmap


class _Unnamed:
    """Gives a semaphore in shared memory, which forked processes inherit."""

    SEM_VALUE_MAX = _Named.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
        page = mmap.mmap(-1, _SEMAPHORE_BYTES)
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        semaphore = _InPage._rebuild(address, kind, most, None)
        semaphore.page = page
        return semaphore


def enable(multiprocessing: Any) -> None:
    """Adapts the package, which has just been imported. Every way to start a process will fork."""
    os.register_at_fork(before=managers.make_doors, after_in_parent=chance.part_from_child)
    vars(_multiprocessing)["SemLock"] = _Unnamed
    import_hooks.after_import("multiprocessing.managers", managers.enable)
    import_hooks.after_import("multiprocessing.heap", _avoid_shared_memory_folder)
    forking = multiprocessing.get_context("fork")
    multiprocessing.context._concrete_contexts.update(spawn=forking, forkserver=forking)
    multiprocessing.context._default_context._default_context = forking


def _avoid_shared_memory_folder(heap: Any) -> None:
    heap.Arena._dir_candidates = []
