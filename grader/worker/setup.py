"""The job's surroundings: its folder, its limits and its source of chance."""

from __future__ import annotations

import os
import random
import sys
from types import ModuleType
from typing import Any

from grader.worker import channel

try:
    import resource
except ImportError:  # Windows
    resource = None  # type: ignore[assignment]

MAX_FILE_MB = 32
folder = ""
provided: frozenset[str] = frozenset()
modules: list[str] = []  # those that are one file in the folder
_seed_generator = random.Random.seed
_unseeded = [0, 0]  # the case's seed, and how many generators have asked for one


def set_limits() -> None:
    """Limits the size of a file. Memory is limited from outside, by what is in use."""
    if sys.platform == "linux" and resource:
        hard = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
        most = MAX_FILE_MB << 20 if hard < 0 else min(hard, MAX_FILE_MB << 20)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
        for limit in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (hard, hard))


def start(
    scratch: str, entries: list[str], provided_modules: list[str], memory_mb: int = 0
) -> None:
    global folder, provided
    folder, provided = scratch, frozenset(provided_modules)
    os.chdir(scratch)
    sys.path.insert(0, scratch)
    random.seed(0)  # for what runs on import; a fork has reseeded it from the system
    for entry in entries:
        # The student's own `random.py` or `queue.py` wins, as it does on their machine.
        if (name := entry.removesuffix(".py")) != "grader":
            sys.modules.pop(name, None)
            if name not in entries:
                modules.append(name)
    channel.send_line(b'{"started":true}\n')


def load_provided(name: str) -> ModuleType:
    if name not in provided:
        raise LookupError(f"{name} is not a provided module")
    __import__(name)
    return sys.modules[name]


def seed(number: int) -> None:
    _unseeded[:] = number, 0
    random.seed(number)
    if "numpy" in sys.modules:
        __import__("numpy.random").random.seed(number)


def part_from_child() -> None:
    """After a fork, or the generators of a pool's processes would all draw the same numbers."""
    _unseeded[1] += 1 << 20


def fix_chance() -> None:
    """`random.Random()` and `random.seed()` follow the case's seed, so that a regrade agrees.

    So does `SystemRandom`, from which `secrets` and NumPy's new generators draw.
    """

    def seed_generator(self: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None:
            _unseeded[1] += 1
            a = _unseeded[1] << 32 | _unseeded[0]
        _seed_generator(self, a, version)

    random.Random.seed = seed_generator  # type: ignore[method-assign]
    random.seed = random._inst.seed
    vars(random)["_urandom"] = lambda count: random.Random().randbytes(count)
