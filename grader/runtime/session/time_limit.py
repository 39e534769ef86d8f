"""Limits for staff's code while it holds a student's value, such as a list with a cycle."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
import time
from collections.abc import Iterator

from grader.model.results import Failure

_TICK = 0.25
_lock = threading.Lock()
_deadlines: dict[int, float] = {}
_watched_process = 0
_ends_process = False
_PATIENCE = 2  # a process that can't be interrupted is ended at this many times its limit


class Overran(BaseException):
    """The time is up. This is no `Exception`, so that a predicate's `except` can't swallow it."""


TRAPPED = (Overran, MemoryError, RecursionError)
UNCHECKABLE = Failure(
    "The result could not be checked in time. Is it huge, or does it loop back?", kind="stopped"
)


def end_process_when_stuck() -> None:
    """From now on, code that goes on long after its limit ends this process.

    No exception reaches a loop inside a builtin, such as `sum(range(10**12))`. This is for a
    process whose parent reports its end.
    """
    global _ends_process
    _ends_process = True


@contextlib.contextmanager
def time_limit(seconds: float, memory_mb: int = 0) -> Iterator[None]:
    """Raises Overran past that much CPU time, and MemoryError past that much more memory."""
    has_timer = (
        hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    )
    timer = _by_signal if has_timer else _by_thread
    with _memory_limit(memory_mb) if memory_mb else contextlib.nullcontext(), timer(seconds):
        yield


@contextlib.contextmanager
def _memory_limit(megabytes: int) -> Iterator[None]:
    try:
        import resource

        with open("/proc/self/statm", "rb", buffering=0) as sizes:
            most = int(sizes.read(100).split()[0]) * resource.getpagesize() + (megabytes << 20)
        soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    except (ImportError, OSError):  # not Linux
        megabytes = 0
    if not megabytes or 0 <= soft < most:
        yield
        return
    # A predicate may import NumPy, which would reserve memory for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    resource.setrlimit(resource.RLIMIT_AS, (most, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


@contextlib.contextmanager
def _by_signal(seconds: float) -> Iterator[None]:
    """Unlike a thread, a signal also interrupts regular expressions and huge arithmetic."""
    signal.signal(signal.SIGVTALRM, _overran)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    if _ends_process:
        signal.setitimer(signal.ITIMER_PROF, seconds * _PATIENCE)  # its signal has no handler
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if _ends_process:
            signal.setitimer(signal.ITIMER_PROF, 0)


def _overran(*_: object) -> None:
    raise Overran


@contextlib.contextmanager
def _by_thread(seconds: float) -> Iterator[None]:
    global _watched_process, _lock
    if _watched_process != os.getpid():
        _watched_process, _lock = os.getpid(), threading.Lock()
        _deadlines.clear()
        threading.Thread(target=_watch, daemon=True).start()
    thread = threading.get_ident()
    _deadlines[thread] = time.process_time() + seconds
    try:
        yield
    finally:
        with _lock:
            _deadlines.pop(thread, None)


def _watch() -> None:
    while True:
        time.sleep(_TICK)
        with _lock:
            for thread, deadline in list(_deadlines.items()):
                if time.process_time() > deadline:
                    import ctypes

                    del _deadlines[thread]
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(thread), ctypes.py_object(Overran)
                    )
