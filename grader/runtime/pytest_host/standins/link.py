"""The interface through which stand-ins use the `Connection`. It avoids an import cycle."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, Protocol

from grader.model.results import Failure


class Link(Protocol):
    """The part of `Connection` that a stand-in uses."""

    failure: Failure | None  # why the job was lost
    is_busy: bool  # true while a message is handled, when stand-ins must not call the job
    permitted: list[str] | None  # see `Order.permitted`
    pending_lookup: Callable[[], None] | None  # see `method_calls.Method`

    @property
    def provided(self) -> Collection[str]:
        """The names of the modules that the course provides."""

    @property
    def load(self) -> Any:
        """A function that gives the trusted copy of a provided module, by its name."""

    def ask(self, action: str, *operands: Any) -> Any:
        """Has the job perform an action, and returns its result or raises its exception."""

    def defer_lookup(self, lookup: Callable[[], None] | None) -> None:
        """Performs any deferred method lookup, and then defers `lookup`."""

    def may_ask(self, question: str) -> bool:
        """Whether the student's own method may answer this operation."""
