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
from grader.staff.build.notebooks import asked_names, checked_names
from grader.staff.build.starter import make_starter
from grader.staff.build.starter.near_marks import TAGS, is_near_tag
from grader.staff.build.starter.solution_marks import (
    YOUR_ANSWER,
    has_solution_marks,
    placed,
    require_exact_marks,
    without_solutions,
)
from grader.staff.syntax import bound_names, changed_names, mentioned_names, parsed
from grader.wire.cells import Marker, is_marker
from grader.worker.notebook.translation import translated

_YOUR_CODE = "# Write your code here."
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


def require_clear_marks(as_written: Files, suite: Suite) -> None:
    """Refuses to ship the starter of a notebook that leaves in doubt which cells are answers."""
    for file, name in suite.notebooks.items():
        if name in as_written:
            _Starter(name, as_written[name], suite.reference[file], suite).require_clear_marks()


def is_solution(cell: dict[str, Any]) -> bool:
    """Whether a tag, or nbgrader's metadata, says that a cell holds an answer."""
    return "solution" in tags(cell) or bool(nbgrader_facts(cell).get("solution"))


class _Starter:
    """Decides for each cell what students get."""

    def __init__(self, name: str, data: bytes, python: bytes, suite: Suite) -> None:
        self._name = name
        self._suite = suite
        self._notebook = json.loads(data)
        self._cells = cells_of(data)
        self._answers = self._answer_names(parsed({"cells.py": python})["cells.py"])

    def require_clear_marks(self) -> None:
        """Raises a Mistake for a near mark or tag, or if no cell is marked as an answer."""
        unexplained = []
        for number, cell in enumerate(self._cells, 1):
            text, is_code = source(cell), cell.get("cell_type") == "code"
            is_tagged = is_solution(cell) or any(tag in TAGS for tag in tags(cell))
            with placed(self._place(number)):
                for tag in filter(is_near_tag, [] if is_tagged else tags(cell)):
                    cause = f"The tag `{tag}` is nearly one of ours, but hides nothing."
                    fix = "Add the tag `solution`, `staff` or `keep`."
                    raise Mistake(cause, fix, place="its tags")
                is_prose_answer = not is_code and is_solution(cell) and not has_solution_marks(text)
                if not (is_prose_answer or {"keep", "staff"} & set(tags(cell))):
                    require_exact_marks(text, is_code=is_code)
            if text.strip() and not is_tagged and not (is_code and self._is_plain(number, text)):
                unexplained.append(number)
        is_marked = any(is_solution(c) or has_solution_marks(source(c)) for c in self._cells)
        if unexplained and not is_marked:
            raise Mistake(
                "This notebook doesn't say which cells are answers, and students would get these "
                f"cells whole: {', '.join(map(str, unexplained))}.",
                "Tag each cell that holds an answer `solution`, also a written one. If you have "
                f"a blank notebook, put it in starter/{self._suite.name}/ and add `starter: own` "
                "to the spec.",
                place=f"the reference's {self._name}",
            )
        self._require_marked_working(unexplained)
        self._require_marked_prose()

    def _require_marked_working(self, untagged: list[int]) -> None:
        """Refuses an untagged cell that works something out for an answer, as a first step does.

        With nbgrader's metadata or marks inside cells, staff have said of each line what it is.
        """
        if any(nbgrader_facts(c) or has_solution_marks(source(c)) for c in self._cells):
            return
        used_by_answers: set[str] = set()
        for number, cell in reversed(list(enumerate(self._cells, 1))):
            if cell.get("cell_type") != "code" or {"keep", "staff"} & set(tags(cell)):
                continue
            _, statements = _in_python(number, source(cell))
            if is_solution(cell) or self._answers_in(statements):
                used_by_answers.update(*map(mentioned_names, statements))
            elif number in untagged and (names := self._worked_out(statements) & used_by_answers):
                raise Mistake(
                    f"This cell works out `{min(names)}` for an answer, and has no tag.",
                    "Tag it `solution` if students are to write it, or `keep` if they get it.",
                    place=self._place(number),
                )

    def _worked_out(self, statements: list[ast.stmt]) -> set[str]:
        """The names that statements set, other than by an import, a literal or a provided file."""
        return {
            name
            for statement in statements
            if not isinstance(statement, _IMPORTS)
            if not any(basename(path) in ast.unparse(statement) for path in self._suite.provided)
            if not mentioned_names(statement) <= set(bound_names(statement))
            or isinstance(statement, ast.FunctionDef)
            for name in changed_names(statement)
        }

    def _require_marked_prose(self) -> None:
        """Where staff mark by eye, a text cell may be the model answer although code has marks."""
        settings = self._suite.settings
        prose = [cell for cell in self._cells if cell.get("cell_type") != "code"]
        answers = sum(is_solution(cell) or has_solution_marks(source(cell)) for cell in prose)
        by_eye = settings.marked_by_staff if settings.submit == [self._name] else []
        if answers < len(by_eye) and prose and not any("keep" in tags(cell) for cell in prose):
            raise Mistake(
                f'This notebook doesn\'t say which text cell answers "{by_eye[answers].name}".',
                "Tag each written answer `solution`. If all are, tag any other text cell `keep`.",
                place=f"the reference's {self._name}",
            )

    def _is_plain(self, number: int, code: str) -> bool:
        """Whether a cell needs no tag: it defines a checked name, or only imports and reads."""
        python, statements = _in_python(number, code)
        is_set_up = all(isinstance(s, _IMPORTS) or self._reads_provided(s) for s in statements)
        is_readable = "error" not in _first_marker(python).facts
        return bool(self._answers_in(statements)) or (is_set_up and is_readable)

    def _answers_in(self, statements: list[ast.stmt]) -> set[str]:
        return self._answers & {name for each in statements for name in changed_names(each)}

    def _place(self, number: int) -> str:
        return f"the reference's {self._name}, cell {number}"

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
        with placed(self._place(number)):
            text = self._code(number, cell) if is_code else self._prose(cell)
        known = cell.get("metadata", {})
        made: dict[str, Any] = {key: cell[key] for key in ("cell_type", "id") if key in cell}
        made["metadata"] = {key: known[key] for key in _KEPT_METADATA if key in known}
        made["source"] = text.splitlines(keepends=True)
        if is_code:
            made.update(execution_count=None, outputs=[])
        shown = {k: v for k, v in cell.get("attachments", {}).items() if f"attachment:{k}" in text}
        return made | ({"attachments": shown} if shown else {})

    def _prose(self, cell: dict[str, Any]) -> str:
        if is_solution(cell) and not has_solution_marks(source(cell)):
            return YOUR_ANSWER
        return without_solutions(source(cell), YOUR_ANSWER, is_code=False)

    def _code(self, number: int, cell: dict[str, Any]) -> str:
        code = without_solutions(source(cell), "...", is_code=True)
        if has_solution_marks(source(cell)) or "keep" in tags(cell):
            return code
        python, statements = _in_python(number, code)
        answers = self._answers_in(statements)
        if is_solution(cell):  # reading the data is then the student's task too
            answers |= {n for s in statements if self._reads_provided(s) for n in bound_names(s)}
        return self._stubs(code, python, answers) if answers or is_solution(cell) else code

    def _stubs(self, code: str, python: str, answers: set[str]) -> str:
        """What the starter of a module would have of this cell, and the lines that check it."""
        suite = self._suite
        requires = [call for call in suite.settings.requires if required_name(call) in answers]
        requires += sorted(answers - suite.required_names)
        lines = [line for line in python.split("\n") if not is_marker(line)]
        module = {"cell.py": "\n".join(["pass", *lines]).encode()}
        members = {name for name in checked_names(suite) if name.startswith(".")}
        stubs = make_starter(module, ["cell.py"], requires, suite.provided_modules, members)[
            "cell.py"
        ]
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


def _in_python(number: int, code: str) -> tuple[str, list[ast.stmt]]:
    """A cell's code as Python, and its statements."""
    python = translated(Marker(number), code)
    return python, [each for each in ast.parse(python).body if not is_marker(ast.unparse(each))]


def _first_marker(python: str) -> Marker:
    return Marker.read(python.partition("\n")[0]) or Marker(0)
