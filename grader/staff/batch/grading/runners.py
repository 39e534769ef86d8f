"""Where the steps of a batch run."""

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
from grader.staff.batch.grading.steps import Call
from grader.staff.build.cache import cache_key
from grader.staff.pool import Done, Task, parallel_map


class Runner(Protocol):
    """A place where steps run, each with a way to call a Grader."""

    def map(
        self, step: Callable[[Call, Task], Done], tasks: Iterable[Task]
    ) -> Generator[tuple[Task, Done | Fault]]:
        """Yields each task with its answer as it ends. Close the generator to stop."""

    def settings(self) -> list[str]:
        """Each distinct `setting_of` the places where it grades, in order."""

    def close(self) -> None:
        """Lets go of whatever the steps ran on."""


def setting_of(method: str) -> str:
    """A digest of all here that can change a score, other than the suite and the submission."""
    system = platform.system(), platform.release(), platform.machine()
    variables = [os.environ.get(name) for name in ("LD_LIBRARY_PATH", "PYTHONPATH", "TZ")]
    limits: list[int] = []
    if sys.platform != "win32":
        import resource

        kinds = ("AS", "CPU", "DATA", "FSIZE", "NOFILE", "STACK")
        limits += [resource.getrlimit(getattr(resource, f"RLIMIT_{kind}"))[1] for kind in kinds]
    return cache_key(repr((method, system, variables, limits)))


class Local:
    """Runs steps in processes on this machine."""

    def __init__(self, suite: Suite, method: str, processes: int) -> None:
        # Staff's own predicate may be stuck in C on a student's value, where no timer reaches.
        patience = 2 * suite.settings.limits.total_seconds * open_sandbox(method).slowdown + 5
        self._method = method
        self._where = suite, method, processes, patience

    def map(
        self, step: Callable[[Call, Task], Done], tasks: Iterable[Task]
    ) -> Generator[tuple[Task, Done | Fault]]:
        """Yields each task with its answer as it ends."""
        return parallel_map(partial(_beside_grader, step), tasks, *self._where)

    def settings(self) -> list[str]:
        """This machine's setting."""
        return [setting_of(self._method)]

    def close(self) -> None:
        """Does nothing, since the processes end with each `map`."""


def _beside_grader(step: Callable[[Call, Any], Done], grader: Grader, task: Any) -> Done:
    return step(lambda work, argument: work(grader, argument), task)
