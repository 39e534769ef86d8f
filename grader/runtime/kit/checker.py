"""`python check.pyz`: the visible checks, on a student's own machine.

`check.pyz` is a runnable zip in the *kit*, the files that students download, and calls `main`. The
student's work lies in the same folder. The checks run without confinement (the sandbox "none"),
since students run only their own code.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from grader.runtime.engine import Grader
from grader.runtime.kit.contents import Contents
from grader.runtime.kit.report import BEFORE_FAULT, chosen_checks, report
from grader.runtime.kit.work import PACKED, pack, work_beside
from grader.runtime.reports.command import prepare_streams, reporting_errors
from grader.runtime.reports.text import (
    escape_controls,
)


def main(checker: str) -> int:
    """Runs the command, and returns its exit status. `checker` is the path of `check.pyz`."""
    prepare_streams()
    parser = argparse.ArgumentParser(
        prog="python check.pyz", description="Checks your work, which lies beside check.pyz."
    )
    parser.add_argument("name", metavar="NAME", nargs="*", help="a check's name, or part of it")
    parser.add_argument("--all", action="store_true", help="explain every failure in full")
    parser.add_argument("--list", action="store_true", help="list the checks")
    parser.add_argument("--pack", action="store_true", help=f"write {PACKED}, to hand in")
    return reporting_errors(lambda: _run(parser.parse_args(), Path(checker)), BEFORE_FAULT)


def _run(arguments: argparse.Namespace, checker: Path) -> int:
    kit = Contents.read(checker)
    if arguments.list:
        for check in kit.suite.checks:
            print(escape_controls(check.name))
        return 0
    submission = work_beside(checker, kit)
    if arguments.pack:
        return pack(submission, kit.suite, checker.with_name(PACKED))
    chosen = chosen_checks(kit.suite, " ".join(arguments.name))
    in_full = arguments.all or bool(arguments.name)
    with Grader(kit.suite, "none") as grader:
        return report(grader, submission, kit, chosen, in_full=in_full)
