"""Makes `multiprocessing` and joblib work in a confined job.

A job has no /dev/shm and no /proc, and can bind no socket.
"""

from __future__ import annotations

import _multiprocessing
import contextlib
import ctypes
import mmap
import os
from typing import Any

from grader.worker import chance, import_hooks
from grader.worker.platform import managers

_SEMAPHORE_BYTES = 64
_Named: Any = _multiprocessing.SemLock


class _InPage(_Named):  # type: ignore[misc]
    """A semaphore that owns its page of shared memory, so that both are freed together."""

    page: mmap.mmap
    name: str | None = None  # joblib unlinks the name that it asked for


class _Unnamed:
    """Replaces `SemLock`, which needs /dev/shm, with a semaphore in anonymous shared memory."""

    SEM_VALUE_MAX = _Named.SEM_VALUE_MAX

    def __new__(cls, kind: int, value: int, most: int, name: str, unlink: bool) -> Any:
        page = mmap.mmap(-1, _SEMAPHORE_BYTES)
        address = ctypes.addressof(ctypes.c_char.from_buffer(page))
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(address), 1, value)
        semaphore = _InPage._rebuild(address, kind, most, None)
        semaphore.page, semaphore.name = page, None if unlink else name
        return semaphore


def enable(multiprocessing: Any) -> None:
    """Patches `multiprocessing` just after its import. Every start method then forks."""
    os.register_at_fork(before=managers.make_rendezvous, after_in_parent=chance.part_from_child)
    vars(_multiprocessing)["SemLock"] = _Unnamed
    import_hooks.after_import("multiprocessing.managers", managers.enable)
    import_hooks.after_import("multiprocessing.heap", _avoid_shared_memory_folder)
    forking = multiprocessing.get_context("fork")
    multiprocessing.context._concrete_contexts.update(spawn=forking, forkserver=forking)
    multiprocessing.context._default_context._default_context = forking


def _avoid_shared_memory_folder(heap: Any) -> None:
    heap.Arena._dir_candidates = []


def adapt_joblib(joblib: Any) -> None:
    """Makes joblib's workers fork too, since only a fork inherits an unnamed semaphore."""
    from multiprocessing.context import ForkProcess

    with contextlib.suppress(AttributeError):  # an older joblib lacks `default_parallel_config`
        loky = joblib.externals.loky
        loky.backend.process.LokyProcess._Popen = staticmethod(ForkProcess._Popen)
        # The resource tracker is an extra process that cleans up, which the sandbox does anyway.
        tracker = loky.backend.resource_tracker
        tracker.register = tracker.unregister = tracker.maybe_unlink = lambda *_: None
        tracker._resource_tracker.maybe_unlink = tracker.maybe_unlink
        # These would look in /proc, or run programs that do.
        loky.backend.context.physical_cores_cache = os.cpu_count()
        vars(loky.process_executor).update(_USE_PSUTIL=False, kill_process_tree=_kill)
        # A large array would reach the workers as a file, and a job's files are limited in size.
        vars(joblib.parallel.default_parallel_config["max_nbytes"]).update(default_value=None)


def _kill(process: Any) -> None:
    process.kill()
    process.join()
