"""Makes a test's `import` of a submitted module give a stand-in."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from grader.runtime.pytest_host.host.connection import Connection
from grader.runtime.pytest_host.standins.method_calls import Method, is_about_to_call
from grader.runtime.pytest_host.standins.proxies import ask, is_forwarded, remote_of

_PATCHED_HERE = ("input", "print")


class _Module(ModuleType):
    """The stand-in for a student's module.

    A patch of `input` or `print` is kept in the host, in `__here__`. Any other assignment goes to
    the job.
    """

    def __init__(self, name: str, exported: list[str]) -> None:
        super().__init__(name)
        self.__here__: dict[str, Any] = {}
        self.__remote__: Any = None
        self.__exported__ = exported

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        return {**ask(self.__remote__, "getattr", "__dict__"), **self.__here__}

    @property
    def __doc__(self) -> Any:  # type: ignore[override]
        """Asked for only when needed, since it would make equal code reply differently."""
        return self.__remote__.__doc__

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return [name for name in self.__exported__ if hasattr(self, name)]
        if name in self.__here__:
            return self.__here__[name]
        if name.startswith("__") or not is_forwarded(name):
            raise AttributeError(name)
        remote = remote_of(self.__remote__)
        if remote and is_about_to_call(sys._getframe(1), name):
            return Method(remote.connection, self.__remote__, name)
        return ask(self.__remote__, "getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__"):
            super().__setattr__(name, value)
        elif name in _PATCHED_HERE or isinstance(value, _Module):
            self.__here__[name] = value
        else:
            setattr(self.__remote__, name, value)

    def __delattr__(self, name: str) -> None:
        if self.__here__.pop(name, None) is None:
            delattr(self.__remote__, name)

    def __dir__(self) -> list[str]:
        return dir(self.__remote__)


class Importer:
    """The finder and loader, for `sys.meta_path`, of the submitted modules."""

    def __init__(self, connection: Connection, exports: dict[str, list[str]]) -> None:
        self._connection = connection
        self._exports = exports

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        """Claims a module if it is the student's."""
        materials = self._connection.materials
        if name not in materials.submitted_modules and materials.module_of.get(name) != name:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """An empty stand-in for the module."""
        return _Module(spec.name, self._exports.get(spec.name, []))

    def exec_module(self, module: _Module) -> None:
        """Imports the module in the job, and connects the stand-in to it."""
        name = module.__name__
        earlier = self._connection.modules.get(name)
        if earlier is None:
            how = "once"
        elif earlier is module:
            how = "reload"
        else:
            how = "afresh"
        module.__remote__ = self._connection.import_module(name, how)
        self._connection.modules[name] = module
