"""Searches new inputs for one on which a surviving mutant fails a check's own judgement."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed, Failure
from grader.runtime.checks.base import Generated
from grader.runtime.engine import Grader
from grader.runtime.submission import Submission
from grader.runtime.suite import Suite
from grader.staff.build.inputs.kinds import draw
from grader.staff.build.inputs.lock import Lock
from grader.staff.build.inputs.shrinking import try_input
from grader.staff.spec.course import Assignment
from grader.staff.verify.coverage import CoverageByCheck
from grader.staff.verify.mutation.mutants import Mutant
from grader.staff.verify.mutation.run_mutants import CheckTiming
from grader.staff.verify.running import Workers, failures
from grader.staff.verify.statements import reference_files

_TIMES_AS_MANY = 2
_AT_LEAST = 300
_REFERENCE_SECONDS = 5  # for one check's new inputs, unless the stored inputs take longer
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

    hurried: Generated
    inputs: list[str]
    prepared: Any
    against_reference: Counterexample | None


@dataclass(frozen=True, kw_only=True)
class _SuiteWithNewInputs(Suite):
    """Brings the new inputs to each process once, rather than with every mutant."""

    new_inputs: dict[str, _NewInputs]  # by the check's name


@dataclass(frozen=True)
class SearchResult:
    """The counterexamples that were found, to mutants and to the reference itself."""

    counterexamples: dict[Mutant, Counterexample]
    against_reference: list[Counterexample]


def search(
    assignment: Assignment,
    suite: Suite,
    mutants: list[Mutant],
    timings: list[CheckTiming],
    coverage: CoverageByCheck,
    workers: Workers,
) -> SearchResult:
    """Draws new inputs for the checks that reach these mutants, and tries the mutants on them."""
    # By function and not by line: a new input may take another way through it.
    scopes = {s.location: s.scope for source in reference_files(suite) for s in source.statements}
    entered = {
        name: {scopes[location] for location in locations} for name, locations in coverage.items()
    }
    lock = Lock(assignment, suite)
    orders = []
    for timing in timings:
        check = timing.check
        if not (
            isinstance(check, Generated) and check.draws_inputs() and check.runs_submitted_code
        ):
            continue
        if any(mutant.scope in entered[check.name] for mutant in mutants):
            stored = lock.inputs(check)
            # With fewer inputs than were asked for, every input there is has been stored.
            if len(stored) >= check.cases:
                orders.append((timing, stored))
    new_inputs = {
        fresh.hurried.name: fresh for fresh in workers.run_all("New inputs", _new_inputs, orders)
    }
    usable = [name for name, fresh in new_inputs.items() if fresh.inputs]
    tasks = [(m, [name for name in usable if m.scope in entered[name]]) for m in mutants]
    own_fields = {field.name: getattr(suite, field.name) for field in fields(Suite)}
    extended = _SuiteWithNewInputs(**own_fields, new_inputs=new_inputs)
    with Workers(extended, workers.jobs) as searchers:
        found = searchers.run_all("Survivors", _counterexample, tasks)
    return SearchResult(
        {
            mutant: counterexample
            for mutant, counterexample in zip(mutants, found, strict=True)
            if counterexample
        },
        [fresh.against_reference for fresh in new_inputs.values() if fresh.against_reference],
    )


def _new_inputs(grader: Grader, task: tuple[CheckTiming, list[str]]) -> _NewInputs:
    timing, stored = task
    check = timing.check
    assert isinstance(check, Generated)
    affordable = int(len(stored) * max(1, _REFERENCE_SECONDS / timing.budget))
    count = min(max(_AT_LEAST, check.cases * _TIMES_AS_MANY), affordable)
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
            return _NewInputs(hurried, hurried.inputs(prepared), prepared, against)
        except Failed as failed:
            if failed.failure.case is None:
                break
            case = inputs.pop(failed.failure.case)
            if not (against or failed.failure.stopped):
                against = Counterexample(check.name, case, failed.failure)
        except Mistake:
            break
    return _NewInputs(hurried, [], None, against)


def _counterexample(grader: Grader, task: tuple[Mutant, list[str]]) -> Counterexample | None:
    mutant, names = task
    suite = grader.suite
    assert isinstance(suite, _SuiteWithNewInputs)
    files = mutant.applied(suite.reference)
    for check in (c for c in suite.checks if c.name in names and isinstance(c, Generated)):
        fresh = suite.new_inputs[check.name]
        found = failures(fresh.hurried, fresh.prepared, files, grader)
        if not found or found[0].case is None:
            continue
        # Alone and with the real limit, since being slower than the reference is no fault.
        case = fresh.inputs[found[0].case]
        confirmed = try_input(check, case, Submission(files), grader)
        if confirmed and not try_input(check, case, Submission(suite.reference), grader):
            return Counterexample(check.name, case, confirmed[0])
    return None
