"""The grader's own source files, as they go into a kit or an autograder."""

from __future__ import annotations

from pathlib import Path

from grader.model.installation import PACKAGE_FOLDER
from grader.model.records import Files

_SHIPPED_FOLDERS = ("runtime", "worker", "wire", "model", "grid")
# These solve mazes, or make them with a solver.
_NOT_FOR_STUDENTS = ("grader/grid/solvers.py", "grader/grid/strategies.py")


def for_gradescope() -> Files:
    """All that grading a built suite takes."""
    root = Path(PACKAGE_FOLDER)
    paths = [path for folder in _SHIPPED_FOLDERS for path in (root / folder).rglob("*.py")]
    return {
        f"grader/{path.relative_to(root).as_posix()}": path.read_text("utf-8").encode()
        for path in (root / "__init__.py", *paths)
    }


def for_students() -> Files:
    """The same, less the grid's solvers."""
    return {name: data for name, data in for_gradescope().items() if name not in _NOT_FOR_STUDENTS}


def students_lack(module: str) -> bool:
    """Whether this dotted name is of a module that Gradescope gets, and a kit doesn't."""
    return f"{module.replace('.', '/')}.py" in _NOT_FOR_STUDENTS
