"""Runs pytest once, in a host or in the sandbox, and returns the results."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import json
import posixpath
import signal
import sys
from collections.abc import Iterator

from grader.model.errors import Fault
from grader.model.records import Files, from_plain
from grader.model.results import Failed
from grader.runtime.pytest_host.host_process import HostProcess, host_for
from grader.runtime.pytest_host.orders import Order, Run
from grader.runtime.pytest_host.relay import Hangs, Relay
from grader.runtime.pytest_host.results import MESSAGE, PytestRun
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Job, Stopped
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import UNCHECKABLE
from grader.runtime.submission.usage import asked_files, imported_names, top_name

_GRACE = 2  # seconds after the deadline in which the host may still end by itself
_SHARE_FOR_TRANSCRIPTS = 0.05  # of the time that the check has left
_DRAWING_MODULES = {"random", "secrets", "statistics", "importlib"}


def against_standins(order: Order, session: Session, hangs: Hangs) -> PytestRun:
    """Runs the tests in a trusted process, the host.

    Raises Fault if the host ends for a reason that isn't the student's code.
    """
    _require_pytest()
    results = PytestRun(order.tests)
    try:
        session.require_time()
        with host_for(order, session) as host:
            with _started(order, session, hangs) as (run, relay, job):
                if not host.transcripts.has(run):
                    return _follow(host, run, relay, session, results)
                # What the job does now may have to be done again, so that must take little time.
                job.deadline = clock.now() + (job.deadline - clock.now()) * _SHARE_FOR_TRANSCRIPTS
                if known := host.transcripts.follow(run, relay):
                    return known
            with _started(order, session, hangs) as (run, relay, _):
                return _follow(host, run, relay, session, results)
    except Failed as failed:
        results.cut_short(failed.failure)
    return results


@contextlib.contextmanager
def _started(order: Order, session: Session, hangs: Hangs) -> Iterator[tuple[Run, Relay, Job]]:
    """A new job, with its relay and with what the host is told for a run on that job."""
    with session.jobs.bare(session.files) as job:
        session.jobs.watch_for_hangs(job)
        job.await_start()
        handed_in = list(session.submission.files)
        run = Run(order, job.folder, handed_in, _may_use_random(session.files))
        yield run, Relay(session, job, hangs), job


def _may_use_random(files: Files) -> bool:
    """Whether this code imports anything that may use random numbers.

    Code that doesn't is sent no seeds. Two tests can then send it identical requests, which lets
    `Relay` skip a hang that it has already seen.
    """
    deterministic = {*sys.stdlib_module_names, *map(top_name, files)} - _DRAWING_MODULES
    sources = (data for name, data in files.items() if name.endswith(".py"))
    return any(
        b"__import__" in s or not deterministic.issuperset(imported_names(s)) for s in sources
    )


def _follow(
    host: HostProcess, run: Run, relay: Relay, session: Session, results: PytestRun
) -> PytestRun:
    """Adds the host's messages to `results`. Raises if the host ends before it has finished."""
    is_finished, deadline = False, session.deadline + _GRACE
    for message in map(json.loads, host.messages(run, relay, deadline)):
        match message:
            case {"fault": cause}:
                raise Fault(cause)
            case {"lost": failure}:  # The last message. `failure` is None if the job survived.
                is_finished = True
                if failure:
                    results.cut_short(from_plain(failure))
            case _:
                results.add(message)
    if relay.failure:
        session.jobs.end_test(has_timed_out=relay.failure.limit == "time")
    if is_finished:
        host.transcripts.add(run, relay, results)
        return results
    if clock.now() > deadline:
        raise Stopped("deadline")
    status = host.status
    if (
        results.running or results.endings
    ) and status == -signal.SIGSEGV:  # a deeply nested result overflowed the host's C stack
        raise Failed(UNCHECKABLE)
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    raise Fault(f"The process that runs pytest {how}.\n{host.log()}".strip())


@functools.cache
def _require_pytest() -> None:
    if importlib.util.find_spec("pytest") is None:
        raise Fault("This check needs pytest. Install it with: python -m pip install pytest")


def in_sandbox(order: Order, session: Session, stop_early: bool = False) -> PytestRun:
    """Runs the tests beside the student's code. With `stop_early`, only the status is kept."""
    _require_pytest()
    files = {**_beside_tests(order, session), **order.files}
    request = {
        "files": order.paths,
        "tests": order.tests,
        "test_seconds": order.seconds,
        "handed_in": list(session.submission.files),
        "submitted": session.materials.submitted_modules,
        "stop_early": stop_early,
        "starred": order.starred,
    }
    seconds = order.seconds + session.limits.import_seconds
    results = PytestRun([] if stop_early else order.tests)
    try:
        with session.lease("remote.testing.run", request, seconds, files=files) as job:
            not_started = set(order.tests or ())
            while results.status is None:
                message = read_reply(job.line(), MESSAGE)
                if "begin" in message and (order.tests is None or message["begin"] in not_started):
                    not_started.discard(message["begin"])
                    job.allow(min(session.limits.total_seconds, message["seconds"]))
                results.add(message)
    except Failed as failed:
        results.cut_short(failed.failure)
    return results


def _beside_tests(order: Order, session: Session) -> Files:
    """The submission's files, without a conftest.py or stray __init__.py that pytest would load."""
    asked = asked_files(session.files, session.materials)

    def is_loaded(name: str) -> bool:
        folder, file = posixpath.split(name)
        is_above = not folder or any(path.startswith(f"{folder}/") for path in order.paths)
        return is_above and (file == "conftest.py" or (file == "__init__.py" and name not in asked))

    provided = session.materials.provided
    return {n: data for n, data in session.files.items() if n in provided or not is_loaded(n)}
