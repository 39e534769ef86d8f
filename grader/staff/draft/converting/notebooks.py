"""What the converters of notebooks share: reading and writing cells, and the start of a draft."""

from __future__ import annotations

import ast
import contextlib
import json
from collections.abc import Iterable
from typing import Any

from grader.model.errors import Mistake
from grader.model.materials import python_file
from grader.model.records import Files
from grader.model.results import points_text
from grader.runtime.submission.notebooks import NotANotebook, Notebook, cells_of
from grader.staff.draft.converting.companions import packages
from grader.staff.draft.drafts import Draft
from grader.staff.draft.spec_text import Value
from grader.staff.syntax import changed_names

Cell = dict[str, Any]
CELL_SECONDS = "30"
"""What nbgrader allows a cell. otter-grader sets no limit."""


def notebooks_in(files: Files) -> dict[str, list[Cell]]:
    """The cells of each file that is a notebook."""
    found = {}
    for name, data in files.items():
        if name.endswith(".ipynb"):
            with contextlib.suppress(NotANotebook):
                found[name] = cells_of(data)
    return found


def with_source(cell: Cell, text: str) -> Cell:
    """The cell with another text, no outputs, and only the attachments that the text shows."""
    made = {**cell, "source": text.splitlines(keepends=True)}
    if cell["cell_type"] == "code":
        made.update(outputs=[], execution_count=None)
    if "attachments" in cell:
        attached = cell["attachments"].items()
        made["attachments"] = {key: data for key, data in attached if f"attachment:{key}" in text}
    return made


def written(cells: list[Cell], original: bytes) -> bytes:
    """A notebook of these cells. The original's other metadata may hold hidden tests, and goes."""
    notebook = json.loads(original)
    known = notebook.get("metadata", {})
    metadata = {key: known[key] for key in ("kernelspec", "language_info") if key in known}
    if notebook.get("nbformat_minor", 0) >= 5:  # which wants an id on each cell
        cells = [{"id": f"added-{number}", **cell} for number, cell in enumerate(cells)]
    notebook |= {"cells": cells, "metadata": metadata}
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()


def names_in(node: ast.AST) -> set[str]:
    """The plain names in this code."""
    return {inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)}


def needed_statements(names: Iterable[str], statements: list[ast.stmt]) -> list[ast.stmt]:
    """Those of the statements that give these names their values, directly or not, in order."""
    wanted = {*names, "*"}
    needed: list[ast.stmt] = []
    while True:
        found = [each for each in statements if changed_names(each) & wanted]
        if found == needed:
            return needed
        needed = found
        wanted.update(*map(names_in, found))


def unmarked_answers(notebook: str, what: str) -> Mistake:
    """The question for staff whose notebook doesn't say what to keep from students."""
    return Mistake(
        f"{notebook} doesn't say {what}, so students could get an answer.",
        "Add `--starter PATH` with the blank notebook that students get. If you have none, put "
        "`# BEGIN SOLUTION` and `# END SOLUTION` around each answer, written answers included.",
    )


def notebook_draft(
    title: str, handed_in: Files, provided: Files, tests: list[str], requirements: bytes
) -> Draft:
    """A draft that has the notebooks and what is handed in with them, and no checks yet."""
    notebooks = {name: data for name, data in handed_in.items() if name.endswith(".ipynb")}
    code = {python_file(name): Notebook(name, data).joined() for name, data in notebooks.items()}
    code |= {name: data for name, data in (handed_in | provided).items() if name.endswith(".py")}
    code["<tests>"] = "\n".join(tests).replace(">>> ", "").encode()
    libraries, notes = packages(code, requirements)
    own = {name.split("/")[0] for name in handed_in}  # such a folder can't be provided whole
    settings: dict[str, Value] = {
        "title": title,
        "submit": sorted(handed_in),
        "provided": sorted(
            {name if name.split("/")[0] in own else name.split("/")[0] for name in provided}
        ),
        "packages": libraries,
        "limits": {"import_seconds": CELL_SECONDS, "memory_mb": "2048"},
    }
    names = ", ".join(f"`{name}`" for name in sorted(notebooks))
    handout = (
        f"# {title}\n\nThe questions are in {names}. Run `python check.pyz` to check your saved "
        "work, and then hand it in.\n"
    )
    notes.append(
        "As in the other grader, each test runs in the notebook's own process, where a student's "
        "code could read it or fake its result."
    )
    return Draft(settings, [], {"README.md": handout.encode()}, handed_in | provided, notes=notes)


def staff_marks(points: dict[str, float]) -> list[dict[str, str]]:
    """The entries of `marked_by_staff` for these questions."""
    return [{"name": name, "points": points_text(worth)} for name, worth in points.items()]
