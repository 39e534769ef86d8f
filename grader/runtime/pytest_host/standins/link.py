"""What stand-ins need of the connection to the sandbox, which in turn makes them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, Protocol

from grader.model.results import Failure


class Link(Protocol):
    """The part of `Connection` that a stand-in uses."""

    failure: Failure | None  # why the sandbox is gone
    is_busy: bool  # with a message, so that the sandbox can't be asked
    permitted: list[str] | None  # the questions that were asked of the reference
    pending_lookup: Callable[[], None] | None  # of a method, not yet called

    @property
    def provided(self) -> Collection[str]:
        """The names of the modules that the course provides."""

    @property
    def load(self) -> Any:
        """A function that gives the trusted copy of a provided module, by its name."""

    def ask(self, action: str, *operands: Any) -> Any:
        """Has the sandbox do something, and returns or raises as it did."""

    def look_up_first(self, lookup: Callable[[], None] | None) -> None:
        """Does the lookup that was put off, and puts off this one."""

    def may_ask(self, question: str) -> bool:
        """Whether the student's object may answer this itself."""
