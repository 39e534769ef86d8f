"""What a notebook's cells have around them: a shell and a running event loop.

The shell is IPython's own (`shell.py`). Scripts, and notebooks where IPython isn't installed, get a
`PlainShell`. This module also disables the notebook's *checker*: a module such as `otter` that
students call in a cell to test their work, and that would otherwise start grading again inside the
grader.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import contextvars
import functools
import inspect
import sys
from collections.abc import Coroutine
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.worker.notebook.shell import Shell

_CHECKERS = ("otter", "selfcheck")
_IS_WASM = sys.platform == "wasi"


@functools.cache
def install() -> None:
    """Makes calls of a notebook's checker do nothing."""
    # Translation removes `import selfcheck`. IPython, if there is one, replaces `display`.
    vars(builtins).update(selfcheck=_Nothing("selfcheck"))
    vars(builtins).setdefault("display", print)
    sys.meta_path.insert(0, _CheckerFinder())


def shell_for(module: ModuleType, source: bytes) -> Shell | PlainShell:
    """Starts the shell that runs a notebook's cells in this module."""
    # In WebAssembly, a library that can't be imported is a fault of grading, so IPython is tried
    # only for a notebook that needs it.
    if not _IS_WASM or b"ipython" in source.lower():
        with contextlib.suppress(ImportError):
            from grader.worker.notebook.shell import Shell

            return Shell.start(module)
    return PlainShell(vars(module), ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


class PlainShell:
    """Runs statements without IPython, on the variables `names`. It has the methods of `Shell`."""

    running_cells = contextlib.nullcontext

    def __init__(self, names: dict[str, Any], compiler_flags: int = 0) -> None:
        self._names = names
        self._flags = compiler_flags

    async def begin_cell(self, code: str) -> None:
        """There is no history to keep."""

    async def run_statement(
        self, statement: ast.stmt, path: str, is_last: bool
    ) -> BaseException | None:
        """Runs a statement of the file `path`, and returns the error that it raised, if any."""
        try:
            result, awaits = self.evaluate(statement, path)
            if awaits:
                result = await result
        except BaseException as error:
            return error
        # Jupyter stores the value of a cell's last expression in `_`.
        if is_last and result is not None and self._flags & ast.PyCF_ALLOW_TOP_LEVEL_AWAIT:
            self._names["_"] = result
        return None

    def evaluate(self, statement: ast.stmt, path: str) -> tuple[Any, bool]:
        """Runs a statement. Returns its value, and whether that is still to be awaited."""
        if isinstance(statement, ast.Expr):
            code = compile(ast.Expression(statement.value), path, "eval", self._flags, True)
        else:
            code = compile(ast.Module([statement], []), path, "exec", self._flags, True)
        # `from __future__ import annotations` must also apply to the later statements.
        self._flags |= code.co_flags & __future__.annotations.compiler_flag
        return eval(code, self._names), bool(code.co_flags & inspect.CO_COROUTINE)

    def end_cell(self) -> None:
        """Closes the figures, so that the next cell starts anew."""
        pyplot = sys.modules.get("matplotlib.pyplot")
        if pyplot:
            pyplot.close("all")


def wait_for(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Runs a coroutine in the notebook's event loop. A task that it starts can outlast it."""

    async def with_context() -> tuple[Any, contextvars.Context]:
        return await coroutine, contextvars.copy_context()

    # The loop has its socket pair only while it runs, since forks of the job must share no socket.
    loop = _event_loop()
    loop._make_self_pipe()
    try:
        result, context = loop.run_until_complete(with_context())
    finally:
        loop._close_self_pipe()
    # A task works on a copy of the context. Settings that live there, such as the precision of
    # `decimal` and NumPy's print options, must reach later cells and the checks.
    for variable, value in context.items():
        variable.set(value)
    return result


@functools.cache
def _event_loop() -> Any:
    import asyncio
    import selectors

    # Unlike Linux's default selector, this selector holds no file descriptor.
    loop: Any = asyncio.SelectorEventLoop(None if _IS_WASM else selectors.SelectSelector())
    loop._close_self_pipe()
    return loop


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
