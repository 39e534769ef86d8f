"""Spreads the recording of a suite's checks over the cores, once the first checks prove slow.

A quick build stays in one process, because each further process has to start a sandbox.
"""

from __future__ import annotations

import multiprocessing
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing

from grader.model import progress
from grader.model.errors import Fault
from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.staff.pool import Done, core_count, parallel_map

# Workers start if the remaining checks would take this many seconds at the pace so far. The figure
# is doubled for an assignment with packages, which each worker's sandbox has to import.
_SLOW_SECONDS = 2.5
_MOST_PROCESSES = 4


def for_each_check(
    work: Callable[[Grader, Check], Done], checks: list[Check], grader: Grader
) -> list[Done]:
    """What `work` returns for each check, in the order of the checks.

    `work` may run in a forked copy of this process, so only its return value is sure to be kept.
    """
    start, slow = time.monotonic(), _SLOW_SECONDS * (2 if grader.suite.settings.packages else 1)
    processes = min(core_count(), _MOST_PROCESSES) if _may_fork(grader) else 1
    done: list[Done] = []
    left = list(checks)
    for _ in progress.in_turn("Recording", checks, lambda check: check.name):
        is_slow = done and (time.monotonic() - start) / len(done) * len(left) > slow
        if is_slow and min(processes, len(left)) > 1:
            break
        done.append(work(grader, left.pop(0)))
    grader.close()  # its sandbox starts again if it is needed
    with closing(parallel_map(work, left, grader.suite, grader.sandbox.method, processes)) as pairs:
        answers = {c.name: answer for c, answer in progress.as_done("Recording", pairs, len(left))}
    # Work that broke in a worker is repeated here, so that it raises its own error.
    return done + [
        work(grader, check) if isinstance(answer := answers[check.name], Fault) else answer
        for check in left
    ]


def _may_fork(grader: Grader) -> bool:
    """Whether workers are safe to start, and can record this suite's checks apart.

    A script may build through the API. Only on Linux does a worker start without importing that
    script again, and even there the script must have no threads and be no daemon. A notebook's
    checks stay together, since each goes on from the cells that ran for the check before it.
    """
    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    has_cells = grader.reference_session().loader.stepped
    return sys.platform == "linux" and is_alone and not has_cells
