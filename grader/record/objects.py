"""Records an `object` check by running its series on the reference. Building calls `record`.

A series makes an object and takes steps on it, as in `it = Stack()`, `it.push(3)`, `it.pop()`.
After each step come the *observations*, such as `len(it)`, which only look at the object. Actions
are numbered in that order: `FIRST` (0) makes the object, then the steps, then the observations.

A survey of the reference shows which results, effects and exceptions are asked of students.
"""

from __future__ import annotations

import ast
import functools
from dataclasses import replace
from typing import Any

from grader.model.records import Files
from grader.model.results import Failure
from grader.record.drawn import settled_trials, store
from grader.record.effects import learn_effects, stated_rule
from grader.record.exploring import short_series
from grader.record.recorder import Recorder, Replies, paired
from grader.record.rounding import with_rounding
from grader.runtime.checks.common.expressions import free_names
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.checks.objects.series import IT
from grader.runtime.checks.trials.records import FIRST, Recording, Step, Trial
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.checks.trials.running import Runner
from grader.runtime.session.session import Session
from grader.runtime.submission import Submission
from grader.wire.protocol import DRIVERS

# An exception of the reference's is normally a right answer, as for popping an empty stack. But the
# first set always means a bug, and so does the second unless it comes from a `raise` statement.
_NEVER_MEANT = {"NameError", "RecursionError", "MemoryError", "NoInput", "SystemExit"}
_MEANT_ONLY_IF_RAISED = {"AttributeError", "TypeError"}


def recorder_for(check: ObjectCheck, inputs: list[str], reference: Session) -> Recorder:
    """A recorder that has learnt nothing yet, and so asks for every result."""
    names = free_names("\n".join(action.source for action in check.actions), [IT, *check.given])
    rules = [stated_rule(check, action) for action in check.actions]
    recorder = Recorder.starting(check, inputs, names, rules, reference)
    recorder.note(reference={} if check.cell else reference.submission.files)
    return recorder


def record(check: ObjectCheck, inputs: list[str], reference: Session) -> Recording:
    """Returns the series, the expected replies and the rules for judging a student's replies."""
    recorder = recorder_for(check, inputs, reference)
    survey = recorder.replies(recorder.trials, survey=True)
    # If running the series in reverse order changes a reply, the reference's objects share state,
    # such as a count of instances. Each series then needs its own process.
    if _differ(recorder, recorder.trials[::-1], survey[::-1]):
        recorder.note(shares_state=True)
        survey = recorder.replies(recorder.trials, survey=True)
    # The reference can never make the object, so the check would test nothing.
    if all(reply.error for reply in recorder.replies_to(FIRST, survey)):
        failure = reference.explain.raised(survey[0][0].error or {})
        raise recorder.failed(replace(failure, kind="wrong"), recorder.trials[0], [])
    examined = [n for n, action in enumerate(check.actions) if n and check.is_compared(action)]
    learn_effects(recorder, survey, examined, busy=_changing_the_object(recorder, survey))
    for number, action in enumerate(check.actions):
        # Where the reference always returns None, a student's method may return anything.
        replies, rule = recorder.replies_to(number, survey), recorder.recording.rules[number]
        returns = any(reply.tree is not None or reply.unsendable for reply in replies)
        is_looked_at = action.holds or (action.is_observation and not rule.prints)
        recorder.note_rule(number, has_result=bool(returns or is_looked_at))
    recorder.learn_comparisons(survey)
    recorder.note(exceptions=sorted({r.raised[0] for own in survey for r in own if r.raised}))
    # The kit has no reference, so it needs stored states and short series to shrink a failure.
    is_in_kit = check.visibility == "visible"
    recorder.note(states=_states(check, survey) if is_in_kit else [])
    trials = _recorded(recorder, recorder.trials)
    judged = recorder.replies(recorder.trials)  # these have the fields that the rules now ask for
    recorder.note(observing_changes=_does_observing_change(check, recorder, judged))
    store(recorder, trials, is_whole_check=True)
    recorder.refuse_accidents("steps")
    if is_in_kit and not (recorder.recording.shares_state or check.files):
        recorder.note(short_series=short_series(check, recorder, _settled))
    return recorder.recording


def record_further(
    check: ObjectCheck, built: Recording, inputs: list[str], reference: Session
) -> Recording:
    """A recording of other series, which are judged by the same rules."""
    recorder = Recorder(check, built, reference).on_inputs(inputs)
    store(recorder, _recorded(recorder, recorder.trials), is_whole_check=False)
    return recorder.recording


def record_for_shrinking(runner: Runner, trials: list[Trial]) -> list[Trial]:
    """Asks the reference what is expected of some trials, while a student is being graded."""
    reference = runner.session.for_submission(Submission(runner.recording.reference))
    settled = _settled(Recorder(runner.check, runner.recording, reference), trials)
    return [trial for trial in settled if trial.steps]


def _settled(recorder: Recorder, trials: list[Trial]) -> list[Trial]:
    """The trials with their expected replies, each cut before a step with several answers."""
    trials = with_rounding(recorder, _recorded(recorder, trials), fixed=())
    return settled_trials(recorder, trials, fixed=(), is_whole_check=False)


def _recorded(recorder: Recorder, trials: list[Trial]) -> list[Trial]:
    return recorder.with_replies(trials, functools.partial(_unmeant, recorder))


def _differ(recorder: Recorder, trials: list[Trial], expected: Replies) -> bool:
    """Whether the reference's replies to these trials differ from the `expected` replies."""
    pairs = zip(
        paired(trials, recorder.replies_so_far(trials)), paired(trials, expected), strict=False
    )
    return any(
        recorder.judged_part(*one) != recorder.judged_part(*other)
        or one[1].printed != other[1].printed
        for one, other in pairs
    )


def _changing_the_object(recorder: Recorder, survey: Replies) -> set[int]:
    """The actions that sometimes change the object's state, or leave its state unknown."""
    changing = set()
    states: dict[int, Any] = {}
    for step, reply in paired(recorder.trials, survey):
        if not reply.was_skipped and (not reply.state or reply.state != states.get(step.instance)):
            changing.add(step.action)
        states[step.instance] = reply.state
    return changing


def _does_observing_change(check: ObjectCheck, recorder: Recorder, replies: Replies) -> bool:
    """Whether observing changes the object.

    Each series is run again with no observation but one at its end, and the replies are compared.
    The series take turns in which observation they keep.
    """
    quiet, expected = [], []
    for number, trial in enumerate(recorder.trials if check.observe else []):
        places = [n for n, step in enumerate(trial.steps) if step.action <= len(check.steps)]
        places.append(len(trial.steps) - 1 - number % len(check.observe))
        quiet.append(trial._replace(steps=[trial.steps[place] for place in places]))
        expected.append([replies[number][place] for place in places])
    return bool(quiet) and _differ(recorder, quiet, expected)


def _states(check: ObjectCheck, survey: Replies) -> list[list[int]]:
    """For each series, a number for the object's state after each step. 0 means unknown."""
    numbers: dict[tuple[int, ...], int] = {(): 0}
    # The replies come in groups of one step and its observations. Take each group's last state.
    stride = 1 + len(check.observe)
    return [
        [
            numbers.setdefault(tuple(reply.state), len(numbers))
            for reply in own[stride - 1 :: stride]
        ]
        for own in survey
    ]


def _unmeant(recorder: Recorder, step: Step, reply: Reply) -> Failure | None:
    """The failure if the reference's exception is a bug, or None if it is a right answer."""
    source, reference = recorder.check.actions[step.action].source, recorder.reference
    if not reply.error or not _is_a_bug(source, reply.error, reference.files):
        return None
    failure = reference.explain.raised(reply.error)
    advice = "If that is meant, raise it with a `raise` statement."
    return replace(failure, kind="wrong", detail=failure.detail or advice)


def _is_a_bug(source: str, error: dict[str, Any], files: Files) -> bool:
    """Whether right code has no reason to raise the same exception."""
    name, frames = error["names"][0], error["frames"]
    if _NEVER_MEANT.intersection(error["names"]):
        return True
    # A failed `assert` in a driver is staff's own verdict against the reference.
    if name == "AssertionError":
        return bool(frames) and frames[-1][0] == f"{DRIVERS}.py"
    if name not in _MEANT_ONLY_IF_RAISED:
        return False
    # With no frames, Python itself raised on the spec's line. That may be meant for an operator or
    # an assignment, but for a call or an attribute it means that the spec doesn't fit the class.
    if not frames:
        value = getattr(ast.parse(source).body[0], "value", None)
        return isinstance(value, ast.Call | ast.Attribute)
    file, line, _ = frames[-1]
    nodes = ast.walk(ast.parse(files.get(file, b"")))
    raises = [node for node in nodes if isinstance(node, ast.Raise)]
    return not any(node.lineno <= line <= (node.end_lineno or 0) for node in raises)
