"""Measures the CPU time of a `scaled` check's call, at one input size after another in one job.

Building times the reference with `stopwatch`, and grading times the student's code. The job answers
each call with two lines: the reply, and the time that the job measured itself.
"""

from __future__ import annotations

import contextlib
import functools
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.common.comparisons import guarded_files
from grader.runtime.checks.scaled.sizes import Size
from grader.runtime.checks.trials.replies import Reply
from grader.runtime.checks.trials.running import Request, Runner
from grader.runtime.sandbox.job import Job
from grader.runtime.session.replies import Where, read_reply
from grader.runtime.session.session import Session

# The shape of the job's second line.
_OWN_TIME = {"seconds": Where(float, lambda seconds: 0 <= seconds < math.inf)}


@dataclass(frozen=True)
class Stopwatch:
    """A job that has the check's names, and waits for calls."""

    check: Property
    session: Session
    job: Job

    def time(self, size: Size, budget: float) -> tuple[Reply | None, float]:
        """The reply at this size, and its CPU seconds. Raises Stopped past the budget.

        A reply that is the reference's comes as None. The time runs from before the job gets the
        input until its whole reply is here, so that no part of the work is done off the clock.
        """
        job, request = self.job, _request(self.check, size, self.session)
        job.request("run.timing.run", **request.arguments, seconds=budget)
        job.allow(budget)
        before, started = job.cpu_seconds(), time.perf_counter()
        line = job.line()
        reply = None if line == request.passing[0] else Reply.read(line)
        seconds = read_reply(job.line(), _OWN_TIME)["seconds"]
        passed, after = time.perf_counter() - started, job.cpu_seconds()
        # Student code could forge the job's own figure, so prefer a measurement from outside.
        if before is not None and after is not None:
            seconds = max(after - before, 0)
        # A coarse CPU clock, as on Windows, may read one tick too low, so add a tick. The elapsed
        # real time is an upper bound too, and may be the closer bound.
        return reply, min(seconds + _cpu_clock_step(), passed)


@contextlib.contextmanager
def stopwatch(check: Property, smallest: Size, session: Session) -> Iterator[Stopwatch]:
    """Starts a job and makes one untimed call, since code may set itself up on its first call."""
    names = smallest.recording.names
    arguments, files = _request(check, smallest, session).arguments, guarded_files(session, names)
    with session.lease("run.timing.run", arguments, check.timeout, names=names, files=files) as job:
        read_reply(job.line(), object)
        read_reply(job.line(), _OWN_TIME)
        yield Stopwatch(check, session, job)


def _request(check: Property, size: Size, session: Session) -> Request:
    return Runner(check, size.recording, session).request(check.trials(size.recording))


@functools.cache
def _cpu_clock_step() -> float:
    """The seconds by which this machine's CPU clock advances at a time."""
    readings = {time.process_time()}
    while len(readings) < 3:
        readings.add(time.process_time())
    first, second, third = sorted(readings)
    return min(second - first, third - second)
