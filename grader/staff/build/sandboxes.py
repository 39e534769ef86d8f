"""Chooses the sandbox for a suite, and refuses one in which its reference doesn't pass."""

from __future__ import annotations

from grader.model.cache import recall, remember
from grader.model.errors import Mistake
from grader.runtime.sandbox import require_confinement
from grader.runtime.suite import Suite
from grader.staff.build.cache import cache_key


def grading_method(suite: Suite, *, trusted: bool) -> str:
    """The method to grade this suite with. Only `trusted` code may go unconfined."""
    method = require_confinement(trusted=trusted)
    if method == "wasm":  # the suite was built with another Python, which has more
        key = cache_key("passes in wasm", {"suite": suite.dumps().encode()})
        if recall(key) is None:
            _require_reference_passes_in_wasm(suite)
            remember(key, b"")
    return method


def _require_reference_passes_in_wasm(suite: Suite) -> None:
    from grader.runtime.engine import Grader
    from grader.runtime.reports.terminal import indented
    from grader.runtime.reports.text import outcome_text
    from grader.runtime.sandbox.launchers.wasm import OTHER_WAYS
    from grader.runtime.submission import Submission

    with Grader(suite, "wasm") as grader:
        result = grader.grade(Submission(suite.reference))
    cause = f"The wasm sandbox can't grade {suite.name}, since the reference doesn't pass in it"
    if result.fault:
        raise Mistake(f"{cause}. {result.fault.removesuffix(OTHER_WAYS).strip()}", OTHER_WAYS)
    for outcome in result.outcomes:
        if any(not failure.partial for failure in outcome.failures):
            details = indented(f"{outcome.name}\n{outcome_text(outcome)}")
            raise Mistake(f"{cause}:\n{details}", OTHER_WAYS)
