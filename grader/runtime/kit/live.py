"""`selfcheck.check()`: the visible checks, on what a student has run in their notebook so far.

The cells that were run are written as a notebook of their own. That is what a report quotes, and
what is run again where the kernel can't be copied.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.model.materials import module_name
from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.runtime.kit.contents import Contents
from grader.runtime.kit.report import BEFORE_FAULT, chosen_checks, report
from grader.runtime.kit.work import work_beside
from grader.runtime.reports.command import reporting_errors
from grader.runtime.sandbox import open_sandbox
from grader.runtime.sandbox.job import Sandbox
from grader.runtime.submission import Submission
from grader.runtime.submission.notebooks import Notebook

_HISTORY = "This session"


def check_live(checker: str, name: str, shell: Any, modules: dict[str, ModuleType]) -> None:
    """Prints the report, in a copy of the kernel. `shell` and `modules` are the kernel's."""
    from grader.runtime.kit.kernel_copies import KernelCopies

    def sandbox(module: str) -> Sandbox:
        return KernelCopies(module, shell, modules, Path(checker).parent)

    history = shell.history_manager.input_hist_raw[1:]
    reporting_errors(lambda: _check(Path(checker), name, history, sandbox), BEFORE_FAULT)


def check_replayed(checker: str, name: str, history: list[str]) -> None:
    """Prints the report, after running again the cells of the `history`."""
    reporting_errors(
        lambda: _check(Path(checker), name, history, lambda _: open_sandbox("none")), BEFORE_FAULT
    )


def _check(checker: Path, name: str, history: list[str], sandbox: Callable[[str], Sandbox]) -> int:
    kit = Contents.read(checker)
    # A live check sees the names as they are now, whichever cell it is tied to.
    suite = replace(kit.suite, landmarks={})
    chosen = chosen_checks(suite, name)
    file, notebook_name = next(iter(suite.notebooks.items()))
    cells = [{"cell_type": "code", "source": code.lstrip("\n")} for code in history]
    as_run = Notebook(notebook_name, json.dumps({"cells": cells}).encode())
    live = work_beside(checker, kit, {notebook_name: as_run.data})
    live = replace(live, notes=[], notebooks={file: replace(as_run, name=_HISTORY)})
    # The history also holds code that has since been rewritten, which must not break a rule.
    reading = [check for check in chosen if check.only_reads_code]
    running = [check for check in chosen if check not in reading]

    def show(work: Submission, checks: list[Check], box: Sandbox) -> None:
        with Grader(suite, box) as grader:
            report(grader, work, kit, checks, in_full=True)

    if running:
        show(live, running, sandbox(module_name(file)))
    if reading:
        print("\nThese checks read the saved file, so save your notebook first.\n")
        show(work_beside(checker, kit), reading, open_sandbox("none"))
    return 0
