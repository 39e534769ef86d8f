"""Builds the WebAssembly Python with the worker inside it, and keeps the result in the cache."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grader.model import progress
from grader.model.cache import cache_folder
from grader.model.errors import Fault
from grader.runtime.sandbox import interpreter
from grader.runtime.sandbox.wasm.machine import (
    STANDARD_LIBRARY,
    WORLD,
    Machine,
    Mount,
    machine_code,
    start_thread,
)
from grader.worker.wasi.lacks import PACKAGES

_LIBRARY = "stdlib"
_KEPT_BUILDS = 3  # one for each version of the grader
# Componentize-py runs this program in the folder /0, and saves the interpreter's memory afterwards.
# Each job starts from that saved state, much as from a fork server. The standard library's files
# exist only during that run, so the program copies them out.
_APP = f"""
import gc, io, marshal, os, sys, wit_world

# What most jobs import costs them nothing if it is in the saved state.
import ast, atexit, bisect, collections, contextlib, copy, dataclasses, datetime, decimal, fractions
import functools, heapq, itertools, json, math, pathlib, random, string, threading, typing

class WitWorld(wit_world.WitWorld):
    def run(self, source):
        exec(source, {{}})

def copy_library(folder):
    os.mkdir("/0/{_LIBRARY}" + folder)
    for entry in os.listdir("{STANDARD_LIBRARY}" + folder):
        source = pathlib.Path("{STANDARD_LIBRARY}" + folder, entry)
        if source.is_file():
            pathlib.Path("/0/{_LIBRARY}" + folder, entry).write_bytes(source.read_bytes())
        elif entry not in ("__pycache__", "idlelib", "turtledemo"):
            copy_library(folder + "/" + entry)

def boot():
    "Does what `interpreter.COMMAND` does with a boot message, but with this Python's bytecode."
    modules = {{
        name: marshal.dumps(compile(source, f"<{{name}}>", "exec", dont_inherit=True))
        for name, source in json.loads(pathlib.Path("/0/worker.json").read_bytes()).items()
    }}
    orders = ({[STANDARD_LIBRARY, PACKAGES]}, "grader.worker.wasi.entry", {{}})
    sys.stdin = io.TextIOWrapper(io.BytesIO(marshal.dumps(modules) + marshal.dumps(orders)))
    exec(marshal.loads(modules["grader.worker.boot"]), {{"__name__": "__main__"}})

copy_library("")
boot()
sys.path_importer_cache.clear()
gc.freeze()
"""
_COMPILE_FOLDER = """
import compileall, py_compile
unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
compileall.compile_dir("/work", ddir={name!r}, quiet=2, invalidation_mode=unchecked)
"""


@functools.cache
def built() -> Path:
    """The path of the compiled Python and worker. They are built first if the cache lacks them."""
    from importlib.metadata import version

    versions = (version("wasmtime"), version("componentize-py"), sys.platform, platform.machine())
    sources = interpreter.served_sources()
    code = cache_folder() / f"wasm-{digest(versions)}" / f"{digest(sources, _APP, WORLD)}.cwasm"
    if not (code.exists() and code.with_name(_LIBRARY).exists()):
        code.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=code.parent, prefix=".") as build_folder:
            _build(code, sources, Path(build_folder))
    return code


def load(code: Path) -> Machine:
    """Loads the file that `built` returned."""
    from wasmtime import WasmtimeError

    try:
        return Machine(code, code.with_name(_LIBRARY))
    except (OSError, WasmtimeError) as error:
        raise Fault(
            f"The wasm sandbox can't be loaded: {error}\nDelete {code}, and it is built again."
        ) from error


def compile_folder(machine: Machine, folder: Path, name: str) -> None:
    """Compiles a folder's modules to the guest's bytecode. `name` is the guest's path for it."""
    source, errors = _COMPILE_FOLDER.format(name=name), []

    def work() -> None:
        try:
            machine.run(source, [Mount(str(folder), "/work", is_writable=True)])
        except Exception as error:
            errors.append(error)

    start_thread(work).join()
    if errors:
        raise Fault(f"The wasm sandbox could not be built: {errors[0]}")


def digest(*parts: object) -> str:
    """A short name that changes with any of the parts."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@contextlib.contextmanager
def created_atomically(target: Path) -> Iterator[Path]:
    """Yields a new folder to fill, and renames it to `target` unless another process was first."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as parent:
        folder = Path(parent, "new")
        folder.mkdir()
        yield folder
        try:
            folder.rename(target)
        except OSError:
            if not target.exists():
                raise


def _build(code: Path, sources: dict[str, str], build_folder: Path) -> None:
    label = "Building the wasm sandbox, only this once"
    with progress.doing(f"{label} 1/3: linking Python"):
        component = _componentize(sources, build_folder)
    new_code, new_library = build_folder / code.name, build_folder / "app" / _LIBRARY
    with progress.doing(f"{label} 2/3: compiling Python"):
        new_code.write_bytes(machine_code(component))
    library = code.with_name(_LIBRARY)
    if not library.exists():
        with progress.doing(f"{label} 3/3: its library"), created_atomically(library) as folder:
            for path in list(new_library.iterdir()):
                path.rename(folder / path.name)
            compile_folder(Machine(new_code, folder), folder, STANDARD_LIBRARY)
    new_code.replace(code)
    for old in sorted(code.parent.glob("*.cwasm"), key=os.path.getmtime)[:-_KEPT_BUILDS]:
        old.unlink(missing_ok=True)


def _componentize(sources: dict[str, str], build_folder: Path) -> Path:
    (build_folder / "app").mkdir()
    (build_folder / "app" / "app.py").write_text(_APP)
    (build_folder / "app" / "worker.json").write_text(json.dumps(sources))
    (build_folder / "world.wit").write_text(WORLD)
    command = [sys.executable, "-c", "import componentize_py; componentize_py.script()"]
    command += ["--wit-path", "world.wit", "--world", "python", "componentize", "app"]
    command += ["--python-path", "app", "--output", "python.wasm"]
    done = subprocess.run(
        command,
        cwd=build_folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )
    if done.returncode:
        raise Fault(f"The wasm sandbox could not be built: {done.stderr[-1000:]}")
    return build_folder / "python.wasm"
