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

    paths: list[str]
    files: Files
    tests: list[str] | None  # None runs all, and lists them
    seconds: float
    permitted: dict[str, list[str]] | None = None
    exports: dict[str, list[str]] = field(default_factory=dict)
    starred: list[list[str]] = field(default_factory=list)
    seeds_each_test: bool = True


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
