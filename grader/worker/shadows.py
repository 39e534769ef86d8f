"""Handles a student's file that *shadows* a library's module, such as their own `random.py`.

The student's code must get the student's file from `import random`, as on their own machine. But
the grader imports libraries that the student's program never would, and those libraries need the
real `random`. So this module looks at who is importing, and swaps the entries of `sys.modules` to
suit. `runtime/session/jobs.py` requests `hold` to set this up.
"""

from __future__ import annotations

import builtins
import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType
from typing import Any

from grader.worker import setup

# Python loads these modules before any script starts, so a student's file cannot shadow them. The
# grader's own package may not be shadowed either.
_NEVER_HIDDEN = {
    *sys.builtin_module_names,
    *("abc", "codecs", "encodings", "genericpath", "io", "os", "posixpath", "site", "stat"),
    "grader",
}


class _Shadows:
    """An import hook for names that both the student and a library have.

    Once the student has imported such a name, `sys.modules` holds the student's module, except
    while a library is being imported.
    """

    def __init__(self, names: set[str], handed_in: list[str]) -> None:
        # Clashing names that student code has not imported yet. Everyone gets the library's module.
        self.held_back = names
        # Clashing names that student code has imported, so that two modules may have each name.
        self.released: set[str] = set()
        # Whether `sys.modules` now has the student's modules under the released names.
        self.shows_students = True
        # The modules of the released names that are now swapped out of `sys.modules`.
        self.hidden: dict[str, ModuleType] = {}
        self.own_files = {os.path.join(setup.folder, *name.split("/")) for name in handed_in}
        self.plain_import = builtins.__import__
        self.plain_import_module = importlib.import_module

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        """Finds the library's module when that is wanted. None lets Python find the student's."""
        is_librarys = name in self.held_back or (name in self.released and not self.shows_students)
        return _library_spec(name) if is_librarys else None

    def import_statement(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Any = (),
        level: int = 0,
    ) -> Any:
        """Replaces `builtins.__import__`, which every `import` statement calls."""
        # C code that imports for itself, as `datetime.strptime` does, passes an empty list.
        importer = sys._getframe().f_back if fromlist != [] else None
        with self._modules_for(importer, "." * level + name):
            return self.plain_import(name, globals, locals, fromlist, level)

    def import_module(self, name: str, package: str | None = None) -> Any:
        """Replaces `importlib.import_module`."""
        with self._modules_for(sys._getframe().f_back, name):
            return self.plain_import_module(name, package)

    @contextlib.contextmanager
    def _modules_for(self, importer: FrameType | None, dotted: str) -> Iterator[None]:
        """Sets up `sys.modules` for one import of the module `dotted` by the frame `importer`."""
        name = dotted.partition(".")[0]  # empty for a relative import
        is_own = importer and os.path.abspath(importer.f_code.co_filename) in self.own_files
        before = self.shows_students
        # Under pytest, a module that is already loaded wins on the student's machine too.
        is_pytests = "_pytest" in sys.modules and name in sys.modules
        # The student's code imports this clashing name for the first time.
        if is_own and name in self.held_back - _NEVER_HIDDEN and not is_pytests:
            self._show(students=True)
            self.held_back.remove(name)
            self.released.add(name)
            self.hidden.update(_unload({name}))
        # Any other import finds its module already loaded and runs no code, so needs no swap.
        if name in self.released or dotted not in sys.modules:
            self._show(students=bool(is_own) and (not name or name in self.released))
        try:
            yield
        finally:
            self._show(before)

    def _show(self, students: bool) -> None:
        """Puts either the student's modules or the libraries' modules into `sys.modules`."""
        if students != self.shows_students:
            shown = _unload(self.released)
            sys.modules.update(self.hidden)
            self.shows_students, self.hidden = students, shown


def _unload(packages: set[str]) -> dict[str, ModuleType]:
    """Takes these top-level modules and their submodules out of `sys.modules`."""
    loaded = list(sys.modules) if packages else []
    return {name: sys.modules.pop(name) for name in loaded if name.partition(".")[0] in packages}


def hold(names: list[str], handed_in: list[str]) -> None:
    """Installs the import hook if any of the student's modules has the name of a library.

    `names` are the top-level modules to consider, and `handed_in` the paths of the student's files.
    """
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
