"""Improves the failure of a `call` or an `examples` check before it is reported.

The failing call is run again alone. If it still fails, the report gets a *trace*: the student's
lines that ran. If it passes alone, the code keeps state between calls, so the report lists the
earlier calls that are needed to repeat the failure.

The smallest failing input is often empty, and hides what else is wrong. So the kit adds an ordinary
input that fails too. Grading doesn't, since that takes time and would reveal a second input.
"""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Collection
from dataclasses import replace

from grader.model.results import Failed, Failure, Frame
from grader.runtime.checks.common.rewriting import called_name
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.checks.trials.records import Trial
from grader.runtime.checks.trials.running import Found, Runner
from grader.runtime.compare.display import NONE_RESULT
from grader.runtime.reports.text import failure_text
from grader.runtime.session.failures import strip_addresses

# Only a call with at most this many characters of stored input is traced, to keep traces readable.
_SMALL_INPUT = 120
_SHOWN_CALLS = 6
_FEWEST_LINES = 2  # a `def` and a `return` tell nothing new
_MOST_LINES = 300
_SECONDS_FOR_ANOTHER = 1.0  # of CPU time, in which to find a second failing input
# Why a function gave None, by a pattern for the last line that it ran. The first match counts.
_WHY_NONE = {
    r"\breturn\s*(#.*)?$": "The `return` on line {line} has nothing after it, so it gives None. "
    "Work out the answer, and write it after `return`.",
    r"^\s*return\b.*\.(sort|append|extend|reverse|insert|remove|add|update)\(": "A method such as "
    "`sort` or `append` gives None. Call it on a line of its own, and then return what it changed.",
    r"\breturn\b": "Line {line} is the last line that ran, and it gives None.",
    r"^\s*(for|while)\b": "With this input, the loop on line {line} finishes, and the function "
    "ends without `return`, so it gives None. If no `return` inside the loop should have run, add "
    "one after the loop, at the same indentation as line {line}.",
    "": "With this input, the function ends without `return` after line {line}, so it gives None. "
    "Every way through the function needs a `return` with the answer.",
}
_SET_ORDER = (
    "The result has the right items in the wrong order. A set doesn't keep the order in which its "
    "items were added, but a list does."
)
_REMEMBERS = (
    "The last call is right on its own. It goes wrong after the earlier {calls}, so your code "
    "keeps something between calls: in a default argument such as `[]`, or in a global."
)


def explained(check: DrawnTrials, runner: Runner, found: Found) -> Failure:
    """The failure with a trace of its call, or else with the earlier calls that it depends on."""
    # Don't rerun a call that hit a limit or that depends on chance.
    if found.failure.stopped or check.repeat > 1:
        return runner.presented(found)
    # Skip the other conditions, so that the second run fails for the same reason.
    others = {condition.name for condition in check.conditions} - {found.failure.condition}
    with contextlib.suppress(Failed):
        failure = traced(runner, found, others)
        if not failure:
            return _after_earlier_calls(runner, found)
        # A misspelt name is the same mistake with any input.
        wants_another = runner.session.reader == "kit" and failure.exception != "NameError"
        if wants_another and _shortest(runner, found.trial) == 0:
            return replace(failure, aside=_ordinary_case(runner, others, failure.detail))
        return failure
    return runner.presented(found)


def traced(runner: Runner, found: Found, skipped: Collection[str] = ()) -> Failure | None:
    """The failure with a trace of its last step. None if the trial passes when it is run alone."""
    is_small = len(found.trial.steps[0].values) <= _SMALL_INPUT
    is_extra = found.failure.kind == "raised" or runner.check.mode == "transcript"
    is_wanted = is_small and not (is_extra and runner.session.reader == "staff")
    if not (is_wanted or found.number):  # the check's first trial has already run alone
        return runner.presented(found)
    files = [name for name in runner.session.submission.files if name.endswith(".py")]
    alone = runner.alone(found.trial, skipped, traced=files if is_wanted else [])
    if not alone:
        return None
    # Tracing may have made the code too slow, or an earlier step may have failed by chance.
    if alone.failure.stopped or alone.trial.steps != found.trial.steps:
        return runner.presented(found)
    failure, reply = runner.presented(alone), alone.judge.values.reply(len(alone.trial.steps) - 1)
    lines = [
        replace(frame, effect=strip_addresses(effect, 200))
        for *place, effect in reply.trace[:_MOST_LINES]
        for frame in runner.session.explain.frames([place], indented=True)
    ]
    if reply.shown or not lines:  # a driver shows calls of its own
        return failure
    cause = _cause(alone, lines)
    is_telling = len(lines) > _FEWEST_LINES or (cause and "return" not in lines[-1].source)
    return replace(failure, detail=cause or failure.detail, steps=lines if is_telling else [])


def _cause(found: Found, lines: list[Frame]) -> str:
    """What the trace reveals about a wrong result, if anything."""
    values, place, last = found.judge.values, len(found.trial.steps) - 1, lines[-1]
    if found.failure.detail == NONE_RESULT and last.effect.endswith("gives None"):
        statement = ast.parse(values.action(place).source).body[-1]
        if called_name(getattr(statement, "value", statement)) == last.function:
            why = next(why for key, why in _WHY_NONE.items() if re.search(key, last.source))
            return why.format(line=last.line)
    got, expected = values.reply(place).tree, values.expected(place).tree
    if type(got) is type(expected) is list and got != expected and len(got) == len(expected):
        uses_set = any(re.search(r"\bset\(", line.source) for line in lines)
        if uses_set and sorted(map(repr, got)) == sorted(map(repr, expected)):
            return _SET_ORDER
    return ""


def _shortest(runner: Runner, trial: Trial) -> int:
    """The length of the call's shortest list, text or the like. It counts only up to 2."""
    given = runner.judge(trial).values.given(0).values()
    return min([2, *(len(v) for v in given if isinstance(v, str | list | tuple | dict | set))])


def _ordinary_case(runner: Runner, skipped: Collection[str], said: str) -> str:
    """The first failure on an input with nothing empty. A detail that was `said` is left out."""
    lengths = [(_shortest(runner, each), each) for each in runner.check.trials(runner.recording)]
    ordinary = [trial for wanted in (2, 1) for length, trial in lengths if length == wanted]
    hurried = replace(runner.check, timeout=min(runner.check.timeout, _SECONDS_FOR_ANOTHER))
    found = runner._replace(check=hurried).first_failure(ordinary, skipped=skipped)
    if ordinary and not found:
        return "Your code passes every input here that has nothing empty in it."
    other = found and not found.failure.stopped and traced(runner, found, skipped)
    if not other:
        return ""
    text = failure_text(replace(other, detail="") if other.detail == said else other)
    return f"It also fails on an input that isn't empty:\n{text}"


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
