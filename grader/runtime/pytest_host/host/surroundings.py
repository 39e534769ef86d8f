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
# The functions of `os` that change what `_read_kernel_state` reads.
_CHANGERS = {"chdir", "fchdir", "dup2", "putenv", "unsetenv"}


class Surroundings:
    """Remembers the host's state before any test ran, to find what a test has changed."""

    def __init__(self, job: RelayedJob) -> None:
        self._job = job
        self._output = os.fstat(1)
        self._argv = list(sys.argv)
        self._recursion_limit = sys.getrecursionlimit()
        self._environment = dict(os.environ)
        self._kernel_state: dict[str, Any] = {}  # empty if it has to be read again
        self.seeded: set[Any] = set()  # the modules whose `seed` a test has just called
        for name in _CHANGERS & vars(os).keys():
            setattr(os, name, self._noticing(getattr(os, name)))
        for library in filter(None, [random, sys.modules.get("numpy.random")]):
            self._notice_seeds(library)
        chance.when_numpy_loads.append(self._notice_seeds)

    def now(self) -> dict[str, Any]:
        """The current state, in the form that `grader.worker.remote.acting.act` takes."""
        # A plain dict in place of `os.environ` changes unnoticed.
        if not self._kernel_state or isinstance(os.environ, dict):
            self._kernel_state = self._read_kernel_state()
        return {
            **self._kernel_state,
            "stdin": object.__hash__(sys.stdin),  # unlike `id`, this calls no audit hook
            "argv": None if sys.argv == self._argv else list(map(str, sys.argv)),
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

    def _noticing(self, change: Callable[..., Any]) -> Callable[..., Any]:
        """Wraps one of `_CHANGERS`. That costs far less than reading the state for each call."""

        @functools.wraps(change)
        def noticed(*arguments: Any, **keywords: Any) -> Any:
            name = arguments[0] if change.__name__.endswith("env") else ""
            if not os.fsdecode(name).startswith(_PYTEST_PREFIXES):
                self._kernel_state = {}
            return change(*arguments, **keywords)

        return noticed

    def _read_kernel_state(self) -> dict[str, Any]:
        """Of the environment, only a test's changes are sent. The rest may hold secrets."""
        folder = os.getcwd()
        return {
            "captures_descriptors": not os.path.samestat(os.fstat(1), self._output),
            "folder": folder if folder.startswith(self._job.folder) else self._job.folder,
            "environment": {
                name: os.environ.get(name)
                for name in self._environment.keys() | os.environ.keys()
                if os.environ.get(name) != self._environment.get(name)
                and not name.startswith(_PYTEST_PREFIXES)
            },
        }

    def _notice_seeds(self, library: Any) -> None:
        seed = library.seed

        @functools.wraps(seed)
        def noticed(*arguments: Any, **keywords: Any) -> None:
            seed(*arguments, **keywords)
            if self._job.may_use_random:
                self.seeded.add(library)

        library.seed = noticed
