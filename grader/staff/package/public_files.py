"""Finds the files of an assignment's folder that `public.py` needs in the kit.

The *kit* is what students download to run the visible checks themselves. Staff's code for checks is
in two files: `helpers.py` is secret, and `public.py` goes into the kit. If `public.py` reads
`words.txt`, the kit needs that file too. To find such files, the checks are run on the reference
while a Python audit hook notes each file that is opened.
"""

from __future__ import annotations

import os
import sys
import traceback

from grader.runtime.checks.base import Check, Generated
from grader.runtime.engine import Grader
from grader.runtime.sandbox import best_method
from grader.runtime.session.staff_code import with_imports
from grader.runtime.suite import Suite


def public_files(suite: Suite, checks: list[Check]) -> list[str]:
    """The modules that `public.py` imports, and the files it opens while these checks run.

    A file that is opened only for a hidden check stays out of the kit.
    """
    if "public.py" not in suite.staff:
        return []
    staff = {name: data for name, data in suite.staff.items() if name != "helpers.py"}
    opened = _opened_by(checks, suite)
    # Of a package, only the modules that were loaded, since it may hold hidden ones too.
    imported = [name for name in with_imports(["public.py"], staff) if "/" not in name]
    return sorted({*imported, *opened.intersection(staff)})


def _opened_by(checks: list[Check], suite: Suite) -> set[str]:
    """The names of the files beside `public.py` that the checks open, but not through helpers."""
    opened: set[str] = set()
    with Grader(suite, best_method()) as grader:
        # `grader.staff.open()` returns the folder from which staff's code is run.
        folder = grader.staff.open() + os.sep

        def note(event: str, arguments: tuple[object, ...]) -> None:
            if event in ("open", "sqlite3.connect") and isinstance(arguments[0], str | os.PathLike):
                path = os.path.abspath(arguments[0])
                if path.startswith(folder) and not _is_running(f"{folder}helpers.py"):
                    opened.add(path.removeprefix(folder).replace(os.sep, "/"))

        sys.addaudithook(note)
        grader.staff.module("public")
        for check in checks:
            if isinstance(check, Generated) and check.has_predicates():
                # Record the check again, so that staff's conditions are evaluated. `check.run`
                # would skip them, since a reply that equals the reference's passes without being
                # judged.
                built = suite.prepared[check.name]
                check.prepare_further(built, check.inputs(built), grader.reference_session(check))
    return opened


def _is_running(file: str) -> bool:
    """Whether code from that file is on the call stack."""
    frames = traceback.walk_stack(sys._getframe())
    return any(frame.f_code.co_filename == file for frame, _ in frames)
