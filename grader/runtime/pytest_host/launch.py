"""Starts one pytest run, here or in the sandbox, and yields the recorder's messages."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import math
import os
import pickle
import posixpath
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator
from dataclasses import dataclass, field, replace
from typing import Any

from grader.model.errors import Fault
from grader.model.installation import PACKAGE_FOLDER
from grader.model.materials import Materials
from grader.model.records import Files, as_plain, from_plain
from grader.model.results import Failed, Failure
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.replies import ERROR, OneOf, Where, read_reply
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import UNCHECKABLE
from grader.runtime.submission import Submission
from grader.runtime.submission.usage import asked_files
from grader.worker.gradescope_utils import MAX_SCORE

SHARED = ""
"""Stands beside the tests' ids for imports and fixtures, which any test may need first."""
_GRACE = 2  # seconds past the deadline, for the host to end by itself
_TICK = 0.2
_HOST = (
    "import sys; sys.path[0] = sys.argv[1];"
    "from grader.runtime.sandbox import clock; born = clock.now();"
    "from grader.runtime.pytest_host.host import main; main(born)"
)
_PROBLEM = {"line?": str, "text?": str, "notes?": str, "error?": OneOf(ERROR, None)}
_FROM_RECORDER = OneOf(
    {"begin": str, "seconds": Where(float, lambda seconds: 0 < seconds < math.inf)},
    {
        "end": str,
        "outcome": str,
        "score?": Where(float, lambda score: abs(score) <= MAX_SCORE),
        "printed?": str,
        **_PROBLEM,
    },
    {"uncollected": _PROBLEM},
    {"collected": [dict]},
    {"done": int, "opened": [str]},
)


@dataclass(frozen=True)
class Order:
    """All that one pytest run needs."""

    paths: list[str]
    files: Files
    tests: list[str] | None  # None runs all, and lists them
    seconds: float
    permitted: dict[str, list[str]] | None
    materials: Materials
    submission: Submission
    method: str
    time_left: float
    stuck: dict[str, Failure]
    exports: dict[str, list[str]] = field(default_factory=dict)
    starred: list[list[str]] = field(default_factory=list)

    @staticmethod
    def of(
        session: Session,
        paths: list[str],
        files: Files,
        tests: list[str] | None,
        seconds: float,
        permitted: dict[str, list[str]] | None = None,
    ) -> Order:
        """An order for the session's submission, without the staff's other files."""
        if importlib.util.find_spec("pytest") is None:
            raise Fault("This check needs pytest. Install it with: python -m pip install pytest")
        materials = replace(session.materials.without_checks(), reference={}, starter={}, staff={})
        return Order(
            paths=paths,
            files=files,
            tests=tests,
            seconds=seconds,
            permitted=permitted,
            materials=materials,
            submission=session.submission,
            method=session.sandbox.method,
            time_left=session.deadline - clock.now(),
            stuck=session.stuck,
        )


def against_standins(order: Order, session: Session) -> Generator[dict[str, Any]]:
    """Runs the tests in a trusted process, the host, and yields its messages.

    Raises Fault if the host ends for a reason that isn't the student's code.
    """
    try:
        session.require_time()
    except Failed as failed:
        yield {"fatal": as_plain(failed.failure)}
        return
    root = os.path.dirname(PACKAGE_FOLDER)
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [sys.executable, "-c", _HOST, root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=_host_environment(),
        ) as host,
    ):
        assert host.stdin is not None and host.stdout is not None
        over = threading.Event()
        deadline = session.deadline + _GRACE
        threading.Thread(target=_kill_at, args=(deadline, host, over), daemon=True).start()
        is_testing = is_finished = False
        try:
            # Past the buffer, which would try again on closing.
            with (
                contextlib.suppress(BrokenPipeError),
                open(host.stdin.fileno(), "wb", closefd=False) as pipe,
            ):
                pickle.dump(order, pipe)
            for message in (json.loads(line) for line in host.stdout if line.endswith(b"\n")):
                if "fault" in message:
                    raise Fault(message["fault"])
                is_testing = is_testing or "begin" in message
                is_finished = "stuck" in message or "fatal" in message
                session.own_seconds += message.get("own_seconds", 0)
                for module, failure in message.get("stuck", {}).items():
                    session.stuck[module] = from_plain(failure)
                yield {"fatal": message["lost"]} if message.get("lost") else message
            status = host.wait()
        except BaseException:
            host.kill()
            raise
        finally:
            over.set()
        if is_finished:
            return
        if clock.now() > deadline:
            yield {"fatal": as_plain(session.explain.stopped(Stopped("deadline"), 0))}
        elif is_testing and status == -signal.SIGSEGV:  # a result too deep for the C stack
            yield {"fatal": as_plain(UNCHECKABLE)}
        else:
            log.seek(0)
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            text = log.read().decode(errors="replace")[-1500:]
            raise Fault(f"The process that runs pytest {how}.\n{text}".strip())


def _host_environment() -> dict[str, str]:
    environment = {**os.environ, "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "COLUMNS": "100"}
    environment["OPENBLAS_NUM_THREADS"] = "1"  # each would count against the host's memory
    for name in ("CI", "BUILD_NUMBER"):  # pytest and Hypothesis behave differently under these
        environment.pop(name, None)
    return environment


def _kill_at(deadline: float, host: subprocess.Popen[bytes], over: threading.Event) -> None:
    while not over.wait(_TICK):
        if clock.now() > deadline:
            host.kill()


def in_sandbox(
    order: Order, session: Session, stop_early: bool = False
) -> Generator[dict[str, Any]]:
    """Runs the tests beside the student's code, and yields each message once it is checked."""
    files = {**_beside_tests(order, session), **order.files}
    request = {
        "files": order.paths,
        "tests": order.tests,
        "test_seconds": order.seconds,
        "handed_in": list(session.submission.files),
        "stop_early": stop_early,
        "starred": order.starred,
    }
    seconds = order.seconds + session.limits.import_seconds
    try:
        with session.call("testing.run", request, seconds, files=files) as job:
            unbegun = set(order.tests or ())
            message: dict[str, Any] = {}
            while "done" not in message:
                message = read_reply(job.line(), _FROM_RECORDER)
                if "begin" in message and (order.tests is None or message["begin"] in unbegun):
                    unbegun.discard(message["begin"])
                    job.allow(min(session.limits.total_seconds, message["seconds"]))
                yield message
    except Failed as failed:
        yield {"fatal": as_plain(failed.failure)}


def _beside_tests(order: Order, session: Session) -> Files:
    """The session's files, less those of the student's that pytest would load for these tests."""
    asked = asked_files(session.files, session.materials)

    def is_loaded(name: str) -> bool:
        folder, file = posixpath.split(name)
        is_above = not folder or any(path.startswith(f"{folder}/") for path in order.paths)
        return is_above and (file == "conftest.py" or (file == "__init__.py" and name not in asked))

    provided = session.materials.provided
    return {n: data for n, data in session.files.items() if n in provided or not is_loaded(n)}
