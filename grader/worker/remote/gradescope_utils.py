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


def leaderboard(column_name: str, sort_order: str = "desc") -> Decorator:
    """Marks a test as one for a leaderboard, and hands it `set_leaderboard_value`."""

    def set_value(x: Any) -> None:
        standings.append(x if type(x) in (int, str) else float(x))

    return _passing("set_leaderboard_value", set_value, leaderboard=column_name, order=sort_order)


def partial_credit(weight: float) -> Decorator:
    """Sets a test's points, and hands it `set_score` to give a part of them."""

    def set_score(x: float) -> None:
        score = float(x)
        scores.append(score if abs(score) <= MAX_SCORE else 0.0)  # a NaN also becomes 0

    return _passing("set_score", set_score, weight=weight, sets_score=True)


def _marking(**marks: Any) -> Decorator:
    def mark(test: Test) -> Test:
        for key, value in marks.items():
            setattr(test, f"__{key}__", value)
        return test

    return mark


def _passing(keyword: str, function: Callable[[Any], None], **marks: Any) -> Decorator:
    """A decorator that marks a test, and hands it `function` as a keyword argument."""

    def wrap(test: Test) -> Test:
        @functools.wraps(test)
        def with_keyword(*arguments: Any, **keywords: Any) -> Any:
            return test(*arguments, **{**keywords, keyword: function})

        # Hide the parameter, or pytest would look for a fixture of that name.
        signature = inspect.signature(test)
        others = [p for name, p in signature.parameters.items() if name != keyword]
        vars(with_keyword)["__signature__"] = signature.replace(parameters=others)
        return _marking(**marks)(with_keyword)

    return wrap


def install(handed_in: list[str]) -> None:
    """Makes the package importable. `handed_in` is what `check_submitted_files` finds."""
    decorators: dict[str, object] = {
        "weight": lambda val: _marking(weight=val),
        "number": lambda val: _marking(number=str(val)),
        "visibility": lambda val: _marking(visibility=val),
        "hide_errors": lambda val="Test failed": _marking(hide_errors=val),
        "tags": lambda *args: _marking(tags=args),
        "leaderboard": leaderboard,
        "partial_credit": partial_credit,
    }

    def is_handed_in(path: str) -> bool:
        """Whether the student handed in a file or folder at this path."""
        return any(f"{name}/".startswith(f"{posixpath.normpath(path)}/") for name in handed_in)

    root = "gradescope_utils.autograder_utils"
    contents: dict[str, dict[str, Any]] = {
        "gradescope_utils": {},
        root: {},
        f"{root}.decorators": decorators,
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
