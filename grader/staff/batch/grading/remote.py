"""The part of a batch that runs on a Dask worker.

Each task runs in a new process, because a Grader needs a process to itself and a Dask worker has
many threads. Pickles pass only between the grader's own processes. Nothing from the sandbox is ever
unpickled.

`cluster.py` submits `in_own_process` to Dask. That starts this module as a program, whose `_main`
reads the suite and the request from standard input, and writes the answer to standard output.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import socket
import subprocess
import sys
from typing import Any

from grader.model.errors import Fault, Mistake
from grader.model.installation import PACKAGE_FOLDER, VERSION
from grader.runtime.engine import Grader
from grader.runtime.sandbox import require_confinement
from grader.staff.build import suite_built_elsewhere
from grader.staff.build.sandboxes import grading_method
from grader.staff.child_process import Dismissed, as_fault, leave_after


def in_own_process(suite: bytes, request: bytes) -> bytes:
    """Does one task in a new process, and returns its pickled answer or error."""
    with subprocess.Popen(
        [sys.executable, "-m", "grader.staff.batch.grading.remote"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=os.path.dirname(PACKAGE_FOLDER),  # so that it imports this copy of grader
    ) as process:
        assert process.stdin is not None and process.stdout is not None
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(pickle.dumps((suite, request)))
            process.stdin.flush()
        answer = process.stdout.read()
    return answer or pickle.dumps(Fault("The process that was grading it died."))


def _answer(suite: bytes, request: bytes) -> Any:
    """Does the requested `work(grader, argument)`, and returns its result or its error.

    `trusted` means that staff allow submissions to run without confinement.
    """
    version, trusted, task = pickle.loads(request)
    try:
        if version != VERSION:  # this worker joined after the batch began
            raise Mistake(f"It has grader {VERSION}.", f"Install {version} there.")
        require_confinement(trusted=trusted)  # before the suite's reference runs
        loaded = suite_built_elsewhere(suite)
        method = grading_method(loaded, trusted=trusted)
    except Mistake as mistake:
        return Mistake(f"A worker on {socket.gethostname()} refused. {mistake}")
    except Fault as fault:
        return fault
    try:
        work, argument = pickle.loads(task)
        with Grader(loaded, method) as own:
            return work(own, argument)
    except Exception as error:
        return as_fault(error)


def _main() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    # Staff's code may print, so send that to standard error, where it can't spoil the answer.
    os.dup2(2, 1)
    suite, request = pickle.load(sys.stdin.buffer)
    leave_after(lambda: os.read(0, 1))  # the read returns when the Dask worker has exited
    with contextlib.suppress(BrokenPipeError, Dismissed), answers:
        answers.write(pickle.dumps(_answer(suite, request)))


if __name__ == "__main__":
    _main()
