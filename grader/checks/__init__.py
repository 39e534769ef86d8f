"""The kinds of check. Each is a module or a folder with a subclass of `base.Check`, listed here."""

from __future__ import annotations

import importlib
from typing import Any

KINDS = {
    "examples": "grader.checks.examples:Examples",
    "call": "grader.checks.properties:Property",
    "roundtrip": "grader.checks.properties:Property",
    "program": "grader.checks.program:Program",
    "forbid": "grader.checks.forbid:Forbid",
    "pytest": "grader.checks.pytest_file:PytestFile",
    "student_tests": "grader.checks.student_tests:StudentTests",
    "student_property": "grader.checks.student_tests:StudentProperty",
}
"""The key that marks a kind in a spec, and its class, which is stored as `check:KEY`."""


def kind_of_check(key: str) -> Any:
    """The class for a key of `KINDS`. Its module is imported only now, to keep a start quick."""
    module, _, name = KINDS[key].partition(":")
    return getattr(importlib.import_module(module), name)
