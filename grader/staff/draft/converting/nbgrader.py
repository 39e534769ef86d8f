"""Converts the source folder of an nbgrader assignment.

`grader new --from` calls `convert`. nbgrader keeps answers and tests in one notebook, and
describes each cell in its metadata (`nbgrader_facts`): `solution` marks an answer, `grade` a
cell with points, and `grade_id` names the cell. From that notebook come a reference, a starter
without answers, and a check for each test cell. Graded answers become `marked_by_staff`.

`given` holds the files of `--starter`. A *label* is the name by which a check finds its cell.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from posixpath import dirname, splitext

from grader.model.errors import Mistake
from grader.model.materials import module_name
from grader.model.records import Files
from grader.runtime.submission.notebooks import nbgrader_facts, source, tags
from grader.staff.build.cells import Cell, as_python, is_code, is_valid, statements_of, with_source
from grader.staff.build.starter.solution_marks import (
    YOUR_ANSWER,
    has_answer,
    placed,
    without_solutions,
)
from grader.staff.draft.converting.companions import used_by, within
from grader.staff.draft.converting.nbgrader_config import CourseConfig
from grader.staff.draft.converting.notebooks import (
    CELL_SECONDS,
    notebook_draft,
    notebooks_in,
    staff_marks,
    withhold_starter,
    written,
)
from grader.staff.draft.drafts import Draft
from grader.staff.draft.spec_text import Check, Value
from grader.staff.syntax import bound_names, needed_statements, variable_names

_HIDDEN = re.compile(r"^.*BEGIN HIDDEN TESTS(?s:.*?)END HIDDEN TESTS.*$", re.M)
_AUTOTEST = re.compile(r"^\s*#+ *(HASHED )?AUTOTEST\b", re.M)
_YOUR_CODE = "raise NotImplementedError  # Write your code here."


def convert(name: str, files: Files, given: Files) -> Draft | None:
    """The draft, or None if no notebook has a cell that nbgrader grades."""
    graded = [path for path, cells in notebooks_in(files).items() if any(map(_is_graded, cells))]
    if not graded:
        return None
    folders = sorted({dirname(path) for path in graded})
    if len(folders) > 1:
        cause = (
            f"Several folders have nbgrader's notebooks: {', '.join(f or '.' for f in folders)}."
        )
        raise Mistake(cause, "Give the folder of one assignment, such as source/ps1.")
    config = CourseConfig(folders[0], files)
    files = {
        path: data
        for path, data in within(folders[0], files).items()
        if config.releases(path) and not path.startswith("../")
    }
    # Beside the notebooks that students get, a solved copy may have backups with the same tests.
    shared = notebooks_in({path: files[path] for path in given.keys() & files.keys()})
    known = {_grade_id(cell) for cells in shared.values() for cell in filter(_is_graded, cells)}
    for path, cells in notebooks_in(files).items():
        if path not in shared and set() < set(map(_grade_id, filter(_is_graded, cells))) <= known:
            del files[path]
    blank = notebooks_in(given)
    every = {
        path: _with_staffs_tests(
            [with_source(cell, config.with_usual_delimiters(source(cell))) for cell in cells],
            blank.get(path, []),
        )
        for path, cells in sorted(notebooks_in(files).items())
    }
    released = {
        path: given.get(path) or written(_starter_cells(cells, path), files[path])
        for path, cells in every.items()
    }
    notebooks = {path: cells for path, cells in every.items() if any(map(nbgrader_facts, cells))}
    ids = Counter(each for cells in notebooks.values() for each in set(map(_grade_id, cells)))
    checks: list[Check] = []
    marks: dict[str, float] = {}
    reference = {}
    for path, cells in notebooks.items():
        # A label has to be unique among all the notebooks, and a `grade_id` is only within one.
        labels = {
            each: each if ids[each] == 1 else f"{each} in {module_name(path)}"
            for each in map(_grade_id, filter(_is_graded, cells))
        }
        reference[path] = written([_for_reference(cell, labels) for cell in cells], files[path])
        checks += _checks(cells, labels, path if len(notebooks) > 1 else "")
        for cell in cells:
            if _is_graded(cell) and not _is_test(cell):
                marks[labels[_grade_id(cell)]] = _points(cell)
    provided = {path: data for path, data in (files | released).items() if path not in notebooks}
    # A file with a notebook's name, such as hw.html or hw.py, is an export with the answers in it.
    used = used_by([source(cell).encode() for cells in every.values() for cell in cells], provided)
    for path in provided.keys() - used.keys() - every.keys():
        if f"{splitext(path)[0]}.ipynb" in notebooks and provided[path] != given.get(path):
            del provided[path]
    tests = [str(check.keys["test_cell"]) for check in checks]
    draft = notebook_draft(name, reference, provided, tests, files.get("requirements.txt", b""))
    draft.settings |= {"starter": "own", "marked_by_staff": staff_marks(marks)}
    draft.checks, draft.starter = checks, {path: released[path] for path in notebooks}
    for path, cells in notebooks.items():
        if not given and any(map(_is_test, cells)) and not any(map(has_answer, cells)):
            withhold_starter(draft, path, "which cells are answers")
    for check in [check for check in checks if check.remark]:
        checks.remove(check)
        draft.aside.append(check)
        draft.left_out.append(f'"{check.name}" was set aside. {check.remark}')
    return draft


def _is_students_copy(cells: list[Cell]) -> bool:
    """Whether nbgrader has released this notebook, which adds checksums and removes the marks."""
    text = "\n".join(map(source, cells))
    has_checksums = any("checksum" in nbgrader_facts(cell) for cell in cells)
    return has_checksums and "BEGIN SOLUTION" not in text and not _HIDDEN.search(text)


def _with_staffs_tests(cells: list[Cell], blank: list[Cell]) -> list[Cell]:
    """Undoes what a student did to test cells: copies and edits become ordinary cells."""
    released = {
        _grade_id(c): c for c in filter(_is_test, blank if _is_students_copy(cells) else [])
    }
    last = {_grade_id(cell): cell for cell in filter(_is_test, cells)}
    made = []
    for cell in cells:
        is_copy = _is_test(cell) and last[_grade_id(cell)] is not cell
        test = released.get(_grade_id(cell), cell) if _is_test(cell) and not is_copy else cell
        if is_copy or source(test) != source(cell):  # the student's code may be part of the answer
            made.append(with_source({"cell_type": "code", "metadata": {}}, source(cell)))
        made += [] if is_copy else [test]
    return made


def _grade_id(cell: Cell) -> str:
    return str(nbgrader_facts(cell).get("grade_id", ""))


def _points(cell: Cell) -> float:
    return float(nbgrader_facts(cell).get("points") or 0)


def _is_graded(cell: Cell) -> bool:
    return bool(nbgrader_facts(cell).get("grade") or nbgrader_facts(cell).get("task"))


def _is_test(cell: Cell) -> bool:
    facts = nbgrader_facts(cell)
    return is_code(cell) and bool(facts.get("grade")) and not facts.get("solution")


def _starter_cells(cells: list[Cell], notebook: str) -> list[Cell]:
    """The cells without solutions or hidden tests."""
    tests = filter(_is_test, cells if _is_students_copy(cells) else [])
    tested = set(re.findall(r"\w+", " ".join(map(source, tests))))
    return [_for_students(cell, notebook, tested) for cell in cells]


def _for_students(cell: Cell, notebook: str, tested: set[str]) -> Cell:
    """A student may answer in any cell, so an unmarked cell that sets a `tested` name goes too."""
    blank = _YOUR_CODE if is_code(cell) else YOUR_ANSWER
    text = source(cell)
    statements = statements_of(text) if is_code(cell) and not nbgrader_facts(cell) else []
    work = [each for each in statements if not isinstance(each, ast.Import | ast.ImportFrom)]
    if any(tested.intersection(bound_names(statement)) for statement in work):
        return with_source(cell, blank)
    if nbgrader_facts(cell).get("solution") and "BEGIN SOLUTION" not in text:
        return with_source(cell, blank)
    with placed(f"{notebook}, {_grade_id(cell)}"):
        return with_source(cell, without_solutions(text, blank, is_code=is_code(cell)))


def _for_reference(cell: Cell, labels: dict[str, str]) -> Cell:
    """The cell with its solution and less its hidden tests, as a right answer has it."""
    made = with_source(cell, _HIDDEN.sub("", source(cell)) if _is_test(cell) else source(cell))
    label = labels.get(_grade_id(cell), _grade_id(cell))
    if _grade_id(cell) in labels and not _is_graded(cell):  # it was copied from a test cell
        made["metadata"] = {"nbgrader": {**nbgrader_facts(cell), "grade_id": ""}}
    elif label != _grade_id(cell):
        made["metadata"] = {**cell["metadata"], "tags": [*tags(cell), label]}
    return made


def _checks(cells: list[Cell], labels: dict[str, str], notebook: str) -> list[Check]:
    """A check for each test cell. A partly hidden cell may also get a visible check of 0 points."""
    checks = []
    unseen: list[ast.stmt] = []  # earlier hidden tests, which the student's notebook doesn't run
    for cell in filter(is_code, cells):
        public = as_python(_HIDDEN.sub("", source(cell)))
        hidden = []
        if _is_test(cell):
            label = labels[_grade_id(cell)]
            whole = as_python(source(cell))
            shown = set(map(ast.dump, ast.parse(public).body))
            hidden = [each for each in ast.parse(whole).body if ast.dump(each) not in shown]
            # A test may use a name that an earlier hidden test set. Such statements go in `setup`.
            setup = needed_statements(_names_needed(whole), unseen)
            place = {"notebook": notebook} if notebook else {}
            keys: dict[str, Value] = {**place, "cell": label, "timeout": CELL_SECONDS}
            if not hidden and not setup:
                keys["visibility"] = "visible"
            elif ast.parse(public).body and not setup:
                visible = {**keys, "visibility": "visible", "test_cell": public}
                checks.append(Check(f"{label}: public tests", 0, visible))
            if setup:
                keys["setup"] = [ast.unparse(statement) for statement in setup]
            flaw = _flaw(source(cell))
            keys["test_cell"] = source(cell) if flaw else whole or "pass"
            checks.append(Check(label, _points(cell), keys, remark=flaw, is_essential=True))
        rebound = set(bound_names(ast.parse(public)))
        unseen = [each for each in unseen if rebound.isdisjoint(bound_names(each))] + hidden
    return checks


def _flaw(test: str) -> str:
    """Why a test can't be converted, if it can't. Such a check is set aside."""
    if _AUTOTEST.search(test):
        return (
            "Only nbgrader can turn its AUTOTEST lines into tests. Run `nbgrader "
            "generate_assignment --source_with_tests`, and convert the folder that this writes."
        )
    return "" if is_valid(test) else "It is not valid Python."


def _names_needed(code: str) -> set[str]:
    """The names that the code uses before it has bound them itself."""
    needed: set[str] = set()
    bound: set[str] = set()
    for statement in ast.parse(code).body:
        read = statement.value if isinstance(statement, ast.Assign) else statement
        own = set(bound_names(statement)) if isinstance(statement, ast.For) else set()
        needed |= variable_names(read) - bound - own
        bound.update(bound_names(statement))
    return needed
