"""Records short series of an `object` check, so that a kit can show the shortest failure.

A series makes an object and takes steps on it, such as `Stack()`, `it.push(0)`, `it.pop()`. The
kit, which students run, has no reference to ask about a shortened series. So `record/objects.py`
has many short series recorded ahead of time, over a few simple values. They are never graded.

Each series is stored as `[parent, action, values, expected]`: the index of the series that it
extends, its last step, and the replies expected of that step and of the observations after it.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.record.recorder import Recorder
from grader.runtime.checks.common.expressions import expression_names
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.checks.objects.series import series_of
from grader.runtime.checks.trials.records import FIRST, Step, Trial

# The number of series grows exponentially with their length. These limits keep the kit small.
_MOST_SERIES = 4000
_MOST_STEPS = 12
_MOST_BYTES = 500_000
# How many ways to make the object are tried, and how many sets of values for each action.
_OBJECTS = 3
_VALUES = 5


def short_series(
    check: ObjectCheck, recorder: Recorder, record: Callable[[Recorder, list[Trial]], list[Trial]]
) -> list[list[Any]]:
    """Explores the reference breadth first, extending only the series that reach a new state.

    `record` fills in the expected replies of trials, and cuts off a step that rounding decides.
    """
    choices = _choices(check, recorder.recording.inputs)
    entries: list[list[Any]] = []
    seen: set[tuple[object, ...]] = set()
    # The series of the current length, each with its parent's index. `making` makes the object.
    level: list[tuple[int | None, list[Step]]] = [(None, [making]) for making in choices]
    size = 0
    # A failure of the reference only ends the exploring. Reporting it is the job of `grader
    # verify`.
    with contextlib.suppress(Failed, Mistake):
        while level and len(level[0][1]) <= _MOST_STEPS and size < _MOST_BYTES:
            trials = [Trial(check.with_observations(steps), []) for _, steps in level]
            survey, longer = recorder.replies(trials, survey=True), []
            for (parent, steps), own, trial in zip(
                level, survey, record(recorder, trials), strict=True
            ):
                if len(trial.steps) < len(own):  # rounding decides its last step
                    continue
                expected = trial.expected[-1 - len(check.observe) :]
                entries.append([parent, steps[-1].action, steps[-1].values, expected])
                size += len(steps[-1].values) + sum(map(len, expected))
                # The reply has a digest of the object's state. Without a digest, the state counts
                # as new.
                state = (steps[0], *(own[-1].state or [len(entries)]))
                if state not in seen and not own[0].raised:
                    seen.add(state)
                    longer += [(len(entries) - 1, [*steps, step]) for step in choices[steps[0]]]
            level = list(longer[: _MOST_SERIES - len(entries)])
    return entries


def _choices(check: ObjectCheck, inputs: list[str]) -> dict[Step, list[Step]]:
    """Maps a few steps that make an object to the steps that may follow.

    Both come from the check's generated `inputs`. The steps with the shortest values are chosen.
    """
    drawn: dict[Step, set[Step]] = {}
    for case in inputs:
        makings = {}
        for step in series_of(case):
            plain = Step(0, step.action, step.values)
            if step.action == FIRST:
                makings[step.instance] = drawn.setdefault(plain, set())
            else:
                makings[step.instance].add(plain)
    # If no strategy under `given` uses another given value, any step fits any object.
    if not any(set(expression_names(text)) & check.given.keys() for text in check.given.values()):
        drawn = dict.fromkeys(drawn, set().union(*drawn.values()))

    def simplest(steps: Any, count: int) -> list[Step]:
        return sorted(steps, key=lambda step: (len(step.values), step.values))[:count]

    return {
        making: [
            step
            for number in check.step_numbers
            for step in simplest((step for step in drawn[making] if step.action == number), _VALUES)
        ]
        for making in simplest(drawn, _OBJECTS)
    }
