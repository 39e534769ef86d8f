"""Shares a `pytest` check's points among its tests, when the assignment is built.

Tests may have Gradescope's decorators, such as `@weight(2)` and `@visibility("hidden")`. With
`points: 6`, weights of 1 and 2 give 2 and 4 points. Without `points`, the weights are the points.
If no test has a weight, the shares are equal. If only some have, the others are worth nothing.
"""

from __future__ import annotations

from collections import Counter

from grader.model.errors import Mistake
from grader.model.results import VISIBILITIES, shares
from grader.runtime.checks.base import Check
from grader.runtime.checks.common.standings import Direction
from grader.runtime.checks.pytest_file.records import (
    LeaderboardTest,
    Test,
)
from grader.runtime.pytest_host.results import CollectedTest


def weighed(check: Check, passed: list[CollectedTest], defined: set[str]) -> list[Test]:
    """The tests that the reference passed, each with its share of the points.

    `defined` has the names of the reference's functions and classes.
    """
    if not passed and check.points:
        cause = "These tests are all for the leaderboard, and can't earn points."
        raise Mistake(cause, "Remove `points`.", key=("points",))
    if not passed:
        return []
    is_weighted = any(test.weight is not None for test in passed)
    weights = [float(test.weight or 0) if is_weighted else 1 for test in passed]
    if check.points is None and not is_weighted:
        raise Mistake("This check has no `points`.", "Add them, or give the tests a @weight.")
    if min(weights) < 0 or (check.points and not max(weights)):
        raise Mistake("The tests' weights can't share the points.", "Use weights above 0.")
    points = weights if check.points is None else shares(check.points, weights)
    # A test is shown by its title, or its id without the file. A repeated name gets the full id.
    names = [test.title or test.id.partition("::")[2] for test in passed]
    repeated = {name for name, count in Counter(names).items() if count > 1}
    tests = []
    for test, name, worth, weight in zip(passed, names, points, weights, strict=True):
        visibility = test.visibility or check.visibility
        if visibility not in VISIBILITIES:
            cause = f"{test.id} has the visibility {visibility!r}."
            raise Mistake(cause, f"Use one of {', '.join(VISIBILITIES)}.", key=("pytest",))
        # `@hide_errors` replaces a failure's text with its own message, or with this default.
        hidden = "Test failed" if test.hide_errors is True else test.hide_errors or ""
        tests.append(
            Test(
                id=test.id,
                name=test.id if name in repeated else name,
                points=worth,
                weight=weight,
                visibility=visibility,
                number=str(test.number or ""),
                hide_errors=hidden,
                sets_score=bool(test.sets_score),
                subject=" ".join(sorted(defined.intersection(test.names))),
            )
        )
    return tests


def leaderboard_test(test: CollectedTest) -> LeaderboardTest:
    """The record of a collected test that has `@leaderboard`."""
    order: Direction = "asc" if test.order == "asc" else "desc"
    return LeaderboardTest(test.id, str(test.leaderboard), order)
