"""The process that runs guests, one at a time. It is trusted, and they are not.

The grader calls the methods of `Host` by pickles over standard input and output. A guest can't be
interrupted, so the grader ends this process when one passes a limit.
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
_PATIENCE = 0.004  # waking for each of 300 short replies would cost more than the calls
_SECONDS_TO_FILL_A_FILE = 0.005
_SECONDS_TO_LEAVE = 0.1  # about what a new host costs


class Ending(NamedTuple):
    """How a guest ended. With a `lack` or `trouble`, the rest means nothing."""

    why: str = "ended"  # as for `Stopped`
    status: int = 0
    lack: str = ""  # what it needed, and WebAssembly doesn't have
    trouble: str = ""  # of the machine's or the grader's


class Report(NamedTuple):
    """What a guest has done."""

    output: bytes  # since the last report
    cpu_seconds: float
    ending: Ending | None


class _Ended(Exception):
    """Unwinds a guest. No code inside can catch it."""


class _Guest:
    """One job, on a thread of its own. The public methods are the imports of `machine.WORLD`."""

    def __init__(self, folder: str, packages: Packages) -> None:
        self.changed = threading.Condition()
        self.requests = bytearray()
        self.output = bytearray()
        self.is_waiting = False  # for requests, or for its output to be read
        self.ending: Ending | None = None
        self._packages = packages
        self._folder = folder
        self._most_file_bytes = max(MAX_FILE_MB << 20, _largest_file(folder))  # one may be given
        self._cpu_start = self._files_checked = time.process_time()

    def receive(self) -> str:
        with self.changed:
            while not self.requests:
                self._wait()
            data, self.requests = self.requests, bytearray()
        return data.decode("latin-1")

    def send(self, data: str) -> None:
        if time.process_time() - self._files_checked > _SECONDS_TO_FILL_A_FILE:
            # On Linux the kernel refuses such a write. Here the reply after it is refused.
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
        with self.changed:  # holds back the report, since the job isn't charged for a first copy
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
        """Notes the first reason why the guest ends. It leaves when it next uses its channel."""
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
        """Tells the guest to leave, and says whether it has."""
        self._guest.finish(Ending())
        self._thread.join(_SECONDS_TO_LEAVE)
        return not self._thread.is_alive()


def _largest_file(folder: str) -> int:
    paths = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)
    with contextlib.suppress(OSError, RecursionError):  # the quota sees to such a folder
        return max(map(os.path.getsize, paths), default=0)
    return 0


def main() -> NoReturn:
    """Answers calls until the grader has gone. An exception is an answer too."""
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
