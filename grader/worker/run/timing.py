"""Makes a call whose time is measured."""

from __future__ import annotations

import gc
import sys
import time
from typing import Any

from grader.worker import budget, channel
from grader.worker.run import calls

_ALLOCATIONS_BEFORE_COLLECTING = 1_000_000
# Elsewhere an older Python would overrun its stack.
_DEPTH = 20_000 if sys.platform == "linux" or sys.version_info >= (3, 12) else 2000
_SECONDS_BETWEEN_CALLS = 60


def cases(**arguments: Any) -> None:
    """Does what `calls.cases` does, and then replies with the CPU seconds that it took.

    That figure is used only where nothing measures the job from outside.
    """
    gc.set_threshold(_ALLOCATIONS_BEFORE_COLLECTING)
    if sys.getrecursionlimit() < _DEPTH:  # so that a recursive answer gets to the larger sizes
        sys.setrecursionlimit(_DEPTH)
    start = time.process_time()
    calls.cases(**arguments)
    seconds = time.process_time() - start
    budget.allow(_SECONDS_BETWEEN_CALLS)
    time.sleep(0.0001)  # at which Linux brings the time that others see up to date
    channel.send({"seconds": seconds})
