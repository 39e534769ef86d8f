"""Provides the parts of gradescope-utils that test files import, so that they run unchanged."""

from __future__ import annotations

import functools
import inspect
import posixpath
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

Test = Callable[..., Any]
Decorator = Callable[[Test], Test]

MARKS = ("weight", "number", "visibility", "hide_errors", "leaderboard", "order", "sets_score")
"""What the decorators set on a test, each as an attribute such as `__weight__`."""
MAX_SCORE = 1e9
scores: list[float] = []
"""The values that the running test has passed to `set_score`."""
standings: list[float | str] = []
"""The values that the running test has passed to `set_leaderboard_value`."""


def weight(val: float) -> Decorator:
    """Sets a test's points."""
    return _marking("weight", val)


def number(val: object) -> Decorator:
    """Sets a test's number in the report."""
    return _marking("number", str(val))


def visibility(val: str) -> Decorator:
    """Sets when students see a test."""
    return _marking("visibility", val)


def hide_errors(val: str = "Test failed") -> Decorator:
    """Replaces the explanation of a test's failure by this text."""
    return _marking("hide_errors", val)


def tags(*args: str) -> Decorator:
    """Marks a test with tags."""
    return _marking("tags", args)


def leaderboard(column_name: str, sort_order: str = "desc") -> Decorator:
    """Marks a test as one for a leaderboard, and hands it `set_leaderboard_value`."""

    def set_value(x: Any) -> None:
        standings.append(x if type(x) in (int, str) else float(x))

    def mark(test: Test) -> Test:
        test = _passing("set_leaderboard_value", set_value)(test)
        return _marking("order", sort_order)(_marking("leaderboard", column_name)(test))

    return mark


def partial_credit(weight: float) -> Decorator:
    """Sets a test's points, and hands it `set_score` to give a part of them."""

    def set_score(x: float) -> None:
        score = float(x)
        scores.append(score if abs(score) <= MAX_SCORE else 0.0)  # a NaN also becomes 0

    def mark(test: Test) -> Test:
        test = _passing("set_score", set_score)(test)
        return _marking("sets_score", True)(_marking("weight", weight)(test))

    return mark


def _marking(key: str, value: Any) -> Decorator:
    def mark(test: Test) -> Test:
        setattr(test, f"__{key}__", value)
        return test

    return mark


def _passing(keyword: str, function: Callable[[Any], None]) -> Decorator:
    def wrap(test: Test) -> Test:
        @functools.wraps(test)
        def with_keyword(*arguments: Any, **keywords: Any) -> Any:
            return test(*arguments, **{**keywords, keyword: function})

        # Hide the parameter, or pytest would look for a fixture of that name.
        signature = inspect.signature(test)
        others = [p for name, p in signature.parameters.items() if name != keyword]
        vars(with_keyword)["__signature__"] = signature.replace(parameters=others)
        return with_keyword

    return wrap


def install(handed_in: list[str]) -> None:
    """Makes the package importable. `handed_in` is what `check_submitted_files` finds."""
    decorators = (weight, number, visibility, hide_errors, tags, leaderboard, partial_credit)

    def is_handed_in(path: str) -> bool:
        """Whether the student handed in a file or folder at this path."""
        return any(f"{name}/".startswith(f"{posixpath.normpath(path)}/") for name in handed_in)

    root = "gradescope_utils.autograder_utils"
    contents: dict[str, dict[str, Any]] = {
        "gradescope_utils": {},
        root: {},
        f"{root}.decorators": {decorator.__name__: decorator for decorator in decorators},
        # A test file may import the runner for its `__main__` block, which never runs here.
        f"{root}.json_test_runner": {"JSONTestRunner": None},
        f"{root}.files": {
            "check_submitted_files": lambda paths, base="": [
                p for p in paths if not is_handed_in(p)
            ]
        },
    }
    for name, content in contents.items():
        module = sys.modules[name] = ModuleType(name)
        vars(module).update(content)
        parent, _, last = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], last, module)
