"""The wasm launcher: runs each job in a new instance of a Python compiled to WebAssembly.

It confines code on any operating system, and installs with pip alone. The instances, called
*guests*, run inside a helper process (`sandbox/wasm/host.py`).
"""

from __future__ import annotations

import contextlib
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

from grader.model.errors import Fault
from grader.model.file_names import require_holdable
from grader.model.installation import PACKAGE_FOLDER
from grader.model.records import Files
from grader.runtime.sandbox import capacity, clock, interpreter
from grader.runtime.sandbox.job import Job, Sandbox, Stopped
from grader.runtime.sandbox.scratch import Scratch, temporary_folder
from grader.runtime.sandbox.wasm import building
from grader.runtime.sandbox.wasm.host import Ending, Host
from grader.runtime.sandbox.wasm.machine import Mount
from grader.wire.limits import IDLE_FACTOR
from grader.wire.protocol import Entry
from grader.worker.wasi.descriptors import DEVICES

OTHER_WAYS = (
    "Grade it in a Linux container (see `grader gradescope --dockerfile`), or with --unconfined "
    "if you have read the code and trust it."
)
_SLOWDOWN = 5  # ordinary Python code takes about three times as long here
_TICK = 0.2
_ASLEEP = 0.02  # a job that uses less than this share of a core counts as asleep
_MAX_SECONDS_BETWEEN_DISK_CHECKS = 1
_PYTHONS_OWN_MB = 32
_ADDRESSABLE_MB = 4096
_ZONES = "/usr/share/zoneinfo"
_START_HOST = f"import sys; sys.path += sys.argv[1:]; import {Host.__module__} as h; h.main()"


class WasmSandbox(Sandbox):
    """Keeps a host process warm, and replaces it after a job that had to be stopped."""

    method = "wasm"
    slowdown = _SLOWDOWN

    def __init__(self) -> None:
        self._code = building.built()  # build now, so that no submission is charged for the time
        self._host: _HostProcess | None = None

    def warm_up(self) -> None:
        if self._host is None:
            self._host = _HostProcess(self._code)

    @contextlib.contextmanager
    def _launch(
        self, files: Files, memory_mb: int, deadline: float, may_signal: bool = True
    ) -> Iterator[Job]:
        self.warm_up()
        host = self._host
        assert host is not None
        is_clean = False
        with capacity.on_disk(temporary_folder()):
            try:
                job = _WasmJob(host, files, memory_mb, deadline)
                try:
                    yield job
                finally:
                    is_clean = job.end()
            finally:
                if not is_clean:
                    self.close()

    def close(self) -> None:
        host, self._host = self._host, None
        if host:
            host.cleanup.close()


class _HostProcess:
    """The grader's handle on the process `wasm/host.py`, and the scratch folder of its jobs."""

    def __init__(self, code: Path) -> None:
        with contextlib.ExitStack() as cleanup:
            self.scratch = Scratch(cleanup, temporary_folder())
            path = [*interpreter.import_path(), os.path.dirname(PACKAGE_FOLDER)]
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START_HOST, *path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            cleanup.callback(self._kill)
            self.call("load", code, interpreter.import_path())
            self.cleanup = cleanup.pop_all()

    def call(self, method: str, *arguments: Any) -> Any:
        """Calls a method of `Host` in that process. No method blocks for long."""
        assert self._process.stdin is not None and self._process.stdout is not None
        try:
            pickle.dump((method, arguments), self._process.stdin)
            self._process.stdin.flush()
            answer = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise Fault(
                "The process that runs the wasm sandbox ended. Is the machine short of memory?"
            ) from None
        if isinstance(answer, Exception):
            raise Fault(str(answer))
        return answer

    def _kill(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self._process.kill()
        self._process.wait()


class _WasmJob(Job):
    def __init__(self, host: _HostProcess, files: Files, memory_mb: int, deadline: float) -> None:
        self._host, self._scratch = host, host.scratch
        super().__init__(os.path.normpath(f"{self._scratch.path}/work"), deadline)
        self._guest_folder = _guest_path(self.folder)
        self._guest_ending: Ending | None = None
        self._is_stuck = False
        self._cpu = self._waited = self._cpu_when_measured = 0.0
        self._measured_at = self._disk_checked = clock.now()
        self._renew_budgets(self.seconds)
        mounts = self._lay_out(files)
        memory = min(memory_mb + _PYTHONS_OWN_MB, _ADDRESSABLE_MB) << 20
        environment = {
            **interpreter.environment(self._guest_folder),
            "PYTHONTZPATH": _ZONES,
            "PATH": "",
        }
        host.call("start", self.folder, mounts, environment, memory)

    def _lay_out(self, files: Files) -> list[Mount]:
        """Creates the guest's folders: its working folder, its /dev, and an empty root."""
        require_holdable(files)
        own = {f"work/{name}": data for name, data in files.items()}
        self._scratch.fill({**own, "devices/null": b""})
        mounts = [
            Mount(self.folder, self._guest_folder, is_writable=True),
            Mount(f"{self._scratch.path}/devices", DEVICES, is_writable=True),
            Mount(f"{self._scratch.path}/empty", "/"),
        ]
        for mount in mounts:
            os.makedirs(mount.folder, exist_ok=True)
        return mounts + _time_zones()

    def request(self, target: Entry, **arguments: Any) -> None:
        if self._guest_folder != self.folder:
            arguments = self._with_guest_paths(arguments)
        super().request(target, **arguments)

    def allow(self, seconds: float) -> None:
        super().allow(seconds)
        self._renew_budgets(seconds)

    def cpu_seconds(self) -> float:
        return float(self._host.call("cpu_seconds"))

    def end(self) -> bool:
        """Ends the guest and removes its files.

        Returns False if the host process must be replaced.
        """
        with contextlib.suppress(Fault):
            return not self._is_stuck and self._host.call("stop") and self._scratch.empty()
        return False

    def _renew_budgets(self, seconds: float) -> None:
        self._cpu_limit = self._cpu + seconds * _SLOWDOWN
        self._idle_left = seconds * IDLE_FACTOR + 1

    def _read(self) -> bytes:
        while self._guest_ending is None:
            start = clock.now()
            output, cpu, self._guest_ending = self._host.call("exchange", self.outgoing, _TICK)
            self.outgoing.clear()
            now = clock.now()
            self.own_seconds += cpu - self._cpu
            self._cpu = cpu
            self._waited += now - start
            why = self._breach(now, has_output=bool(output))
            if why:
                self._is_stuck = True
                raise Stopped(why)
            if output:
                return bytes(output)
        raise self._why_it_ended(self._guest_ending)

    def _breach(self, now: float, has_output: bool) -> str:
        """The name of the limit that the job has exceeded, or ""."""
        if now - self._measured_at >= _TICK:
            self._charge_for_sleep(now)
        # Check the disk less often while output arrives, so that replies sent before the disk
        # filled up are still read.
        is_disk_check_due = now - self._disk_checked >= (
            _MAX_SECONDS_BETWEEN_DISK_CHECKS if has_output else _TICK
        )
        limits = {
            "deadline": now > self.deadline,
            "disk": is_disk_check_due and self._is_overfull(now),
            "time": self._cpu > self._cpu_limit,
            "idle": self._idle_left < 0,
        }
        return next((name for name, passed in limits.items() if passed), "")

    def _charge_for_sleep(self, now: float) -> None:
        """Charges the job for being idle, but only while the grader was waiting for it."""
        waited = min(self._waited, 2 * _TICK)
        if self._cpu - self._cpu_when_measured < waited * _ASLEEP:
            self._idle_left -= waited
            self.own_seconds += waited
        self._measured_at, self._cpu_when_measured, self._waited = now, self._cpu, 0

    def _is_overfull(self, now: float) -> bool:
        self._disk_checked = now
        return self._scratch.is_overfull(self._host.call("unnamed_bytes", self._scratch.root))

    def _why_it_ended(self, ending: Ending) -> Exception:
        if ending.lack:
            return Fault(
                f"The code needs {ending.lack}, which the wasm sandbox lacks. {OTHER_WAYS}"
            )
        if ending.trouble:
            return Fault(f"The wasm sandbox broke: {ending.trouble}")
        return Stopped(ending.why, status=ending.status)

    def _with_guest_paths(self, value: Any) -> Any:
        """Copies plain data, and rewrites paths in the job's folder as the guest sees them."""
        if isinstance(value, str) and value.startswith(self.folder):
            return self._guest_folder + value.removeprefix(self.folder).replace(os.sep, "/")
        if isinstance(value, dict):
            return {key: self._with_guest_paths(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._with_guest_paths, value))
        return value


def _time_zones() -> list[Mount]:
    """The system's time zones. Windows has none, and `zoneinfo` finds the package tzdata."""
    return [Mount(_ZONES, _ZONES)] if os.path.isdir(_ZONES) else []


def _guest_path(folder: str) -> str:
    """The guest's path for a folder.

    It is the same as outside, so that a path from a test works in both places. On Windows the drive
    letter is dropped.
    """
    return "/" + "/".join(PurePath(folder).parts[1:])
