"""Ends a job when its CPU time is up, and says where it was.

This is for the message. Code that evades it is stopped from outside a moment later.
"""

from __future__ import annotations

import _thread
import contextlib
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

from grader.worker import channel, tracebacks

IDLE_FACTOR = 2
_TICK = 0.05
_deadline: tuple[float, float, int] | None = None  # seconds, and CPU time and ticks at their start
_ticks = 0  # counted, since a clock would go on while the process is suspended
_by_signal = False
_MOMENT = 0.1
_look: Callable[[FrameType], None] | None = None
_seconds_after_look = 0.0


def watch_by_signal() -> None:
    """Enforces budgets with a CPU timer."""
    global _by_signal
    _by_signal = True
    signal.signal(signal.SIGPROF, _on_timer)


def look_early(look: Callable[[FrameType], None]) -> None:
    """Has `look` called with the running frame, a moment into each budget that a timer enforces."""
    global _look
    _look = look


def watch_by_thread() -> None:
    """Enforces budgets with a thread, which needs no signals and also notices sleep."""
    _thread.start_new_thread(_watch, (_thread.get_ident(),))


def allow(seconds: float) -> None:
    """Starts a new CPU budget."""
    global _deadline, _seconds_after_look
    if _by_signal:
        _seconds_after_look = seconds - _MOMENT if _look and seconds > 2 * _MOMENT else 0.0
        signal.setitimer(signal.ITIMER_PROF, _MOMENT if _seconds_after_look else seconds)
    else:
        _deadline = seconds, time.process_time(), _ticks


def cancel() -> None:
    """Ends the budget, while the job waits for another check."""
    global _deadline
    _deadline = None
    if _by_signal:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _on_timer(_: int, frame: FrameType | None) -> None:
    global _seconds_after_look
    if not _seconds_after_look:
        return stop("time", frame)
    signal.setitimer(signal.ITIMER_PROF, _seconds_after_look)
    _seconds_after_look = 0.0
    if _look and frame:
        with contextlib.suppress(Exception):  # which must not reach the student's code
            _look(frame)


def _watch(main_thread: int) -> None:
    global _ticks
    while True:
        time.sleep(_TICK)
        _ticks += 1
        if _deadline:
            seconds, cpu_start, first_tick = _deadline
            used, passed = time.process_time() - cpu_start, (_ticks - first_tick) * _TICK
            if used > seconds:
                stop("time", sys._current_frames().get(main_thread))
            if passed > seconds * IDLE_FACTOR + 1 and used < passed / 50:
                stop("idle", None)


def stop(why: str, frame: FrameType | None) -> None:
    """Ends the job for passing the limit `why`, at this frame."""
    try:
        channel.send(
            {"stopped": why, "frames": tracebacks.stack(frame), **tracebacks.observations()}
        )
    finally:
        channel.finish()
