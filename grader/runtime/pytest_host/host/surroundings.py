"""Tracks the process state that a test may change, so that the job can copy the changes.

A test may change the working folder, `sys.argv`, environment variables or the random seed. It
expects the student's code to see that, as if both ran in one process.
"""

from __future__ import annotations

import functools
import os
import random
import sys
from binascii import crc32
from collections.abc import Callable
from typing import Any

from grader.runtime.pytest_host.host.relayed_job import RelayedJob
from grader.worker import chance

_PYTEST_PREFIXES = ("PYTEST_", "_PYTEST")


class Surroundings:
    """Remembers the host's state before any test ran, to find what a test has changed."""

    def __init__(self, job: RelayedJob) -> None:
        self._job = job
        self._output = os.fstat(1)
        self._argv = list(sys.argv)
        self._recursion_limit = sys.getrecursionlimit()
        self._environment = dict(os.environ)
        self._changes: dict[str, str | None] = {}
        self._is_stale = False
        self.seeded: set[Any] = set()  # the modules whose `seed` a test has just called
        vars(os).update(putenv=self._noticing(os.putenv), unsetenv=self._noticing(os.unsetenv))
        for library in filter(None, [random, sys.modules.get("numpy.random")]):
            self._notice_seeds(library)
        chance.when_numpy_loads.append(self._notice_seeds)

    def now(self) -> dict[str, Any]:
        """The current state, in the form that `grader.worker.remote.acting.act` takes."""
        folder = os.getcwd()
        return {
            "stdin": id(sys.stdin),
            "captures_descriptors": not os.path.samestat(os.fstat(1), self._output),
            "folder": folder if folder.startswith(self._job.folder) else self._job.folder,
            "argv": None if sys.argv == self._argv else list(map(str, sys.argv)),
            "environment": self._changed_variables(),
            "recursion_limit": sys.getrecursionlimit() - self._recursion_limit,
        }

    def pass_on_seed(self) -> None:
        """If the test has called `seed`, sends the generator's state to the job."""
        for library in sorted(self.seeded, key=lambda library: library is random):
            state = random.getstate() if library is random else library.get_state()
            plain = tuple(part.tolist() if hasattr(part, "tolist") else part for part in state)
            self._job.request("remote.acting.follow_seed", library=library.__name__, state=plain)
        self.seeded.clear()

    def begin(self, identity: str) -> None:
        """Seeds the job for a test.

        The job gets a hash of the test's id. That hides the id, and gives other numbers than the
        test's own.
        """
        self.seeded.clear()
        if self._job.may_use_random:
            self._job.request("chance.begin", identity=identity and hex(crc32(identity.encode())))

    def _noticing(self, change: Callable[..., None]) -> Callable[..., None]:
        """Wraps a function by which `os.environ` changes a variable.

        An audit hook would do too, but would be called several times for each call of a stand-in.
        """

        def noticed(name: str | bytes, *value: str | bytes) -> None:
            self._is_stale |= not os.fsdecode(name).startswith(_PYTEST_PREFIXES)
            change(name, *value)

        return noticed

    def _changed_variables(self) -> dict[str, str | None]:
        """The environment variables that a test has changed. The host's others may hold secrets."""
        is_replaced = isinstance(os.environ, dict)  # a plain dict changes unnoticed
        if self._is_stale or is_replaced:
            self._is_stale = is_replaced
            self._changes = {
                name: os.environ.get(name)
                for name in self._environment.keys() | os.environ.keys()
                if os.environ.get(name) != self._environment.get(name)
                and not name.startswith(_PYTEST_PREFIXES)
            }
        return self._changes

    def _notice_seeds(self, library: Any) -> None:
        seed = library.seed

        @functools.wraps(seed)
        def noticed(*arguments: Any, **keywords: Any) -> None:
            seed(*arguments, **keywords)
            if self._job.may_use_random:
                self.seeded.add(library)

        library.seed = noticed
