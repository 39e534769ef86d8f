"""Looks for a smaller failing input than the stored input. This changes a report, never a score.

If a student's sort fails on a list of nine numbers, Hypothesis may find that `[1, 0]` fails too.
Each candidate is run on the reference and then on the submission. A failure's `case` is the
index of its input, and inputs are stored smallest first, so case 0 needs no shrinking.
"""

from __future__ import annotations

import contextlib
import time
from dataclasses import replace

from grader.model import progress
from grader.model.errors import Fault, Mistake
from grader.model.results import Failed, Failure, Outcome, Result
from grader.runtime.checks.base import Generated
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.engine import Grader
from grader.runtime.submission import Submission
from grader.runtime.suite import Suite
from grader.staff.attempts import all_failures

_TRIES = 150
_SECONDS = 8.0


def shrunk(result: Result, submission: Submission, grader: Grader) -> Result:
    """The result, with a smaller input for each failure where one is found.

    Shares a fixed budget among the failures, of which a check has one for each condition.
    """
    apart = [[replace(o, failures=[failure]) for failure in o.failures] for o in result.outcomes]
    count = sum(can_shrink(single, grader.suite) for singles in apart for single in singles)

    def smallest(single: Outcome) -> Failure:
        if can_shrink(single, grader.suite):
            single = shrink(single, submission, grader, _SECONDS / max(count, 2))
        return single.failures[0]

    outcomes = [
        replace(outcome, failures=list(map(smallest, singles)))
        for outcome, singles in zip(
            result.outcomes, progress.in_turn("Shrinking failing inputs", apart), strict=True
        )
    ]
    return replace(result, outcomes=outcomes)


def can_shrink(outcome: Outcome, suite: Suite) -> bool:
    """Whether a smaller input than that of the outcome's first failure may exist."""
    if not outcome.failures or not outcome.failures[0].case or outcome.failures[0].stopped:
        return False
    check = next(check for check in suite.checks if check.name == outcome.check)
    # With fewer inputs than were asked for, every input there is has been tried.
    return (
        isinstance(check, Generated)
        and not isinstance(check, ObjectCheck)  # which has shortened its series itself
        and len(check.inputs(suite.prepared[check.name])) >= check.cases
    )


def shrink(outcome: Outcome, submission: Submission, grader: Grader, seconds: float) -> Outcome:
    """The outcome with the smallest similar failure found in time. Ask `can_shrink` first."""
    from hypothesis.errors import HypothesisException

    from grader.staff.build.inputs.drawing import StopSearch, search, size
    from grader.staff.build.inputs.narrowing import Window

    suite, first = grader.suite, outcome.failures[0]
    check = next(check for check in suite.checks if check.name == outcome.check)
    assert isinstance(check, Generated)
    quick = replace(check, timeout=min(check.timeout, seconds / 2))
    found: dict[str, Failure | None] = {
        check.inputs(suite.prepared[check.name])[first.case or 0]: first
    }
    deadline = time.monotonic() + seconds

    def visit(case: str) -> None:
        if case not in found:
            if len(found) > 2 * _TRIES or time.monotonic() > deadline:
                raise StopSearch
            failures = try_input(quick, case, submission, grader)
            found[case] = next((f for f in failures if _is_alike(f, first)), None)
        # A failed assertion tells Hypothesis that this input fails, and so should be shrunk.
        assert found[case] is None

    # Search among small values first, and then in the strategies' full ranges.
    for window in (Window(3), Window(None)):
        with contextlib.suppress(AssertionError, HypothesisException, Mistake, Fault):
            search(check, suite, window, "shrink", _TRIES // 2, visit, grader.staff)
    failing = {case: failure for case, failure in found.items() if failure}
    best = replace(failing[min(failing, key=size)], case=first.case)
    return replace(outcome, failures=[best, *outcome.failures[1:]])


def _is_alike(failure: Failure, first: Failure) -> bool:
    """A wrong answer must not shrink into an exception, which is likely another mistake."""
    kinds = {(each.condition, each.kind == "raised") for each in (failure, first)}
    return len(kinds) == 1 and not failure.stopped


def try_input(check: Generated, case: str, submission: Submission, grader: Grader) -> list[Failure]:
    """The submission's failures on one new input. Empty if the reference fails on it too."""
    try:
        prepared = check.prepare_further(
            grader.suite.prepared[check.name], [case], grader.reference_session(check)
        )
    except (Failed, Mistake):
        return []
    return all_failures(check, submission, grader, prepared)
