"""`grader doctor`: says how student code is confined here, and tries it with a real job."""

from __future__ import annotations

import argparse
import contextlib
import os
import platform
import tempfile
import textwrap
from pathlib import Path

from grader.model.cache import cache_folder
from grader.model.errors import Fault
from grader.model.installation import VERSION
from grader.model.materials import Limits, Materials, Settings
from grader.model.results import Failed
from grader.runtime import sandbox
from grader.runtime.sandbox import scratch
from grader.runtime.sandbox.confine.base import MAX_TASKS
from grader.runtime.session.session import Session
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.submission import Submission
from grader.wire.limits import MAX_FILE_MB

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
print("Make a link out of its folder:", attempt(lambda: os.symlink("..", "up")))
can_signal = hasattr(os, "kill")
print("Signal the grader:", attempt(lambda: os.kill({pid}, 0)) if can_signal else "refused")
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds nothing: the command takes no arguments."""


def run(arguments: argparse.Namespace) -> int:
    """Prints the state of each way to confine. Returns 0 if the one in force holds."""
    print(f"grader {VERSION}, Python {platform.python_version()}, {platform.system()}")
    print(f"Cache: {cache_folder()}")
    usable = [name for name in sandbox.CONFINING_METHODS if not sandbox.obstacle(name)]
    method = usable[0] if usable else "none"
    findings = {}
    for name in sandbox.CONFINING_METHODS:
        state = sandbox.obstacle(name)
        if not state and name != method:
            state = f"not tried, since {method} comes first"
        elif not state:
            try:
                findings[name] = _probe(name)
                state = "in force" if _all_refused(findings[name]) else "does not confine"
            except Failed as failed:
                state = f"does not work here. {failed.failure.summary}"
            except (Fault, OSError) as error:
                state = f"does not work here. {error}"
        print(f"{name}: {state}")
    if method == "none":
        print("Student code can't be confined here, so `grade` and `batch` refuse to run it.")
        print("Use a Linux container, or --unconfined for code that you trust.")
        return 1
    if method not in findings:
        return 1
    own_limits = f"{MAX_TASKS} processes and threads; a seccomp filter"
    if method == "wasm":
        own_limits = "one thread. Code that needs more, or NumPy, is not graded but listed"
    print(
        f"Limits: {Limits.memory_mb} MB of memory unless the spec says otherwise, "
        f"{MAX_FILE_MB} MB a file, {scratch.MAX_TOTAL_MB} MB of files, {own_limits}."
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
        secret = os.path.join(outside, "probe")
        Path(secret).touch()
        source = _PROBE.format(secret=secret, pid=os.getpid()).encode()
        materials = Materials(name="doctor", settings=Settings("doctor", []), provided={}, staff={})
        session = Session(materials, Submission({"probe.py": source}), box, StaffCode(materials))
        arguments = {"file": "probe.py", "args": [], "stdin": "", "seed": 0}
        with session.lease("run.script.run", arguments, seconds=10) as job:
            return textwrap.indent("".join(job.reply()["dialogue"]["pieces"]), "  ")
