"""The trusted process in which a test file runs against stand-ins.

It ends with the first test that loses the sandbox. The check then starts another for the rest, so
that imports and fixtures are made anew.
"""

from __future__ import annotations

import contextlib
import errno
import itertools
import json
import os
import pickle
import signal
import sys
import tempfile
import threading
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from grader.model.errors import Fault
from grader.model.materials import Materials
from grader.model.records import as_plain
from grader.model.results import Failed
from grader.runtime.pytest_host.connection import ENDLESS, Connection, Ended
from grader.runtime.pytest_host.exact_types import teach_libraries
from grader.runtime.pytest_host.guard import guarded
from grader.runtime.pytest_host.launch import SHARED, Order
from grader.runtime.pytest_host.modules import Importer
from grader.runtime.pytest_host.patch_detector import PatchDetector
from grader.runtime.sandbox import open_sandbox
from grader.runtime.session.replies import ERROR, fits
from grader.runtime.session.session import Session
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.session.time_limit import Overran, time_limit
from grader.worker.pytest_recorder import Recorder, run_pytest

_TRUSTED_FACTOR = 4  # the test's own CPU time, against the student's budget
_HOST_MEMORY = 500 << 20
_OF_THE_MACHINE = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EIO, errno.ENFILE)
_BLIND_FIXTURES = ("caplog", "recwarn")  # they would see nothing of the student's code


class _Host(Recorder):
    """The recorder, with limits on the test's own code and an eye on the connection."""

    def __init__(self, order: Order, connection: Connection, send: Any) -> None:
        super().__init__(order.tests, order.seconds, send, self._student_side, connection.begin)
        self.starred = order.starred
        self._connection = connection
        self._permitted = order.permitted
        self._asked: dict[str, set[str]] = {}
        self._folders = itertools.count()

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
            if self._connection.patch_detector and name in getattr(item, "fixturenames", ()):
                self._connection.refuse(f"use {name}")
        with self._limited(item.nodeid):
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None, object, object]:
        with self._limited(SHARED):
            return (yield)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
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
        return str(error.name).partition(".")[0] not in _submitted(
            self._connection.session.materials
        )


def _submitted(materials: Materials) -> set[str]:
    """The top-level names of the student's modules."""
    return {module.partition(".")[0] for module in materials.submitted_modules}


def main(born: float) -> None:
    """Serves the order on standard input. `born` is the clock's time when the process began."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # pytest would take it for a test's failure
    order: Order = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(1), "w") as replies:
        os.dup2(2, 1)

        def send(message: dict[str, Any]) -> None:
            print(json.dumps(message, default=str), file=replies, flush=True)

        threading.Thread(target=_end_with_parent, args=(os.dup(0),), daemon=True).start()
        try:
            send(_serve(order, send, born + order.time_left))
        except Failed as failed:
            send({"fatal": as_plain(failed.failure)})
        except Fault as fault:
            send({"fault": str(fault)})
        except Exception as error:
            send({"fault": f"The process that runs pytest broke: {type(error).__name__}: {error}"})
    os._exit(0)


def _serve(order: Order, send: Any, deadline: float) -> dict[str, Any]:
    """Runs the tests, and returns the last message."""
    materials = order.materials
    staff = StaffCode(materials)
    staff.files.update(order.files)
    with contextlib.closing(open_sandbox(order.method)) as sandbox, contextlib.closing(staff):
        session = Session(materials, order.submission, sandbox, staff, deadline)
        session.stuck = order.stuck
        with session.job(session.files) as job, _working_in(staff.open()):
            session.await_start(job)
            connection = Connection(session, job)
            sys.meta_path.insert(0, Importer(connection, order.exports))
            for name, home in materials.module_of.items():
                if name == home and name in sys.stdlib_module_names:
                    sys.modules.pop(name, None)
            is_cramped = not _limit_memory()
            tempfile.tempdir = job.folder
            os.umask(0)  # the job may be another user, and the scratch folder keeps others out
            teach_libraries()
            if order.tests is None:
                connection.patch_detector = PatchDetector(
                    staff.open(), materials.provided_modules, _submitted(materials)
                )
            with contextlib.suppress(Ended), guarded(staff.open(), job.folder):
                run_pytest(
                    order.paths, _Host(order, connection, send), list(order.submission.files)
                )
            if connection.fault:
                raise connection.fault
            if is_cramped and connection.failure is ENDLESS:
                raise Fault("pytest may have run out of memory. Raise `ulimit -v` and `ulimit -d`.")
    stuck = {module: as_plain(failure) for module, failure in session.stuck.items()}
    lost = as_plain(connection.failure) if connection.failure else None
    return {"stuck": stuck, "lost": lost, "own_seconds": session.own_seconds}


@contextlib.contextmanager
def _working_in(folder: str) -> Generator[None]:
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(os.path.dirname(folder))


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


def _end_with_parent(descriptor: int) -> None:
    os.read(descriptor, 1)
    os._exit(1)
