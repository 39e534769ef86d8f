"""The fork server: a sandboxed Python that has already started up, and forks once for each job.

Forking is much quicker than starting Python again. The grader's fork launcher starts this process
at `main`, and sends its orders over the descriptor `control`. One job runs at a time. All jobs stay
in the server's process group, so that whatever they start can be ended.

The server never reads a submission, an input or a result, so no job can find another job's data in
its memory. Every job also starts from the same heap. Objects therefore get the same addresses in
each job, and a set of objects iterates in the same order.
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

from grader.worker import budget, chance, channel, import_hooks, job, preloading
from grader.worker.platform import kernel_files, old_kernel
from grader.worker.platform.kernel import load_filter, prctl, require, syscall
from grader.worker.run import spares

# Linux's numbers for two options of `prctl`, and for the system call that applies a Landlock
# ruleset (which restricts the files that a process may open).
_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_LANDLOCK_RESTRICT_SELF = 446
# The core count that jobs see. A pool with a process for each real core could exceed their limits.
_CORES = 2
_LARGE_BLOCK = 6 << 20
# `_ast` is a hundred classes, which every job's first `compile` would otherwise have to make.
_PRELOADED = ["_ast", "collections", "functools", "heapq", "itertools", "math"]


def main(control: int, handover: int, tasks: int, user: int) -> None:
    """Reads the names of modules to preload from `control`, and then runs jobs as ordered.

    `handover` is a socket from which each new job receives its own file descriptors. `tasks` limits
    a job's processes and threads. A job switches to the user ID `user`, unless that is 0.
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
        chance.start()  # once, and not in each job
        gc.freeze()  # or each job's first collection would copy every page
        # This empties Python's lists of freed objects. Those lie all over the heap, so a job that
        # reused them would have to copy a page for each.
        gc.collect()
        gc.enable()
        os.write(control, b"ready")
        _run_jobs(control, become_job)
    finally:
        os.kill(0, signal.SIGKILL)  # the grader has gone, and nothing may outlive it
        sys.exit()


def _prepare() -> None:
    # Orphaned descendants become this process's children, so that it can see and wait for them.
    require(prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_NOFILE, (old_kernel.MAX_OPEN_FILES,) * 2)
    if not stat.S_ISCHR(os.stat(os.devnull).st_mode):  # a jail that could not make devices
        os.devnull = os.path.join(os.environ["TMPDIR"], ".null")
    # Point standard input and standard error at the same place as standard output.
    os.dup2(1, 0)
    os.dup2(1, 2)
    # Freeing a block this large has glibc keep twice as much for reuse. A job then faults in the
    # buffers for a large result only once.
    bytes(_LARGE_BLOCK)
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
    """Forks each job, kills the job when told to, and reports how the job ended.

    The order to start is a C int. 0 asks for a fork. Any other number is the process ID of a
    *spare* (a waiting copy of an earlier job that has already imported the submission), which
    becomes the job. One more byte orders the kill. The report has two ints: the job's wait status,
    and whether the job left a process behind.

    The loop must leave the heap unchanged. So it frees objects in the reverse order of making them,
    and uses the C library's `fork`, which skips Python's fork hooks. A process with a single thread
    does not need those hooks.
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
    """In a new job, applies the job's own restrictions. Returns its request and reply descriptors.

    The grader sends one message with descriptors attached. Its first line names the descriptors,
    and the rest is an optional seccomp filter, which restricts system calls.
    """
    message, rights = doorway.recvmsg(400, _socket.CMSG_SPACE(16))[:2]
    doorway.close()
    names, _, syscall_filter = message.partition(b"\n")
    given = dict(zip(names.split(), memoryview(rights[0][2]).cast("i"), strict=True))
    if b"ruleset" in given:
        require(syscall(_LANDLOCK_RESTRICT_SELF, given[b"ruleset"], 0))
        os.close(given[b"ruleset"])
    if syscall_filter:
        load_filter(syscall_filter)
    # The grader sends this descriptor only when the job needs the fallback for older kernels.
    if b"proxy" in given:
        old_kernel.enable(given[b"proxy"])
    return given[b"requests"], given[b"replies"]
