"""The clock for deadlines. It stands still while this process is suspended, as by Ctrl-Z.

No signal tells a process that it is being stopped. So a thread looks at the time often, and a long
gap between two looks, in which the process did no work either, is left out.
"""

from __future__ import annotations

import _thread
import os
import time

_BEAT = 0.1
_LONGEST_GAP = 0.5  # a busy machine can keep a thread waiting this long
_beating_in = 0  # the process that has the thread, which a fork doesn't copy
# The time, the CPU time, and the seconds left out so far. One value, so threads need no lock.
_last_look = (0.0, 0.0, 0.0)


def now() -> float:
    """Seconds from an arbitrary start. Compare only readings of one process."""
    global _beating_in, _last_look
    then, cpu_then, left_out = _last_look
    moment, cpu = time.monotonic(), time.process_time()
    gap = (moment - then) - (cpu - cpu_then)
    if _beating_in != os.getpid():
        _beating_in = os.getpid()
        _thread.start_new_thread(_beat, ())
    elif gap > _LONGEST_GAP:
        left_out += gap
    _last_look = (moment, cpu, left_out)
    return moment - left_out


def _beat() -> None:
    while True:
        time.sleep(_BEAT)
        now()
