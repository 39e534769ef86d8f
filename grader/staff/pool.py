"""Spreads work on one suite over processes, each with a warm sandbox of its own.

Commands that run many checks or submissions use `parallel_map` or a `Pool`. Each worker process
makes one `Grader`, whose sandbox stays started (*warm*), and calls `work(grader, task)` for each
task that it is sent. `method` names the kind of sandbox. Unlike in `multiprocessing.Pool`, a worker
that dies or hangs costs only its own task, whose answer is then a Fault.
"""

from __future__ import annotations

import contextlib
import gc
import math
import multiprocessing
import os
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain, count, islice
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, NamedTuple, TypeVar

from grader.model import progress
from grader.model.errors import Fault
from grader.runtime.engine import Grader
from grader.runtime.sandbox import clock
from grader.runtime.session.time_limit import end_process_when_stuck
from grader.runtime.suite import Suite
from grader.staff.child_process import Dismissed, as_fault, leave_after

Task = TypeVar("Task")
Done = TypeVar("Done")

# A *chunk* is the tasks that a worker is sent at once. A worker hands back the rest of a chunk
# after this many seconds, so that slow tasks don't pile up behind each other.
_CHUNK_SECONDS = 0.2
_LARGEST_CHUNK = 16
_DIED = (
    "The process that was grading it died, or had to be stopped. "
    "Is a predicate stuck on this submission's value?"
)


class Answers(NamedTuple):
    """What a worker made of the first tasks of a chunk, and how long that took."""

    values: list[Any]
    seconds: float


def core_count() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def parallel_map(
    work: Callable[[Grader, Task], Done],
    tasks: Iterable[Task],
    suite: Suite,
    method: str,
    processes: int,
    patience: float = math.inf,
) -> Generator[tuple[Task, Done | Fault]]:
    """Yields each task with its answer as it ends. Close the generator to stop.

    If the task raises or its process dies, the answer is a Fault.
    Tasks are taken a few at a time, so there may be any number.
    """
    with contextlib.closing(Pool(suite, method, processes, work, patience)) as pool:
        pool.put(tasks)
        while pool.busy:
            yield from pool.collect()


class _Waiting(Generic[Task]):
    """The queue of tasks. Quick tasks go out in chunks, to save a round trip for each."""

    def __init__(self) -> None:
        self.fresh: Iterator[Task] = iter(())
        self._returned: deque[Task] = deque()  # each goes out again on its own
        self._size = 1

    def take(self) -> list[Task]:
        """The next chunk. Empty if nothing is waiting."""
        if self._returned:
            return [self._returned.popleft()]
        return list(islice(self.fresh, self._size))

    def settle(self, chunk: list[Task], answers: Answers | None) -> list[tuple[Task, Any]]:
        """Pairs tasks with answers, and queues the rest again. A dead worker's answers are None."""
        if answers is None:  # only a task that was on its own is known to be the cause
            answers = Answers([Fault(_DIED)] if len(chunk) == 1 else [], math.inf)
        done = len(answers.values)
        self._returned.extend(chunk[done:])
        # Size the next chunk to take half of `_CHUNK_SECONDS`, but let it grow by only one task.
        fitting = done * _CHUNK_SECONDS / 2 / max(answers.seconds, 1e-6)
        self._size = max(1, min(int(fitting), self._size + 1, _LARGEST_CHUNK))
        return list(zip(chunk, answers.values, strict=False))


def _do_numbered(grader: Grader, numbered: tuple[int, Callable[[Grader, Any], Any], Any]) -> Any:
    """The `work` of a pool for `submit`, where each task brings its own function."""
    _, work, task = numbered
    return work(grader, task)


class Pool:
    """Worker processes for one suite. They start when needed, and stay warm until `close`.

    A worker is known by our end of its pipe.
    """

    def __init__(
        self,
        suite: Suite,
        method: str,
        processes: int,
        work: Callable[[Grader, Any], Any] = _do_numbered,
        patience: float = math.inf,
        preload: Sequence[str] = (),
    ) -> None:
        """`work` is what a worker does with a task. It must be picklable and safe to repeat.

        Close any StaffCode first, since each worker imports helpers.py again.
        A process is killed if a task keeps it for more than `patience` seconds.
        `preload` names further modules that each sandbox imports once for all its jobs.
        """
        self._processes = processes
        self._job = work, suite, method, preload
        self._patience = patience
        # All keyed by, or listing, the workers' pipes: each worker's process, the idle workers, the
        # time at which a worker is overdue, and the chunk that it is working on.
        self._workers: dict[Any, Any] = {}
        self._idle: list[Any] = []
        self._due: dict[Any, float] = {}
        self.busy: dict[Any, list[Any]] = {}
        self._waiting: _Waiting[Any] = _Waiting()
        # `submit` gives each task a number, under which its answer waits until it is asked for.
        self._numbers = count()
        self._done: dict[int, Any] = {}

    def submit(
        self, label: str, work: Callable[[Grader, Task], Done], tasks: Sequence[Task]
    ) -> Iterator[Done]:
        """Queues `work` for each task, and returns an iterator over the answers, in order.

        The iterator shows progress while it waits, and raises the first Fault. Meanwhile, free
        workers go on to the tasks that were submitted later. The pool must have been made without
        a `work` of its own.
        """
        numbers = [*islice(self._numbers, len(tasks))]
        self.put([(number, work, task) for number, task in zip(numbers, tasks, strict=True)])
        return progress.as_done(label, map(self._answer_to, numbers), len(tasks), logged=True)

    def _answer_to(self, number: int) -> Any:
        while number not in self._done:
            self._done |= {task[0]: answer for task, answer in self.collect()}
        if isinstance(self._done[number], Fault):
            raise self._done[number]
        return self._done.pop(number)

    def put(self, tasks: Iterable[Any]) -> None:
        """Adds tasks to the end of the queue."""
        self._waiting.fresh = chain(self._waiting.fresh, tasks)
        self._hand_out()

    def _hand_out(self) -> None:
        """Gives waiting tasks to the idle workers, and then to new workers."""
        while len(self.busy) < self._processes and (chunk := self._waiting.take()):
            pipe = self._idle.pop() if self._idle else self._start_worker()
            self.busy[pipe] = chunk
            self._due[pipe] = clock.now() + self._patience
            with contextlib.suppress(OSError):  # a dead worker shows when it is read
                pipe.send(chunk)

    def collect(self) -> Generator[tuple[Any, Any]]:
        """Yields the tasks that end within a second with their answers. Kills overdue workers."""
        ready: list[Any] = wait(list(self.busy), timeout=1)
        for pipe in self.busy:
            if pipe not in ready and clock.now() > self._due[pipe]:
                self._workers[pipe].kill()
        for pipe in ready:
            try:
                answers = pipe.recv()
                self._idle.append(pipe)
            except (EOFError, OSError):
                answers = None
            yield from self._waiting.settle(self.busy.pop(pipe), answers)
        self._hand_out()

    def close(self) -> None:
        """Ends every worker, and waits for it."""
        for pipe, worker in self._workers.items():
            if pipe in self.busy:
                worker.terminate()
            with contextlib.suppress(OSError):
                pipe.send([])
        for pipe, worker in self._workers.items():
            worker.join()
            pipe.close()
        progress.redraw()  # a worker that was killed may have left its line

    def _start_worker(self) -> Any:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        ours, theirs = context.Pipe()
        core = len(self._workers) if self._processes == core_count() else None
        is_silent = self._processes > 1 or bool(progress.parts)  # the status line has one writer
        arguments = (theirs, *self._job, core, is_silent)
        self._workers[ours] = context.Process(target=_serve, args=arguments)
        self._workers[ours].start()
        theirs.close()
        return ours


def _serve(
    pipe: Connection,
    work: Callable[[Grader, Any], Any],
    suite: Suite,
    method: str,
    preload: Sequence[str],
    core: int | None,
    is_silent: bool,
) -> None:
    """Answers tasks until the parent sends an empty request, or goes."""
    progress.is_silenced = is_silent
    if core is not None and sys.platform == "linux":
        # A worker, its server and its job take turns, and do that faster on one core.
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[core % len(cores)]])
        with contextlib.suppress(OSError):  # so that each reply's line doesn't interrupt the job
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    parent = multiprocessing.parent_process()
    assert parent is not None
    leave_after(parent.join)
    end_process_when_stuck()
    gc.freeze()  # or a collection would walk, and so copy, all that the parent holds
    # Hypothesis can't see what frozen objects refer to, and warns that its generator is unowned.
    warnings.filterwarnings("ignore", module="hypothesis.internal.entropy")
    with contextlib.suppress(EOFError, ConnectionError, Dismissed), Grader(suite, method) as grader:
        grader.sandbox.preload = [*grader.sandbox.preload, *preload]
        while chunk := pipe.recv():
            pipe.send(_answers(work, grader, chunk))


def _answers(work: Callable[[Grader, Any], Any], grader: Grader, chunk: list[Any]) -> Answers:
    """Does the tasks in turn, but begins none after `_CHUNK_SECONDS`."""
    start, values = time.monotonic(), []
    for task in chunk:
        try:
            values.append(work(grader, task))
        except Exception as error:
            values.append(as_fault(error))
        if time.monotonic() - start > _CHUNK_SECONDS:
            break
    return Answers(values, time.monotonic() - start)
