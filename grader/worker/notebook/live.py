"""Makes a job of a copy of a student's kernel, so that checks find their names as they are."""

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

_DRAWING_LIBRARIES = ("random", "numpy.random")


@dataclass(frozen=True)
class Kernel:
    """What a kernel held when a check was asked for."""

    module: str  # as which the notebook is imported
    shell: Any
    modules: dict[str, ModuleType]
    folder: str

    def serve(self, requests: int, replies: int) -> NoReturn:
        """Cuts this process off from Jupyter, and performs requests."""
        self.shell.display_pub.publish = lambda *_, **__: None
        builtins.input = _input
        if "matplotlib" in sys.modules:
            sys.modules["matplotlib"].use("Agg")
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close("all")
        job.prepare()
        budget.watch_by_signal()
        cells.when_planned.append(self._adopt)
        tracebacks.locate = _Locator(self)
        job.serve(requests, replies)

    def _adopt(self) -> None:
        """Puts the live names in place of the notebook's file, with the modules that they use."""
        for name in _DRAWING_LIBRARIES:
            if name in self.modules:
                __import__(name)  # so that it is seeded for each case
        for name, module in self.modules.items():
            path = str(getattr(module, "__dict__", {}).get("__file__"))
            if name in setup.provided and path.startswith(self.folder + os.sep):
                sys.modules[name] = module
        sys.modules[self.module] = self.shell.user_module


class _Locator:
    """Finds a line of a cell that the kernel compiled in the file of the cells that were run."""

    def __init__(self, kernel: Kernel) -> None:
        self._file = kernel.module.replace(".", "/") + ".py"
        self._usual = tracebacks.locate
        history = kernel.shell.history_manager
        sources = zip(history.input_hist_raw, history.input_hist_parsed, strict=False)
        name_of = kernel.shell.compile.get_code_name
        # A name's folder depends on the process, and its rest on line ends that the history drops.
        self._cells = {
            os.path.basename(name_of(raw + end, f"{parsed}\n", number)): number
            for number, (raw, parsed) in enumerate(sources)
            for end in ("", "\n", "\n\n")
        }

    def __call__(self, filename: str, line: int) -> tuple[str, int]:
        cell = self._cells.get(os.path.basename(filename))
        if cell is None:
            return self._usual(filename, line)
        found = "", 0
        with open(os.path.join(setup.folder, self._file), encoding="utf-8") as file:
            for number, text in enumerate(file, 1):
                marker = Marker.read(text.strip())
                if marker and marker.cell == cell and marker.line <= line:
                    found = self._file, number + 1 + line - marker.line
        return found


def _input(prompt: object = "") -> str:
    """Reads the job's standard input, where the kernel's `input` would ask the browser."""
    print(prompt, end="")
    return sys.stdin.readline().removesuffix("\n")
