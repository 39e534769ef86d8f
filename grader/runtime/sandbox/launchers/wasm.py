"""Each job in a new instance of a WebAssembly Python. It confines on any system, with only pip."""

from __future__ import annotations

import contextlib
import itertools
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
from grader.runtime.sandbox import clock, interpreter, room
from grader.runtime.sandbox.janitor import removed_if_killed
from grader.runtime.sandbox.job import Job, Sandbox, Stopped
from grader.runtime.sandbox.scratch import MAX_ENTRIES, Scratch, temporary_folder
from grader.runtime.sandbox.wasm import building
from grader.runtime.sandbox.wasm.host import Ending, Host
from grader.runtime.sandbox.wasm.machine import Mount
from grader.worker.budget import IDLE_FACTOR
from grader.worker.setup import MAX_FILE_MB
from grader.worker.wasi.descriptors import DEVICES

OTHER_WAYS = (
    "Grade it in a Linux container (see `grader gradescope --dockerfile`), or with --unconfined "
    "if you have read the code and trust it."
)
_SLOWDOWN = 5  # ordinary Python code takes about three times as long here
_TICK = 0.2
_ASLEEP = 0.02  # of a core; code that waits for a busy one still gets more
_SECONDS_TO_FILL_A_FILE = 0.01
_PYTHONS_OWN_MB = 32
_ADDRESSABLE_MB = 4096
_START_HOST = f"import sys; sys.path += sys.argv[1:]; import {Host.__module__} as h; h.main()"


class WasmSandbox(Sandbox):
    """Keeps a host process warm, and replaces it after a job that had to be stopped."""

    method = "wasm"
    slowdown = _SLOWDOWN

    def __init__(self) -> None:
        self._worker = building.built()  # now, so that no submission's time pays for it
        self._host: _HostProcess | None = None

    def warm_up(self) -> None:
        if self._host is None:
            self._host = _HostProcess(self._worker)

    @contextlib.contextmanager
    def _launch(
        self, files: Files, memory_mb: int, deadline: float, may_signal: bool = True
    ) -> Iterator[Job]:
        self.warm_up()
        host = self._host
        assert host is not None
        is_clean = False
        with room.on_disk(temporary_folder()):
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
    """The grader's end of `wasm.host`, with the folder in which its jobs work."""

    def __init__(self, worker: Path) -> None:
        with contextlib.ExitStack() as cleanup:
            self.scratch = Scratch(temporary_folder())
            cleanup.callback(self.scratch.remove)
            cleanup.enter_context(removed_if_killed(self.scratch.root))
            path = [*interpreter.import_path(), os.path.dirname(PACKAGE_FOLDER)]
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START_HOST, *path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            cleanup.callback(self._kill)
            self.call("load", worker, interpreter.import_path())
            self.cleanup = cleanup.pop_all()

    def call(self, method: str, *arguments: Any) -> Any:
        """Calls a method of `Host`, none of which takes long."""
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
        self._inside = _guests_name(self.folder)
        self._last_words: Ending | None = None
        self._is_stuck = False
        self._cpu = self._waited = self._cpu_at_file_check = 0.0
        self._looked = clock.now()
        self._renew_budgets(self.seconds)
        mounts = self._lay_out(files)
        memory = min(memory_mb + _PYTHONS_OWN_MB, _ADDRESSABLE_MB) << 20
        environment = {**interpreter.environment(self._inside), "PATH": ""}
        host.call("start", mounts, environment, memory)

    def _lay_out(self, files: Files) -> list[Mount]:
        """Makes the job's folder, one that stands for /dev, and an empty one for all the rest."""
        require_holdable(files)
        self._scratch.fill({f"work/{name}": data for name, data in files.items()})
        mounts = [
            Mount(self.folder, self._inside, is_writable=True),
            Mount(f"{self._scratch.path}/devices", DEVICES, is_writable=True),
            Mount(f"{self._scratch.path}/empty", "/"),
        ]
        for mount in mounts:
            os.makedirs(mount.folder, exist_ok=True)
        return mounts

    def request(self, target: str, **arguments: Any) -> None:
        if self._inside != self.folder:
            arguments = self._with_guests_paths(arguments)
        super().request(target, **arguments)

    def allow(self, seconds: float) -> None:
        super().allow(seconds)
        self._renew_budgets(seconds)

    def cpu_seconds(self) -> float:
        return float(self._host.call("cpu_seconds"))

    def end(self) -> bool:
        """Ends the guest and removes its files. False if the host has to go too."""
        with contextlib.suppress(Fault):
            return not self._is_stuck and self._host.call("stop") and self._scratch.empty()
        return False

    def _renew_budgets(self, seconds: float) -> None:
        self._cpu_left = seconds * _SLOWDOWN
        self._idle_left = seconds * IDLE_FACTOR + 1

    def _read(self) -> bytes:
        while self._last_words is None:
            start = clock.now()
            output, cpu, self._last_words = self._host.call("exchange", self.outgoing, _TICK)
            self.outgoing.clear()
            now = clock.now()
            self._waited += now - start
            why = self._breach(cpu, now) if now - self._looked >= _TICK else ""
            if cpu - self._cpu_at_file_check > _SECONDS_TO_FILL_A_FILE:
                self._cpu_at_file_check = cpu
                why = why or ("disk" if self._has_giant_file() else "")
            if now > self.deadline:
                why = "deadline"
            if why:
                self._is_stuck = True
                raise Stopped(why)
            if output:
                return bytes(output)
        raise self._why_it_ended(self._last_words)

    def _breach(self, cpu: float, now: float) -> str:
        """The limit that the job has passed, if any. Only time spent waiting for it is its own."""
        used, waited = cpu - self._cpu, min(self._waited, 2 * _TICK)
        slept = waited if used < waited * _ASLEEP else 0
        self._cpu_left -= used
        self._idle_left -= slept
        self.own_seconds += used + slept
        self._cpu, self._looked, self._waited = cpu, now, 0
        unnamed = self._host.call("unnamed_bytes", self._scratch.root)
        limits = {
            "disk": self._scratch.is_overfull(unnamed),
            "time": self._cpu_left < 0,
            "idle": self._idle_left < 0,
        }
        return next((name for name, passed in limits.items() if passed), "")

    def _has_giant_file(self) -> bool:
        """On Linux the kernel refuses the write. Here the reply that follows it is refused."""
        paths = (f"{folder}/{name}" for folder, _, names in os.walk(self.folder) for name in names)
        with contextlib.suppress(OSError, RecursionError):  # the quota sees to such a folder
            for path in itertools.islice(paths, MAX_ENTRIES):
                if os.path.getsize(path) > MAX_FILE_MB << 20:
                    return True
        return False

    def _why_it_ended(self, ending: Ending) -> Exception:
        if ending.lack:
            return Fault(
                f"The code needs {ending.lack}, which the wasm sandbox lacks. {OTHER_WAYS}"
            )
        if ending.trouble:
            return Fault(f"The wasm sandbox broke: {ending.trouble}")
        return Stopped("ended", status=ending.status)

    def _with_guests_paths(self, value: Any) -> Any:
        """Plain data, with each path in the job's folder as the guest knows it."""
        if isinstance(value, str) and value.startswith(self.folder):
            return self._inside + value.removeprefix(self.folder).replace(os.sep, "/")
        if isinstance(value, dict):
            return {key: self._with_guests_paths(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._with_guests_paths, value))
        return value


def _guests_name(folder: str) -> str:
    """The same path, so that one that a test passes in holds. On Windows it loses its drive."""
    return "/" + "/".join(PurePath(folder).parts[1:])
