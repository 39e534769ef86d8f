"""The trusted process in which a test file runs against stand-ins.

A run ends with the first test that loses the sandbox. The check then starts another for the rest,
so that imports and fixtures are made anew.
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
from grader.runtime.pytest_host.host.connection import ENDLESS, Connection, Ended
from grader.runtime.pytest_host.host.forks import fork_for_each_run
from grader.runtime.pytest_host.host.guard import guarded
from grader.runtime.pytest_host.host.importer import Importer
from grader.runtime.pytest_host.host.relayed_job import RelayedJob
from grader.runtime.pytest_host.host.shortcut import Shortcut
from grader.runtime.pytest_host.orders import SHARED, Pipe, Run, Setup
from grader.runtime.pytest_host.standins import method_calls
from grader.runtime.pytest_host.standins.libraries import teach_libraries
from grader.runtime.session.replies import ERROR, fits
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.session.time_limit import Overran, time_limit
from grader.worker import chance
from grader.worker.remote.failed_statements import FailedStatement
from grader.worker.remote.pytest_recorder import Recorder, prepare_pytest, run_pytest

_TRUSTED_FACTOR = 4  # the test's own CPU time, against the student's budget
_HOST_MEMORY = 500 << 20
_OF_THE_MACHINE = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EIO, errno.ENFILE)
_BLIND_FIXTURES = ("caplog", "recwarn")  # they would see nothing of the student's code


class _Host(Recorder):
    """The recorder, with limits on the test's own code and an eye on the connection."""

    def __init__(self, setup: Setup, pipe: Pipe) -> None:
        super().__init__(self._say, self._student_side, self._begin)
        self._setup = setup
        self._pipe = pipe
        self._staff = StaffCode(setup.materials)
        self._staff.files.update(setup.files)
        self._guard = contextlib.ExitStack()
        self._has_run = self._is_cramped = False
        self._permitted: dict[str, list[str]] | None = None
        self._asked: dict[str, set[str]] = {}
        self._folders = itertools.count()

    def serve(self) -> None:
        """Starts pytest, and takes a run as late as can be: what comes before is done only once."""
        folder = self._staff.open()
        os.chdir(folder)
        method_calls.study(folder)
        is_logged = any(b"caplog" in data for data in self._setup.files.values())
        for name in self._setup.preload:
            with contextlib.suppress(Exception):  # the test's own import tells
                importlib.import_module(name)
        prepare_pytest()
        with contextlib.suppress(Ended), self._guard:
            run_pytest(self._setup.paths, self, [] if is_logged else ["-p", "no:logging"])
        self.conclude()

    def conclude(self) -> NoReturn:
        """Says how the run has ended, and ends this process."""
        if not self._has_run:
            self.abandon("pytest did not start.")
        connection = self._connection
        if connection.fault:
            self.abandon(str(connection.fault))
        if self._is_cramped and connection.failure is ENDLESS:
            self.abandon("pytest may have run out of memory. Raise `ulimit -v` and `ulimit -d`.")
        self._say({"lost": as_plain(connection.failure) if connection.failure else None})
        self._leave(0 if connection.job.is_in_step else 1)

    def abandon(self, fault: str) -> NoReturn:
        """Reports a fault, and ends this process."""
        try:
            self._say({"fault": fault})
        finally:
            self._leave(1)

    def _leave(self, status: int = 0) -> NoReturn:
        try:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # so that the clean-up runs to its end
            self._guard.close()
            if not (self._setup.is_kept and self._has_run):  # a fork leaves the folder as it is
                os.chdir(os.path.dirname(self._staff.open()))
                self._staff.close()
        finally:
            os._exit(status)

    def _take_run(self) -> None:
        """Waits for a run, and turns the student's modules into stand-ins."""
        materials, folder = self._setup.materials, self._staff.open()
        self._pipe.send(("ready",))
        if self._setup.is_kept:
            fork_for_each_run(self._pipe, folder, self._leave)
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
        self._is_cramped = not _limit_memory()
        tempfile.tempdir = run.folder
        os.umask(0)  # the job may be another user, and the scratch folder keeps others out
        teach_libraries()
        self.take(order.tests, order.seconds, order.starred, run.handed_in)
        if detector:
            self._connection.find_patch = detector.PatchDetector(
                folder, materials.provided_modules, _submitted(materials)
            ).interference
        # pytest's finder stays first, or the detector would take a test file for a library.
        sys.meta_path.sort(key=lambda finder: not type(finder).__module__.startswith("_pytest"))
        self._guard.enter_context(guarded(folder, run.folder))

    def _say(self, message: dict[str, Any]) -> None:
        self._pipe.send(("say", json.dumps(message, default=str)), can_wait="end" in message)

    def _begin(self, seconds: float) -> None:
        self._connection.begin(seconds)

    def seed(self, identity: str) -> None:
        super().seed(identity)
        self._connection.surroundings.begin(identity)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self) -> None:
        """A conftest.py may import the student's code, or make a patch that must be noticed."""
        if any(Path().rglob("conftest.py")):
            self._take_run()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        if not self._has_run:
            self._take_run()
        super().pytest_collection()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, exitstatus: int) -> None:
        """Ends here, since all that pytest has left to do is to tidy this process."""
        self.send_done(exitstatus)
        self.conclude()

    def calls(self, statement: FailedStatement) -> str:
        connection = self._connection
        return connection.journal.calls(connection.test, statement.running, statement.lines)

    @pytest.fixture
    def tmp_path(self) -> Path:
        """Replaces pytest's fixture by a folder in the sandbox's, where no link can be made."""
        path = Path(self._connection.job.folder, f"tmp_path{next(self._folders)}")
        path.mkdir(exist_ok=True)
        return path

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, object, object]:
        with self._limited(SHARED):
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, object, object]:
        self._connection.testing, self._connection.test = True, item.nodeid
        with self._limited(SHARED):
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, object, object]:
        for name in _BLIND_FIXTURES:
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
        """Limits a part of the run in time, and to the questions it asked of the reference."""
        self._connection.asked = self._asked.setdefault(part, set())
        if self._permitted is not None:
            self._connection.permitted = self._permitted.get(part, [])
        try:
            with time_limit(self._connection.job.seconds * _TRUSTED_FACTOR):
                yield
        except (Overran, MemoryError):
            self._connection.failure = ENDLESS
            raise Ended from None

    def _student_side(self, error: BaseException) -> dict[str, Any] | None:
        """What the sandbox said of an exception, if it was raised there."""
        described = getattr(error, "__student__", None)
        if fits(described, ERROR):
            return described
        if isinstance(error, Overran | MemoryError):  # unittest has caught it
            self._connection.failure = ENDLESS
        elif self._is_of_the_machine(error):
            self._connection.fault = Fault(
                f"The tests can't run here: {type(error).__name__}: {error}"
            )
        return None

    def _is_of_the_machine(self, error: BaseException) -> bool:
        """A full disk, say, or a library that was there when the reference passed."""
        if isinstance(error, OSError):
            return error.errno in _OF_THE_MACHINE
        if self.tests is None or not isinstance(error, ImportError):
            return False
        return str(error.name).partition(".")[0] not in _submitted(self._setup.materials)


def _shortcut(descriptor: int) -> Shortcut:
    """Takes the job's pipes from this socket."""
    with socket.socket(fileno=descriptor) as handover:
        return Shortcut(*socket.recv_fds(handover, 1, 2)[1])


def _submitted(materials: Materials) -> set[str]:
    """The top-level names of the student's modules."""
    return {module.partition(".")[0] for module in materials.submitted_modules}


def main() -> None:
    """Serves the grader, which is at the other end of standard input and output."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # pytest would take it for a test's failure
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
    """Keeps a test that walks a student's cycle into a list from taking the machine with it.

    Returns False if the machine's own limits leave the test less than that.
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
