"""The kinds of check. Each is a module or a folder with a subclass of `base.Check`, listed here."""

from __future__ import annotations

import importlib
from typing import Any

KINDS = {
    "examples": "grader.runtime.checks.examples.check:Examples",
    "call": "grader.runtime.checks.calls.check:Property",
    "roundtrip": "grader.runtime.checks.calls.check:Property",
    "object": "grader.runtime.checks.objects.check:ObjectCheck",
    "program": "grader.runtime.checks.programs.check:Program",
    "forbid": "grader.runtime.checks.forbid.check:Forbid",
    "must_use": "grader.runtime.checks.forbid.check:MustUse",
    "style": "grader.runtime.checks.style.check:Style",
    "scaled": "grader.runtime.checks.scaled.check:Scaled",
    "pytest": "grader.runtime.checks.pytest_file.check:PytestFile",
    "leaderboard": "grader.runtime.checks.leaderboard:Leaderboard",
    "doctest": "grader.runtime.checks.notebook_tests.doctests:Doctest",
    "test_cell": "grader.runtime.checks.notebook_tests.code:CellTest",
    "test_function": "grader.runtime.checks.notebook_tests.code:FunctionTest",
    "student_tests": "grader.runtime.checks.student_tests.check:StudentTests",
    "student_property": "grader.runtime.checks.student_tests.check:StudentProperty",
}
"""The key that marks a kind in a spec, and its class, which is stored as `check:KEY`."""


def kind_of_check(key: str) -> Any:
    """The class for a key of `KINDS`. Its module is imported only now, to keep a start quick."""
    module, _, name = KINDS[key].partition(":")
    return getattr(importlib.import_module(module), name)
