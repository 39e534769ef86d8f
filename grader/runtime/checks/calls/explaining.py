"""Improves the failure of a `call` check before it is reported. The check calls `explained`.

The failing call is run again alone. If it still fails, the report gets a *trace*: the student's
lines that ran. If it passes alone, the code keeps state between calls, so the report lists the
earlier calls that are needed to repeat the failure.
"""

from __future__ import annotations

import contextlib
from dataclasses import replace

from grader.model.results import Failed, Failure, Frame
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.checks.trials.records import Trial
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.checks.trials.running import Found, Runner
from grader.runtime.session.failures import strip_addresses

# Only a call with at most this many characters of stored input is traced, to keep traces readable.
_SMALL_INPUT = 120
_SHOWN_CALLS = 6
_FEWEST_LINES = 2  # a `def` and a `return` tell nothing new
_MOST_LINES = 300
_NO_RETURN = "the function ends without `return`, so it gives None"
_REMEMBERS = (
    "The last call is right on its own. It goes wrong after the earlier {calls}, so your code "
    "keeps something between calls: in a default argument such as `[]`, or in a global."
)


def explained(check: DrawnTrials, runner: Runner, found: Found) -> Failure:
    """The failure with a trace of its call, or else with the earlier calls that it depends on."""
    failure = found.failure
    wants_trace = failure.kind != "raised" and len(found.trial.steps[0].values) <= _SMALL_INPUT
    # Don't rerun a call that hit a limit or that depends on chance. Nor is there anything to learn
    # from the check's first call (number 0), unless a trace is wanted.
    if failure.stopped or check.repeat > 1 or not (wants_trace or found.number):
        return runner.presented(found)
    traced = [name for name in runner.session.submission.files if name.endswith(".py")]
    # Skip the other conditions, so that the second run fails for the same reason.
    others = {condition.name for condition in check.conditions} - {failure.condition}
    with contextlib.suppress(Failed):
        alone = runner.alone(found.trial, others, traced=traced if wants_trace else [])
        if not alone:
            return _after_earlier_calls(runner, found)
        if not alone.failure.stopped:  # tracing may have made it too slow
            trace = _trace(alone.judge.values.reply(0), runner, alone.failure.got == "None")
            return replace(runner.presented(alone), steps=trace)
    return runner.presented(found)


def _trace(reply: Reply, runner: Runner, is_wrongly_none: bool) -> list[Frame]:
    """The lines that ran, with their source. Empty if a driver shows calls of its own."""
    lines = [
        replace(frame, effect=strip_addresses(effect, 200))
        for *place, effect in reply.trace[:_MOST_LINES]
        for frame in runner.session.explain.frames([place], indented=True)
    ]
    if reply.shown or not lines:
        return []
    if is_wrongly_none and lines[-1].effect == "gives None" and "return" not in lines[-1].source:
        return [*lines[:-1], replace(lines[-1], effect=_NO_RETURN)]
    return lines if len(lines) > _FEWEST_LINES else []


def _after_earlier_calls(runner: Runner, found: Found) -> Failure:
    """The failure with the earlier calls that cause it, which are found by repeated halving."""

    def after(earlier: list[Trial]) -> Found | None:
        again = runner.first_failure([*earlier, found.trial])
        return again if again and again.number == len(earlier) else None

    earlier, best = runner.check.trials(runner.recording)[: found.number], found
    while len(earlier) > 1:
        halves = earlier[len(earlier) // 2 :], earlier[: len(earlier) // 2]
        shorter = next(((half, again) for half in halves if (again := after(half))), None)
        if shorter is None:
            break
        earlier, best = shorter
    if not earlier or (best is found and not after(earlier)):  # it fails only by chance
        return runner.presented(found)
    calls = [runner.check.shown(trial, runner.session.staff) for trial in earlier[-_SHOWN_CALLS:]]
    if len(earlier) > _SHOWN_CALLS:
        calls.insert(0, f"# after {len(earlier) - _SHOWN_CALLS} other calls")
    failure = runner.presented(best, earlier)
    why = _REMEMBERS.format(calls="one" if len(earlier) == 1 else "ones")
    detail = f"{failure.detail}\n{why}".strip()
    return replace(failure, call="\n".join([*calls, failure.call]), detail=detail)
