"""Shrinks a failing series of an `object` check, to show the student a short example.

A failure after 40 pushes and pops may come down to `Stack()`, `it.push(1)`, `it.pop()`. The check
calls `explained` once a series has failed. Shrinking never changes a score.

A candidate must fail *alone*, with no other series run before it, so that the student can repeat
it. Each candidate needs expected replies. The stored series have those already, and other
candidates need the reference, which a kit doesn't have.

*Observations*, such as `len(it)`, follow each step and only look at the object. An `instance` is
the number of an object within a series.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from grader.model.errors import Mistake
from grader.model.results import Failed, Failure
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.series import instances_of
from grader.runtime.checks.trials.records import FIRST, Step, Trial
from grader.runtime.checks.trials.running import Found, Runner
from grader.runtime.sandbox import clock

# Shrinking only improves a message, so its time and its number of tries are limited.
_SECONDS = 10
_SECONDS_FOR_A_JOB = 1.0
_MOST_TRIES = 300
# How many candidates are sent to one job.
_TRIED_AT_ONCE = 400
# How many of the preceding series are tried, one by one, as the cause of a failure.
_NEAREST_EARLIER = 10
# Dropping every pair of steps takes quadratic time, so it is tried only up to this length.
_FEW_STEPS = 12
_SHARED = (
    "The lines for `it` are right on their own, and go wrong once another object is used. So your "
    "objects share something: an attribute of the class, a default argument such as `[]`, or a "
    "global. Give each its own in `__init__`."
)
_NOT_REPEATED = "These lines came after others, and didn't go wrong when they were run again."


def explained(check: ObjectKeys, runner: Runner, found: Found) -> Failure:
    """The failure of a stored series, shown with the shortest series that was found to fail."""
    shrinker = _Shrinker(check, runner, found)
    if found.failure.stopped:  # each further try would cost a whole `timeout`
        return runner.presented(found._replace(trial=shrinker.without_observations()))
    with contextlib.suppress(Failed):
        shrinker.shrink()
    failure = runner.presented(shrinker.best)
    detail = f"{failure.detail}\n{shrinker.note}".strip()
    return replace(failure, detail=detail, case=found.trial.case)


class _Shrinker:
    """Holds the shortest failure so far in `best`, and any remark for the student in `note`."""

    def __init__(self, check: ObjectKeys, runner: Runner, found: Found) -> None:
        self.best = found
        self.note = ""
        self._check = check
        self._recording = runner.recording
        self._stored = check.trials(runner.recording)
        # `_patient` has the check's full timeout, and `_runner` has a short timeout for candidates.
        self._patient = runner
        hurried = replace(check, timeout=min(check.timeout, _SECONDS_FOR_A_JOB))
        self._runner = runner._replace(check=hurried)
        # Test only the condition that failed, so that the example shows the same mistake.
        self._skipped = {each.name for each in check.conditions} - {found.failure.condition}
        self._stride = 1 + len(check.observe)  # a step and its observations
        self._tries = 0
        self._end = clock.now() + min(_SECONDS, (runner.session.deadline - clock.now()) / 3)

    def shrink(self) -> None:
        """Tries ever shorter series, first those whose expected replies are already known."""
        alone = self._patient.alone(self.best.trial, self._skipped) or self._after_earlier_series()
        if not alone:
            self.note = _NOT_REPEATED
            return
        self.best = alone
        self._try_shorter(self._short_series())
        length = (self._length(self.best.trial) - 1) * self._stride
        self._try_shorter(trial.up_to(length) for trial in self._stored)
        self._try_without_loops()
        while self._try_fewer_objects() or self._try_fewer_steps():
            pass
        quiet = self._runner.alone(self.without_observations(), self._skipped)
        if quiet and not quiet.failure.stopped:
            self.best = quiet
        trial = self.best.trial
        # If the failing object's steps pass without the other objects, the objects share state.
        if len(instances_of(trial)) > 1 and not self._recording.shares_state:
            own = self._runner.alone(_of_objects(trial, [trial.steps[-1].instance]), self._skipped)
            self.best, self.note = (own, "") if own else (self.best, _SHARED)

    def without_observations(self) -> Trial:
        """The best trial with no observation except a last one, unless the observations matter."""
        check, trial = self._check, self.best.trial
        are_seen = check.conditions or check.sees & {"observed", "before", "history"}
        if are_seen or self._recording.observing_changes:
            return trial
        steps = [n for n, step in enumerate(trial.steps[:-1]) if step.action <= len(check.steps)]
        return trial.only([*steps, len(trial.steps) - 1])

    def _after_earlier_series(self) -> Found | None:
        """Puts earlier series before the failing series, in case they left state behind."""
        earlier = self._stored[: self.best.number]
        singles = [[each] for each in reversed(earlier[-_NEAREST_EARLIER:])]
        for chosen in [*singles, earlier] if earlier else []:
            joined = functools.reduce(_after, reversed(chosen), self.best.trial)
            found = self._patient.alone(joined, self._skipped)
            if found or self._is_spent():
                return found
        return None

    def _short_series(self) -> Iterator[Trial]:
        """The series that building explored for the kit. Each extends an earlier one by a step."""
        trials: list[Trial] = []
        for parent, action, values, expected in self._recording.short_series:
            start = Trial([], []) if parent is None else trials[parent]
            steps = self._check.with_observations([Step(0, action, values)])
            trials.append(Trial([*start.steps, *steps], [*start.expected, *expected]))
            yield trials[-1]

    def _try_shorter(self, trials: Iterable[Trial]) -> None:
        """Tries those of the trials that are shorter than the best, shortest first."""
        most = self._length(self.best.trial)
        shorter = sorted(
            (each for each in trials if 0 < self._length(each) < most), key=self._length
        )
        for first in range(0, len(shorter), _TRIED_AT_ONCE):
            if self._try(shorter[first : first + _TRIED_AT_ONCE]):
                break

    def _try_without_loops(self) -> None:
        """Leaves out the steps that bring the reference back to a state that it was in before."""
        trial, recording = self.best.trial, self._recording
        starts = (each.steps[: len(trial.steps)] for each in self._stored)
        number = next((n for n, start in enumerate(starts) if start == trial.steps), None)
        if number is None or not recording.states or recording.shares_state:
            return
        last = self._length(trial) - 1
        kept: list[tuple[int, int, int]] = []  # each step's object, the state after it, its number
        for step, state in enumerate(recording.states[number][:last]):
            instance = trial.steps[step * self._stride].instance
            same = [n for one, known, n in kept if state and (one, known) == (instance, state)]
            if same:
                kept = [each for each in kept if each[0] != instance or each[2] <= same[0]]
            else:
                kept.append((instance, state, step))
        steps = {last, *(step for *_, step in kept)}
        self._try([trial.only(n for n in range(len(trial.steps)) if n // self._stride in steps)])

    def _try_fewer_objects(self) -> bool:
        """Leaves out other objects, or their last steps. The remaining replies stay valid."""
        trial = self.best.trial
        if self._recording.shares_state:
            return False
        instances, places = instances_of(trial), range(len(trial.steps))
        others = [instance for instance in instances if instance != trial.steps[-1].instance]
        halves = [others[: len(others) // 2], others[len(others) // 2 :]] if len(others) > 2 else []
        candidates = [
            _of_objects(trial, set(instances).difference(dropped))
            for dropped in [*halves, *([other] for other in others)]
        ]
        candidates += [
            trial.only(n for n in places if trial.steps[n].instance != step.instance or n < cut)
            for cut, step in enumerate(trial.steps)
            if step.instance in others and step.action in self._check.step_numbers
        ]
        return self._try([*self._with_a_new_object(trial), *candidates])

    def _with_a_new_object(self, trial: Trial) -> list[Trial]:
        """Shorter trials in which one of two objects takes steps, and the other is only made."""
        places = [
            [n for n, step in enumerate(trial.steps) if step.instance == instance]
            for instance in instances_of(trial)
        ]
        trials = [
            trial.only([*used[:count], *new[: self._stride]])
            for used, new in ((places, places[::-1]) if len(places) == 2 else ())
            for count in range(self._stride, len(used) + 1, self._stride)
        ]
        return [each for each in trials if self._length(each) < self._length(trial)]

    def _try_fewer_steps(self) -> bool:
        """Leaves out any steps, and asks the reference what is right then. A kit can't do this."""
        if not self._recording.reference:
            return False
        recorder = importlib.import_module(self._check.recorder)
        trial = self.best.trial
        steps = [step for step in trial.steps if step.action <= len(self._check.steps)]
        for candidates in _with_fewer_steps(steps):
            if self._is_spent():
                break
            series = map(self._check.with_observations, candidates)
            trials = [trial._replace(steps=each, expected=[]) for each in series]
            with contextlib.suppress(Failed, Mistake):  # the reference fails one of them
                if self._try(recorder.record_for_shrinking(self._patient, trials)):
                    return True
        return False

    def _try(self, trials: list[Trial]) -> bool:
        """Makes the first trial that fails alone the best. Returns False if none fails."""
        # To save time, the trials run together to find a suspect, which is then run alone. But a
        # failure with several objects suggests shared state, so then each trial runs alone.
        is_apart = len(instances_of(self.best.trial)) > 1
        while trials and not self._is_spent():
            self._tries += 1
            number = 0
            if not is_apart:
                suspect = self._runner.first_failure(trials, skipped=self._skipped)
                if not suspect or suspect.failure.stopped:
                    return False
                number = suspect.number
            found = self._runner.alone(trials[number], self._skipped)
            if found:
                self.best = self.best if found.failure.stopped else found
                return not found.failure.stopped
            trials = trials[number + 1 :]
            if is_apart and trials and len(instances_of(trials[0])) == 1:
                trials = [trial for trial in trials if len(instances_of(trial)) > 1]
        return False

    def _length(self, trial: Trial) -> int:
        """How many of the trial's steps are not observations."""
        # Divide and round up, since the last step may lack some of its observations.
        return -(-len(trial.steps) // self._stride)

    def _is_spent(self) -> bool:
        return self._tries >= _MOST_TRIES or clock.now() > self._end


def _of_objects(trial: Trial, instances: Iterable[int]) -> Trial:
    """The trial with just the steps on these objects."""
    kept = set(instances)
    return trial.only(n for n, step in enumerate(trial.steps) if step.instance in kept)


def _after(trial: Trial, earlier: Trial) -> Trial:
    """Both trials as one, each on objects of its own."""
    shift = 1 + max(instances_of(trial))
    moved = [step._replace(instance=step.instance + shift) for step in earlier.steps]
    return trial._replace(steps=moved + trial.steps, expected=earlier.expected + trial.expected)


def _with_fewer_steps(steps: list[Step]) -> Iterator[list[list[Step]]]:
    """Yields batches of candidates: first without runs of steps, then without any two steps."""
    places = [n for n, step in enumerate(steps) if step.action != FIRST]

    def without(dropped: Iterable[int]) -> list[Step]:
        gone = set(dropped)
        return [step for n, step in enumerate(steps) if n not in gone]

    sizes = [size for size in (64, 32, 16, 8, 4, 2, 1) if size <= len(places)]
    runs = [places[at : at + size] for size in sizes for at in range(0, len(places), size)]
    if runs:
        yield list(map(without, runs))
    if 1 < len(places) <= _FEW_STEPS:
        yield list(map(without, itertools.combinations(places, 2)))
