"""Restores the cells of a student's notebook that staff had locked.

nbgrader is another grading tool, whose metadata gives a cell an ID (`grade_id`) and marks it as
`locked`, as a test (`grade`) or as a place for an answer (`solution`). A student can edit a locked
cell all the same, such as by deleting its assertions. So before grading, each locked cell gets back
its text from the *starter*, the notebook that students were given.

Code that the student wrote in such a cell, or in a copy of it, still runs. The cell's `source` then
keeps the student's code, and its key `RESTORED` has the staff's code to run afterwards.
"""

from __future__ import annotations

import json
from typing import Any

from grader.model.materials import Materials
from grader.runtime.submission.notebooks import (
    RESTORED,
    NotANotebook,
    cells_of,
    nbgrader_facts,
    source,
)

Cell = dict[str, Any]


def with_locked_cells(data: bytes, name: str, materials: Materials) -> bytes:
    """A notebook with the locked cells as the staff's own starter has them. Raises NotANotebook."""
    starter = materials.starter.get(name, b"")
    # Only a starter that staff wrote themselves (`starter: own`) with nbgrader's IDs is used.
    if materials.settings.starter != "own" or b'"grade_id"' not in starter:
        return data
    cells = cells_of(data)
    for locked in filter(_is_locked, cells_of(starter)):
        # Jupyter copies the `grade_id` with a cell. The original is the most like the staff's.
        given = set(_code_lines(locked))
        shared_lines = {
            index: len(given.intersection(_code_lines(cell)))
            for index, cell in enumerate(cells)
            if _grade_id(cell) == _grade_id(locked) and not nbgrader_facts(cell).get("solution")
        }
        original = max(reversed(shared_lines), key=shared_lines.__getitem__, default=None)
        for index in shared_lines:
            if index == original:
                cells[index] = _restored(cells[index], locked)
            # An edited copy loses its metadata, and so becomes an ordinary cell of the student's.
            elif source(cells[index]) != source(locked):
                cells[index] = {**cells[index], "metadata": {}}
    try:
        return json.dumps({**json.loads(data), "cells": cells}).encode()
    except RecursionError:
        raise NotANotebook("is nested too deeply to be a notebook") from None


def _restored(cell: Cell, locked: Cell) -> Cell:
    """The staff's cell, after any code that the student wrote in it."""
    given, written = _code_lines(locked), _code_lines(cell)
    added = [line for line in set(written).difference(given) if not _only_inspects(line)]
    # The student added no code that could be an answer, so the staff's cell replaces theirs.
    if not added or cell.get("cell_type") != "code":
        return locked
    is_test = nbgrader_facts(locked).get("grade")
    above = source(cell).rstrip().removesuffix(source(locked).strip())
    if is_test and above.endswith("\n"):  # an answer above the whole test: check between the two
        test = f"selfcheck.check({_grade_id(locked)!r})\n{source(locked)}"
        return {**locked, "source": above, RESTORED: test}
    # The staff's code must not run twice where the student's cell has all of it.
    is_whole = set(given) <= set(written) if is_test else written[: len(given)] == given
    return {**locked, "source": source(cell), RESTORED: "" if is_whole else source(locked)}


def _code_lines(cell: Cell) -> list[str]:
    """The lines less their comments. Student code is parsed only in the sandbox."""
    return list(filter(None, (line.split("#")[0].rstrip() for line in source(cell).split("\n"))))


def _only_inspects(line: str) -> bool:
    """Whether a line is an assertion or a print at the top level, and so no answer."""
    return line.startswith(("assert ", "assert(", "print("))


def _grade_id(cell: Cell) -> str:
    grade_id = nbgrader_facts(cell).get("grade_id")
    return grade_id if isinstance(grade_id, str) else ""


def _is_locked(cell: Cell) -> bool:
    facts = nbgrader_facts(cell)
    if cell.get("cell_type") != "code" or facts.get("solution") or not _grade_id(cell):
        return False
    return bool(facts.get("locked") or facts.get("grade"))
