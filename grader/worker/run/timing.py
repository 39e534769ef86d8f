"""Runs a student's function for a check that measures speed.

The grader requests `run` in place of `trials.run`, which makes the calls and replies with their
results. This wrapper makes the timing fairer, and adds a last reply such as `{"seconds": 0.2}`.
"""

from __future__ import annotations

import gc
import sys
import time
from typing import Any

from grader.worker import budget, channel
from grader.worker.run import trials

# Garbage collection is made rare, since its pauses would distort the times.
_ALLOCATIONS_BEFORE_COLLECTING = 1_000_000
# The least recursion limit. Outside Linux, a Python before 3.12 would overflow its C stack at
# 20,000.
_DEPTH = 20_000 if sys.platform == "linux" or sys.version_info >= (3, 12) else 2000
_SECONDS_BETWEEN_CALLS = 60
_set_limit = sys.setrecursionlimit


def run(**arguments: Any) -> None:
    """Does what `trials.run` does, and then replies with the CPU seconds that it took.

    That figure is used only where nothing measures the job from outside.
    """
    gc.set_threshold(_ALLOCATIONS_BEFORE_COLLECTING)
    # A recursive answer has to get to the larger sizes, so its own limit can only be a higher one.
    vars(sys)["setrecursionlimit"] = lambda limit: _set_limit(max(limit, _DEPTH))
    sys.setrecursionlimit(sys.getrecursionlimit())
    start = time.process_time()
    trials.run(**arguments)
    seconds = time.process_time() - start
    budget.allow(_SECONDS_BETWEEN_CALLS)
    # Sleeping makes Linux update the CPU time that the grader reads from outside.
    time.sleep(0.0001)
    channel.send({"seconds": seconds})
