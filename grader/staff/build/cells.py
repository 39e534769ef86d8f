"""Reads and writes the cells of staff's notebooks, for starters, converters and the leak check."""

from __future__ import annotations

import ast
import contextlib
import json
import re
from typing import Any

from grader.model.records import Files
from grader.runtime.submission.notebooks import NotANotebook, cells_of, is_notebook
from grader.wire.cells import Marker, is_marker
from grader.worker.notebook.translation import translated

Cell = dict[str, Any]
# What `%config` is translated to. It is set-up, and never part of an answer.
_CONFIG = re.compile(r"get_ipython\(\)\.run_line_magic\('config', .*")


def notebooks_in(files: Files) -> dict[str, list[Cell]]:
    """The cells of each file that is a notebook."""
    found = {}
    for name, data in files.items():
        with contextlib.suppress(NotANotebook):
            if is_notebook(data):
                found[name] = cells_of(data)
    return found


def is_code(cell: Cell) -> bool:
    """Whether a cell is of code, and not of Markdown or raw text."""
    return cell.get("cell_type") == "code"


def with_source(cell: Cell, text: str) -> Cell:
    """The cell with another text, no outputs, and only the attachments that the text shows."""
    made = {key: value for key, value in cell.items() if key != "attachments"}
    made["source"] = text.splitlines(keepends=True)
    if is_code(cell):
        made.update(execution_count=None, outputs=[])
    shown = {k: v for k, v in cell.get("attachments", {}).items() if f"attachment:{k}" in text}
    return made | ({"attachments": shown} if shown else {})


def notebook_file(cells: list[Cell], original: bytes) -> bytes:
    """A notebook of these cells, with the original's kernel and format.

    The rest of the original's metadata is dropped, since it may hold hidden tests.
    """
    notebook = json.loads(original)
    known = notebook.get("metadata", {})
    metadata = {key: known[key] for key in ("kernelspec", "language_info") if key in known}
    version = {key: notebook.get(key, 4) for key in ("nbformat", "nbformat_minor")}
    made = {"cells": cells, "metadata": metadata, **version}
    return (json.dumps(made, indent=1, ensure_ascii=False) + "\n").encode()


def as_python(code: str) -> str:
    """A cell's code with its magics in plain Python. A cell that is invalid becomes comments."""
    lines = _CONFIG.sub("pass", translated(Marker(0), code)).split("\n")
    return "\n".join(line for line in lines if not is_marker(line)).strip()


def statements_of(code: str) -> list[ast.stmt]:
    """The statements of a cell's code. Empty if the cell is invalid."""
    return ast.parse(as_python(code)).body


def is_valid(code: str) -> bool:
    """Whether a cell's code can be run."""
    marker = Marker.read(translated(Marker(0), code).partition("\n")[0])
    return not (marker and "error" in marker.facts)
