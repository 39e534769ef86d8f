"""What a pytest run reports, and what building keeps of that."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from grader.model.records import Files, stored
from grader.model.results import Visibility
from grader.runtime.checks.common.standings import Direction

Ending = dict[str, Any]
"""The message with which pytest ended one test."""


@stored("test")
@dataclass(frozen=True)
class Test:
    """One test that the reference passes."""

    id: str
    name: str
    points: float
    weight: float
    visibility: Visibility
    number: str = ""
    hide_errors: str = ""
    sets_score: bool = True  # by `@partial_credit`
    subject: str = ""  # the names that it uses of those that the reference defines


@stored("leaderboard test")
@dataclass(frozen=True)
class LeaderboardTest:
    """A test that earns no points, and sets the value of a leaderboard's column."""

    id: str
    column: str
    order: Direction


@stored("tests")
@dataclass(frozen=True)
class Tests:
    """What building learnt by running the files on the reference."""

    tests: list[Test]
    files: list[str]  # of the assignment's folder, that the tests use
    operators: dict[str, list[str]]  # and methods, that each test asked of the reference's objects
    exports: dict[str, list[str]] = field(default_factory=dict)  # what `import *` takes
    starred: list[list[str]] = field(default_factory=list)  # see `static_checks.starred`
    leaderboard: list[LeaderboardTest] = field(default_factory=list)
    inside_ids: list[str] = field(default_factory=list)  # of the tests that `inside` lists
    inside_files: Files = field(default_factory=dict)  # all that the sandbox gets for those
    seeds_each_test: bool = False  # if false, the reference passed with 0 as each test's seed


@dataclass
class PytestRun:
    """What one pytest run reported."""

    endings: dict[str, Ending] = field(default_factory=dict)
    collected: list[dict[str, Any]] = field(default_factory=list)
    opened: list[str] = field(default_factory=list)

    def outcomes(self) -> dict[str, str]:
        """Whether each test passed, failed or was skipped, by its id."""
        return {test_id: ending["outcome"] for test_id, ending in self.endings.items()}

    def passed(self) -> list[dict[str, Any]]:
        """What was collected of each test that passed."""
        outcomes = self.outcomes()
        return [test for test in self.collected if outcomes.get(test["id"]) == "passed"]
