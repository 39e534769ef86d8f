"""What building stores for a `pytest` check, after running its test files on the reference.

`record/pytest_file/` makes a `Tests`, and `check.py` grades with it. Tests run outside the sandbox,
on stand-ins for the student's objects, unless the spec's `inside` key puts them in the sandbox.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from grader.model.records import Files, stored
from grader.model.results import Visibility
from grader.runtime.checks.common.standings import Direction


@stored("test")
@dataclass(frozen=True)
class Test:
    """One test that the reference passes, with its share of the check's points."""

    id: str
    name: str
    points: float
    weight: float
    visibility: Visibility
    number: str = ""
    hide_errors: str = ""
    sets_score: bool = True  # whether `@partial_credit` lets the test set its own score
    subject: str = ""  # the reference's functions and classes that the test mentions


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
    """What building learnt by running the test files on the reference."""

    tests: list[Test]
    files: list[str]  # the files of the assignment's folder that the tests use
    # The operators that the tests applied to the reference's objects. See `Order.permitted`.
    operators: dict[str, list[str]]
    exports: dict[str, list[str]] = field(default_factory=dict)  # see `Order.exports`
    starred: list[list[str]] = field(default_factory=list)  # see `Order.starred`
    leaderboard: list[LeaderboardTest] = field(default_factory=list)
    inside_ids: list[str] = field(default_factory=list)  # the tests that `inside` lists by name
    # The files that the job gets for the `inside_ids`.
    inside_files: Files = field(default_factory=dict)
