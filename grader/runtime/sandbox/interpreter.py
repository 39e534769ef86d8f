"""How a sandbox's Python starts: its command, its environment and the worker's code.

A job can't read the grader's files, so the worker's modules are compiled here and sent on its
standard input.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import marshal
import os
import site
import sys
from typing import Any

from grader.model import cache

COMMAND = (
    *(sys.executable, "-S", "-s", "-B", "-X", "utf8"),
    # Remove the working folder from the path, or a student's `types.py` would shadow Python's.
    *("-c", "import marshal,sys;del sys.path[0];exec(marshal.load(sys.stdin.buffer))"),
)
_SERVED_PACKAGES = ("grader.wire", "grader.worker")
# Later versions of marshal's format record which objects are shared, so equal values could give
# different bytes.
PLAIN_MARSHAL = 2


def environment(scratch: str) -> dict[str, str]:
    """A job's environment variables.

    The grader's own aren't passed on, as they may hold a token.
    """
    needed = ("SYSTEMROOT", "LD_LIBRARY_PATH")
    return {
        **{name: os.environ[name] for name in needed if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), scratch),
        # A thread and an arena for each core would count against the job's limits.
        **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MALLOC_ARENA_MAX"), "1"),
        "POLARS_MAX_THREADS": "1",
        **dict.fromkeys(("USER", "USERNAME"), "student"),
        "PATH": os.path.dirname(sys.executable),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "MPLBACKEND": "Agg",
    }


def unconfined_environment(scratch: str) -> dict[str, str]:
    """Also gives Matplotlib a lasting cache, or each new Python would scan the fonts."""
    variables = environment(scratch)
    with contextlib.suppress(OSError, RuntimeError):  # RuntimeError if the user has no home
        variables["MPLCONFIGDIR"] = str(cache.cache_folder() / "matplotlib")
    return variables


@functools.cache
def import_path() -> list[str]:
    """The standard library and installed packages, but no folder that a .pth file adds."""
    standard = os.path.dirname(os.__file__)
    extensions = [entry for entry in sys.path if entry.endswith(("lib-dynload", "DLLs"))]
    packages = [] if sys.flags.no_site else site.getsitepackages()
    if site.ENABLE_USER_SITE:
        packages = [site.getusersitepackages(), *packages]
    return [entry for entry in (standard, *extensions, *packages) if os.path.isdir(entry)]


def boot_message(entry: str, **arguments: Any) -> bytes:
    """The standard input that makes `COMMAND` call `main(**arguments)` of the module `entry`."""
    orders = marshal.dumps((import_path(), entry, arguments), PLAIN_MARSHAL)
    return _boot_code() + orders


def compiled(name: str) -> bytes:
    """A module's marshalled code, whether the grader is in a folder or in a zip."""
    code = _loader(name).get_code(name)
    # The round trip gives the same bytes for freshly compiled code as for code from a .pyc file.
    return marshal.dumps(marshal.loads(marshal.dumps(code)))


def served_sources() -> dict[str, str]:
    """The source of the worker's modules, for a Python that can't use this Python's bytecode."""
    return {name: _loader(name).get_source(name) for name in _served_names()}


@functools.cache
def _boot_code() -> bytes:
    return cache.made_once("worker", _compile_worker)


def _compile_worker() -> bytes:
    """The code of `worker.boot`, followed by the code of each module that a job can import."""
    modules = {name: compiled(name) for name in _served_names()}
    return compiled("grader.worker.boot") + marshal.dumps(modules, PLAIN_MARSHAL)


def _served_names() -> list[str]:
    import pkgutil

    names = ["grader", *_SERVED_PACKAGES]
    for package in _SERVED_PACKAGES:
        folders = importlib.import_module(package).__path__
        names += [module.name for module in pkgutil.walk_packages(folders, f"{package}.")]
    return names


def _loader(name: str) -> Any:
    spec = importlib.util.find_spec(name)
    assert spec is not None
    return spec.loader
