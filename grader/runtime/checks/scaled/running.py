"""Grades a `scaled` check: times the student's call on inputs of growing size `n`.

The check calls `failure_of`. A submission fails if an answer is wrong, or if its time grows faster
than the spec's bound. `Growth` says how many seconds each size allows, and a `Stopwatch` is a job
that times calls. `check.each_call` is the ordinary `call` check that judges one answer.
"""

from __future__ import annotations

import math
from dataclasses import replace

from grader.model.results import Failed, Failure
from grader.runtime.checks.scaled.growth import Growth
from grader.runtime.checks.scaled.keys import ScaledKeys
from grader.runtime.checks.scaled.sizes import SMALL, Size
from grader.runtime.checks.scaled.stopwatch import Stopwatch, stopwatch
from grader.runtime.checks.trials.running import Found, Runner
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.session import Session

_TRIES = 3  # noise only ever adds time, so the best try counts
# A call that takes this many times the expected seconds is not retried.
_BEYOND_NOISE = 10
# How many earlier times the failure's table shows.
_SHOWN_SIZES = 6
# Right code may recurse this many calls deep for each item. Deeper recursion is taken as endless.
_DEPTH_FOR_ONE = 8
# No Python raises RecursionError at a smaller depth than this.
_LEAST_DEPTH = 200


class _TooSlow(Exception):
    """The call at this size took more than so many seconds."""

    def __init__(self, size: Size, seconds: float) -> None:
        self.size = size
        self.seconds = seconds


def failure_of(check: ScaledKeys, sizes: list[Size], session: Session) -> Failure | None:
    """Why the submission fails the check, if it does."""
    return _Run(check, sizes, session).failure()


class _Run:
    """One submission's progress through the sizes."""

    def __init__(self, check: ScaledKeys, sizes: list[Size], session: Session) -> None:
        self.check = check
        self.sizes = sizes
        self.session = session
        self.growth = Growth(check.grows_at_most)

    def failure(self) -> Failure | None:
        """Times all sizes. A slow size is retried in a new job, so no cached answer helps."""
        slow_sizes = []
        while True:
            try:
                with stopwatch(self.check.each_call, self.sizes[0], self.session) as watch:
                    wrong = self._go_on(watch)
                return self._shown(*wrong) if wrong else None
            except _TooSlow as slow:
                slow_sizes.append(slow.size.n)
                if slow_sizes.count(slow.size.n) == _TRIES or self._is_beyond_noise(slow):
                    return self._too_slow(slow)

    def _go_on(self, watch: Stopwatch) -> tuple[Size, Failure] | None:
        """Times the sizes that are left. Returns the first at which the call is wrong."""
        check, growth = self.check, self.growth
        for size in self.sizes[len(growth.times) :]:
            if not (size.is_required or growth.is_worth_trying(size.n, check.timeout)):
                break
            allowed = growth.allowed(size.n)
            budget = check.timeout if allowed == math.inf else allowed
            runner = Runner(check.each_call, size.recording, self.session)
            (trial,) = check.each_call.trials(size.recording)
            judge = runner.judge(trial)
            try:
                reply, seconds = watch.time(size, budget)
                # `reply` is None if it equals the reference's. `depth` is set by a RecursionError.
                # Recursion in proportion to n is no mistake, so the code passes with the sizes so
                # far.
                if (
                    reply
                    and size.n > SMALL
                    and _LEAST_DEPTH < reply.depth < _DEPTH_FOR_ONE * size.n
                ):
                    return None  # Python's stack is full, and staff didn't choose this size
                failures = judge.failures(0, reply) if reply else []
            except Stopped as stop:
                if stop.why == "time":
                    raise _TooSlow(size, budget) from None
                failures = [self.session.explain.stopped(stop, check.timeout)]
            if failures:
                return size, runner.presented(Found(failures[0], trial, 0, judge))
            if seconds > allowed:
                raise _TooSlow(size, allowed)
            growth.add(size.n, seconds)
        return None

    def _is_beyond_noise(self, slow: _TooSlow) -> bool:
        if not self.growth.times:
            return True
        return slow.seconds > _BEYOND_NOISE * self.growth.expected(slow.size.n)

    def _too_slow(self, slow: _TooSlow) -> Failure:
        bound = self.check.grows_at_most
        summary = f"The time that your code takes grows faster than {bound}."
        if self.growth.allowed(slow.size.n) == math.inf:
            summary = f"Your code is too slow. Its time may grow at most like {bound}."
        times = list(self.growth.times.items())[-_SHOWN_SIZES:]
        rows = [f"{n:>9,}  {seconds * 1000:,.1f} ms" for n, seconds in times]
        rows.append(f"{slow.size.n:>9,}  more than {slow.seconds * 1000:,.1f} ms")
        detail = "\n".join([f"{'n':>9}  CPU time", *rows])
        return Failure(summary, call=self._recipe(), detail=detail, kind="stopped")

    def _shown(self, size: Size, failure: Failure) -> Failure:
        """The failure of a wrong call, with what a student needs in order to repeat it."""
        if size.n > SMALL:
            failure = replace(failure, call=f"n = {size.n}\n{self._recipe()}")
        if not failure.stopped and self._passes_alone(size):
            why = "The call is right when it is the first, and wrong after calls on smaller inputs."
            why += " Does your code keep something from one call to the next?"
            failure = replace(failure, detail=f"{failure.detail}\n{why}".strip())
        return replace(failure, case=None)

    def _passes_alone(self, size: Size) -> bool:
        try:
            return not Runner(self.check.each_call, size.recording, self.session).first_failure()
        except Failed:
            return False

    def _recipe(self) -> str:
        """How the input is made from n, and the call."""
        scaled = self.check.scaled
        lines = [f"{name} = {text.strip()}" for name, text in scaled.items() if name != text]
        return "\n".join([*lines, self.check.call.strip()])
