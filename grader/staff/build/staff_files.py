"""Refuses staff's files that don't import, or that need what students won't have.

builder.py calls this before it draws any input. An assignment may have three modules of staff's:

    helpers.py   is private, and students never get it.
    public.py    goes to students in the kit, with the staff files that it imports.
    drivers.py   goes to students too, and runs in the sandbox beside their code.
"""

from __future__ import annotations

import contextlib
import sys
import traceback
from pathlib import Path

from grader.model.errors import Mistake
from grader.model.materials import module_name
from grader.runtime.session.staff_code import TRUSTED_FILES, StaffCode, with_imports
from grader.runtime.suite import Suite
from grader.staff.shipped_code import students_lack
from grader.staff.spec.course import Assignment
from grader.staff.syntax import imports, parsed

# The staff files that students get, and which of the grader's modules each may import.
_MAY_IMPORT = {"public.py": ("grader.grid",), "drivers.py": ("grader",)}


def require_usable_staff_files(assignment: Assignment, suite: Suite) -> None:
    """Raises a Mistake unless each of the staff's modules can be imported wherever it runs."""
    for_students = {file: suite.staff[file] for file in _MAY_IMPORT if file in suite.staff}
    for file, tree in parsed(for_students).items():
        for alias, module, member in imports(tree):
            # In `from grader import x`, the member itself may be what the kit lacks.
            if member and students_lack(f"{module}.{member}"):
                module = f"{module}.{member}"
            if not _is_available(module.lstrip("."), file, suite):
                raise Mistake(
                    f"Students get {file}, and don't have `{module}` where it runs.",
                    "Use it in helpers.py instead.",
                    place=f"{assignment.folder / file}:{alias.lineno}",
                )
    if "helpers.py" in with_imports(["public.py"], suite.staff):
        raise Mistake(
            "Students get public.py with what it imports, and that imports helpers.py.",
            "Move what it needs out of helpers.py.",
            place=str(assignment.folder / "public.py"),
        )
    _import_trusted_files(assignment, suite)


def _is_available(module: str, file: str, suite: Suite) -> bool:
    """Whether that staff file can import the module on a student's machine."""
    if file == "drivers.py":
        beside = set(suite.submitted_modules)
    else:
        beside = {module_name(path).partition(".")[0] for path in suite.staff}
        beside -= {"helpers", "drivers"}
    top = module.partition(".")[0]
    return (
        module in _MAY_IMPORT[file]
        or top in beside
        or top in suite.provided_modules
        or top in sys.stdlib_module_names
        or top in " ".join(suite.settings.packages)
    )


def _import_trusted_files(assignment: Assignment, suite: Suite) -> None:
    """Imports the staff's modules that run outside the sandbox, to report an error with its
    line.
    """
    with contextlib.closing(StaffCode(suite)) as staff:
        for file in (file for file in TRUSTED_FILES if file in suite.staff):
            try:
                staff.module(module_name(file))
            except (Exception, SystemExit) as error:
                frames = traceback.extract_tb(error.__traceback__)
                line = next((f.lineno for f in frames[::-1] if Path(f.filename).name == file), 1)
                raise Mistake(
                    f"Importing this raises {type(error).__name__}: {error}",
                    "Mend it. It can import provided modules, but not the reference.",
                    place=f"{assignment.folder / file}:{line}",
                ) from None
