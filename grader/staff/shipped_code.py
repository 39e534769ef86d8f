"""The grader's own source files, as they go into a kit or an autograder.

Neither students nor Gradescope install the grader. So the *kit* (what students download) and
autograder.zip each carry a copy of the folders that run on a bare Python.
"""

from __future__ import annotations

from pathlib import Path

from grader.model.installation import PACKAGE_FOLDER
from grader.model.records import Files

_SHIPPED_FOLDERS = ("record", "runtime", "worker", "wire", "model", "grid")
# A kit has no reference to record. The two modules solve mazes, or make them with a solver.
_NOT_FOR_STUDENTS = ("grader/record/", "grader/grid/solvers.py", "grader/grid/strategies.py")


def for_gradescope() -> Files:
    """All that grading a built suite takes."""
    root = Path(PACKAGE_FOLDER)
    paths = [path for folder in _SHIPPED_FOLDERS for path in (root / folder).rglob("*.py")]
    return {
        f"grader/{path.relative_to(root).as_posix()}": path.read_text("utf-8").encode()
        for path in (root / "__init__.py", *paths)
    }


def for_students() -> Files:
    """All that running the visible checks takes."""
    files = for_gradescope()
    return {name: data for name, data in files.items() if not name.startswith(_NOT_FOR_STUDENTS)}


def students_lack(module: str) -> bool:
    """Whether this dotted name is of a module that Gradescope gets, and a kit doesn't."""
    return f"{module.replace('.', '/')}.py".startswith(_NOT_FOR_STUDENTS)
