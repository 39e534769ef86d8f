"""Converts a notebook that was written for no grader, but has cells that test the answers.

Such a cell has an `assert`, or a line like `test_area(area)`. Each is labelled as nbgrader labels
a test cell of one point, and nbgrader.py does the rest.
"""

from __future__ import annotations

import ast
from pathlib import PurePosixPath

from grader.model.records import Files
from grader.runtime.checks.common.rewriting import called_name
from grader.runtime.submission.notebooks import source
from grader.staff.build.cells import Cell, as_python, is_code, statements_of
from grader.staff.build.starter.solution_marks import has_answer
from grader.staff.draft.converting import nbgrader
from grader.staff.draft.converting.notebooks import notebooks_in, written
from grader.staff.draft.drafts import Draft
from grader.staff.draft.solution import holds_tests
from grader.staff.syntax import Definition


def convert(name: str, files: Files, given: Files) -> Draft | None:
    """The draft, or None if no notebook has a test cell.

    It is None too if there is a test file that no notebook names. A notebook is then only a demo.
    """
    text = b" ".join(files[path] for path in notebooks_in(files))
    tests = [path for path, data in files.items() if holds_tests(path, data)]
    if any(PurePosixPath(path).stem.encode() not in text for path in tests):
        return None
    labelled = dict(files)
    for path, cells in notebooks_in(files).items():
        for number, cell in enumerate(filter(_is_test, cells), 1):
            facts = {"grade": True, "points": 1, "grade_id": f"test {number}"}
            cell["metadata"] = {**cell.get("metadata", {}), "nbgrader": facts}
            labelled[path] = written(cells, files[path])
    draft = nbgrader.convert(name, labelled, given)
    # A cell that students don't have already may hold an answer beside its test.
    shown = {as_python(source(cell)) for cells in notebooks_in(given).values() for cell in cells}
    for check in draft.checks if draft else ():
        if check.keys["test_cell"] not in shown:
            check.keys.pop("visibility", None)
    return draft


def _is_test(cell: Cell) -> bool:
    statements = statements_of(source(cell)) if is_code(cell) and not has_answer(cell) else []
    defines = any(isinstance(statement, Definition) for statement in statements)
    return not defines and any(map(_is_assertion, statements))


def _is_assertion(statement: ast.stmt) -> bool:
    words = called_name(statement.value).split("_") if isinstance(statement, ast.Expr) else []
    is_call = "test" in words or "assert" in words
    return is_call or any(isinstance(node, ast.Assert) for node in ast.walk(statement))
