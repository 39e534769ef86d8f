"""Searches for new inputs that prove a surviving mutant wrong, for `grader verify`.

A *mutant* is the reference with one small change, and it *survives* if it passes every check on
the stored inputs. claim.py calls `search`, which draws further inputs from each check's own
strategies. An input that fails the mutant is a counterexample, which staff can add to the check.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed, Failure
from grader.runtime.checks.base import Generated
from grader.runtime.engine import Grader
from grader.runtime.submission import Submission
from grader.runtime.suite import Suite
from grader.staff.attempts import attempt
from grader.staff.build.inputs.lock import Lock
from grader.staff.build.inputs.shrinking import try_input
from grader.staff.pool import Pool
from grader.staff.spec.course import Assignment
from grader.staff.verify.coverage import CoverageByCheck
from grader.staff.verify.mutation.mutants import Mutant
from grader.staff.verify.statements import reference_files
from grader.staff.verify.timing import CheckTiming

# Draw twice the check's number of cases, and at least 300, as far as time allows.
_TIMES_AS_MANY = 2
_AT_LEAST = 300
_REFERENCE_SECONDS = 5  # for one check's new inputs, unless the stored inputs take longer
# How often to try recording the reference, dropping an input on which it fails each time.
_RETRIES = 5


@dataclass(frozen=True)
class Counterexample:
    """An input that is not stored, on which some code fails a check."""

    check: str
    case: str
    failure: Failure


@dataclass(frozen=True)
class _NewInputs:
    """New inputs for one check, with the reference's results."""

    check: Generated
    hurried: Generated  # the check with a shorter time limit
    prepared: Any  # None if there are no new inputs
    against_reference: Counterexample | None


def search(
    assignment: Assignment,
    suite: Suite,
    mutants: list[Mutant],
    timings: list[CheckTiming],
    coverage: CoverageByCheck,
    pool: Pool,
) -> tuple[dict[Mutant, Counterexample], list[Counterexample]]:
    """Draws new inputs for the checks that reach these mutants, and tries the mutants on them.

    Returns the counterexamples to mutants, and any that were found to the reference itself.
    """
    if not mutants:
        return {}, []
    # Coverage counts by function here, since a new input may reach other lines of the function.
    scopes = {s.location: s.scope for source in reference_files(suite) for s in source.statements}
    entered = {
        name: {scopes[location] for location in locations} for name, locations in coverage.items()
    }
    lock = Lock(assignment, suite)
    orders = [
        (timing, stored)
        for timing in timings
        if isinstance(check := timing.check, Generated)
        if check.draws_inputs() and check.runs_submitted_code
        if any(mutant.scope in entered[check.name] for mutant in mutants)
        # With fewer inputs than were asked for, every input there is has been stored.
        if len(stored := lock.inputs(check)) >= check.cases
    ]
    samples = list(pool.submit("New inputs", _new_inputs, orders))
    usable = [sample for sample in samples if sample.prepared is not None]
    tasks = [(m, [s for s in usable if m.scope in entered[s.check.name]]) for m in mutants]
    found = pool.submit("Survivors", _counterexample, tasks)
    return (
        {mutant: example for mutant, example in zip(mutants, found, strict=True) if example},
        [sample.against_reference for sample in samples if sample.against_reference],
    )


def _new_inputs(grader: Grader, task: tuple[CheckTiming, list[str]]) -> _NewInputs:
    """Draws inputs that are not stored for one check, and records the reference on them."""
    from grader.staff.build.inputs.kinds import draw  # Hypothesis is slow to import

    timing, stored = task
    check = timing.check
    assert isinstance(check, Generated)
    affordable = int(len(stored) * max(1, _REFERENCE_SECONDS / timing.budget))
    count = min(max(_AT_LEAST, check.cases * _TIMES_AS_MANY), affordable)
    # Drawing imports helpers.py again, so the copy that is loaded must be closed first.
    grader.staff.close()
    known = set(stored)
    inputs = [case for case in draw(check, grader.suite, "verify", count) if case not in known]
    times = math.ceil(count / len(stored))
    hurried = replace(check, timeout=timing.hurried(times).timeout)
    against = None
    for _ in range(_RETRIES if inputs else 0):
        try:
            built = grader.suite.prepared[check.name]
            prepared = hurried.prepare_further(built, inputs, grader.reference_session(check))
            return _NewInputs(check, hurried, prepared, against)
        except Failed as failed:
            if failed.failure.case is None:
                break
            case = inputs.pop(failed.failure.case)
            if not (against or failed.failure.stopped):
                against = Counterexample(check.name, case, failed.failure)
        except Mistake:
            break
    return _NewInputs(check, hurried, None, against)


def _counterexample(grader: Grader, task: tuple[Mutant, list[_NewInputs]]) -> Counterexample | None:
    """Tries a mutant on the new inputs of each check in turn, until one input fails it."""
    mutant, samples = task
    files = mutant.applied(grader.suite.reference)
    for sample in samples:
        failures = attempt(sample.hurried, files, grader, sample.prepared)
        if failures and failures[0].case is not None:
            # Confirm with the real time limit, since being slower than the reference is no fault.
            check, case = sample.check, sample.check.inputs(sample.prepared)[failures[0].case]
            confirmed = try_input(check, case, Submission(files), grader)
            if confirmed and not try_input(check, case, Submission(grader.suite.reference), grader):
                return Counterexample(check.name, case, confirmed[0])
    return None
