"""The starter of a notebook: the reference's text and set-up, with no solution and no output."""

from __future__ import annotations

import ast
import json
import re
from posixpath import basename
from typing import Any

from grader.model.errors import Mistake
from grader.model.materials import required_name
from grader.model.records import Files
from grader.runtime.submission.notebooks import cells_of, nbgrader_facts, source, tags
from grader.runtime.suite import Suite
from grader.staff.build.definitions import DEFINITIONS, bound_names, changed_names, parsed
from grader.staff.build.notebooks import asked_names
from grader.staff.build.starter import make_starter
from grader.staff.build.starter.solution_marks import has_marks, without_solutions
from grader.wire.cells import Marker, is_marker
from grader.worker.translation import translated

_YOUR_CODE = "# Write your code here."
_YOUR_ANSWER = "*Write your answer here.*"
_KEPT_METADATA = ("id", "tags", "nbgrader", "deletable", "editable")
_CHECK_LINE = re.compile(r"""(?:import selfcheck; *)?(?:selfcheck|grader)\.check\(["'].*\)\s*""")
_IMPORTS = (ast.Import, ast.ImportFrom, ast.Pass)


def starter_notebooks(as_written: Files, reference: Files, suite: Suite) -> Files:
    """The starter for each notebook. `reference` has their code as Python."""
    return {
        name: _Starter(name, as_written[name], reference[file], suite).text().encode()
        for file, name in suite.notebooks.items()
        if name in as_written
    }


class _Starter:
    """Decides for each cell what students get. Where in doubt, they get less."""

    def __init__(self, name: str, data: bytes, python: bytes, suite: Suite) -> None:
        self._name = name
        self._suite = suite
        self._notebook = json.loads(data)
        self._cells = cells_of(data)
        self._is_marked = any(
            has_marks(source(cell)) or "solution" in tags(cell) for cell in self._cells
        )
        self._answers = self._answer_names(parsed({"cells.py": python})["cells.py"])
        self._has_met_answer = False

    def text(self) -> str:
        """The notebook's file."""
        cells = [
            self._cell(number, cell)
            for number, cell in enumerate(self._cells, 1)
            if "staff" not in tags(cell)
        ]
        # The rest may hold hidden tests, or the state of widgets.
        known = self._notebook.get("metadata", {})
        metadata = {key: known[key] for key in ("kernelspec", "language_info") if key in known}
        notebook = {
            "cells": cells,
            "metadata": metadata,
            "nbformat": self._notebook.get("nbformat", 4),
            "nbformat_minor": self._notebook.get("nbformat_minor", 4),
        }
        return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"

    def _answer_names(self, tree: ast.Module) -> set[str]:
        """The names that checks ask for, less libraries and the data that is read for students."""
        given = {
            name
            for statement in tree.body
            if isinstance(statement, _IMPORTS) or self._reads_provided(statement)
            for name in bound_names(statement)
        }
        bound = {name for statement in tree.body for name in bound_names(statement)}
        return (asked_names(self._suite) & bound) - given | self._suite.required_names

    def _reads_provided(self, statement: ast.stmt) -> bool:
        """Whether it is like `rows = read("data.csv")`, and does nothing further with the data."""
        match statement:
            case ast.Assign(value=ast.Call(args=[ast.Constant(str(path)), *_])):
                return basename(path) in map(basename, self._suite.provided)
        return False

    def _cell(self, number: int, cell: dict[str, Any]) -> dict[str, Any]:
        is_code = cell.get("cell_type") == "code"
        try:
            text = self._code(number, cell) if is_code else self._prose(cell)
        except Mistake as mistake:
            place = f"the reference's {self._name}, cell {number}"
            raise Mistake(mistake.cause, mistake.fix, place=place) from None
        known = cell.get("metadata", {})
        made: dict[str, Any] = {key: cell[key] for key in ("cell_type", "id") if key in cell}
        made["metadata"] = {key: known[key] for key in _KEPT_METADATA if key in known}
        made["source"] = text.splitlines(keepends=True)
        if is_code:
            made.update(execution_count=None, outputs=[])
        shown = {k: v for k, v in cell.get("attachments", {}).items() if f"attachment:{k}" in text}
        return made | ({"attachments": shown} if shown else {})

    def _prose(self, cell: dict[str, Any]) -> str:
        if has_marks(source(cell)):
            return without_solutions(source(cell), _YOUR_ANSWER, is_code=False)
        return _YOUR_ANSWER if _is_solution(cell) else source(cell)

    def _code(self, number: int, cell: dict[str, Any]) -> str:
        code = source(cell)
        if has_marks(code):
            self._has_met_answer = True
            return without_solutions(code, "...", is_code=True)
        if "keep" in tags(cell) or not code.strip():
            return code
        python = translated(Marker(number), code)
        statements = [
            statement
            for statement in ast.parse(python).body
            if not is_marker(ast.unparse(statement))
        ]
        names = {name for statement in statements for name in changed_names(statement)}
        is_answer = _is_solution(cell) or bool(names & self._answers)
        self._has_met_answer |= is_answer
        is_readable = "error" not in _first_marker(python).facts
        if not is_answer and (self._is_marked or (is_readable and self._is_set_up(statements))):
            return code
        return self._stubs(code, python, names & self._answers)

    def _is_set_up(self, statements: list[ast.stmt]) -> bool:
        """Whether a cell only imports, reads and shows data, or is the notebook's opening."""
        if all(isinstance(each, _IMPORTS) or self._reads_provided(each) for each in statements):
            return True
        return (
            not self._has_met_answer
            and any(isinstance(s, _IMPORTS) or self._reads_provided(s) for s in statements)
            and not any(isinstance(statement, DEFINITIONS) for statement in statements)
        )

    def _stubs(self, code: str, python: str, answers: set[str]) -> str:
        """What the starter of a module would have of this cell, and the lines that check it."""
        suite = self._suite
        requires = [call for call in suite.settings.requires if required_name(call) in answers]
        requires += sorted(answers - suite.required_names)
        lines = [line for line in python.split("\n") if not is_marker(line)]
        module = {"cell.py": "\n".join(["pass", *lines]).encode()}
        stubs = make_starter(module, ["cell.py"], requires, suite.provided_modules)["cell.py"]
        opening = [
            ast.unparse(statement)
            for statement in ast.parse(python).body
            if isinstance(statement, ast.Import) or self._reads_provided(statement)
            if {*answers, "selfcheck"}.isdisjoint(bound_names(statement))
        ]
        checks = [line for line in code.split("\n") if _CHECK_LINE.fullmatch(line)]
        rest = [line for line in stubs.decode().split("\n") if line not in opening]
        parts = ["\n".join(opening), "\n".join(rest).strip() or _YOUR_CODE, "\n".join(checks)]
        return "\n\n".join(filter(None, parts))


def _is_solution(cell: dict[str, Any]) -> bool:
    return "solution" in tags(cell) or bool(nbgrader_facts(cell).get("solution"))


def _first_marker(python: str) -> Marker:
    return Marker.read(python.partition("\n")[0]) or Marker(0)
