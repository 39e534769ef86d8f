"""Lets a student run checks inside Jupyter, against the variables that the notebook has now.

The kernel is the Python process that runs a notebook's cells. For each job,
`runtime/kit/kernel_copies.py` forks the kernel and calls `Kernel.serve` in the copy. When a check
then imports the notebook, the check gets the kernel's live variables and no cell runs again. A
check that changes a variable changes only the copy.

The job's folder still holds the notebook as one Python file, made of the cells that were run. Error
reports point to lines of that file.
"""

from __future__ import annotations

import builtins
import os
import sys
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NoReturn

from grader.wire.cells import Marker
from grader.worker import budget, job, setup, tracebacks
from grader.worker.notebook import cells

# The modules that generate random numbers. The worker seeds them so that checks are repeatable.
_RANDOM_NUMBER_MODULES = ("random", "numpy.random")


@dataclass(frozen=True)
class Kernel:
    """The state of the student's kernel at the moment when the student asked for a check."""

    # The name under which checks import the notebook, such as "lab1".
    module: str
    # IPython's `InteractiveShell`, which has the notebook's variables and the history of cells.
    shell: Any
    # The modules that the notebook has imported, by name.
    modules: dict[str, ModuleType]
    # The student's own folder, where the notebook is. The job has a separate, temporary folder.
    folder: str

    def serve(self, requests: int, replies: int) -> NoReturn:
        """Disconnects this forked process from Jupyter, and performs the grader's requests.

        `requests` and `replies` are the file descriptors of the pipes from and to the grader.
        """
        # `display(...)` must not send anything to the student's browser.
        self.shell.display_pub.publish = lambda *_, **__: None
        builtins.input = _input
        if "matplotlib" in sys.modules:
            # The Agg backend draws in memory and shows nothing.
            sys.modules["matplotlib"].use("Agg")
        if "matplotlib.pyplot" in sys.modules:
            # Figures that earlier cells left open must not count as drawn by the checked code.
            sys.modules["matplotlib.pyplot"].close("all")
        job.prepare()
        budget.watch_by_signal()
        # The callback runs once, at the end of the request `cells.plan`. By then the job has
        # entered its folder, and is about to import the notebook.
        cells.when_planned.append(self._use_live_modules)
        tracebacks.locate = _CellLineLocator(self)
        job.serve(requests, replies)

    def _use_live_modules(self) -> None:
        """Makes imports return the kernel's live notebook and the provided modules that it uses."""
        for name in _RANDOM_NUMBER_MODULES:
            if name in self.modules:
                # The worker starts seeding each case once it sees this module imported. The
                # notebook's own import ran before the fork, so repeat the import here.
                __import__(name)
        for name, module in self.modules.items():
            path = str(getattr(module, "__dict__", {}).get("__file__"))
            # A provided module is a file that staff hand out. Reuse the copy that the notebook
            # imported: a second import would define new classes, and the student's existing objects
            # would not be instances of those classes.
            if name in setup.provided and path.startswith(self.folder + os.sep):
                sys.modules[name] = module
        sys.modules[self.module] = self.shell.user_module


class _CellLineLocator:
    """Translates a traceback's position in a cell to a position in the notebook's Python file.

    IPython compiles each cell under a made-up file name, such as `/tmp/ipykernel_7/123.py`. In the
    notebook's file, a marker line such as `"%% cell 3 line 1 "` comes before each cell. If that
    marker is line 20 of `lab1.py`, then line 2 of cell 3 becomes `("lab1.py", 22)`.
    """

    def __init__(self, kernel: Kernel) -> None:
        self._file = kernel.module.replace(".", "/") + ".py"
        self._usual = tracebacks.locate
        history = kernel.shell.history_manager
        sources = zip(history.input_hist_raw, history.input_hist_parsed, strict=False)
        name_of = kernel.shell.compile.get_code_name
        # Maps each made-up file name to its cell's number. Only the base name is used, because the
        # folder depends on the process ID. The base name is a hash of the cell's text, whose final
        # newlines the history drops, so each likely ending is tried.
        self._cells = {
            os.path.basename(name_of(raw + end, f"{parsed}\n", number)): number
            for number, (raw, parsed) in enumerate(sources)
            for end in ("", "\n", "\n\n")
        }

    def __call__(self, filename: str, line: int) -> tuple[str, int]:
        """Returns the file and line to report, or `("", 0)` if the file lacks the cell."""
        cell = self._cells.get(os.path.basename(filename))
        # The position is in an ordinary file, not in a cell.
        if cell is None:
            return self._usual(filename, line)
        found = "", 0
        with open(os.path.join(setup.folder, self._file), encoding="utf-8") as file:
            for number, text in enumerate(file, 1):
                marker = Marker.read(text.strip())
                # A cell may have several markers. The last marker at or before the line wins.
                if marker and marker.cell == cell and marker.line <= line:
                    found = self._file, number + 1 + line - marker.line
        return found


def _input(prompt: object = "") -> str:
    """Reads the job's standard input. The kernel's own `input` would ask the browser."""
    print(prompt, end="")
    return sys.stdin.readline().removesuffix("\n")
