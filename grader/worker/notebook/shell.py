"""IPython's real shell, fitted for grading. Importing this module needs IPython.

Cells see what they see in Jupyter: `get_ipython()`, magics, extensions, `display`, `In`, `Out`, and
Matplotlib's *inline* backend, which closes each figure once it has been shown. The shell differs
from a kernel's in that it starts no program, installs nothing and renders no picture.
"""

from __future__ import annotations

import ast
import asyncio  # noqa: F401
import contextlib
import os
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

# A shell imports these and asyncio as it starts, which would be once in each job.
import IPython.core.application
import IPython.core.completerlib
import IPython.core.logger
import IPython.core.magics
import IPython.core.oinspect  # noqa: F401
from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from grader.worker.notebook.translation import IDLE_MAGICS

_INLINE = "matplotlib_inline.backend_inline"

# To look this backend up, Matplotlib reads every package's metadata. No job need repeat that.
if "matplotlib" in sys.modules:
    sys.modules["matplotlib"].rcsetup.validate_backend(f"module://{_INLINE}")


class _SilentHook(DisplayHook):  # type: ignore[misc]
    """Stores the value of a cell in `_` and `Out`, and spends no time on showing the value."""

    def write_output_prompt(self) -> None:
        """Prints no `Out[1]:`."""

    def compute_format_data(self, result: object) -> tuple[dict[str, Any], dict[str, Any]]:
        return {}, {}


class Shell(InteractiveShell):  # type: ignore[misc]
    """The shell of one notebook. It runs a cell by statements, so that a hang has a known line."""

    _result: ExecutionResult  # of the cell that is running

    @classmethod
    def start(cls, module: ModuleType) -> Shell:
        """Starts a shell over the module's variables."""
        settings = Config(
            HistoryManager={"enabled": False}, DisplayFormatter={"active_types": ["text/plain"]}
        )
        # Starting IPython replaces these two, so they are put back afterwards.
        hooks = sys.excepthook, sys.modules["__main__"]
        cls.clear_instance()
        shell: Shell = cls.instance(
            user_module=module,
            config=settings,
            displayhook_class=_SilentHook,
            ipython_dir=os.path.abspath(os.path.join(".config", "ipython")),
        )
        sys.excepthook, sys.modules["__main__"] = hooks
        # IPython's own versions would hide the builtins from a test that patches them.
        for name in ("open", "exit", "quit"):
            vars(module).pop(name, None)
        for name in IDLE_MAGICS:
            shell.register_magic_function(lambda line, cell=None: None, "line_cell", name)
        # Showing a figure prints nothing.
        shell.display_formatter.ipython_display_formatter.for_type_by_name(
            "matplotlib.figure", "Figure", lambda figure: None
        )
        os.environ["MPLBACKEND"] = f"module://{_INLINE}"
        if "matplotlib" in sys.modules:  # it was preloaded, and has read that variable already
            sys.modules["matplotlib"].rcParams["backend"] = f"module://{_INLINE}"
        return shell

    async def begin_cell(self, code: str) -> None:
        """Adds a cell to the history and tells extensions of it, but runs none of its code."""
        self._result = await self.run_cell_async(code, store_history=True, transformed_cell="pass")
        self.history_manager.input_hist_parsed[-1] = code  # which cells know as `In`

    async def run_statement(
        self, statement: ast.stmt, path: str, is_last: bool
    ) -> BaseException | None:
        """Runs a statement of the file `path`, and returns the error that it raised, if any."""
        nodes = self.transform_ast(ast.Module([statement], [])).body
        result = ExecutionResult(self._result.info)
        with self.display_trap:
            await self.run_ast_nodes(
                nodes, path, "last_expr" if is_last else "none", self.compile, result
            )
        error: BaseException | None = result.error_before_exec or result.error_in_exec
        return error

    def end_cell(self) -> None:
        """Shows and closes the cell's figures, and tells extensions that the cell has ended."""
        if _INLINE in sys.modules:
            # The event does this too, but only after pyplot has spent time on rendering each one.
            sys.modules[_INLINE].flush_figures()
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", self._result)

    @contextlib.contextmanager
    def running_cells(self) -> Iterator[None]:
        """Lets `plt.show()` close figures only within this block.

        A test that calls a function afterwards can thus read the figure that the function showed.
        """
        inline = sys.modules.get(_INLINE)
        if inline:
            inline.InlineBackend.instance().close_figures = self.meta.get("close_figures", True)
        try:
            yield
        finally:
            if _INLINE in sys.modules:
                settings = sys.modules[_INLINE].InlineBackend.instance()
                self.meta["close_figures"], settings.close_figures = settings.close_figures, False

    def showtraceback(self, *arguments: Any, **options: Any) -> None:
        """The grader reports errors in its own words."""

    def init_virtualenv(self) -> None:
        """The grader has chosen the path of imports."""

    def enable_gui(self, gui: object = None) -> None:
        """There is no screen."""

    def enable_matplotlib(self, gui: object = None) -> tuple[str, str]:
        """The inline backend stays on, whichever backend `%pylab` asks for."""
        return "inline", "inline"

    def system(self, cmd: str) -> None:
        """A sandbox starts no program, and the kit must agree with it."""

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        return SList()
