"""A program that kills a job once its processes use too much memory. It needs Linux.

The kernel's rlimits also count memory that is only reserved, and cgroups need rights that a
container withholds. The guard is a separate process, so that it keeps watching while the grader is
busy or suspended.

Its arguments are a process group, a member that is exempt (the fork server), and the limit in
bytes. Each line of its input is the ID of the current spare, or 0. If only the spare and the job
together exceed the limit, just the spare is killed.
"""

from __future__ import annotations

import os
import select
import sys

_FASTEST_FILL = 4 << 30  # the most bytes a second that a job can plausibly allocate
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.005, 0.05
_SIGKILL = 9
# Pages of files are left out, since the kernel can drop them.
_RESIDENT = (b"RssAnon:", b"RssShmem:", b"VmSwap:")
_PROPORTIONAL = (b"Pss_Anon:", b"Pss_Shmem:", b"SwapPss:")


def members(group: int, exempt: int) -> list[int]:
    """The IDs of the processes in a group, except for `exempt`."""
    found = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        try:
            if pid != exempt and os.getpgid(pid) == group:
                found.append(pid)
        except OSError:  # it has just ended
            continue
    return found


def stat_fields(folder: str) -> list[bytes]:
    """The fields of proc_pid_stat(5) for a process or a thread, starting with its state."""
    with open(f"{folder}/stat", "rb") as file:
        return file.read().rpartition(b")")[2].split()


def guard(group: int, exempt: int, limit: int) -> None:
    """Watches until standard input closes. Before each kill of the job, it writes one byte."""
    os.set_blocking(0, False)
    spare = 0
    while (lines := sys.stdin.buffer.read()) != b"":
        if lines:
            spare = int(lines.split()[-1])
        processes = members(group, exempt)
        spare_bytes = 0
        if spare in processes:
            processes.remove(spare)
            spare_bytes = _resident(spare)
        used = sum(map(_resident, processes))
        if used > limit and len(processes) > 1:
            used = sum(map(_proportional, processes))
        if spare_bytes > limit or (spare_bytes + used > limit and _is_suspended(spare)):
            _kill([spare])
        if used > limit:
            os.write(1, b"!")
            _kill(processes)
        pause = min(
            max((limit - used - spare_bytes) / _FASTEST_FILL, _SHORTEST_PAUSE), _LONGEST_PAUSE
        )
        select.select([0], [], [], pause)


def _resident(pid: int) -> int:
    """The bytes that a process uses. Any thread is asked, since a thread that has ended shows 0."""
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return 0
    sizes = (_total(f"/proc/{pid}/task/{thread}/status", _RESIDENT) for thread in threads)
    return next(filter(None, sizes), 0)


def _is_suspended(pid: int) -> bool:
    try:
        return stat_fields(f"/proc/{pid}")[0] == b"T"
    except (OSError, IndexError):
        return False


def _proportional(pid: int) -> int:
    """Like `_resident`, but splits pages among the forks that share them. It is slow to read."""
    return _total(f"/proc/{pid}/smaps_rollup", _PROPORTIONAL) or _resident(pid)


def _total(path: str, labels: tuple[bytes, ...]) -> int:
    try:
        with open(path, "rb") as lines:
            return sum(int(line.split()[1]) << 10 for line in lines if line.startswith(labels))
    except OSError:
        return 0


def _kill(processes: list[int]) -> None:
    for pid in processes:
        try:
            os.kill(pid, _SIGKILL)
        except OSError:
            continue


if __name__ == "__main__":
    guard(*map(int, sys.argv[1:]))
