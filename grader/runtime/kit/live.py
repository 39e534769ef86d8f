"""Runs the visible checks on what a student has run in their notebook so far.

The kit (what students download) has a module `selfcheck`, and `selfcheck.check("q1")` in a cell
ends up here. `check_live` is used where the Jupyter kernel can be forked, so that checks see its
variables. Elsewhere, `check_replayed` runs the cells again in a new process.

The *history* is the code of the cells that were run, in that order. It is written as a notebook of
its own, which the report quotes. `checker` is the path of the kit's `check.pyz`, `name` selects the
checks, and `shell` is the kernel's IPython shell.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.model.errors import Mistake
from grader.model.materials import module_name
from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.runtime.kit.contents import Contents
from grader.runtime.kit.report import BEFORE_FAULT, chosen_checks, report
from grader.runtime.kit.work import work_in
from grader.runtime.reports.command import reporting_errors
from grader.runtime.sandbox import open_sandbox
from grader.runtime.sandbox.job import Sandbox
from grader.runtime.submission.notebooks import Notebook, cells_of, source

# What the report calls the notebook that is made from the history.
_HISTORY = "This session"


def check_live(checker: str, name: str, shell: Any, modules: dict[str, ModuleType]) -> None:
    """Prints the report, in a copy of the kernel. `shell` and `modules` are the kernel's."""
    from grader.runtime.kit.kernel_copies import KernelCopies

    sandbox = partial(KernelCopies, shell=shell, modules=modules, folder=Path(checker).parent)
    # IPython numbers its inputs from 1, and leaves item 0 empty.
    history = shell.history_manager.input_hist_raw[1:]
    reporting_errors(lambda: _check(Path(checker), name, history, sandbox), BEFORE_FAULT)


def check_replayed(checker: str, name: str, history: list[str]) -> None:
    """Prints the report, after running again the cells of the `history`."""
    reporting_errors(
        lambda: _check(Path(checker), name, history, lambda _: open_sandbox("none")), BEFORE_FAULT
    )


def _needs_saved_file(check: Check) -> bool:
    """Whether the kernel's variables and history can't serve a check.

    The history holds code that has since been rewritten, which would count against a rule or spoil
    a program's run. And Jupyter has closed the figure that `plt.gcf()` asks for.
    """
    wants_figure = re.search(r"\bgc[fa]\(", repr(check))
    return bool(check.only_reads_code or check.scripts() or wants_figure)


def _require_saved(notebook: Notebook, history: list[str]) -> None:
    """Raises a Mistake if the saved notebook lacks code that has run since it was saved.

    Jupyter saves with each cell its number in the history, which shows when it last saved.
    """
    saved = [(_work(source(cell)), cell.get("execution_count")) for cell in cells_of(notebook.data)]
    for number, code in reversed(list(enumerate(map(_work, history), 1))):
        if code and code not in dict(saved):
            raise Mistake(
                f"Some checks read the saved file, and {notebook.name} doesn't have your latest "
                f"work yet, such as the cell that starts with `{code.splitlines()[0]}`.",
                "Save the notebook (Ctrl-S, or Cmd-S on a Mac), and check again.",
            )
        if (code, number) in saved or (code and (code, None) in saved):
            break


def _work(code: str) -> str:
    """A cell's code without the lines that only start a check."""
    return re.sub(r"(?m)^(import selfcheck[; ]*)?(selfcheck\..*)?$", "", code).strip()


def _check(checker: Path, name: str, history: list[str], sandbox: Callable[[str], Sandbox]) -> int:
    kit = Contents.read(checker)
    # `landmarks` tie checks to cells. Drop them, since a live check sees the variables as they are
    # now.
    suite = replace(kit.suite, landmarks={})
    chosen = chosen_checks(suite, name)
    file, notebook_name = next(iter(suite.notebooks.items()))
    cells = [{"cell_type": "code", "source": code.lstrip("\n")} for code in history]
    as_run = Notebook(notebook_name, json.dumps({"cells": cells}).encode())
    live = work_in(checker.parent, kit, {notebook_name: as_run.data})
    live = replace(live, notes=[], notebooks={file: replace(as_run, name=_HISTORY)})
    reading = [check for check in chosen if _needs_saved_file(check)]
    if running := [check for check in chosen if check not in reading]:
        with Grader(suite, sandbox(module_name(file)), "student") as grader:
            report(grader, live, kit, running, in_full=True)
    if reading:
        saved = work_in(checker.parent, kit)
        if file in saved.notebooks:
            _require_saved(saved.notebooks[file], history)
        print("\nThese checks read your notebook as it was last saved.\n")
        with Grader(kit.suite, open_sandbox("none"), "student") as grader:
            report(grader, saved, kit, reading, in_full=True)
    return 0
