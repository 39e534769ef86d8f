"""Makes a property's failure one that the student can repeat, and shows what their code did."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import Any

from grader.model.results import Failed, Failure, Frame
from grader.runtime.checks.calls.cases import Cases
from grader.runtime.checks.calls.judging import Judge
from grader.runtime.checks.calls.keys import PropertyKeys
from grader.runtime.checks.calls.running import calls_of, first_failures, only
from grader.runtime.checks.common.calling import CALL_REPLY
from grader.runtime.session.failures import strip_addresses
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session

_SMALL_INPUT = 120  # characters of its stored form
_SHOWN_CALLS = 6
_FEWEST_STEPS = 2  # a `def` and a `return` tell nothing new
_MOST_STEPS = 300
_REMEMBERS = (
    "The last call is right on its own. It goes wrong after the earlier {calls}, so your code "
    "keeps something between calls: in a default argument such as `[]`, or in a global."
)


def explained(check: PropertyKeys, cases: Cases, failure: Failure, session: Session) -> Failure:
    """The failure with a trace of its call, or with the earlier calls that it needs."""
    if failure.case is None or failure.stopped or check.repeat > 1:
        return failure
    wants_trace = failure.kind != "raised" and len(cases.inputs[failure.case]) <= _SMALL_INPUT
    if not (wants_trace or failure.case):
        return failure
    with contextlib.suppress(Failed):
        alone = _alone(check, cases, failure, session, wants_trace)
        return alone or _after_earlier_calls(check, cases, failure, session)
    return failure


def _alone(
    check: PropertyKeys, cases: Cases, failure: Failure, session: Session, wants_trace: bool
) -> Failure | None:
    """The failure of the same call when it is the first, if it fails then too."""
    key = ("alone", failure.case)
    if key not in cases.memo:
        cases.memo[key] = only(check, cases, [failure.case or 0])
    single: Cases = cases.memo[key]
    traced = [name for name in session.submission.files if name.endswith(".py") and wants_trace]
    calls = calls_of(check, single, session)
    calls = calls.with_options(traced=traced)
    with calls.started(session, check.timeout, may_share=True) as job:
        reply = read_reply(job.line(), CALL_REPLY)
        others = {condition.name for condition in check.conditions} - {failure.condition}
        found = Judge(check, single, session, 0).judge(reply, others)
    if not found:
        return None
    # A driver's many calls would drown the one that matters.
    steps = [] if "shown" in reply else _steps(reply.get("steps", []), session)
    return replace(found[0], case=failure.case, steps=steps)


def _steps(reported: list[list[Any]], session: Session) -> list[Frame]:
    """The steps with their source, or none if one line of the student's is all that ran."""
    steps = [
        replace(frame, effect=strip_addresses(effect, 200))
        for *place, effect in reported[:_MOST_STEPS]
        for frame in session.explain.frames([place])
    ]
    return steps if len(steps) > _FEWEST_STEPS else []


def _after_earlier_calls(
    check: PropertyKeys, cases: Cases, failure: Failure, session: Session
) -> Failure:
    """The failure after as few of the earlier calls as it needs."""
    last = failure.case or 0

    def after(earlier: list[int]) -> Failure | None:
        found = first_failures(check, only(check, cases, [*earlier, last]), session)
        return next((each for each in found if each.case == len(earlier)), None)

    earlier, shown = list(range(last)), failure
    while len(earlier) > 1:
        halves = earlier[len(earlier) // 2 :], earlier[: len(earlier) // 2]
        tries = ((half, after(half)) for half in halves)
        shorter = next(((half, found) for half, found in tries if found), None)
        if shorter is None:
            break
        earlier, shown = shorter
    if not earlier or (len(earlier) == last and not after(earlier)):  # it fails only by chance
        return failure
    calls = [Judge(check, cases, session, case).call_text() for case in earlier[-_SHOWN_CALLS:]]
    if len(earlier) > _SHOWN_CALLS:
        calls.insert(0, f"# after {len(earlier) - _SHOWN_CALLS} other calls")
    why = _REMEMBERS.format(calls="one" if len(earlier) == 1 else "ones")
    detail = f"{shown.detail}\n{why}".strip()
    return replace(shown, case=last, call="\n".join([*calls, shown.call]), detail=detail)
