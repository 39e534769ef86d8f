"""Staff's code, imported on the trusted side when needed, with its data lying beside it."""

from __future__ import annotations

import contextlib
import importlib
import json
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.model.errors import Fault
from grader.model.files import write_tree
from grader.model.materials import Materials, module_name
from grader.model.records import Files
from grader.runtime.sandbox.janitor import removed_if_killed
from grader.runtime.submission.usage import imported_names
from grader.wire.decode import Decoder, Malformed
from grader.wire.inputs import InputDecoder
from grader.worker import chance

TRUSTED_FILES = ("public.py", "helpers.py")


def with_imports(paths: Iterable[str], files: Files) -> list[str]:
    """The given paths that exist in `files`, and all the modules there that they import."""
    found = [path for path in paths if path in files]
    for path in found:  # the list grows as imports are found
        imported = set(imported_names(files[path]))
        found += [name for name in files if _top_module(name) in imported and name not in found]
    return found


def _top_module(path: str) -> str:
    return module_name(path).partition(".")[0]


class StaffCode:
    """Imports staff's modules.

    Close one `StaffCode` before opening another, since both would import a module `helpers`.
    """

    def __init__(self, materials: Materials) -> None:
        self._provided = materials.provided_modules
        self._materials = materials
        self.folder: tempfile.TemporaryDirectory[str] | None = None
        self._cleanup = contextlib.ExitStack()
        self.hosts: list[Any] = []  # processes that run staff's tests, and are closed with this

    @cached_property
    def files(self) -> Files:
        """The provided files, `public.py` and `helpers.py`, and the modules that those import."""
        provided, staff = self._materials.provided, self._materials.staff
        own = [name for name in with_imports(TRUSTED_FILES, staff) if name not in provided]
        return {**provided, **{name: staff[name] for name in own}}

    @cached_property
    def _folder_files(self) -> Files:
        """`files` and the rest of the assignment's folder, less what hides a standard module."""
        rest = {
            name: data
            for name, data in self._materials.staff.items()
            if _top_module(name) not in sys.stdlib_module_names
        }
        return {**rest, **self.files}

    def open(self) -> str:
        """Lays out the files, makes them importable, and returns their folder."""
        if self.folder is None:
            self.folder = tempfile.TemporaryDirectory(prefix="grader-staff-")
            self._cleanup.enter_context(removed_if_killed(self.folder.name))
            write_tree(Path(self.folder.name), self._folder_files)
            sys.path.insert(0, self.folder.name)
            self._forget()
        return self.folder.name

    def module(self, name: str) -> ModuleType:
        """Imports one of staff's modules. Random numbers that it draws on import are seeded."""
        self.open()
        if name in sys.modules:
            return sys.modules[name]
        if name == "helpers" and "public.py" in self.files:
            self.module("public")  # or its numbers would depend on which check came first
        with chance.seeded(""):
            module = importlib.import_module(name)
        chance.adopt(module)
        return module

    def provided_module(self, name: str) -> ModuleType:
        """Imports a provided module, and refuses any other."""
        if name not in self._provided:
            raise LookupError(f"{name} is not a provided module")
        try:
            return self.module(name)
        except Exception as error:
            raise Fault(f"The provided module {name} can't be imported: {error!r}") from error

    def scope(self, origins: dict[str, str]) -> dict[str, Any]:
        """The value of each name, given the module that it comes from or stands for."""
        modules = {name: self.module(origin) for name, origin in origins.items()}
        return {name: getattr(module, name, module) for name, module in modules.items()}

    def decode(self, tree: Any, decoder: Callable[[Any], Decoder] = Decoder) -> Any:
        """The value of an encoded tree, which may hold instances of provided classes."""
        if type(tree) is not list and type(tree) is not dict:
            return tree
        try:
            return decoder(self.provided_module).decode(tree)
        except Malformed as malformed:
            if isinstance(malformed.__cause__, Fault):  # the value is not to blame
                raise malformed.__cause__ from None
            raise

    def inputs(self, case: str) -> list[Any]:
        """The arguments of a stored case."""
        values: list[Any] = json.loads(case)
        has_tags = "{" in case  # a case without tags is plain JSON
        return self.decode(values, InputDecoder) if has_tags else values

    def close(self) -> None:
        """Forgets the modules, removes their folder, and ends the `hosts`."""
        while self.hosts:
            self.hosts.pop().close()
        if self.folder:
            sys.path.remove(self.folder.name)
            self._forget()
            self.folder.cleanup()
            self._cleanup.close()
            self.folder = None

    def _forget(self) -> None:
        for path in self.files:
            sys.modules.pop(module_name(path), None)
            sys.modules.pop(_top_module(path), None)  # a package may have no `__init__.py`
