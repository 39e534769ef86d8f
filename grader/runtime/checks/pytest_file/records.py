"""What a pytest run reports, and what building keeps of that."""

from __future__ import annotations

from dataclasses import dataclass, field

from grader.model.records import Files, stored
from grader.model.results import Visibility
from grader.runtime.checks.common.standings import Direction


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
    starred: list[list[str]] = field(default_factory=list)  # see `Order.starred`
    leaderboard: list[LeaderboardTest] = field(default_factory=list)
    inside_ids: list[str] = field(default_factory=list)  # of the tests that `inside` lists
    inside_files: Files = field(default_factory=dict)  # all that the sandbox gets for those
