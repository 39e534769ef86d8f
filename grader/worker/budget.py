"""Ends a job when its CPU time is up, and says where it was.

This is for the message. Code that evades it is stopped from outside a moment later.
"""

from __future__ import annotations

import _thread
import signal
import sys
import time
from types import FrameType

from grader.worker import channel, tracebacks

IDLE_FACTOR = 2
_TICK = 0.05
_deadline: tuple[float, float, int] | None = None  # seconds, and CPU time and ticks at their start
_ticks = 0  # counted, since a clock would go on while the process is suspended
_by_signal = False


def watch_by_signal() -> None:
    """Enforces budgets with a CPU timer."""
    global _by_signal
    _by_signal = True
    signal.signal(signal.SIGPROF, lambda _, frame: _stop("time", frame))


def watch_by_thread() -> None:
    """Enforces budgets with a thread, which needs no signals and also notices sleep."""
    _thread.start_new_thread(_watch, (_thread.get_ident(),))


def allow(seconds: float) -> None:
    """Starts a new CPU budget."""
    global _deadline
    if _by_signal:
        signal.setitimer(signal.ITIMER_PROF, seconds)
    else:
        _deadline = seconds, time.process_time(), _ticks


def _watch(main_thread: int) -> None:
    global _ticks
    while True:
        time.sleep(_TICK)
        _ticks += 1
        if _deadline:
            seconds, cpu_start, first_tick = _deadline
            used, passed = time.process_time() - cpu_start, (_ticks - first_tick) * _TICK
            if used > seconds:
                _stop("time", sys._current_frames().get(main_thread))
            if passed > seconds * IDLE_FACTOR + 1 and used < passed / 50:
                _stop("idle", None)


def _stop(why: str, frame: FrameType | None) -> None:
    try:
        channel.send(
            {"stopped": why, "frames": tracebacks.stack(frame), **tracebacks.observations()}
        )
    finally:
        channel.finish()
