"""Records a `call` check, such as `call: double(n)`, by running the reference on each input.

Building calls `record`. That first surveys the reference to learn what must be judged (the result,
printing, changed arguments, files or a figure), and then stores the expected replies.

The check's class is `Property`, and its only action has the number `FIRST`. Its *conditions* are
expressions of staff's, such as `holds`, that judge a result. `check.sees` has the names they use.
"""

from __future__ import annotations

import contextlib
import random
import re
from dataclasses import replace

from grader.model.errors import Mistake
from grader.model.results import Failed, Failure
from grader.record.drawn import store
from grader.record.effects import learn_effects, stated_rule
from grader.record.leeway import called_functions
from grader.record.recorder import Recorder, Replies
from grader.record.skipping import SHARE_OF_TIME, until_refused
from grader.runtime.checks.base import REFERENCE_SHARE
from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.common.comparisons import compares_plain_data, split
from grader.runtime.checks.common.conditions import procedures
from grader.runtime.checks.trials.records import FIRST, Recording, Rule, Trial, compact
from grader.runtime.checks.trials.replies import NO_VALUE, Reply
from grader.runtime.session.session import Session

# After the reference has been stopped this many times, the untried inputs are dropped too.
_MOST_STOPS = 2
# About this many trials are watched to learn whether the reference draws a figure.
_FIGURE_TRIALS = 8
_DRAWING = re.compile(rb"turtle|matplotlib|pylab|seaborn|pandas")


def record(check: Property, inputs: list[str], reference: Session) -> Recording:
    """Returns the inputs, the expected replies and the rule for judging a student's replies."""
    rule = replace(
        stated_rule(check, check.actions[FIRST]),
        has_result=not check.in_place or bool(check.sees & {"result", "expected"}),
        returns_input=bool(check.roundtrip),
    )
    # Conditions judge changed arguments themselves, so compare only those listed in `changes`.
    if check.conditions:
        rule = replace(rule, changes=check.changes or [])
    names = check.unrecorded([]).names
    recorder = _accepted(check, Recorder.starting(check, inputs, names, [rule], reference))
    if check.show_figure or _may_draw(check, reference):
        _learn_figures(check, recorder)
    survey = recorder.replies(recorder.trials, survey=True)
    # If the reference raises by mistake, say so before asking staff any question.
    if any(_unmeant(check, reference, reply) for (reply,) in survey):
        _with_replies(check, recorder)
    if check.raises and not any(reply.raised for (reply,) in survey):
        cause = f"The reference never raises {check.raises} on these inputs."
        raise Mistake(cause, "Give inputs on which it must, or mend it.", key=("raises",))
    learn_effects(recorder, survey, [FIRST], busy=[FIRST] if _asserts(check, reference) else [])
    # If the rule has changed, the replies have other fields now, so survey again.
    if rule != recorder.recording.rules[FIRST]:
        survey = recorder.replies(recorder.trials, survey=True)
    recorder.learn_comparisons(survey)
    if compares_plain_data(reply.plain for (reply,) in survey):
        _learn_split(check, recorder, survey)
    _record_replies(check, recorder, is_whole_check=True)
    # Accidents (chance, the clock, a set's order) matter only if something is compared with the
    # reference.
    if recorder.compares_anything():
        recorder.refuse_accidents("call")
    return recorder.recording


def record_further(
    check: Property, built: Recording, inputs: list[str], reference: Session
) -> Recording:
    """A recording of other inputs, which are judged by the same rules."""
    recorder = _accepted(check, Recorder(check, built, reference).on_inputs(inputs))
    _record_replies(check, recorder, is_whole_check=False)
    return recorder.recording


def affordable(check: Property, inputs: list[str], reference: Session) -> int:
    """How many of the inputs the reference answers in its share of the check's time.

    If a single input is too slow by itself, all the inputs count. Dropping that input would hide a
    defect of the reference.
    """

    def answered(cases: list[str], seconds: float) -> int:
        recording = replace(check.unrecorded([]), rules=[Rule(draws="aside")])
        recorder = Recorder(replace(check, timeout=seconds), recording, reference).on_inputs(cases)
        return len(recorder.replies_so_far(recorder.trials)) // check.repeat

    if check.skip_refused:
        return len(inputs)
    # Shuffle, so that the inputs that get timed are a fair sample.
    mixed = random.Random(0).sample(inputs, len(inputs))
    count = answered(mixed, check.timeout * REFERENCE_SHARE)
    if count == len(inputs) or not answered([mixed[count]], check.timeout):
        return len(inputs)
    return max(count, 1)


def _with_replies(check: Property, recorder: Recorder) -> list[Trial]:
    """The trials with their expected replies. Raises Failed if the reference fails one."""
    return recorder.with_replies(
        recorder.trials, lambda step, reply: _unmeant(check, recorder.reference, reply)
    )


def _record_replies(check: Property, recorder: Recorder, is_whole_check: bool) -> None:
    """Stores the expected replies, and drops the inputs that have no single right answer."""
    store(recorder, _with_replies(check, recorder), is_whole_check)
    _require_some(recorder.recording.inputs)


def _require_some(inputs: list[str]) -> list[str]:
    if not inputs:
        raise Mistake("The reference refuses every input.", "Mend `given`.", key=("given",))
    return inputs


def _unmeant(check: Property, reference: Session, reply: Reply) -> Failure | None:
    """The failure for an exception of the reference's, unless the check names it under `raises`."""
    if check.raises in reply.raised or not reply.error:
        return None
    return reference.explain.observed(reference.explain.raised(reply.error), reply._asdict())


def _accepted(check: Property, recorder: Recorder) -> Recorder:
    """With `skip_refused`, leaves out the inputs on which the reference raises or is slow."""
    if not check.skip_refused:
        return recorder
    # Each input has `repeat` trials, and the first of them is enough here.
    kept, left = [], recorder.trials[:: check.repeat]
    hurried = replace(check, timeout=check.timeout * SHARE_OF_TIME)
    runner = Recorder(hurried, recorder.recording, recorder.reference)
    for _ in range(_MOST_STOPS):
        replies = runner.replies_so_far(left) if left else []
        for trial, own in zip(left, replies, strict=False):
            if until_refused(recorder, trial, own).steps:
                kept.append(recorder.recording.inputs[trial.case])
        # Skip the input that stopped the job, and go on with the rest.
        left = left[len(replies) + 1 :]
    recorder.note(skipped=len(recorder.recording.inputs) - len(kept))
    return recorder.on_inputs(_require_some(kept))


def _may_draw(check: Property, reference: Session) -> bool:
    """Whether a library that draws may be in reach: a package, or `turtle`."""
    materials = reference.materials
    sources = [
        *reference.files.values(),
        materials.staff.get("drivers.py", b""),
        repr(check).encode(),
    ]
    return bool(materials.settings.packages) or any(map(_DRAWING.search, sources))


def _learn_figures(check: Property, recorder: Recorder) -> None:
    """Sets the rule's `draws`, if the reference draws a figure on a sample of the inputs.

    "result" means that the figure is judged as the call's result. "aside" means that the figure is
    sent back beside the result, for a condition or for the report.
    """
    sample = recorder.trials[:: -max(len(recorder.trials) // _FIGURE_TRIALS, 1)]
    recorder.note_rule(FIRST, draws="aside")
    replies = [reply for (reply,) in recorder.replies_so_far(sample)]
    recorder.note_rule(FIRST, draws="")
    if sum(reply.has_value for reply in replies) < len(sample):
        # Some calls gave no value while figures were captured, so run them again without capture. A
        # call that answers only now drew a figure that was too large to send.
        replies += [Reply()] * len(sample)
        replies = [
            plain._replace(figure=None) if plain.has_value and not reply.has_value else reply
            for reply, (plain,) in zip(replies, recorder.replies_so_far(sample), strict=False)
        ]
    drawing = [reply for reply in replies if reply.figure is not NO_VALUE]
    if check.show_figure and not drawing:
        cause = "The reference draws no figure in this call."
        raise Mistake(cause, "Remove this key, or mend the call.", key=("show_figure",))
    if drawing and not check.in_place and all(map(_gives_only_its_drawing, drawing)):
        recorder.note_rule(FIRST, draws="result")
    elif drawing and (check.show_figure or "figure" in check.sees):
        recorder.note_rule(FIRST, draws="aside")


def _gives_only_its_drawing(reply: Reply) -> bool:
    """Whether the call returned nothing, the figure, or parts of it such as `plt.plot` returns."""
    text = compact(reply.tree)
    return reply.tree is None or text.startswith('{"figure":') or '{"opaque":' in text


def _learn_split(check: Property, recorder: Recorder, survey: Replies) -> None:
    """Splits a call that is a comparison with plain data, such as `evens(n) == []`.

    Only `evens(n)` then runs in the sandbox, and the grader compares, so a student's `__eq__` can't
    decide the outcome. The split is undone if it changes any of the reference's outcomes.
    """
    comparison = split(check.actions[FIRST].source, check.given, recorder.reference.materials)
    if not comparison or check.in_place:
        return
    recorder.note_rule(FIRST, split=comparison)
    with contextlib.suppress(Failed, Mistake):
        trials = recorder.with_replies(recorder.trials, lambda step, reply: None)
        values = (recorder.runner().judge(trial).values for trial in trials)
        outcomes = (each.result(0, each.expected(0)) for each in values)
        pairs = zip(survey, outcomes, strict=True)
        if all(inside.raised or inside.value is outcome for (inside,), outcome in pairs):
            return
    recorder.note_rule(FIRST, split=None)


def _asserts(check: Property, reference: Session) -> bool:
    """Whether the call is of a driver that judges by `assert`, and so has no need of a result."""
    drivers = {"drivers.py": reference.materials.staff.get("drivers.py", b"")}
    called = called_functions(check.actions[FIRST].source, drivers)
    return any(function.name in procedures(drivers) for function in called)
