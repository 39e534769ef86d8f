"""Runs a property's cases on a submission, and gathers the failures."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from grader.model.results import Failure
from grader.runtime.checks.calls.cases import Cases
from grader.runtime.checks.calls.keys import PropertyKeys
from grader.runtime.checks.common.calling import CALL_REPLY, Calls
from grader.runtime.compare.bulk import is_close_in_bulk
from grader.runtime.compare.tolerance import Tolerance
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session

if TYPE_CHECKING:
    from grader.runtime.checks.calls.judging import Judge

_MOST_STOPS = 3  # each costs a whole `timeout`


def first_failures(check: PropertyKeys, cases: Cases, session: Session) -> list[Failure]:
    """The first failure of each of the check's conditions, up to one that loses them all."""
    failures: list[Failure] = []
    lost: set[str] = set()
    # Ending the job may raise a Fault, which would be lost if that were left to the collector.
    with contextlib.closing(_failures(check, cases, session, lost)) as found:
        for failure in found:
            failures.append(failure)
            lost.add(failure.condition)
            if check.is_all_lost(failures):
                break
    return failures


def all_failures(check: PropertyKeys, cases: Cases, session: Session) -> list[Failure]:
    """The failures on every input. After a few that stop the job, the rest count as stopped too."""
    failures: list[Failure] = []
    first, count, left = 0, len(cases.inputs), cases
    for _ in range(_MOST_STOPS):
        found = list(_failures(check, left, session, set()))
        failures += [replace(failure, case=first + (failure.case or 0)) for failure in found]
        if not found or not found[-1].stopped:
            return failures
        first = (failures[-1].case or 0) + 1
        if first == count:
            return failures
        left = only(check, cases, range(first, count))
    return failures + [replace(failures[-1], case=case) for case in range(first, count)]


def only(check: PropertyKeys, cases: Cases, chosen: Sequence[int]) -> Cases:
    """The cases with just these inputs, by their numbers."""
    rows = [case * check.repeat + turn for case in chosen for turn in range(check.repeat)]
    return replace(
        cases.with_replies([cases.replies[row] for row in rows]),
        inputs=[cases.inputs[case] for case in chosen],
        files=[cases.files[case] for case in chosen] if cases.files else [],
    )


def calls_of(check: PropertyKeys, cases: Cases, session: Session) -> Calls:
    """The request that makes all of the check's calls."""
    if "calls" not in cases.memo:
        rows = [(case, turn) for case in cases.inputs for turn in range(check.repeat)]
        effects, watched = check.effects(cases), check.watched(cases)
        cases.memo["calls"] = Calls.of(
            cases.split.asked if cases.split else check.expression,
            check.given,
            [case for case, _ in rows],
            cases.names,
            [check.seed(case, turn) for case, turn in rows],
            session,
            watched=[n for n, name in enumerate(check.given) if name in watched],
            want_result=not check.in_place or "result" in cases.sees or "expected" in cases.sees,
            may_raise=bool(check.raises) or check.credit == "share",
            printed_limit=1_000_000 if effects.prints or "printed" in cases.sees else 2000,
            watch_files=effects.writes,
            guarded=cases.guarded,
            draws=cases.draws,
            fields=check.fields,
            files=[files for files in cases.files for _ in range(check.repeat)],
        )
    calls: Calls = cases.memo["calls"]
    return calls


def _is_only_rounded(check: PropertyKeys, cases: Cases, passing: bytes | None, line: bytes) -> bool:
    """Whether a reply passes as the reference's does, since only its many floats differ a bit."""
    if not passing or check.conditions or check.kept or check.roundtrip or cases.split:
        return False
    tolerance = Tolerance.of(check.tolerance)
    return not check.effects(cases).writes and is_close_in_bulk(passing, line, tolerance)


def _failures(
    check: PropertyKeys, cases: Cases, session: Session, lost: set[str]
) -> Generator[Failure]:
    """Each failure as it comes, up to one that stops the job. `lost` conditions aren't judged."""

    def judge(index: int) -> Judge:
        from grader.runtime.checks.calls.judging import Judge  # the reference's replies need none

        return Judge(check, cases, session, index)

    answers: list[bytes] = []
    with calls_of(check, cases, session).started(session, check.timeout, may_share=True) as job:
        for index, passing in enumerate(cases.passing):
            try:
                line = job.line()
                if line != passing and not _is_only_rounded(check, cases, passing, line):
                    reply = read_reply(line, CALL_REPLY)
                    yield from judge(index).judge(reply, lost)
            except Stopped as stop:
                yield judge(index).stopped(stop)
                return
            if check.varies:
                answers.append(line)
                if len(answers) == check.repeat:
                    yield from filter(None, [judge(index).sameness(answers)])
                    answers.clear()
        session.offer_job(job)
