"""Builds the WebAssembly Python, once, and keeps it in the cache with what it imports."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import marshal
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grader.model.errors import Fault
from grader.model.files import cache_folder
from grader.runtime.sandbox import interpreter
from grader.runtime.sandbox.wasm.machine import (
    STANDARD_LIBRARY,
    WORLD,
    Machine,
    Mount,
    machine_code,
    start_thread,
)

BOOT = "boot"
_CODE, _LIBRARY = "python.cwasm", "stdlib"
# componentize-py runs this, and saves the state that it leaves. Only then is the library there.
_APP = f"""
import gc, os, sys, wit_world

# What most jobs import costs them nothing if it is in the saved state.
import ast, atexit, binascii, bisect, collections, contextlib, copy, dataclasses, datetime, decimal
import fractions, functools, heapq, itertools, json, math, pathlib, random, string, tempfile
import threading, typing

def copy_library(folder):
    os.mkdir("/0/{_LIBRARY}" + folder)
    for entry in os.listdir("{STANDARD_LIBRARY}" + folder):
        source = pathlib.Path("{STANDARD_LIBRARY}" + folder, entry)
        if source.is_file():
            pathlib.Path("/0/{_LIBRARY}" + folder, entry).write_bytes(source.read_bytes())
        elif entry not in ("__pycache__", "idlelib", "turtledemo"):
            copy_library(folder + "/" + entry)

class WitWorld(wit_world.WitWorld):
    def run(self, source):
        exec(source, vars(sys.modules["__main__"]))

copy_library("")
sys.path[:] = ["{STANDARD_LIBRARY}"]
sys.path_importer_cache.clear()
gc.freeze()
"""
_COMPILE_FOLDER = """
import compileall, py_compile
unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
compileall.compile_dir("/work", ddir={name!r}, quiet=2, invalidation_mode=unchecked)
"""
# The same message as `interpreter.boot_message`, but with the guest's own bytecode.
_COMPILE_BOOT = f"""
import marshal, sys
with open("/work/{BOOT}", "rb") as file:
    sources = marshal.load(file)
modules = {{
    name: marshal.dumps(compile(source, f"<{{name}}>", "exec", dont_inherit=True))
    for name, source in sources.items()
}}
with open("/work/{BOOT}", "wb") as file:
    file.write(modules["grader.worker.boot"])
    marshal.dump((modules, sys.path, "grader.worker.wasi.entry", {{}}), file)
"""


@functools.cache
def built() -> Path:
    """The folder with the compiled worker, inside that of the Python. Builds what is missing."""
    sources = interpreter.served_sources()
    worker = _built_python() / f"worker-{digest(sources, _COMPILE_BOOT)}"
    if not worker.exists():
        with made_whole(worker) as folder:
            (folder / BOOT).write_bytes(marshal.dumps(sources, interpreter.PLAIN_MARSHAL))
            _work_on(load(worker.parent), folder, _COMPILE_BOOT)
    return worker


def load(python: Path) -> Machine:
    """The machine for the Python that was built in this folder."""
    from wasmtime import WasmtimeError

    try:
        return Machine(python / _CODE, python / _LIBRARY)
    except (OSError, WasmtimeError) as error:
        raise Fault(
            f"The wasm sandbox can't be loaded: {error}\nDelete {python}, and it is built again."
        ) from error


def compile_folder(machine: Machine, folder: Path, name: str) -> None:
    """Adds bytecode to the modules in a folder, which the guest will know by this name."""
    _work_on(machine, folder, _COMPILE_FOLDER.format(name=name))


def digest(*parts: object) -> str:
    """A short name that changes with any of the parts."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@contextlib.contextmanager
def made_whole(target: Path) -> Iterator[Path]:
    """Yields a new folder, which then becomes `target`, unless another process was quicker."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as parent:
        folder = Path(parent, "new")
        folder.mkdir()
        yield folder
        try:
            folder.rename(target)
        except OSError:
            if not target.exists():
                raise


def _built_python() -> Path:
    from importlib.metadata import version

    setting = (version("wasmtime"), version("componentize-py"), sys.platform, platform.machine())
    python = cache_folder() / f"wasm-{digest(setting, _APP, WORLD)}"
    if python.exists():
        return python
    with made_whole(python) as folder, tempfile.TemporaryDirectory(dir=folder) as workshop:
        _report("Building the wasm sandbox. This is done once, and may take a minute.")
        _report("  1/3 Linking Python")
        component = _componentize(Path(workshop))
        shutil.move(Path(workshop, "app", _LIBRARY), folder)
        _report("  2/3 Compiling it for this processor")
        (folder / _CODE).write_bytes(machine_code(component))
        _report("  3/3 Compiling its standard library")
        compile_folder(load(folder), folder / _LIBRARY, STANDARD_LIBRARY)
    return python


def _componentize(workshop: Path) -> Path:
    (workshop / "app").mkdir()
    (workshop / "app" / "app.py").write_text(_APP)
    (workshop / "world.wit").write_text(WORLD)
    command = [sys.executable, "-c", "import componentize_py; componentize_py.script()"]
    command += ["--wit-path", "world.wit", "--world", "python", "componentize", "app"]
    command += ["--python-path", "app", "--output", "python.wasm"]
    done = subprocess.run(
        command,
        cwd=workshop,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )
    if done.returncode:
        raise Fault(f"The wasm sandbox could not be built: {done.stderr[-1000:]}")
    return workshop / "python.wasm"


def _work_on(machine: Machine, folder: Path, source: str) -> None:
    """Runs source of our own in a guest that may change the folder."""
    errors = []

    def work() -> None:
        try:
            machine.run(source, [Mount(str(folder), "/work", is_writable=True)])
        except Exception as error:
            errors.append(error)

    start_thread(work).join()
    if errors:
        raise Fault(f"The wasm sandbox could not be built: {errors[0]}")


def _report(step: str) -> None:
    print(step, file=sys.stderr, flush=True)
