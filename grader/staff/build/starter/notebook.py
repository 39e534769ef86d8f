"""The starter of a notebook: the reference's text and set-up, with no solution and no output.

Staff can tag a cell `solution` (students write it), `keep` (students get it) or `staff` (it is
removed). *Marks* such as `# BEGIN SOLUTION` hide a part of a cell. An untagged cell that sets a
name which a check asks for counts as an answer too, and is reduced to stubs.

`starter_notebooks` makes the starter. `require_clear_marks` refuses a notebook whose answers
might leak, for instance through a *near* (misspelt) mark or tag.
"""

from __future__ import annotations

import ast
import re
from posixpath import basename

from grader.model.errors import Mistake
from grader.model.materials import required_name
from grader.model.records import Files
from grader.runtime.submission.notebooks import cells_of, nbgrader_facts, source, tags
from grader.runtime.suite import Suite
from grader.staff.build.cells import (
    Cell,
    as_python,
    is_code,
    is_valid,
    notebook_file,
    statements_of,
    with_source,
)
from grader.staff.build.notebooks import asked_names, checked_names
from grader.staff.build.starter import make_starter
from grader.staff.build.starter.near_marks import TAGS, is_near_tag
from grader.staff.build.starter.solution_marks import (
    YOUR_ANSWER,
    has_answer,
    has_solution_marks,
    is_all_answer,
    is_tagged_solution,
    placed,
    require_exact_marks,
    without_solutions,
)
from grader.staff.syntax import bound_names, changed_names, mentioned_names, parsed

_YOUR_CODE = "# Write your code here."
_KEPT_METADATA = ("id", "tags", "nbgrader", "deletable", "editable")
# A line with which students check their own work, such as `selfcheck.check("q1")`.
_CHECK_LINE = re.compile(r"""(?:import selfcheck; *)?(?:selfcheck|grader)\.check\(["'].*\)\s*""")
_IMPORTS = (ast.Import, ast.ImportFrom, ast.Pass)


def starter_notebooks(as_written: Files, reference: Files, suite: Suite) -> Files:
    """The starter for each notebook. `reference` has their code as Python."""
    return {
        name: _Starter(name, as_written[name], reference[file], suite).file()
        for file, name in suite.notebooks.items()
        if name in as_written
    }


def require_clear_marks(as_written: Files, suite: Suite) -> None:
    """Refuses to ship the starter of a notebook that leaves in doubt which cells are answers."""
    for file, name in suite.notebooks.items():
        if name in as_written:
            _Starter(name, as_written[name], suite.reference[file], suite).require_clear_marks()


class _Starter:
    """Decides for each cell what students get."""

    def __init__(self, name: str, data: bytes, python: bytes, suite: Suite) -> None:
        self._name = name
        self._suite = suite
        self._data = data
        self._cells = cells_of(data)
        self._answers = self._answer_names(parsed({"cells.py": python})["cells.py"])

    def require_clear_marks(self) -> None:
        """Raises a Mistake for a near mark or tag, or if no cell is marked as an answer."""
        unexplained = []
        for number, cell in enumerate(self._cells, 1):
            text = source(cell)
            is_tagged = is_tagged_solution(cell) or any(tag in TAGS for tag in tags(cell))
            with placed(self._place(number)):
                for tag in filter(is_near_tag, [] if is_tagged else tags(cell)):
                    cause = f"The tag `{tag}` is nearly one of ours, but hides nothing."
                    fix = "Add the tag `solution`, `staff` or `keep`."
                    raise Mistake(cause, fix, place="its tags")
                is_prose_answer = not is_code(cell) and is_all_answer(cell)
                if not (is_prose_answer or {"keep", "staff"} & set(tags(cell))):
                    require_exact_marks(text, is_code=is_code(cell))
            if text.strip() and not is_tagged and not (is_code(cell) and self._is_plain(text)):
                unexplained.append(number)
        if unexplained and not any(map(has_answer, self._cells)):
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
            if not is_code(cell) or {"keep", "staff"} & set(tags(cell)):
                continue
            statements = statements_of(source(cell))
            if is_tagged_solution(cell) or self._answers_in(statements):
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
        """Refuses a notebook with fewer marked text cells than questions that staff mark."""
        settings = self._suite.settings
        prose = [cell for cell in self._cells if not is_code(cell)]
        answers = sum(map(has_answer, prose))
        questions = settings.marked_by_staff if settings.submit == [self._name] else []
        if answers < len(questions) and prose and not any("keep" in tags(cell) for cell in prose):
            raise Mistake(
                f'This notebook doesn\'t say which text cell answers "{questions[answers].name}".',
                "Tag each written answer `solution`. If all are, tag any other text cell `keep`.",
                place=f"the reference's {self._name}",
            )

    def _is_plain(self, code: str) -> bool:
        """Whether a cell needs no tag: it defines a checked name, or only imports and reads."""
        statements = statements_of(code)
        is_set_up = all(isinstance(s, _IMPORTS) or self._reads_provided(s) for s in statements)
        return bool(self._answers_in(statements)) or (is_set_up and is_valid(code))

    def _answers_in(self, statements: list[ast.stmt]) -> set[str]:
        return self._answers & {name for each in statements for name in changed_names(each)}

    def _place(self, number: int) -> str:
        return f"the reference's {self._name}, cell {number}"

    def file(self) -> bytes:
        """The notebook that students get."""
        cells = [
            self._cell(number, cell)
            for number, cell in enumerate(self._cells, 1)
            if "staff" not in tags(cell)
        ]
        return notebook_file(cells, self._data)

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

    def _cell(self, number: int, cell: Cell) -> Cell:
        with placed(self._place(number)):
            text = self._code(cell) if is_code(cell) else _prose(cell)
        known = cell.get("metadata", {})
        made: Cell = {key: cell[key] for key in ("cell_type", "id", "attachments") if key in cell}
        made["metadata"] = {key: known[key] for key in _KEPT_METADATA if key in known}
        return with_source(made, text)

    def _code(self, cell: Cell) -> str:
        """The text that students get of a code cell."""
        code = without_solutions(source(cell), "...", is_code=True)
        if has_solution_marks(source(cell)) or "keep" in tags(cell):
            return code
        statements = statements_of(code)
        answers = self._answers_in(statements)
        if is_tagged_solution(cell):  # reading the data is then the student's task too
            answers |= {n for s in statements if self._reads_provided(s) for n in bound_names(s)}
        return self._stubs(code, answers) if answers or is_tagged_solution(cell) else code

    def _stubs(self, code: str, answers: set[str]) -> str:
        """What the starter of a module would have of this cell, and the lines that check it."""
        suite = self._suite
        requires = [call for call in suite.settings.requires if required_name(call) in answers]
        requires += sorted(answers - suite.required_names)
        module = {"cell.py": f"pass\n{as_python(code)}".encode()}
        members = {name for name in checked_names(suite) if name.startswith(".")}
        stubs = make_starter(module, ["cell.py"], requires, suite.provided_modules, members)[
            "cell.py"
        ]
        opening = [
            ast.unparse(statement)
            for statement in statements_of(code)
            if isinstance(statement, ast.Import) or self._reads_provided(statement)
            if {*answers, "selfcheck"}.isdisjoint(bound_names(statement))
        ]
        checks = [line for line in code.split("\n") if _CHECK_LINE.fullmatch(line)]
        rest = [line for line in stubs.decode().split("\n") if line not in opening]
        parts = ["\n".join(opening), "\n".join(rest).strip() or _YOUR_CODE, "\n".join(checks)]
        return "\n\n".join(filter(None, parts))


def _prose(cell: Cell) -> str:
    if is_all_answer(cell):
        return YOUR_ANSWER
    return without_solutions(source(cell), YOUR_ANSWER, is_code=False)
