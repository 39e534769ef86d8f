"""The messages that the grader sends to a host, and the pipe that carries them.

The grader sends one `Setup`, and then a `Run` for each pytest run. `HostProcess._serve` lists what
the host sends back.
"""

from __future__ import annotations

import pickle
from dataclasses import dataclass, field
from typing import IO, Any

from grader.model.materials import Materials
from grader.model.records import Files

SHARED = ""
"""Used in place of a test's id for imports and fixtures, which all tests share."""

Step = tuple[bytes, list[float], tuple[str, ...]]
"""The requests for the job and the CPU budgets that precede a host's question, and the question."""

NEXT_LINE = ("next_line",)


@dataclass(frozen=True)
class Order:
    """Which tests to run, and how. It holds nothing from a submission."""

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
    """A host's first message, with what is the same for all of its runs."""

    paths: list[str]
    files: Files
    materials: Materials
    preload: list[str]  # libraries that the tests import
    forks_per_run: bool  # if false, the host ends after its first run


@dataclass(frozen=True)
class Run:
    """What a host is told for one run."""

    order: Order
    folder: str  # the job's working folder
    handed_in: list[str]
    may_use_random: bool  # whether the job's code may use random numbers
    # The host's descriptor of a socket on which the job's pipes were sent.
    handover: int | None = None


class Pipe:
    """Pickled messages between two trusted processes. A job's lines cross it only as bytes."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming = incoming
        self._outgoing = outgoing

    def send(self, message: object, *, can_wait: bool = False) -> None:
        """Sends a message.

        If it `can_wait`, it goes with the next message, which saves a wake-up.
        """
        self._outgoing.write(pickle.dumps(message))
        if not can_wait:
            self._outgoing.flush()

    def receive(self) -> Any:
        """Waits for a message. Raises EOFError if the other side has gone."""
        try:
            return pickle.load(self.incoming)
        except pickle.UnpicklingError:  # the other side ended in the middle of a message
            raise EOFError from None
