"""Keeps a student's `random.py` from hiding the real module, until their own code imports it.

From then on it wins, as it does on their machine.
"""

from __future__ import annotations

import builtins
import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType
from typing import Any

from grader.worker import setup

# Python has these before any script starts, so no file can hide them. Nor may one hide ours.
_NEVER_HIDDEN = {
    *sys.builtin_module_names,
    *("abc", "codecs", "encodings", "genericpath", "io", "os", "posixpath", "site", "stat"),
    "grader",
}


class _Shadows:
    """An import hook for names that both the student and a library have."""

    def __init__(self, names: set[str], handed_in: list[str]) -> None:
        self.held_back = names
        self.own_files = {os.path.join(setup.folder, *name.split("/")) for name in handed_in}
        self.plain_import = builtins.__import__
        self.plain_import_module = importlib.import_module

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return _library_spec(name) if name in self.held_back else None

    def import_statement(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
    ) -> Any:
        # C code that imports for itself, as `datetime.strptime` does, passes an empty list.
        if not level and fromlist != []:
            self._release(name, sys._getframe().f_back)
        return self.plain_import(name, globals, locals, fromlist, level)

    def import_module(self, name: str, package: str | None = None) -> Any:
        self._release(name, sys._getframe().f_back)
        return self.plain_import_module(name, package)

    def _release(self, dotted: str, importer: FrameType | None) -> None:
        """Lets the student's file win, if it is the student's code that asks."""
        name = dotted.partition(".")[0]
        if name not in self.held_back or name in _NEVER_HIDDEN or importer is None:
            return
        if "_pytest" in sys.modules and name in sys.modules:
            return  # what pytest has loaded stays on their machine too
        if os.path.abspath(importer.f_code.co_filename) in self.own_files:
            self.held_back.remove(name)
            for loaded in [m for m in sys.modules if m.partition(".")[0] == name]:
                del sys.modules[loaded]


def hold(names: list[str], handed_in: list[str]) -> None:
    """Holds back those of the student's top-level modules that have the name of a library's."""
    files = set(handed_in)
    modules = [name for name in names if f"{name}.py" in files or f"{name}/__init__.py" in files]
    clashing = {name for name in modules if name in sys.modules or _library_spec(name)}
    if clashing:
        shadows = _Shadows(clashing, handed_in)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), shadows)
        builtins.__import__ = shadows.import_statement
        importlib.import_module = shadows.import_module


def _library_spec(name: str) -> ModuleSpec | None:
    """Where a module is found if the job's folder is not searched."""
    elsewhere = [entry for entry in sys.path if os.path.abspath(entry) != setup.folder]
    spec = PathFinder.find_spec(name, elsewhere)
    return spec if spec and spec.loader else None
