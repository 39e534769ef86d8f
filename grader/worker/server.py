"""The fork server: a confined, warm Python that starts one job at a time.

It never reads a submission, an input or a result, so no job finds another's in its memory. All its
jobs stay in its process group, which is how they are ended whatever they have started.

Every job starts from the same heap, so that objects get the same addresses, and a set of them the
same order. For that the server reads nothing about a job, and keeps nothing from one.
"""

from __future__ import annotations

import _socket
import ctypes
import gc
import os
import resource
import signal
import stat
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from grader.worker import budget, channel, import_hooks, job, preloading
from grader.worker.platform import kernel_files, old_kernel
from grader.worker.platform.kernel import load_filter, prctl, require, syscall
from grader.worker.run import spares

_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_LANDLOCK_RESTRICT_SELF = 446
_CORES = 2  # a pool with a process for each core of a large machine would pass the job's limits
# `_ast` is a hundred classes, which every job's first `compile` would otherwise have to make.
_PRELOADED = ["_ast", "collections", "functools", "heapq", "itertools", "math"]


def main(control: int, handover: int, tasks: int, user: int) -> None:
    """Takes the modules to preload from `control`, and then orders to start and end each job.

    A job takes its own descriptors from `handover`. It becomes `user`, if one is given.
    """
    _prepare()
    doorway = _socket.socket(fileno=handover)

    def become_job() -> NoReturn:
        try:
            os.close(control)
            resource.setrlimit(resource.RLIMIT_NPROC, (tasks, tasks))
            if user:
                os.setgroups([])
                os.setresgid(user, user, user)
                os.setresuid(user, user, user)
                prctl(_PR_SET_DUMPABLE, 1, 0, 0, 0)  # so that the grader can inspect it
            job.serve(*_take_over(doorway))
        finally:
            os._exit(1)

    try:
        gc.disable()  # what is imported stays, so collecting meanwhile is wasted
        preloading.import_all(_PRELOADED)  # while the grader finds out what else it needs
        preloading.import_all(os.read(control, 1 << 14).decode().split())
        gc.freeze()  # or each job's first collection would copy every page
        gc.enable()
        os.write(control, b"ready")
        _run_jobs(control, become_job)
    finally:
        os.kill(0, signal.SIGKILL)  # the grader has gone, and nothing may outlive it
        sys.exit()


def _prepare() -> None:
    require(prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_NOFILE, (old_kernel.MAX_OPEN_FILES,) * 2)
    if not stat.S_ISCHR(os.stat(os.devnull).st_mode):  # a jail that could not make devices
        os.devnull = os.path.join(os.environ["TMPDIR"], ".null")
    os.dup2(1, 0)
    os.dup2(1, 2)
    job.prepare()
    budget.watch_by_signal()
    os.register_at_fork(after_in_child=channel.detach)
    vars(os).update(cpu_count=lambda: _CORES, process_cpu_count=lambda: _CORES)
    kernel_files.hide()
    import_hooks.after_import("multiprocessing", lambda package: _processes().enable(package))
    import_hooks.after_import("joblib", lambda package: _processes().adapt_joblib(package))


def _processes() -> Any:
    """Imports `worker.platform.processes`, which few jobs need."""
    return __import__("grader.worker.platform.processes").worker.platform.processes


def _run_jobs(control: int, become_job: Callable[[], object]) -> None:
    """Forks each job, kills it when told to, and reports its status and whether it left a process.

    The order to start one is 0, or the ID of a spare that is to be the job in place of a fork.

    The loop must leave the heap as it found it. So it frees objects in the reverse order of making
    them, and uses the C library's `fork`, which runs no hooks. With one thread, none is needed.
    """
    report = (ctypes.c_int * 2)()
    order = (ctypes.c_int * 1)()
    buffers = [order]
    while os.readv(control, buffers):
        pid = order[0] or spares.fork()
        if pid == 0:
            become_job()
        if pid < 0:
            raise OSError("The server could not fork.")
        os.read(control, 1)
        os.kill(pid, signal.SIGKILL)
        spares.waitpid(pid, report, 0)
        del pid
        report[1] = spares.waitpid(0, None, os.WNOHANG) >= 0  # any child in the group
        os.write(control, report)
        report[0] = report[1] = 0


def _take_over(doorway: _socket.socket) -> tuple[int, int]:
    """Takes on what confines this job alone, and returns its channel."""
    message, rights = doorway.recvmsg(400, _socket.CMSG_SPACE(16))[:2]
    doorway.close()
    names, _, syscall_filter = message.partition(b"\n")
    given = dict(zip(names.split(), memoryview(rights[0][2]).cast("i"), strict=True))
    if b"ruleset" in given:
        require(syscall(_LANDLOCK_RESTRICT_SELF, given[b"ruleset"], 0))
        os.close(given[b"ruleset"])
    if syscall_filter:
        load_filter(syscall_filter)
    if b"proxy" in given:
        old_kernel.enable(given[b"proxy"])
    return given[b"requests"], given[b"replies"]
