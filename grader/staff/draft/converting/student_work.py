"""Finds which parts of a converted notebook assignment are the students' work.

Staff often have only a solved copy and the blank version that students get. Neither says which
cells and modules are answers, but the difference between the two does. `converted` calls
`separate_work` on each draft of notebooks. `given` holds the files of `--starter`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from grader.model.records import Files
from grader.runtime.submission.notebooks import nbgrader_facts, source, tags
from grader.staff.build.cells import Cell, is_code
from grader.staff.build.starter.solution_marks import has_answer, has_solution_marks, says_something
from grader.staff.draft.converting.companions import below, used_by
from grader.staff.draft.converting.notebooks import notebooks_in, written
from grader.staff.draft.converting.otter_master import SOLUTION_TAG
from grader.staff.draft.drafts import Draft
from grader.staff.draft.solution import is_of_tests


def separate_work(draft: Draft, given: Files, *, is_complete: bool, has_grader: bool) -> None:
    """Has students hand in the modules that they write, and tags the cells that they are given.

    `is_complete` means that the starter is a whole folder, so students get nothing else.
    `has_grader` means that the notebooks were written for otter-grader or nbgrader.
    """
    submit = list(map(str, draft.settings["submit"]))
    provided = below(map(str, draft.settings["provided"]), draft.reference)
    notebooks = notebooks_in(below(submit, draft.reference))
    solved = [cell for cells in notebooks.values() for cell in cells]
    blank = [cell for cells in notebooks_in(given or draft.starter).values() for cell in cells]
    tests = [text.replace(">>> ", "") for check in draft.checks for text in _texts(check.keys)]
    needed = used_by([*_code(solved), *map(str.encode, tests)], provided)
    in_blank = used_by(_code(blank or solved), provided)
    # Staff's version for another grader says which files students get. A solved copy doesn't.
    is_by_staff = has_grader and any(map(_is_staffs_answer, solved))
    if not is_by_staff:
        for name in provided.keys() - needed.keys() - given.keys():
            if name.endswith((".py", ".ipynb")):
                del provided[name], draft.reference[name]
                draft.settings["provided"] = sorted(provided)
                draft.left_out.append(f"{name} was left out, since it may hold answers.")

    def is_work(name: str) -> bool:
        code = provided[name].decode(errors="replace")
        if name in given:
            return _without_comments(provided[name]) != _without_comments(given[name])
        return is_complete or has_solution_marks(code) or not (is_by_staff or is_of_tests(name))

    work = [name for name in needed if name.endswith(".py") and is_work(name)]
    if work:
        # If the blank notebook imports the work, then the notebook may hold no answer itself.
        optional = list(notebooks) if given.keys() & in_blank.keys() & set(work) else []
        draft.settings["submit"] = sorted({*submit, *work}.difference(optional))
        draft.settings |= {"optional": optional, "provided": sorted(provided.keys() - work)}
        draft.starter |= dict.fromkeys(work, b"") if draft.starter else {}
        names = ", ".join(f"`{name}`" for name in work)
        draft.staff["README.md"] += f"\nHand in {names} too.\n".encode()
        draft.notes.append(f"Students write {names}. Move a file to `provided` if they don't.")
    known = {line for cell in blank if given for line in _lines(cell)}
    for path, cells in notebooks.items():
        answers = [
            str(number)
            for number, cell in enumerate(cells, 1)
            if has_answer(cell) and says_something(source(cell)) and _lines(cell) <= known
        ]
        if answers:
            draft.notes.append(
                f"The starter has these answer cells of {path} as they are in the solution: "
                f"{', '.join(answers)}. Check that they are only unanswered."
            )
        cells = [_kept(cell) if known and _lines(cell) <= known else cell for cell in cells]
        draft.reference[path] = written(cells, draft.reference[path])


def _is_staffs_answer(cell: Cell) -> bool:
    """Whether the cell is an answer in staff's version. nbgrader adds checksums on release."""
    facts = nbgrader_facts(cell)
    is_marked = has_solution_marks(source(cell)) or SOLUTION_TAG in tags(cell)
    return is_marked or bool(facts.get("solution") and "checksum" not in facts)


def _texts(keys: Mapping[str, object]) -> list[str]:
    """The text of each key of a check, which includes the code of its tests."""
    return ["\n".join(map(str, v)) if isinstance(v, list) else str(v) for v in keys.values()]


def _code(cells: list[Cell]) -> list[bytes]:
    return [source(cell).encode() for cell in cells if is_code(cell)]


def _lines(cell: Cell) -> set[str]:
    return {line.strip() for line in source(cell).split("\n")} - {""}


def _without_comments(code: bytes) -> list[bytes]:
    return re.sub(b"#.*", b"", code).split()


def _kept(cell: Cell) -> Cell:
    """A cell that students already have, with the tag that says that it is no secret."""
    if not (is_code(cell) or has_answer(cell)):
        return cell
    return {**cell, "metadata": {**cell.get("metadata", {}), "tags": [*tags(cell), "keep"]}}
