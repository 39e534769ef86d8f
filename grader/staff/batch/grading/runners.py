"""The `Runner` interface, which runs a batch's work in parallel, and its local implementation.

`grader batch` grades a class by mapping a *step*, such as `Pipeline.grade`, over *tasks*, such as
the submissions' indices. A step reads and writes files itself, but grades through the `Call` that
it is given: `call(function, argument)` runs `function(grader, argument)` wherever the Grader is.
For `Local`, that is the same process. For `cluster.Cluster`, it is another machine. `method` names
the kind of sandbox.
"""

from __future__ import annotations

import os
import platform
import sys
from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any, Protocol

from grader.model.errors import Fault
from grader.runtime.engine import Grader
from grader.runtime.sandbox import open_sandbox
from grader.runtime.suite import Suite
from grader.staff.batch.grading.pipeline import Call
from grader.staff.build.cache import cache_key
from grader.staff.pool import Done, Task, parallel_map


class Runner(Protocol):
    """Runs a method of `Pipeline` on many tasks, and gives each a way to use a Grader."""

    def map(
        self, step: Callable[[Call, Task], Done], tasks: Iterable[Task]
    ) -> Generator[tuple[Task, Done | Fault]]:
        """Yields each task with its result as it finishes. Close the generator to stop early."""

    def settings(self) -> list[str]:
        """The distinct values of `setting_of` on the machines that grade, sorted."""

    def close(self) -> None:
        """Releases the processes or the connection."""


def setting_of(method: str) -> str:
    """A digest of everything about this machine that can change a score. Cached results use it."""
    system = platform.system(), platform.release(), platform.machine()
    variables = [os.environ.get(name) for name in ("LD_LIBRARY_PATH", "PYTHONPATH", "TZ")]
    limits: list[int] = []
    if sys.platform != "win32":
        import resource

        # The hard limits on memory, CPU time, file size, open files and stack, which jobs inherit.
        kinds = ("AS", "CPU", "DATA", "FSIZE", "NOFILE", "STACK")
        limits += [resource.getrlimit(getattr(resource, f"RLIMIT_{kind}"))[1] for kind in kinds]
    return cache_key(repr((method, system, variables, limits)))


class Local:
    """A `Runner` that uses a pool of processes on this machine."""

    def __init__(self, suite: Suite, method: str, processes: int) -> None:
        # The pool kills a process after this long. Staff's predicate may be stuck in C code on a
        # student's value, where no timer can interrupt it.
        timeout = 2 * suite.settings.limits.total_seconds * open_sandbox(method).slowdown + 5
        self._method = method
        self._where = suite, method, processes, timeout

    def map(
        self, step: Callable[[Call, Task], Done], tasks: Iterable[Task]
    ) -> Generator[tuple[Task, Done | Fault]]:
        """Yields each task with its result as it finishes."""
        return parallel_map(partial(_beside_grader, step), tasks, *self._where)

    def settings(self) -> list[str]:
        """This machine's setting."""
        return [setting_of(self._method)]

    def close(self) -> None:
        """Does nothing, since the processes end with each `map`."""


def _beside_grader(step: Callable[[Call, Any], Done], grader: Grader, task: Any) -> Done:
    """Runs a step in a process of the pool, with a `Call` that uses that process's Grader."""
    return step(lambda work, argument: work(grader, argument), task)
