"""Searches new inputs for one on which a surviving mutant fails a check's own judgement."""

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
from grader.staff.build.inputs.drawing import draw
from grader.staff.build.inputs.lock import Lock
from grader.staff.build.inputs.shrinking import try_input
from grader.staff.spec.course import Assignment
from grader.staff.verify.coverage import Reach
from grader.staff.verify.mutation.mutants import Mutant
from grader.staff.verify.mutation.run_mutants import Pace
from grader.staff.verify.running import failures, run_all
from grader.staff.verify.statements import sources

_TIMES_AS_MANY = 2
_AT_LEAST = 300
_REFERENCE_SECONDS = 5  # for one pool, unless the stored inputs take longer
_RETRIES = 5


@dataclass(frozen=True)
class Witness:
    check: str
    case: str
    failure: Failure


@dataclass(frozen=True)
class _Pool:
    """New inputs for one check, with the reference's results."""

    hurried: Generated
    inputs: list[str]
    prepared: Any
    against_reference: Witness | None


@dataclass(frozen=True)
class Search:
    witnesses: dict[Mutant, Witness]
    against_reference: list[Witness]


def search(
    assignment: Assignment, suite: Suite, mutants: list[Mutant], paces: list[Pace], reach: Reach
) -> Search:
    # By function and not by line: a new input may take another way through it.
    scopes = {s.spot: s.scope for source in sources(suite) for s in source.statements}
    entered = {name: {scopes[spot] for spot in spots} for name, spots in reach.items()}
    lock = Lock(assignment, suite)
    orders = [
        (pace, stored)
        for pace in paces
        if isinstance(check := pace.check, Generated) and check.given and check.runs_submitted_code
        if any(mutant.scope in entered[check.name] for mutant in mutants)
        # With fewer inputs than were asked for, every input there is has been stored.
        if len(stored := lock.inputs(check)) >= check.cases
    ]
    pools = {pool.hurried.name: pool for pool in run_all("New inputs", _pool, orders, suite)}
    usable = [name for name, pool in pools.items() if pool.inputs]
    tasks = [(m, [name for name in usable if m.scope in entered[name]]) for m in mutants]
    found = run_all("Survivors", _witness, tasks, replace(suite, prepared=pools))
    return Search(
        {mutant: witness for mutant, witness in zip(mutants, found, strict=True) if witness},
        [pool.against_reference for pool in pools.values() if pool.against_reference],
    )


def _pool(grader: Grader, order: tuple[Pace, list[str]]) -> _Pool:
    pace, stored = order
    check = pace.check
    assert isinstance(check, Generated)
    affordable = int(len(stored) * max(1, _REFERENCE_SECONDS / pace.budget))
    count = min(max(_AT_LEAST, check.cases * _TIMES_AS_MANY), affordable)
    grader.staff.close()
    known = set(stored)
    inputs = [case for case in draw(check, grader.suite, "verify", count) if case not in known]
    times = math.ceil(count / len(stored))
    hurried = replace(check, timeout=pace.hurried(times).timeout)
    against = None
    for _ in range(_RETRIES if inputs else 0):
        try:
            return _Pool(
                hurried,
                inputs,
                hurried.prepare_further(
                    grader.suite.prepared[check.name], inputs, grader.reference_session()
                ),
                against,
            )
        except Failed as failed:
            if failed.failure.case is None:
                break
            case = inputs.pop(failed.failure.case)
            if not (against or failed.failure.stopped):
                against = Witness(check.name, case, failed.failure)
        except Mistake:
            break
    return _Pool(hurried, [], None, against)


def _witness(grader: Grader, task: tuple[Mutant, list[str]]) -> Witness | None:
    mutant, names = task
    suite = grader.suite
    files = mutant.applied(suite.reference)
    for check in (c for c in suite.checks if c.name in names and isinstance(c, Generated)):
        pool: _Pool = suite.prepared[check.name]
        found = failures(pool.hurried, pool.prepared, files, grader)
        if not found or found[0].case is None:
            continue
        # Alone and with the real limit, since being slower than the reference is no fault.
        case = pool.inputs[found[0].case]
        confirmed = try_input(check, case, Submission(files), grader)
        if confirmed and not try_input(check, case, Submission(suite.reference), grader):
            return Witness(check.name, case, confirmed[0])
    return None
