"""Turns a failure into the shortest series that fails on its own. It never changes a score."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

from grader.model.errors import Mistake
from grader.model.results import Failed, Failure
from grader.runtime.checks.objects.exploring import short_trials
from grader.runtime.checks.objects.recording import Recorder
from grader.runtime.checks.objects.running import Found, Runner
from grader.runtime.checks.objects.series import MAKING, Move, Trial, with_observations
from grader.runtime.checks.objects.transcript import transcript
from grader.runtime.sandbox import clock
from grader.runtime.session.session import Session
from grader.runtime.submission import Submission

_SECONDS = 10
_SECONDS_FOR_A_JOB = 1.0
_MOST_TRIES = 300
_TRIED_AT_ONCE = 400
_NEAREST_EARLIER = 10
_FEW_MOVES = 12
_SHARED = (
    "The lines for `it` are right on their own, and go wrong once another object is used. So your "
    "objects share something: an attribute of the class, a default argument such as `[]`, or a "
    "global. Give each its own in `__init__`."
)
_NOT_REPEATED = "These lines came after others, and didn't go wrong when they were run again."


def explained(runner: Runner, found: Found) -> Failure:
    """The failure of a stored series, as the shortest transcript that was found to fail."""
    failure = found.failure
    best = found
    if not failure.stopped:  # each further try would cost a whole `timeout`
        shortener = _Shortener(runner, found)
        with contextlib.suppress(Failed):
            shortener.shorten()
        best = shortener.best
        detail = f"{best.failure.detail}\n{shortener.note}".strip()
        failure = replace(best.failure, detail=detail)
    elif len(found.trial.moves) > 1:
        best = replace(found, trial=_without_observations(runner, found.trial))
    call = transcript(runner.check, best.trial, runner.session.staff, failure.names)
    return replace(failure, call=call, case=found.number)


def _without_observations(runner: Runner, trial: Trial) -> Trial:
    """The trial with no observation but its last move, if the reference's replies allow that."""
    check = runner.check
    needs_them = check.conditions or check.sees & {"observed", "before", "history"}
    if needs_them or runner.recorded.observing_changes:
        return trial
    steps = [n for n, move in enumerate(trial.moves[:-1]) if move.action <= len(check.steps)]
    return trial.only([*steps, len(trial.moves) - 1])


class _Shortener:
    """Holds the best failure so far, which has been seen to fail alone unless `note` says not."""

    def __init__(self, runner: Runner, found: Found) -> None:
        self.best = found
        self.note = ""
        self._patient = runner
        self._check = runner.check
        hurried = replace(runner.check, timeout=min(runner.check.timeout, _SECONDS_FOR_A_JOB))
        self._runner = replace(runner, check=hurried)
        self._tries = 0
        self._end = clock.now() + min(_SECONDS, (runner.session.deadline - clock.now()) / 3)

    def shorten(self) -> None:
        stored = self._runner.recorded.trials(self._check)
        alone = self._patient.alone(self.best.trial)
        alone = alone or self._after_earlier(stored[: self.best.number], self.best.trial)
        if not alone:
            self.note = _NOT_REPEATED
            return
        self.best = alone
        self._try_known(short_trials(self._check, self._runner.recorded))
        self._try_known(self._start_of(trial) for trial in stored)
        self._try_without_loops(stored)
        while self._try_fewer_objects() or self._try_fewer_steps():
            pass
        quiet = self._runner.alone(_without_observations(self._runner, self.best.trial))
        if quiet and not quiet.failure.stopped:
            self.best = quiet
        self._note_sharing()

    def _after_earlier(self, earlier: list[Trial], trial: Trial) -> Found | None:
        """The failure of a trial that needs what earlier ones left behind."""
        singles = [[each] for each in reversed(earlier[-_NEAREST_EARLIER:])]
        for chosen in [*singles, earlier] if earlier else []:
            found = self._patient.alone(functools.reduce(Trial.after, reversed(chosen), trial))
            if found or self._is_spent():
                return found
        return None

    def _try_known(self, trials: Iterable[Trial]) -> None:
        """Tries those that are shorter than the best, of series whose replies are stored."""
        most = self._length(self.best.trial)
        shorter = [trial for trial in trials if 0 < self._length(trial) < most]
        shorter.sort(key=self._length)
        for first in range(0, len(shorter), _TRIED_AT_ONCE):
            if self._try(shorter[first : first + _TRIED_AT_ONCE]):
                break

    def _start_of(self, trial: Trial) -> Trial:
        """As much of a stored trial as is shorter than the best."""
        count = (self._length(self.best.trial) - 1) * (1 + len(self._check.observe))
        return Trial(trial.moves[:count], trial.wanted[:count])

    def _try_without_loops(self, stored: list[Trial]) -> None:
        """Leaves out the steps that bring the reference back to a state that it was in before."""
        trial, recorded = self.best.trial, self._runner.recorded
        starts = (each.moves[: len(trial.moves)] for each in stored)
        number = next((n for n, start in enumerate(starts) if start == trial.moves), None)
        if number is None or not recorded.states or recorded.shares_state:
            return
        stride = 1 + len(self._check.observe)
        last = self._length(trial) - 1
        kept: list[tuple[int, int, int]] = []  # each step's object, the state after it, its number
        for step, state in enumerate(recorded.states[number][:last]):
            instance = trial.moves[step * stride].instance
            same = [n for one, known, n in kept if state and (one, known) == (instance, state)]
            if same:
                kept = [each for each in kept if each[0] != instance or each[2] <= same[0]]
            else:
                kept.append((instance, state, step))
        steps = {last, *(step for *_, step in kept)}
        self._try([trial.only(n for n in range(len(trial.moves)) if n // stride in steps)])

    def _try_fewer_objects(self) -> bool:
        """Leaves out objects, or the last steps of one. Neither changes the others' replies."""
        trial = self.best.trial
        if self._runner.recorded.shares_state:
            return False
        places = range(len(trial.moves))
        others = [instance for instance in trial.instances if instance != trial.moves[-1].instance]
        halves = [others[: len(others) // 2], others[len(others) // 2 :]] if len(others) > 2 else []
        candidates = [
            trial.only(n for n in places if trial.moves[n].instance not in dropped)
            for dropped in [*halves, *([other] for other in others)]
        ]
        candidates += [
            trial.only(n for n in places if trial.moves[n].instance != other or n < cut)
            for other in others
            for cut in places
            if trial.moves[cut].instance == other
            and trial.moves[cut].action in self._check.step_numbers
        ]
        return self._try([*self._with_a_new_object(trial), *candidates])

    def _with_a_new_object(self, trial: Trial) -> list[Trial]:
        """Shorter trials in which one of two objects takes steps, and the other is only made."""
        if len(trial.instances) != 2:
            return []
        stride = 1 + len(self._check.observe)
        first, second = (
            [n for n, move in enumerate(trial.moves) if move.instance == instance]
            for instance in trial.instances
        )
        trials = [
            trial.only([*used[:count], *new[:stride]])
            for used, new in ((first, second), (second, first))
            for count in range(stride, len(used) + 1, stride)
        ]
        return [each for each in trials if self._length(each) < self._length(trial)]

    def _try_fewer_steps(self) -> bool:
        """Leaves out any steps, and asks the reference what is right then."""
        recorded, session = self._runner.recorded, self._runner.session
        if not recorded.reference:
            return False
        files = Submission(recorded.reference)
        reference = Session(
            session.materials, files, session.sandbox, session.staff, session.deadline
        )
        moves = [move for move in self.best.trial.moves if move.action <= len(self._check.steps)]
        for candidates in _with_fewer_steps(moves):
            if self._is_spent():
                break
            recorder = Recorder(self._check, self._runner.recorded, reference)
            with contextlib.suppress(Failed, Mistake):  # the reference fails one of them
                trials = recorder.trials([with_observations(self._check, c) for c in candidates])
                self._runner = replace(self._runner, recorded=recorder.recorded)
                if self._try(trials):
                    return True
        return False

    def _try(self, trials: list[Trial]) -> bool:
        """Takes the first that fails alone, and says whether there was one."""
        # Code that shares state may fail a trial for what the earlier ones did.
        is_apart = len(self.best.trial.instances) > 1
        while trials and not self._is_spent():
            self._tries += 1
            number = 0
            if not is_apart:
                suspect = self._runner.first_failure(trials)
                if not suspect or suspect.failure.stopped:
                    return False
                number = suspect.number
            found = self._runner.alone(trials[number])
            if found and found.failure.stopped:
                return False
            if found:
                self.best = found
                return True
            trials = trials[number + 1 :]
            if is_apart and trials and len(trials[0].instances) == 1:
                trials = [trial for trial in trials if len(trial.instances) > 1]
        return False

    def _note_sharing(self) -> None:
        trial = self.best.trial
        if len(trial.instances) > 1 and not self._runner.recorded.shares_state:
            last = trial.moves[-1].instance
            own = trial.only(n for n, move in enumerate(trial.moves) if move.instance == last)
            found = self._runner.alone(own)
            self.best, self.note = (found, "") if found else (self.best, _SHARED)

    def _length(self, trial: Trial) -> int:
        """How many of its moves are not observations."""
        return -(-len(trial.moves) // (1 + len(self._check.observe)))

    def _is_spent(self) -> bool:
        return self._tries >= _MOST_TRIES or clock.now() > self._end


def _with_fewer_steps(moves: list[Move]) -> Iterator[list[list[Move]]]:
    """Rounds of series that lack some of the steps: first long runs of them, and last any two."""
    places = [n for n, move in enumerate(moves) if move.action != MAKING]

    def without(dropped: Iterable[int]) -> list[Move]:
        gone = set(dropped)
        return [move for n, move in enumerate(moves) if n not in gone]

    sizes = [size for size in (64, 32, 16, 8, 4, 2, 1) if size <= len(places)]
    runs = [places[at : at + size] for size in sizes for at in range(0, len(places), size)]
    if runs:
        yield list(map(without, runs))
    if 1 < len(places) <= _FEW_MOVES:
        yield list(map(without, itertools.combinations(places, 2)))
