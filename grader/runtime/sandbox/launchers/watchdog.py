"""Enforces the limits on a forked job as a whole, however many processes it starts.

The kernel limits each process and each file separately. Five times a second, the watchdog adds up
the job's CPU time, idle time, tasks and disk use.
"""

from __future__ import annotations

import contextlib
import os
import time

from grader.runtime.sandbox import clock
from grader.runtime.sandbox.confine import users
from grader.runtime.sandbox.confine.base import MAX_TASKS
from grader.runtime.sandbox.memory_guard import members, stat_fields
from grader.runtime.sandbox.scratch import Scratch
from grader.wire.limits import IDLE_FACTOR

TICK = 0.2
_SLACK = 0.7  # extra seconds, so that the job's own timer fires first and reports the line
_EXITING = 0x4  # PF_EXITING
# Indices into the result of `stat_fields`.
_STATE, _PARENT, _FLAGS, _CPU_TIMES, _THREADS = 0, 1, 6, slice(11, 15), 17
_CHILDREN_CPU_TIMES = slice(13, 15)
_CLOCK_TICKS = os.sysconf("SC_CLK_TCK")


class Watchdog:
    """Measures one job through /proc, once in each `TICK`."""

    def __init__(self, server: int, scratch: Scratch) -> None:
        self._server = server
        self._scratch = scratch
        self.saw_it_suspended = False
        self.spare = 0  # the ID of the spare, which is supposed to be suspended
        self._started_at = self._measured_at = clock.now()
        self._cpu = self._waited = self.own_seconds = 0.0
        self._queued: dict[str, float] = {}  # seconds that each task has waited for a core
        self.allow(30)

    def allow(self, seconds: float) -> None:
        """Starts a new budget of CPU time, and a proportional budget of idle time."""
        self._cpu_left = seconds + _SLACK
        self._idle_left = seconds * IDLE_FACTOR + 1

    def is_young(self) -> bool:
        """Whether the job has not been measured yet."""
        return self._measured_at == self._started_at

    def is_ending(self) -> bool:
        """Whether the job's main process, or one of its orphans, is exiting or has exited."""
        for pid in members(self._server, exempt=self._server):
            with contextlib.suppress(OSError, IndexError):
                fields = stat_fields(f"/proc/{pid}")
                if int(fields[_PARENT]) == self._server and int(fields[_FLAGS]) & _EXITING:
                    return True
        return False

    def cpu_seconds(self) -> float:
        """The CPU time of the job's processes, more finely than /proc gives it."""
        seconds = 0.0
        for pid in members(self._server, exempt=self._server):
            with contextlib.suppress(OSError, IndexError):  # it has just ended
                seconds += time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid(3) gives
                seconds += (
                    sum(map(int, stat_fields(f"/proc/{pid}")[_CHILDREN_CPU_TIMES])) / _CLOCK_TICKS
                )
        return seconds

    def breach(self, now: float, waited: float) -> str:
        """The name of the limit that the job has exceeded, or "".

        `waited` is how long the grader has just waited for the job. Only such time can count as the
        job's idle time.
        """
        self._waited += waited
        if now - self._measured_at < TICK:
            return ""
        unnamed: dict[int, int] = {}
        cpu, tasks, runnable = self._measure(unnamed)
        used = max(cpu - self._cpu, 0)
        self._cpu_left -= used
        # Waiting for a core is the machine's doing, and costs the job nothing.
        waited = self._waited - self._newly_queued()
        slept = 0 if runnable else max(min(waited, 2 * TICK) - used, 0)
        self._idle_left -= slept
        self.own_seconds += used + slept
        self._measured_at, self._cpu, self._waited = now, cpu, 0
        limits = {
            "tasks": tasks > MAX_TASKS,
            "disk": self._scratch.is_overfull(sum(unnamed.values())),
            "time": self._cpu_left < 0,
            "idle": self._idle_left < 0,
        }
        return next((name for name, passed in limits.items() if passed), "")

    def _newly_queued(self) -> float:
        """How long the job and this thread have waited for a CPU core since the last measurement.

        On a busy machine a job may have queued before every reply, and yet look asleep when it is
        measured.
        """
        before, self._queued = self._queued, {}
        for task in ("thread-self", *map(str, members(self._server, exempt=self._server))):
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{task}/schedstat") as file:
                self._queued[task] = int(file.read().split()[1]) / 1e9
        return sum(max(now - before.get(task, now), 0) for task, now in self._queued.items())

    def _measure(self, unnamed: dict[int, int]) -> tuple[float, int, bool]:
        """The job's CPU seconds, its number of tasks, and whether any task is runnable.

        It also adds the job's open, deleted files to `unnamed`.
        """
        ticks = tasks = 0
        runnable = self.saw_it_suspended = False
        for pid in members(self._server, exempt=self._server):
            try:
                fields = stat_fields(f"/proc/{pid}")
                threads = os.listdir(f"/proc/{pid}/task")[:MAX_TASKS]
                states = (stat_fields(f"/proc/{pid}/task/{thread}")[_STATE] for thread in threads)
                runnable |= any(state in b"RD" for state in states)
            except (OSError, IndexError):  # it has just ended
                continue
            unnamed.update(_unnamed_files(pid))
            ticks += sum(map(int, fields[_CPU_TIMES]))
            tasks += int(fields[_THREADS])
            self.saw_it_suspended |= fields[_STATE] == b"T" and pid != self.spare
        return ticks / _CLOCK_TICKS, tasks, runnable


def _unnamed_files(pid: int) -> dict[int, int]:
    """The sizes, by inode, of a process's open files without a name, such as a `TemporaryFile`."""
    sizes = {}
    with (
        contextlib.suppress(OSError),
        users.inspecting(pid),
        os.scandir(f"/proc/{pid}/fd") as descriptors,
    ):
        for descriptor in descriptors:
            status = descriptor.stat()
            if not status.st_nlink:
                sizes[status.st_ino] = status.st_size
    return sizes
