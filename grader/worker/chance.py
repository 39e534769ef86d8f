"""Makes random numbers follow each case's seed, so that a regrade agrees.

Seeding costs more than most calls. So a case's seed waits until something imports `random`.
"""

from __future__ import annotations

import os
import random
import sys
from binascii import crc32
from typing import Any

from grader.worker import import_hooks

_GENERATORS_PER_PROCESS = 1 << 20
_seed_generator = random.Random.seed
_current_seed = 0
_generators_made = 0  # since the last seed
_is_in_use = False
_waiting_seed: int | None = None
_numpy_random: Any = None
_variation: int | None = None


def install() -> None:
    """Makes `random.Random()` and `random.seed()` follow the case's seed.

    So does `SystemRandom`, from which `secrets` and NumPy's new generators draw.
    """

    def seed_generator(self: random.Random, a: Any = None, version: int = 2) -> None:
        global _generators_made
        if a is None:
            _generators_made += 1
            a = _generators_made << 32 | _current_seed
        _seed_generator(self, a, version)

    random.Random.seed = seed_generator  # type: ignore[method-assign]
    random.seed = random._inst.seed
    vars(random)["_urandom"] = lambda count: random.Random().randbytes(count)
    if hasattr(os, "register_at_fork"):  # or each child would take the waiting seed for itself
        os.register_at_fork(before=notice_use)


def start() -> None:
    """Seeds what runs on import, and watches for the libraries that draw."""
    global _generators_made
    _generators_made = 0
    random.seed(0)
    if "numpy.random" in sys.modules:
        _notice_numpy(sys.modules["numpy.random"])
    else:
        import_hooks.after_import("numpy.random", _notice_numpy)
    if not _is_in_use:
        import_hooks.after_import("random", notice_use)


def seed(number: int) -> None:
    """Seeds `random`, NumPy, and the generators that are made from now on."""
    global _current_seed, _generators_made, _waiting_seed
    if _variation is not None:
        number = crc32(f"{_variation} {number}".encode())
    _current_seed, _generators_made, _waiting_seed = number, 0, None
    random.seed(number)
    if _numpy_random:
        _numpy_random.seed(number)


def seed_when_needed(number: int) -> None:
    """Seeds now if the code can draw, and otherwise as soon as it imports the means to."""
    global _waiting_seed
    if _is_in_use:
        seed(number)
    else:
        _waiting_seed = number


def vary(variation: int) -> None:
    """Makes every seed give other numbers than usual, from now on."""
    global _variation
    _variation = variation
    seed(0)


def part_from_child() -> None:
    """Moves on after a fork, or a pool's processes would all draw the same numbers."""
    global _generators_made
    _generators_made += _GENERATORS_PER_PROCESS


def notice_use(module: object = None) -> None:
    """Has every case seeded at once from now on, since the code can draw."""
    global _is_in_use
    _is_in_use = True
    if _waiting_seed is not None:
        seed(_waiting_seed)


def _notice_numpy(module: Any) -> None:
    global _numpy_random
    _numpy_random = module
    forks = _generators_made // _GENERATORS_PER_PROCESS
    module.seed((_current_seed + forks) % (1 << 32))
    notice_use(module)
