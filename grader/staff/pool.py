"""Spreads work on one suite over processes, each with a warm sandbox of its own."""

from __future__ import annotations

import contextlib
import gc
import math
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterable
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

from grader.model.errors import Fault
from grader.runtime.engine import Grader
from grader.runtime.sandbox import clock
from grader.runtime.session.time_limit import end_process_when_stuck
from grader.runtime.suite import Suite

Task = TypeVar("Task")
Done = TypeVar("Done")


class Dismissed(BaseException):
    """Ends a worker. Not SystemExit, which Hypothesis would take for a failing test."""


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def parallel_map(
    work: Callable[[Grader, Task], Done],
    tasks: Iterable[Task],
    suite: Suite,
    method: str,
    processes: int,
    patience: float = math.inf,
) -> Generator[tuple[Task, Done | Fault]]:
    """Yields each task with its answer as it ends. If it raises or its process dies, a Fault.

    A process is killed if a task keeps it for more than `patience` seconds.
    Tasks are taken one at a time, so there may be any number. Close the generator to stop. `work`
    must be picklable, and no StaffCode may be open in this process.
    """
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    workers: dict[Any, Any] = {}  # by our end of their pipes
    busy: dict[Any, Task] = {}
    due: dict[Any, float] = {}
    idle: list[Any] = []

    def collect() -> Generator[tuple[Task, Done | Fault]]:
        ready: list[Any] = wait(list(busy), timeout=1)
        for pipe in busy:
            if pipe not in ready and clock.now() > due[pipe]:
                workers[pipe].kill()
        for pipe in ready:
            try:
                answer = pipe.recv()
                idle.append(pipe)
            except (EOFError, OSError):
                answer = Fault(
                    "The process that was grading it died, or had to be stopped. "
                    "Is a predicate stuck on this submission's value?"
                )
            yield busy.pop(pipe), answer

    try:
        for task in tasks:
            while len(busy) >= processes:
                yield from collect()
            if not idle:
                ours, theirs = context.Pipe()
                core = len(workers) if processes == core_count() else None
                arguments = (theirs, work, suite, method, core)
                workers[ours] = context.Process(target=_serve, args=arguments)
                workers[ours].start()
                theirs.close()
                idle.append(ours)
            busy[pipe := idle.pop()] = task
            due[pipe] = clock.now() + patience
            with contextlib.suppress(OSError):  # a dead worker shows when it is read
                pipe.send((task,))
        while busy:
            yield from collect()
    finally:
        for pipe, worker in workers.items():
            if pipe in busy:
                worker.terminate()
            with contextlib.suppress(OSError):
                pipe.send(())
        for pipe, worker in workers.items():
            worker.join()
            pipe.close()


def _serve(
    pipe: Connection,
    work: Callable[[Grader, Any], Any],
    suite: Suite,
    method: str,
    core: int | None,
) -> None:
    if core is not None and sys.platform == "linux":
        # A worker, its server and its job take turns, and do that faster on one core.
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[core % len(cores)]])
    parent = multiprocessing.parent_process()
    assert parent is not None
    leave_after(parent.join)
    end_process_when_stuck()
    gc.freeze()  # or a collection would walk, and so copy, all that the parent holds
    # Hypothesis can't see what frozen objects refer to, and warns that its generator is unowned.
    warnings.filterwarnings("ignore", module="hypothesis.internal.entropy")
    with contextlib.suppress(EOFError, ConnectionError, Dismissed), Grader(suite, method) as grader:
        while request := pipe.recv():
            try:
                answer = work(grader, request[0])
            except Exception as error:
                answer = Fault(f"{type(error).__name__}: {error}")
            pipe.send(answer)


def leave_after(wait_for_parent: Callable[[], object]) -> None:
    """Raises Dismissed in the main thread on SIGTERM, or when that call returns."""

    def watch() -> None:
        wait_for_parent()
        if sys.platform == "win32":
            os._exit(1)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    signal.signal(signal.SIGTERM, _leave)
    threading.Thread(target=watch, daemon=True).start()


def _leave(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # so that the clean-up runs to its end
    raise Dismissed
