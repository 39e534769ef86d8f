"""Runs a callback when a library is first imported, so code that never imports it pays nothing.

For example, `chance.py` calls `after_import("numpy.random", ...)` to seed NumPy. A job whose code
does not use NumPy then never spends time importing it.
"""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[Any], object]
Context = Callable[[], contextlib.AbstractContextManager[None]]

_LIBRARY_FOLDERS = tuple(sys.path)  # before the job's folder is added
_actions: dict[str, Action] = {}
_contexts: dict[str, Context] = {}
_set_aside: dict[str, ModuleType] = {}


def install() -> None:
    """Starts to watch imports."""
    sys.meta_path.insert(0, _Finder())


def after_import(name: str, action: Action, context: Context = contextlib.nullcontext) -> None:
    """Calls `action` with the library of this name, once something has imported the library.

    A library that is already loaded is taken out of `sys.modules` until then, because Python runs
    no import hook for a module that it finds there. The library's own code runs inside `context()`.
    """
    _actions[name], _contexts[name] = action, context
    if name in sys.modules:
        _set_aside[name] = sys.modules.pop(name)


def when_loaded(name: str, action: Action) -> None:
    """Like `after_import`, but calls `action` at once if the library is loaded already."""
    if name in sys.modules:
        action(sys.modules[name])
    else:
        after_import(name, action)


class _Finder:
    """Finds a watched library as the other finders do, and has `_Loader` load it."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in _actions:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target)
            if spec is None:
                continue
            if str(spec.origin).startswith(_LIBRARY_FOLDERS):  # not a student's file of that name
                spec.loader = _Loader(spec)  # type: ignore[assignment]
            return spec
        return None


class _Loader:
    """Loads a library, or hands back the one that was set aside, and then runs its action."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._usual: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return _set_aside.get(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        name = self._spec.name
        module.__loader__ = self._spec.loader = self._usual
        if _set_aside.pop(name, None) is None:
            with _contexts[name]():
                self._usual.exec_module(module)
        if name in _actions:
            _actions.pop(name)(module)
