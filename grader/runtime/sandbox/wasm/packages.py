"""Makes the installed pure-Python packages, such as pytest, importable in the guest."""

from __future__ import annotations

import shutil
import sys
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from pathlib import Path

from grader.runtime.sandbox.wasm import building
from grader.runtime.sandbox.wasm.machine import Machine, Mount
from grader.worker.wasi.lacks import LACKING, PACKAGES

_NOT_ON_LINUX = ("_overlapped", "_scproxy", "_winapi", "msvcrt", "nt", "winreg", "winsound")


class Packages:
    """Copies of installed packages, each made and compiled when a guest first asks for it."""

    def __init__(self, machine: Machine, folder: Path, import_path: list[str]) -> None:
        folder.mkdir(exist_ok=True)
        self.mount = Mount(str(folder), PACKAGES)
        self._machine = machine
        self._folder = folder
        self._import_path = import_path

    def find(self, name: str) -> str:
        """The guest's path of the folder that holds a top-level module.

        The result is `LACKING` if the module needs a native Python, and "" if it isn't installed at
        all.
        """
        if name.casefold() == "grader" or name in _NOT_ON_LINUX or not name.isidentifier():
            return ""
        if name in sys.stdlib_module_names:
            return LACKING
        spec = PathFinder.find_spec(name, self._import_path)
        if spec is None:
            return ""
        source = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
        changed = Path(spec.origin or source).stat().st_mtime_ns
        copy = self._folder / f"{name}-{building.digest(source, changed)}"
        inside = f"{PACKAGES}/{copy.name}"
        if not copy.exists():
            if _has_machine_code(source):
                return LACKING
            with building.created_atomically(copy) as folder:
                _copy(source, folder)
                building.compile_folder(self._machine, folder, inside)
        return inside


def _has_machine_code(source: Path) -> bool:
    paths = source.rglob("*") if source.is_dir() else [source]
    return any(path.name.endswith(tuple(EXTENSION_SUFFIXES)) for path in paths)


def _copy(source: Path, folder: Path) -> None:
    target = folder / source.name
    if source.is_dir():
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, target, ignore=ignored, copy_function=shutil.copyfile)
    else:
        shutil.copyfile(source, target)
