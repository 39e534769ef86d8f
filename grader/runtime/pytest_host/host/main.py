"""The host's main program: runs staff's tests under pytest, with stand-ins for the student's code.

A run ends at the first test that loses the job, as by a timeout or a crash. The check then starts
another run for the remaining tests, with fresh imports and fixtures.
"""

from __future__ import annotations

import contextlib
import errno
import gc
import importlib
import itertools
import json
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any, NoReturn

import pytest

from grader.model.errors import Fault
from grader.model.materials import Materials
from grader.model.records import as_plain
from grader.runtime.pytest_host.host.connection import ENDLESS, Connection, JobLost
from grader.runtime.pytest_host.host.forks import fork_for_each_run
from grader.runtime.pytest_host.host.guard import guarded
from grader.runtime.pytest_host.host.importer import Importer
from grader.runtime.pytest_host.host.relayed_job import RelayedJob
from grader.runtime.pytest_host.host.shortcut import Shortcut
from grader.runtime.pytest_host.orders import SHARED, Pipe, Run, Setup
from grader.runtime.pytest_host.standins import method_calls
from grader.runtime.pytest_host.standins.libraries import patch_libraries
from grader.runtime.session.replies import ERROR, fits
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.session.time_limit import Overran, time_limit
from grader.worker import chance
from grader.worker.remote.failed_statements import FailedStatement
from grader.worker.remote.pytest_recorder import ResultPlugin, prepare_pytest, run_pytest

_TRUSTED_FACTOR = 4  # a test's own CPU budget, as a multiple of the student's
_HOST_MEMORY = 500 << 20
_MACHINE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EIO, errno.ENFILE)
_UNSUPPORTED_FIXTURES = (
    "caplog",
    "recwarn",
)  # these fixtures can't observe code in another process


class _Host(ResultPlugin):
    """The pytest plugin of a host. It also limits the tests' own code, and notices a lost job."""

    def __init__(self, setup: Setup, pipe: Pipe) -> None:
        super().__init__(self._report, self._student_error, self._begin)
        self._setup = setup
        self._pipe = pipe
        self._staff = StaffCode(setup.materials)
        self._staff.files.update(setup.files)
        self._guard = contextlib.ExitStack()
        self._has_run = self._is_short_of_memory = False
        self._permitted: dict[str, list[str]] | None = None
        self._asked: dict[str, set[str]] = {}
        self._folders = itertools.count()

    def serve(self) -> None:
        """Starts pytest, and takes a run as late as possible, so that forks share the start-up."""
        folder = self._staff.open()
        os.chdir(folder)
        method_calls.scan_tests(folder)
        uses_caplog = any(b"caplog" in data for data in self._setup.files.values())
        for name in self._setup.preload:
            with contextlib.suppress(Exception):  # the test's own import will report the error
                importlib.import_module(name)
        prepare_pytest()
        with contextlib.suppress(JobLost), self._guard:
            run_pytest(self._setup.paths, self, [] if uses_caplog else ["-p", "no:logging"])
        self.conclude()

    def conclude(self) -> NoReturn:
        """Tells the grader how the run ended, and exits."""
        if not self._has_run:
            self.abandon("pytest did not start.")
        connection = self._connection
        if connection.fault:
            self.abandon(str(connection.fault))
        if self._is_short_of_memory and connection.failure is ENDLESS:
            self.abandon("pytest may have run out of memory. Raise `ulimit -v` and `ulimit -d`.")
        if connection.job.is_in_sync and not connection.failure:
            connection.job.end()
        self._report({"lost": as_plain(connection.failure) if connection.failure else None})
        self._exit(0 if connection.job.is_in_sync else 1)

    def abandon(self, fault: str) -> NoReturn:
        """Reports a fault to the grader, and exits."""
        try:
            self._report({"fault": fault})
        finally:
            self._exit(1)

    def _exit(self, status: int = 0) -> NoReturn:
        try:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # so that the clean-up runs to its end
            self._guard.close()
            # A fork leaves the folder for the next run.
            if not (self._setup.forks_per_run and self._has_run):
                os.chdir(os.path.dirname(self._staff.open()))
                self._staff.close()
        finally:
            os._exit(status)

    def _take_run(self) -> None:
        """Waits for a run, and makes imports of the student's modules give stand-ins."""
        materials, folder = self._setup.materials, self._staff.open()
        self._pipe.send(("ready",))
        if self._setup.forks_per_run:
            fork_for_each_run(self._pipe, folder, self._exit)
        else:
            os.read(self._pipe.incoming.fileno(), 1)
            gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()
        self._has_run = True
        self._pipe.send(("waiting",))
        run: Run = self._pipe.receive()
        shortcut = None if run.handover is None else _shortcut(run.handover)
        job = RelayedJob(self._pipe, run, shortcut)
        chance.install_outside_sandbox()
        self._connection = Connection(materials, self._staff, job)
        order, self._permitted = run.order, run.order.permitted
        detector = importlib.import_module(order.detector) if order.detector else None
        sys.meta_path.insert(0, Importer(self._connection, order.exports))
        for name, home in materials.module_of.items():
            if name == home and name in sys.stdlib_module_names:
                sys.modules.pop(name, None)
        self._is_short_of_memory = not _limit_memory()
        tempfile.tempdir = run.folder
        os.umask(0)  # the job may run as another user; its parent folder keeps everyone else out
        patch_libraries()
        self.take(order.tests, order.seconds, order.starred, run.handed_in)
        if detector:
            self._connection.find_patch = detector.PatchDetector(
                folder, materials.provided_modules, _submitted(materials)
            ).interference
        # Pytest's import finder must stay first, or the patch detector would take a test file for a
        # library.
        sys.meta_path.sort(key=lambda finder: not type(finder).__module__.startswith("_pytest"))
        self._guard.enter_context(guarded(folder, run.folder))

    def _report(self, message: dict[str, Any]) -> None:
        self._pipe.send(("say", json.dumps(message, default=str)), can_wait="end" in message)

    def _begin(self, seconds: float) -> None:
        self._connection.begin(seconds)

    def seed(self, identity: str) -> None:
        super().seed(identity)
        self._connection.surroundings.begin(identity)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        """Takes the run early if there is a conftest.py, which may import student code or patch."""
        if any(Path().rglob("conftest.py")):
            self._take_run()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        if not self._has_run:
            self._take_run()
        super().pytest_collection()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        """Exits at once, which skips pytest's needless clean-up of this process."""
        self.send_done(exitstatus)
        self.conclude()

    def calls(self, statement: FailedStatement) -> str:
        connection = self._connection
        return connection.journal.calls(connection.test, statement.running, statement.lines)

    @pytest.fixture
    def tmp_path(self) -> Path:
        """Replaces pytest's fixture with a folder in the job's, which student code can use.

        The sandbox keeps the job from making links there, which the test would follow.
        """
        path = Path(self._connection.job.folder, f"tmp_path{next(self._folders)}")
        path.mkdir(exist_ok=True)
        return path

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, object, object]:
        with self._limited(SHARED):
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, object, object]:
        self._connection.is_testing, self._connection.test = True, item.nodeid
        with self._limited(SHARED):
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        for name in _UNSUPPORTED_FIXTURES:
            if self._connection.find_patch and name in getattr(item, "fixturenames", ()):
                self._connection.refuse(f"use {name}")
        with self._limited(item.nodeid):
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None, object, object]:
        with self._limited(SHARED):
            return (yield)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if not self._has_run:
            self.abandon(f"pytest broke: {excinfo.exconly()}")
        if not self._connection.failure and not hasattr(excinfo.value, "__student__"):
            self._connection.fault = Fault(f"pytest broke: {excinfo.exconly()}")

    def pytest_collection_finish(self) -> None:
        failure = self._connection.failure
        if failure:
            raise pytest.exit.Exception(failure.summary)

    def finish(self, item: pytest.Item) -> None:
        self.ending["asked"] = {k: sorted(self._asked.get(k, ())) for k in (SHARED, item.nodeid)}
        failure = self._connection.failure
        if failure:
            self.ending.update(outcome="failed", failure=as_plain(failure))
            item.session.shouldstop = "the sandbox is gone"
        super().finish(item)

    @contextlib.contextmanager
    def _limited(self, part: str) -> Generator[None]:
        """Applies the time limit and the `Order.permitted` of a test's id, or of `SHARED`."""
        self._connection.asked = self._asked.setdefault(part, set())
        if self._permitted is not None:
            self._connection.permitted = self._permitted.get(part, [])
        try:
            with time_limit(self._connection.job.seconds * _TRUSTED_FACTOR):
                yield
        except (Overran, MemoryError):
            self._connection.failure = ENDLESS
            raise JobLost from None

    def _student_error(self, error: BaseException) -> dict[str, Any] | None:
        """The job's description of an exception, if student code raised it.

        Any other exception is checked for signs that the run can't go on.
        """
        described = getattr(error, "__student__", None)
        if fits(described, ERROR):
            return described
        # Unittest caught the error before `_limited` could.
        if isinstance(error, Overran | MemoryError):
            self._connection.failure = ENDLESS
        elif self._is_machine_error(error):
            self._connection.fault = Fault(
                f"The tests can't run here: {type(error).__name__}: {error}"
            )
        return None

    def _is_machine_error(self, error: BaseException) -> bool:
        """Whether the machine is to blame, as for a full disk or a missing library."""
        if isinstance(error, OSError):
            return error.errno in _MACHINE_ERRORS
        if self.tests is None or not isinstance(error, ImportError):
            return False
        return str(error.name).partition(".")[0] not in _submitted(self._setup.materials)


def _shortcut(descriptor: int) -> Shortcut:
    """Receives the job's pipes on this socket."""
    with socket.socket(fileno=descriptor) as handover:
        return Shortcut(*socket.recv_fds(handover, 1, 2)[1])


def _submitted(materials: Materials) -> set[str]:
    """The top-level names of the student's modules."""
    return {module.partition(".")[0] for module in materials.submitted_modules}


def main() -> None:
    """Serves the grader, which is connected to standard input and output."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # pytest would report Ctrl-C as a failed test
    pipe = Pipe(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    host = _Host(pipe.receive(), pipe)
    try:
        host.serve()
    except Fault as fault:
        host.abandon(str(fault))
    except Exception as error:
        host.abandon(f"The process that runs pytest broke: {type(error).__name__}: {error}")


def _limit_memory() -> bool:
    """Caps the host's memory, since a test may follow a student's cyclic structure for ever.

    Returns False if the machine's own limits are lower than the cap.
    """
    if sys.platform != "linux":
        return True
    try:
        import resource
    except ImportError:
        return True
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    if 0 <= hard < _HOST_MEMORY:
        return False
    resource.setrlimit(resource.RLIMIT_DATA, (_HOST_MEMORY, hard))
    # Libraries and threads reserve far more addresses than they use.
    addresses = resource.getrlimit(resource.RLIMIT_AS)[0]
    return addresses == resource.RLIM_INFINITY or addresses >= 2 * _HOST_MEMORY
