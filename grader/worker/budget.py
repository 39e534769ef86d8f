"""Ends a job when its CPU time is up, and says where it was.

This limit only gives the student a line number. Code that evades it is stopped from outside the
sandbox a moment later.
"""

from __future__ import annotations

import _thread
import signal
import sys
import time
from time import process_time
from types import FrameType
from typing import NoReturn

from grader.worker import channel, hangs, tracebacks

IDLE_FACTOR = 2
_TICK = 0.05
_deadline: tuple[float, float, int] | None = None  # seconds, and CPU time and ticks at their start
_ticks = 0  # counted, since a clock would go on while the process is suspended
_by_signal = False
_EARLY_SHARE = 0.1  # of a budget, after which a function that has hung before is stopped
_known_hangs: dict[str, float] | None = None
_seconds = _cpu_start = 0.0  # of the budget that the timer enforces
_shares: list[float] = []  # of that budget, at which the timer has yet to fire


def watch_by_signal() -> None:
    """Enforces budgets with a CPU timer."""
    global _by_signal
    _by_signal = True
    signal.signal(signal.SIGPROF, _on_timer)


def watch_for_hangs(known: dict[str, float], own_files: list[str]) -> None:
    """From now on, a timeout names the function that hung, and a `known` one is stopped early.

    `known` has the seconds that each function used up. A longer budget is never cut short, since
    staff expect more work in it.
    """
    global _known_hangs
    _known_hangs, hangs.own_files = known, own_files


def watch_by_thread() -> None:
    """Enforces budgets with a thread, which needs no signals and also notices sleep."""
    _thread.start_new_thread(_watch, (_thread.get_ident(),))


def allow(seconds: float) -> None:
    """Starts a new CPU budget."""
    global _deadline, _seconds, _cpu_start, _shares
    if not _by_signal:
        _deadline = seconds, process_time(), _ticks
        return
    _seconds, _cpu_start = seconds, process_time()
    _shares = [1] if _known_hangs is None else [0.5, 1]
    if _known_hangs:
        _shares = [_EARLY_SHARE / 2, _EARLY_SHARE, *_shares]
    signal.setitimer(signal.ITIMER_PROF, seconds * _shares[0])


def cancel() -> None:
    """Ends the budget, while the job waits for another check."""
    global _deadline
    _deadline = None
    if _by_signal:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _on_timer(_: int, frame: FrameType | None) -> None:
    """Marks the calls in progress halfway to each limit, and sees at the limit which remain."""
    share = _shares.pop(0) if _shares else 1
    if share == 1:
        stop("time", frame, hang=hangs.hanging_function(frame))
    if share != _EARLY_SHARE:
        hangs.mark_calls(frame)
    elif _known_hangs and _known_hangs.get(hangs.hanging_function(frame), 0) >= _seconds:
        stop("time", frame, is_cut_short=True)
    seconds_left = _cpu_start + _seconds * _shares[0] - process_time()
    signal.setitimer(signal.ITIMER_PROF, max(seconds_left, 0.001))


def _watch(main_thread: int) -> None:
    global _ticks
    while True:
        time.sleep(_TICK)
        _ticks += 1
        if _deadline:
            seconds, cpu_start, first_tick = _deadline
            used, passed = process_time() - cpu_start, (_ticks - first_tick) * _TICK
            if used > seconds:
                stop("time", sys._current_frames().get(main_thread))
            if passed > seconds * IDLE_FACTOR + 1 and used < passed / 50:
                stop("idle", None)


def stop(why: str, frame: FrameType | None, **details: object) -> NoReturn:
    """Ends the job for passing the limit `why`, at this frame."""
    try:
        frames = tracebacks.stack(frame)
        channel.send({"stopped": why, "frames": frames, **details, **tracebacks.observations()})
    finally:
        channel.finish()
