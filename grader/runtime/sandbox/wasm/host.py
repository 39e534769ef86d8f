"""The trusted process that runs the untrusted WebAssembly guests, one at a time.

The grader calls the methods of `Host` by sending pickles over standard input and output. A guest
can't be interrupted, so the grader kills this whole process when a guest exceeds a limit.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple, NoReturn

from grader.runtime.sandbox.wasm import building
from grader.runtime.sandbox.wasm.machine import Machine, Mount, Trapped, start_thread
from grader.runtime.sandbox.wasm.packages import Packages
from grader.wire.limits import MAX_FILE_MB

_SERVE = "import grader.worker.wasi.entry as entry; entry.serve()"
_MAX_UNREAD = 1 << 20
_PATIENCE = 0.004  # seconds to gather more output, which saves a wake-up for each short reply
_SECONDS_TO_FILL_A_FILE = 0.005
_SECONDS_TO_EXIT = 0.1  # waiting longer would cost more than starting a new host


class Ending(NamedTuple):
    """How a guest ended. If `lack` or `trouble` is set, the other fields don't apply."""

    why: str = "ended"  # as for `Stopped`
    status: int = 0
    lack: str = ""  # a feature that the code needed and WebAssembly lacks
    trouble: str = ""  # an error of the machine's or the grader's


class Report(NamedTuple):
    """A guest's progress, as `Host.exchange` returns it."""

    output: bytes  # since the last report
    cpu_seconds: float
    ending: Ending | None


class _Ended(Exception):
    """Unwinds a guest's thread. Code inside the guest can't catch this."""


class _Guest:
    """One job, on its own thread. The guest calls the methods that `machine.WORLD` imports."""

    def __init__(self, folder: str, packages: Packages) -> None:
        self.changed = threading.Condition()
        self.requests = bytearray()
        self.output = bytearray()
        self.is_waiting = False  # for requests, or for its output to be read
        self.ending: Ending | None = None
        self._packages = packages
        self._folder = folder
        # An input may be larger.
        self._most_file_bytes = max(MAX_FILE_MB << 20, _largest_file(folder))
        self._cpu_start = self._files_checked = time.process_time()

    def receive(self) -> str:
        with self.changed:
            while not self.requests:
                self._wait()
            data, self.requests = self.requests, bytearray()
        return data.decode("latin-1")

    def send(self, data: str) -> None:
        if time.process_time() - self._files_checked > _SECONDS_TO_FILL_A_FILE:
            # Nothing here can refuse the write of a file that is too large, so the guest is stopped
            # at its next reply.
            if _largest_file(self._folder) > self._most_file_bytes:
                self.finish(Ending("disk"))
            self._files_checked = time.process_time()
        with self.changed:
            while self.ending or len(self.output) > _MAX_UNREAD:
                self._wait()
            if not self.output:
                self.changed.notify_all()
            self.output += data.encode("latin-1", "replace")

    def cpu_seconds(self) -> float:
        return time.process_time() - self._cpu_start

    def find_package(self, name: str) -> str:
        with self.changed:  # delays any report until the time for copying is refunded
            start = time.process_time()
            found = self._packages.find(name)
            self._cpu_start += time.process_time() - start
        return found

    def lack(self, what: str) -> NoReturn:
        self.finish(Ending(lack=what[:200] or "something"))
        raise _Ended

    def end(self, status: int) -> NoReturn:
        self.finish(Ending(status=status))
        raise _Ended

    def finish(self, ending: Ending) -> None:
        """Records why the guest ends, unless a reason is known.

        It exits at its next read or write.
        """
        with self.changed:
            self.ending = self.ending or ending
            self.changed.notify_all()

    def _wait(self) -> None:
        if self.ending:
            raise _Ended
        self.is_waiting = True
        self.changed.notify_all()
        self.changed.wait()


class Host:
    """What the grader can ask of this process."""

    _machine: Machine
    _packages: Packages
    _guest: _Guest
    _thread: threading.Thread

    def load(self, code: Path, import_path: list[str]) -> None:
        """Loads what `building.built` has made."""
        self._machine = building.load(code)
        self._packages = Packages(self._machine, code.with_name("packages"), import_path)

    def start(
        self, folder: str, mounts: list[Mount], environment: dict[str, str], memory: int
    ) -> None:
        """Starts a guest, which then waits for requests."""
        guest = self._guest = _Guest(folder, self._packages)

        def run() -> None:
            try:
                self._machine.run(
                    _SERVE,
                    [*mounts, self._packages.mount],
                    services=guest,
                    environment=environment,
                    memory=memory,
                )
            except Trapped as trap:
                guest.finish(Ending(lack=f"a deeper stack or something else ({trap})"))
            except Exception as error:
                guest.finish(Ending(trouble=f"{type(error).__name__}: {error}"))
            guest.finish(Ending())

        self._thread = start_thread(run)

    def exchange(self, requests: bytes, seconds: float) -> Report:
        """Passes on requests, and waits up to that long for output."""
        guest = self._guest
        with guest.changed:
            guest.requests += requests
            guest.is_waiting = False
            guest.changed.notify_all()
            guest.changed.wait_for(lambda: guest.output or guest.ending, seconds)
            guest.changed.wait_for(
                lambda: guest.is_waiting or guest.ending, min(seconds, _PATIENCE)
            )
            output, guest.output = bytes(guest.output), bytearray()
            guest.changed.notify_all()
            return Report(output, guest.cpu_seconds(), guest.ending)

    def cpu_seconds(self) -> float:
        """The guest's CPU time so far."""
        return self._guest.cpu_seconds()

    def unnamed_bytes(self, folder: str) -> int:
        """The size of the open, deleted files on a folder's disk. Windows doesn't list them."""
        size, disk = 0, os.stat(folder).st_dev
        for descriptor in [] if sys.platform == "win32" else os.listdir("/dev/fd"):
            with contextlib.suppress(OSError):
                status = os.fstat(int(descriptor))
                if not status.st_nlink and status.st_dev == disk:
                    size += status.st_size
        return size

    def stop(self) -> bool:
        """Tells the guest to exit, and says whether it did so in time."""
        self._guest.finish(Ending())
        self._thread.join(_SECONDS_TO_EXIT)
        return not self._thread.is_alive()


def _largest_file(folder: str) -> int:
    paths = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)
    # The disk quota catches a folder that can't be read.
    with contextlib.suppress(OSError, RecursionError):
        return max(map(os.path.getsize, paths), default=0)
    return 0


def main() -> NoReturn:
    """Serves calls until the grader exits.

    If a call raises, the exception is sent as its result.
    """
    host = Host()
    try:
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = getattr(host, method)(*arguments)
            except Exception as error:
                answer = Exception(str(error))
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)
