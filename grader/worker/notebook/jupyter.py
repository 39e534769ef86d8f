"""Imitates enough of Jupyter for a notebook's code to run as an ordinary module.

`cells.py` calls these functions while it runs a notebook. They supply `display`, top-level `await`,
and `get_ipython()`, through which *magics* such as `%time` work. They also disable the notebook's
*checker*: a module such as `otter` that students call in a cell to test their work, and that would
otherwise start grading again inside the grader.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_CHECKERS = ("otter", "selfcheck")
_notebook = ModuleType("__main__")


@functools.cache
def install() -> None:
    """Gives the job Jupyter's builtins, and makes calls of a notebook's checker do nothing."""
    vars(builtins).update(display=_display, get_ipython=_shell)
    sys.meta_path.insert(0, _CheckerFinder())
    os.environ["MPLBACKEND"] = "Agg"


def serve(module: ModuleType) -> None:
    """Makes magics read and bind the names of this module."""
    global _notebook
    _notebook = module
    _shell.cache_clear()


def end_cell() -> None:
    """Closes the figures, as Jupyter does once it has shown them, so the next cell starts anew."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot:
        with contextlib.suppress(Exception):  # the notebook may have broken it
            pyplot.close("all")


def wait_for(coroutine: Any) -> Any:
    """Runs a statement that awaits. A task that it starts can outlast its cell.

    The loop is closed whenever it has no task, since an open one can't be shared by forks.
    """
    import asyncio

    loop = _event_loop()
    try:
        return loop.run_until_complete(coroutine)
    finally:
        if not asyncio.all_tasks(loop):
            loop.close()
            _event_loop.cache_clear()


@functools.cache
def _event_loop() -> Any:
    import asyncio

    return asyncio.new_event_loop()


def _display(*objects: object, **options: object) -> None:
    for each in objects:
        print(repr(each))


@functools.cache
def _shell() -> Any:
    """IPython's shell over the notebook's names. It is slow to start, so only a magic starts it."""
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.text import SList
    from traitlets.config import Config

    class Shell(InteractiveShell):
        def enable_gui(self, gui: object = None) -> None:
            """There is no screen."""

        def system(self, cmd: str) -> None:
            """A sandbox starts no program, and the kit must agree with it."""

        def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
            return SList()

        def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
            """An extension that only the student's machine has must not end the cell."""
            harmless = (ImportError,) if magic_name in ("load_ext", "reload_ext") else ()
            with contextlib.suppress(*harmless):
                return super().run_line_magic(magic_name, line, _stack_depth + 1)

    settings = Config(HistoryManager={"enabled": False})
    # Starting IPython replaces these two, so they are put back afterwards.
    hooks = sys.excepthook, sys.modules["__main__"]
    Shell.clear_instance()
    shell = Shell.instance(
        user_module=_notebook, config=settings, ipython_dir=os.path.abspath(".ipython")
    )
    sys.excepthook, sys.modules["__main__"] = hooks
    return shell


class _Nothing(ModuleType):
    """A dummy for a checker module. Any attribute and any call returns the dummy itself."""

    def __getattr__(self, name: str) -> _Nothing:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: object, **options: object) -> _Nothing:
        return self


class _CheckerFinder:
    """An import hook that supplies a `_Nothing` for each checker module."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in _CHECKERS:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Nothing(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """It has no code."""
