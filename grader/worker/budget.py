"""Ends a job when its CPU time (its *budget*) is used up, and reports where the code was.

The worker calls `allow(seconds)` before it runs student code. The process starts a timer signal
(`watch_by_signal`), a polling thread (`watch_by_thread`) or both. This limit
exists to give the student a line number. Code that evades it is stopped from outside the sandbox a
moment later.

The timer can also detect a *hang*: one call that stays in a `while` loop from halfway through the
budget to its end. If the same function hangs in a later job, it is stopped after a tenth of the
budget, so that one endless loop does not cost every check its full time.
"""

from __future__ import annotations

import _thread
import signal
import sys
import time
from time import process_time
from types import FrameType
from typing import NoReturn

from grader.wire.limits import IDLE_FACTOR
from grader.worker import channel, hangs, tracebacks

# The seconds between the polling thread's looks at the budget.
_TICK = 0.05
# For the thread: the budget's seconds, and the CPU time and tick count when the budget began.
_deadline: tuple[float, float, int] | None = None
# Real time is counted in ticks, since a clock would run on while the process is suspended.
_ticks = 0
_by_signal = False
# The fraction of a budget after which a function that has hung before is stopped.
_EARLY_SHARE = 0.1
# The seconds that each function used up when it hung. None while hangs are not being detected.
_known_hangs: dict[str, float] | None = None
# For the timer: the budget's seconds, and the CPU time when the budget began.
_seconds = _cpu_start = 0.0
# The fractions of the budget at which the timer has yet to fire, such as [0.5, 1].
_shares: list[float] = []


def watch_by_signal() -> None:
    """Enforces budgets with a CPU timer."""
    global _by_signal
    _by_signal = True
    signal.signal(signal.SIGPROF, _on_timer)


def watch_for_hangs(known: dict[str, float], own_files: list[str]) -> None:
    """Makes a timeout name the function that hung, and stops `known` functions early.

    `known` has the seconds that each function used up before. A longer budget than that is never
    cut short, since staff expect more work in it. `own_files` are the student's files.
    """
    global _known_hangs
    _known_hangs, hangs.own_files = known, own_files


def watch_by_thread() -> None:
    """Enforces budgets with a thread, which needs no signals and also notices sleep."""
    _thread.start_new_thread(_watch, (_thread.get_ident(),))


def allow(seconds: float) -> None:
    """Starts a new CPU budget."""
    global _deadline, _seconds, _cpu_start, _shares
    _deadline = seconds, process_time(), _ticks
    if not _by_signal:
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
    """Handles the timer's signal, and sets the timer for the next fraction of the budget.

    There are two limits: the early limit and the full budget. Halfway to each, the calls in
    progress are marked. A call that is still marked at the limit has run the whole time since.
    """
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
    """Runs in the polling thread, and stops the job when the main thread exceeds its budget."""
    global _ticks
    while True:
        time.sleep(_TICK)
        _ticks += 1
        if _deadline:
            seconds, cpu_start, first_tick = _deadline
            used, passed = process_time() - cpu_start, (_ticks - first_tick) * _TICK
            if used > seconds and not _by_signal:
                stop("time", sys._current_frames().get(main_thread))
            # Code that used under 2% of the time that passed is waiting, and not just slow.
            if passed > seconds * IDLE_FACTOR + 1 and used < passed / 50:
                stop("idle", sys._current_frames().get(main_thread))


def stop(why: str, frame: FrameType | None, **details: object) -> NoReturn:
    """Ends the job. Reports the limit that was passed (`why`, such as "time") and the stack."""
    try:
        frames = tracebacks.stack(frame)
        channel.send({"stopped": why, "frames": frames, **details, **tracebacks.observations()})
    finally:
        channel.finish()
