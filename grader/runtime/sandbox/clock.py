"""The clock for deadlines. It stands still while this process is suspended, as by Ctrl-Z.

A process isn't told that it was suspended. So a background thread reads the time ten times a
second. If there is a long gap between two readings, and the process used no CPU time in it, the gap
is subtracted.
"""

from __future__ import annotations

import _thread
import os
import time

_BEAT = 0.1
_LONGEST_GAP = 0.5  # a busy machine can keep a thread waiting this long
_heartbeat_pid = 0  # the ID of the process that has the thread; a fork must start its own
# The last reading: the time, the CPU time, and the seconds subtracted so far. It is one tuple, so
# that threads need no lock.
_last_reading = (0.0, 0.0, 0.0)


def now() -> float:
    """Seconds from an arbitrary start. Compare only readings of one process."""
    global _heartbeat_pid, _last_reading
    then, cpu_then, suspended = _last_reading
    moment = time.monotonic()
    if moment - then < _BEAT / 2:  # too soon for a gap, so save the system calls
        return moment - suspended
    cpu = time.process_time()
    gap = (moment - then) - (cpu - cpu_then)
    if _heartbeat_pid != os.getpid():
        _heartbeat_pid = os.getpid()
        _thread.start_new_thread(_beat, ())
    elif gap > _LONGEST_GAP:
        suspended += gap
    _last_reading = (moment, cpu, suspended)
    return moment - suspended


def _beat() -> None:
    while True:
        time.sleep(_BEAT)
        now()
