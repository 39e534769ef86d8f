"""Makes random numbers repeatable, so that grading a submission twice gives the same result.

This module patches `random` and `numpy.random`, so that even a generator made without a seed, such
as `random.Random()`, takes its seed from whatever is being checked. There are two modes.

A case (one input of a check) has a number as its seed. The worker calls `seed` or
`seed_when_needed` before each case. Seeding costs more than most students' functions, so the latter
waits until something imports `random`.

A pytest test, or other staff code such as a condition or a game's player, has an *identity*
instead: a string such as the test's ID. `begin` seeds from that string, so the numbers do not
depend on which tests ran earlier. `seeded` does the same in the grader's own process.
"""

from __future__ import annotations

import contextlib
import functools
import os
import random
import sys
from binascii import crc32
from collections.abc import Callable, Hashable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

from grader.worker import import_hooks

# Each forked process numbers its generators in a separate range of this size.
_GENERATORS_PER_PROCESS = 1 << 20
# Modules that make generators for their callers. `_next_seed` looks past their frames.
_INTERMEDIARIES = ("random", "secrets", __name__)
_seed_generator, _entropy = random.Random.seed, os.urandom
_current_seed = 0
_forks = 0  # since the last seed
_generators_made: dict[str, int] = {}  # since the last seed, by the module that made them
# Whether `begin` has been called, which selects the mode for tests.
_has_identity = False
_first_seeds: WeakKeyDictionary[Any, int] = WeakKeyDictionary()  # of generators that had no seed
_adopted: dict[Any, int] = {}  # the first seeds of the generators that `adopt` has found
# Whether the patches take effect. In the grader's own process they do so only within `seeded`.
_is_active = False
# Whether the code has imported a source of random numbers, so that seeding cannot be put off.
_is_in_use = False
# The seed that `seed_when_needed` has put off.
_waiting_seed: int | None = None
_seed_numpy: Callable[[int], None] | None = None
# Set by `vary`, and mixed into every seed.
_variation: int | None = None
when_numpy_loads: list[Callable[[Any], None]] = []
"""Further functions to call with `numpy.random`."""


def install() -> None:
    """Makes `random.Random()` and `random.seed()` follow the case's seed.

    So does `SystemRandom`, from which `secrets` and NumPy's new generators draw.
    """
    global _is_active, _has_identity

    def seed_generator(self: random.Random, a: Any = None, version: int = 2) -> None:
        if isinstance(self, Hashable):  # a subclass may not be
            _first_seeds.pop(self, None)
        if a is None and _is_active:
            a = _next_seed()
            if _has_identity and isinstance(self, Hashable) and self is not random._inst:
                _first_seeds[self] = a
        _seed_generator(self, a, version)

    _is_active, _has_identity = True, False
    random.Random.seed = seed_generator  # type: ignore[method-assign]
    random.seed = random._inst.seed
    vars(random)["_urandom"] = lambda n: random.Random().randbytes(n) if _is_active else _entropy(n)
    # Apply a waiting seed before a fork, or each child would apply it and get the same numbers.
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=notice_use)


@functools.cache
def install_outside_sandbox() -> None:
    """Does for a trusted process what `worker/job.py` and `worker/setup.py` do for a job."""
    import_hooks.install()
    install()
    notice_use()
    import_hooks.when_loaded("numpy.random", _notice_numpy)


@functools.cache
def start() -> None:
    """Seeds the code that runs on import, and watches for imports of `random` and NumPy.

    Only the first call counts, so a fork server can do this for all its jobs.
    """
    global _forks
    _forks = 0
    _generators_made.clear()
    _seed_generator(random._inst, 0)
    import_hooks.when_loaded("numpy.random", _notice_numpy)
    if not _is_in_use:
        import_hooks.after_import("random", notice_use)


def seed(number: int) -> None:
    """Seeds `random`, NumPy, and the generators that are made from now on."""
    global _current_seed, _forks, _waiting_seed
    if _variation is not None:
        number = crc32(f"{_variation} {number}".encode())
    _current_seed, _forks, _waiting_seed = number, 0, None
    _generators_made.clear()
    _seed_generator(random._inst, number)
    if _seed_numpy:
        _seed_numpy(number)


def begin(identity: str) -> None:
    """Seeds every generator for a test. The empty identity stands for the seed 0.

    That includes the generators that outlive a test, if they were adopted or were given no seed.
    Their numbers would otherwise depend on which tests ran before.
    """
    global _has_identity, _is_active
    _has_identity = _is_active = True
    seed(crc32(identity.encode(errors="replace")))
    _seed_generator(random._inst, identity or 0)
    for generator, first_seed in [*_first_seeds.items(), *_adopted.items()] if identity else ():
        # Combine the generator's own seed with the test's, which takes the low 32 bits.
        number = first_seed << 32 | _current_seed
        if isinstance(generator, random.Random):
            _seed_generator(generator, number)
        elif hasattr(generator, "bit_generator"):
            generator.bit_generator.state = type(generator.bit_generator)(number).state
        else:  # NumPy's RandomState
            generator.seed(crc32(hex(number).encode()))


def adopt(module: object) -> None:
    """Has `begin` seed the generators among the variables of a test file or a file of helpers."""
    numpy = sys.modules.get("numpy.random")
    kinds = (random.Random, numpy.Generator, numpy.RandomState) if numpy else random.Random
    for name, value in getattr(module, "__dict__", {}).items():
        if issubclass(type(value), kinds) and isinstance(value, Hashable):
            _adopted.setdefault(value, crc32(name.encode()))


@contextlib.contextmanager
def seeded(identity: str) -> Iterator[None]:
    """Seeds staff's code in the grader's own process, and restores randomness afterwards."""
    global _is_active
    if _is_active:  # a test or a predicate is running, and keeps its own numbers
        yield
        return
    state = random.getstate()
    try:
        install_outside_sandbox()
        begin(identity)
        yield
    finally:
        _is_active = False
        random.setstate(state)


def seed_when_needed(number: int) -> None:
    """Seeds now if the code has imported `random` or NumPy's, and otherwise when it does."""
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
    """Changes the seeds after a fork, so that a pool's processes draw different numbers."""
    global _forks
    _forks += 1


def notice_use(module: object = None) -> None:
    """Records that the code may use random numbers, so that seeding is no longer put off."""
    global _is_in_use
    _is_in_use = True
    if _waiting_seed is not None:
        seed(_waiting_seed)


def _next_seed() -> int:
    """Returns a new seed for a generator that was made without a seed.

    In a test, generators are counted separately for each module that makes them. A library may make
    generators on its first use, in whichever test comes first, and that must not change the seeds
    of the test's own generators.
    """
    frame, maker = sys._getframe(), ""
    if _has_identity:
        while frame.f_back and frame.f_globals.get("__name__") in _INTERMEDIARIES:
            frame = frame.f_back
        maker = str(frame.f_globals.get("__name__"))
    _generators_made[maker] = _generators_made.get(maker, 0) + 1
    count = _forks * _GENERATORS_PER_PROCESS + _generators_made[maker]
    # The three numbers take separate bits, so that different combinations give different seeds.
    return crc32(maker.encode()) << 96 | count << 32 | _current_seed


def _notice_numpy(module: Any) -> None:
    """Patches and seeds `numpy.random` (the `module`), once it has been imported."""
    global _seed_numpy
    make_generator = module.default_rng

    class Generator(module.Generator):  # type: ignore[misc]
        """NumPy's generator, which itself allows no weak reference."""

    @functools.wraps(make_generator)
    def default_rng(seed: Any = None) -> Any:
        if seed is not None or not (_has_identity and _is_active):
            return make_generator(seed)
        number = _next_seed()
        generator = Generator(module.PCG64(number))
        _first_seeds[generator] = number
        return generator

    module.default_rng, _seed_numpy = default_rng, module.seed
    if _is_active:
        module.seed((_current_seed + _forks) % (1 << 32))
    notice_use(module)
    for action in when_numpy_loads:
        action(module)
