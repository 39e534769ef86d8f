"""Sets up a new job, and records facts about the job that other worker modules read.

The grader requests `start` before any student code runs. After that, `folder` is the job's
temporary folder, which has the student's files, and `provided` names the modules there that staff
hand out with the assignment.
"""

from __future__ import annotations

import os
import sys
from types import ModuleType

from grader.wire.limits import MAX_FILE_MB
from grader.worker import chance, channel, preloading
from grader.worker.platform import stacks

try:
    import resource
except ImportError:  # Windows
    resource = None  # type: ignore[assignment]

seed = chance.seed
folder = ""
provided: frozenset[str] = frozenset()
modules: list[str] = []  # the modules that are a single file at the top of the folder


def set_limits() -> None:
    """Limits the size of a file. Memory is limited from outside, by what is in use."""
    if sys.platform == "linux" and resource:
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        most = MAX_FILE_MB << 20 if hard < 0 else min(hard, MAX_FILE_MB << 20)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        # Lift any inherited soft limit on memory as far as the hard limit allows.
        for limit in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (hard, hard))


def start(
    scratch: str,
    entries: list[str],
    provided_modules: list[str],
    memory_mb: int,
    preload: list[str],
) -> None:
    """Enters the job's folder, `scratch`, and tells the grader that the job has started.

    `entries` are the names at the top of that folder, which become importable. `preload` lists
    libraries to import now, so that they cost the student no CPU time.
    """
    global folder, provided
    if preload:
        preloading.import_all(preload)
    folder, provided = scratch, frozenset(provided_modules)
    os.chdir(scratch)
    sys.path.insert(0, scratch)
    stacks.limit_threads(memory_mb)
    chance.start()
    for entry in entries:
        # The student's own `random.py` or `queue.py` wins, as it does on their machine.
        name = entry.removesuffix(".py")
        if name != "grader":
            sys.modules.pop(name, None)
            # The entry ended in ".py", and no package of the same name would take precedence.
            if name not in entries:
                modules.append(name)
    channel.send_line(b'{"started":true}\n')


def load_provided(name: str) -> ModuleType:
    """Imports a provided module, and refuses any other."""
    if name not in provided:
        raise LookupError(f"{name} is not a provided module")
    __import__(name)
    return sys.modules[name]
