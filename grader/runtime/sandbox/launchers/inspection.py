"""Inspects a confined process through /proc, to find anything that it could share with its fork."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable
from typing import NamedTuple

from grader.runtime.sandbox import clock

_SECONDS_FOR_A_SIGNAL, _PAUSE = 2, 0.0003
_ACTIVITY = (b"voluntary_ctxt_switches", b"nonvoluntary_ctxt_switches", b"SigPnd", b"ShdPnd")
_SIZES = (b"VmSize", b"RssAnon", b"RssFile")


class OpenFile(NamedTuple):
    """The state of an open file descriptor. A fork shares this state with its parent."""

    path: str
    mode: int
    inode: int
    is_named: bool
    position: int
    flags: int


class Process:
    """A process, seen from outside. Methods raise OSError if it has ended or can't be inspected."""

    def __init__(self, pid: int) -> None:
        self.pid = pid

    def children(self) -> set[int]:
        """The children of the main thread, including zombies."""
        return set(map(int, self._read(f"task/{self.pid}/children").split()))

    def is_alone(self) -> bool:
        """Whether the process has one thread and no children, so that a fork is a complete copy."""
        return self._status()[b"Threads"] == b"1" and not self.children()

    def has_ended(self) -> bool:
        """Whether the process has exited, even if it has not been reaped yet."""
        try:
            status = self._status()
        except OSError:
            return True
        return status[b"State"].startswith((b"Z", b"X")) and status[b"Threads"] == b"1"

    def catches(self, *signals: int) -> bool:
        """Whether the process has a handler for any of these signals."""
        caught = int(self._status()[b"SigCgt"], 16)
        return any(caught & 1 << (number - 1) for number in signals)

    def stop(self) -> None:
        """Suspends the process, and waits until it has stopped."""
        self._signal(signal.SIGSTOP, until=lambda: self.is_stopped() or self.has_ended())
        if not self.is_stopped():
            raise ProcessLookupError(f"Process {self.pid} did not stop.")

    def kill(self) -> None:
        """Kills the process, and waits until it has ended."""
        self._signal(signal.SIGKILL, until=self.has_ended)

    def is_stopped(self) -> bool:
        """Whether the process is suspended."""
        return self._status()[b"State"].startswith(b"T")

    def activity(self) -> list[bytes]:
        """Counters that change whenever the process runs, however briefly, or is sent a signal."""
        status = self._status()
        return [status[name] for name in _ACTIVITY]

    def sizes(self) -> list[bytes]:
        """The process's memory sizes. A real fork has fewer resident pages than its parent."""
        status = self._status()
        return [status.get(name, b"") for name in _SIZES]

    def shares_memory(self, writable_folder: str) -> bool:
        """Whether the process maps any shared memory that a job could write to."""
        for line in self._read("maps").splitlines():
            is_shared = line.split(maxsplit=2)[1].endswith(b"s")
            if is_shared and (line.endswith(b"(deleted)") or os.fsencode(writable_folder) in line):
                return True
        return False

    def open_files(self) -> dict[int, OpenFile]:
        """The process's open files, by descriptor."""
        return {int(name): self._open_file(name) for name in os.listdir(f"/proc/{self.pid}/fd")}

    def _signal(self, number: int, until: Callable[[], bool]) -> None:
        os.kill(self.pid, number)
        deadline = clock.now() + _SECONDS_FOR_A_SIGNAL
        while not until() and clock.now() < deadline:
            time.sleep(_PAUSE)

    def _open_file(self, name: str) -> OpenFile:
        link = f"/proc/{self.pid}/fd/{name}"
        file, fields = os.stat(link), self._fields(f"fdinfo/{name}")
        position, flags = int(fields[b"pos"]), int(fields[b"flags"], 8)
        is_named = file.st_nlink > 0
        return OpenFile(os.readlink(link), file.st_mode, file.st_ino, is_named, position, flags)

    def _status(self) -> dict[bytes, bytes]:
        return self._fields("status")

    def _fields(self, name: str) -> dict[bytes, bytes]:
        pairs = (line.partition(b":") for line in self._read(name).split(b"\n"))
        return {label: value.strip() for label, _, value in pairs}

    def _read(self, name: str) -> bytes:
        with open(f"/proc/{self.pid}/{name}", "rb", buffering=0) as file:
            return file.read()
