from __future__ import annotations

import argparse
import contextlib
import os
import platform
import tempfile
import textwrap

from grader.model.errors import Fault
from grader.model.files import cache_folder
from grader.model.installation import VERSION
from grader.model.materials import Limits
from grader.runtime import sandbox
from grader.runtime.sandbox import clock
from grader.runtime.sandbox.job import Stopped
from grader.worker.setup import MAX_FILE_MB

_PROBE = """
import os, socket
def attempt(action):
    try:
        action()
    except OSError:
        return "refused"
    return "ALLOWED"
print("Read a file outside its folder:", attempt(lambda: open({secret!r}).close()))
print("Write outside its folder:", attempt(lambda: open({secret!r} + "2", "w").close()))
print("Open a network socket:", attempt(lambda: socket.socket().close()))
print("Signal the grader:", attempt(lambda: os.kill({pid}, 0)))
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(arguments: argparse.Namespace) -> int:
    print(f"grader {VERSION}, Python {platform.python_version()}, {platform.system()}")
    print(f"Cache: {cache_folder()}")
    method = sandbox.best_method()
    findings = {}
    for name in sandbox.METHODS[:2]:
        state = sandbox.obstacle(name)
        if not state and name != method:
            state = f"not tried, since {method} comes first"
        elif not state:
            try:
                findings[name] = _probe(name)
                state = "in force" if _all_refused(findings[name]) else "does not confine"
            except (Fault, Stopped, OSError) as error:
                state = f"does not work here. {error}"
        print(f"{name}: {state}")
    if method == "none":
        print("Student code can't be confined here, so `grade` and `batch` refuse to run it.")
        print("Use a Linux container, or --unconfined for code that you trust.")
        return 1
    if method not in findings:
        return 1
    from grader.runtime.sandbox import scratch
    from grader.runtime.sandbox.launchers import watchdog

    print(
        f"Limits: {Limits.memory_mb} MB of memory unless the spec says otherwise, "
        f"{watchdog.MAX_TASKS} processes and threads, {MAX_FILE_MB} MB a file, "
        f"{scratch.MAX_TOTAL_MB} MB of files; a seccomp filter."
    )
    print(f"Tried from a real job:\n{findings[method]}", end="")
    return 0 if _all_refused(findings[method]) else 1


def _all_refused(findings: str) -> bool:
    return findings.count(": refused") == _PROBE.count("attempt(lambda")


def _probe(method: str) -> str:
    with (
        tempfile.TemporaryDirectory() as outside,
        contextlib.closing(sandbox.open_sandbox(method)) as box,
    ):
        os.chmod(outside, 0o777)  # so that only the sandbox stands in the way
        with open(secret := os.path.join(outside, "probe"), "w"):
            source = _PROBE.format(secret=secret, pid=os.getpid()).encode()
        with box.job({"probe.py": source}, Limits.memory_mb, clock.now() + 60) as job:
            job.request("setup.start", scratch=job.folder, entries=[], provided_modules=[])
            job.request("script.run", file="probe.py", args=[], stdin="", seed=0, seconds=10)
            job.reply()
            return textwrap.indent("".join(job.reply()["pieces"]), "  ")
