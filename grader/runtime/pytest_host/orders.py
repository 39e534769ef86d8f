"""What the grader and the host tell each other, and the pipe that carries it."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, field
from typing import IO, Any

from grader.model.materials import Materials
from grader.model.records import Files

SHARED = ""
"""Stands beside the tests' ids for imports and fixtures, which any test may need first."""


@dataclass(frozen=True)
class Order:
    """Which tests to run. It holds nothing of a submission's."""

    paths: list[str]  # of the test files
    files: Files  # the test files, and the staff's other files that they need
    tests: list[str] | None  # the ids to run; None runs every test, and reports what was collected
    seconds: float  # of CPU time, for each test
    permitted: dict[str, list[str]] | None = None
    """For each test's id and for `SHARED`, the operators and methods used on reference objects.

    Only these may be answered by a student's own methods, since an object whose methods agree with
    everything would otherwise pass any test. None permits all, while the reference is recorded.
    """
    exports: dict[str, list[str]] = field(default_factory=dict)  # by module, what `import *` takes
    starred: list[list[str]] = field(default_factory=list)
    """The file, module and name of each thing that `import *` must supply, or its use fails."""
    detector: str = ""
    """Only when building: the module of `grader.record` that has `PatchDetector`."""


@dataclass(frozen=True)
class Setup:
    """A host's first message: what is the same for all its runs."""

    paths: list[str]
    files: Files
    materials: Materials
    preload: list[str]  # libraries that the tests import
    is_kept: bool  # it forks for each run; otherwise it ends with its first


@dataclass(frozen=True)
class Run:
    """What a host is told for one run."""

    order: Order
    folder: str  # the job's
    handed_in: list[str]
    can_draw: bool  # whether the job's code may use random numbers
    handover: int | None = None  # the host's socket on which the job's pipes wait, if they do


class Pipe:
    """Pickled messages between two trusted processes. A job's lines cross it only as bytes."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming = incoming
        self._outgoing = outgoing

    def send(self, message: object, *, can_wait: bool = False) -> None:
        """Sends a message at once, or if it `can_wait` with the next, which saves a wake-up."""
        self._outgoing.write(pickle.dumps(message))
        if not can_wait:
            self._outgoing.flush()

    def receive(self) -> Any:
        """Waits for a message. Raises EOFError if the other side has gone."""
        try:
            return pickle.load(self.incoming)
        except pickle.UnpicklingError:  # it went in the middle of one
            raise EOFError from None
