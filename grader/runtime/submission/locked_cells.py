"""Puts back the cells that nbgrader's metadata locks, which a student can edit all the same."""

from __future__ import annotations

import json
from typing import Any

from grader.model.materials import Materials
from grader.runtime.submission.notebooks import NotANotebook, cells_of, nbgrader_facts


def with_locked_cells(data: bytes, name: str, materials: Materials) -> bytes:
    """A notebook with the locked cells as the staff's own starter has them. Raises NotANotebook."""
    starter = materials.starter.get(name, b"")
    if materials.settings.starter != "own" or b'"grade_id"' not in starter:
        return data
    locked = {_grade_id(cell): cell for cell in cells_of(starter) if _is_locked(cell)}
    cells = [locked.get(_grade_id(cell), cell) for cell in cells_of(data)]
    try:
        return json.dumps({**json.loads(data), "cells": cells}).encode()
    except RecursionError:
        raise NotANotebook("is nested too deeply to be a notebook") from None


def _grade_id(cell: dict[str, Any]) -> str:
    grade_id = nbgrader_facts(cell).get("grade_id")
    return grade_id if isinstance(grade_id, str) else ""


def _is_locked(cell: dict[str, Any]) -> bool:
    facts = nbgrader_facts(cell)
    if cell.get("cell_type") != "code" or facts.get("solution") or not _grade_id(cell):
        return False
    return bool(facts.get("locked") or facts.get("grade"))
