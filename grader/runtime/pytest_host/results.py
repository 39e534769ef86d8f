"""The results of one pytest run, parsed from the messages of `worker/remote/pytest_recorder.py`."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from grader.model.records import from_plain
from grader.model.results import Failure
from grader.runtime.session.replies import ERROR, OneOf, Where
from grader.worker.remote.gradescope_utils import MARKS, MAX_SCORE

_PROBLEM = {
    "line?": str,
    "calls?": str,
    "subtest?": str,
    "text?": str,
    "notes?": str,
    "error?": OneOf(ERROR, None),
}
MESSAGE = OneOf(
    {"begin": str, "seconds": Where(float, lambda seconds: 0 < seconds < math.inf)},
    {
        "end": str,
        "outcome": str,
        "score?": Where(float, lambda score: abs(score) <= MAX_SCORE),
        "standing?": object,
        "printed?": str,
        **_PROBLEM,
    },
    {"uncollected": _PROBLEM},
    {"collected": [{"id": str, "title": str, "names": [str], **dict.fromkeys(MARKS, object)}]},
    {"done": int, "opened": [str]},
)
"""The shape that a message must have if it comes from the sandbox, where it could be forged."""


class CollectedTest(NamedTuple):
    """A test that pytest found. A field from a gradescope-utils decorator is None if not set."""

    id: str
    title: str  # the first line of a unittest method's docstring
    names: list[str]  # the global names and attributes that the test's code uses
    weight: float | None
    number: str | None
    visibility: Any  # as staff wrote it; building checks the value
    hide_errors: str | bool | None
    leaderboard: str | None
    order: str | None
    sets_score: bool | None


class Ending(NamedTuple):
    """How one test ended."""

    outcome: str  # "passed", "failed", "skipped", or "missing" if the test never ran
    score: float | None = None  # from `set_score`
    standing: object = None  # from `set_leaderboard_value`
    printed: str = ""
    line: str = ""  # the source of the test's failing statement
    calls: str = ""  # the calls of student code that led to the failure
    subtest: str = ""
    text: str = ""  # the exception's message
    notes: str = ""
    error: dict[str, Any] | None = None  # an exception of the student's, in the shape `ERROR`
    failure: Failure | None = None  # why the job was lost during the test, such as a timeout
    asked: Mapping[str, list[str]] = {}  # see `Order.permitted`


class PytestRun:
    """Gathers the results of one pytest run as its messages arrive."""

    def __init__(self, wanted: Collection[str] | None) -> None:
        """Keeps the endings of the tests with these ids, or of all tests if `wanted` is None."""
        self._wanted = wanted
        self.collected: list[CollectedTest] = []
        self.endings: dict[str, Ending] = {}  # by the test's id
        self.running = ""  # the id of a test that has begun and has not ended
        self.blocker: Ending | None = None  # an error in collecting, or the loss of the job
        self.opened: list[str] = []  # the files that the tests imported or opened
        self.status: int | None = None  # pytest's exit status, once it has finished

    def add(self, message: dict[str, Any]) -> None:
        """Takes in one message, which is from the trusted host or fits `MESSAGE`."""
        match message:
            case {"begin": test_id}:
                self.running = test_id
            case {"end": test_id, **fields} if self._wanted is None or test_id in self._wanted:
                if "failure" in fields:
                    fields["failure"] = from_plain(fields["failure"])
                self.endings[test_id], self.running = Ending(**fields), ""
            case {"collected": tests}:
                self.collected = [CollectedTest(**test) for test in tests]
            case {"uncollected": problem}:
                self.blocker = Ending("failed", **problem)
            case {"done": status, "opened": opened}:
                self.status, self.opened = status, opened

    def cut_short(self, failure: Failure) -> None:
        """Notes that the student's code ended the run early."""
        self.blocker = Ending("failed", failure=failure)

    def outcomes(self) -> dict[str, str]:
        """Whether each test passed, failed or was skipped, by its id."""
        return {test_id: ending.outcome for test_id, ending in self.endings.items()}

    def passed(self) -> list[CollectedTest]:
        """The tests that passed."""
        outcomes = self.outcomes()
        return [test for test in self.collected if outcomes.get(test.id) == "passed"]
