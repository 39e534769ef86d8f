"""Keeps a Python that is older than the spec's from costing points."""

from __future__ import annotations

import sys

from grader.model.errors import Fault
from grader.model.results import Outcome
from grader.runtime.reports.text import failure_text


def require_python_for(outcomes: list[Outcome], promised: str) -> None:
    """Raises a Fault if this Python is older than promised, and a failure may be due to that."""
    version = sys.version_info[:2]
    if not promised or version >= tuple(int(part) for part in promised.split(".")[:2]):
        return
    for outcome in outcomes:
        for failure in outcome.failures:
            if failure.version_dependent:
                raise Fault(
                    f"The assignment is for Python {promised}, and this is Python "
                    f"{version[0]}.{version[1]}. Use {promised}, where this may not happen:\n"
                    + failure_text(failure)
                )
