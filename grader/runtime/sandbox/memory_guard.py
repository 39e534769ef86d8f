"""A program that kills a job once its processes use too much memory. It needs Linux.

The kernel's own limits count memory that is only reserved, and its control groups need rights that
a container withholds. This is a process of its own so that it keeps looking while the grader is
busy or suspended. Its arguments are a process group, a member to spare, and the limit in bytes.
Each line of its input names the one member that is set apart from then on: it alone is killed, if
it and the others pass the limit together.
"""

from __future__ import annotations

import os
import select
import sys

_FASTEST_FILL = 4 << 30  # bytes a second
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.005, 0.05
_SIGKILL = 9
# Pages of files are left out, since the kernel can drop them.
_RESIDENT = (b"RssAnon:", b"RssShmem:", b"VmSwap:")
_PROPORTIONAL = (b"Pss_Anon:", b"Pss_Shmem:", b"SwapPss:")


def members(group: int, spared: int) -> list[int]:
    """The processes of a group, but for one."""
    found = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        try:
            if pid != spared and os.getpgid(pid) == group:
                found.append(pid)
        except OSError:  # it has just ended
            continue
    return found


def guard(group: int, spared: int, limit: int) -> None:
    """Kills the group whenever it passes the limit, after writing a byte. Ends with its input."""
    os.set_blocking(0, False)
    apart = 0
    while (lines := sys.stdin.buffer.read()) != b"":
        if lines:
            apart = int(lines.split()[-1])
        processes = members(group, spared)
        held_apart = 0
        if apart in processes:
            processes.remove(apart)
            held_apart = _resident(apart)
        used = sum(map(_resident, processes))
        if used > limit and len(processes) > 1:
            used = sum(map(_share, processes))
        if held_apart > limit or (held_apart + used > limit and _is_suspended(apart)):
            _kill([apart])
        if used > limit:
            os.write(1, b"!")
            _kill(processes)
        pause = min(
            max((limit - used - held_apart) / _FASTEST_FILL, _SHORTEST_PAUSE), _LONGEST_PAUSE
        )
        select.select([0], [], [], pause)


def _resident(pid: int) -> int:
    """The bytes that a process has in use. Its first thread may have ended, and then shows none."""
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return 0
    sizes = (_total(f"/proc/{pid}/task/{thread}/status", _RESIDENT) for thread in threads)
    return next(filter(None, sizes), 0)


def _is_suspended(pid: int) -> bool:
    try:
        with open(f"/proc/{pid}/stat", "rb") as status:
            return status.read().rpartition(b")")[2].split()[0] == b"T"
    except (OSError, IndexError):
        return False


def _share(pid: int) -> int:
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
