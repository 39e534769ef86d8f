"""Lists what students must not get: answers, hidden tests, and whatever staff marked as either.

`leaks.py` searches the files for students for each `Answer` that `answers_of` yields. If students
must write `area`, one answer is the body of the reference's `area`.

A *mark* is a comment or a cell's tag by which staff say what the starter (the code that students
get) leaves out, such as `BEGIN SOLUTION` ... `END SOLUTION`. The mark `keep` says the opposite:
students are meant to have this code. A *near mark* is a line that resembles a mark.
`says_something` tells real content from placeholders, and `MarkedFile` gives each statement's mark
and source text. A Python file is treated as a notebook of one cell.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from grader.model.records import Files
from grader.runtime.checks.base import Check
from grader.runtime.checks.notebook_tests.base import NotebookTest
from grader.runtime.checks.pytest_file.check import PytestFile
from grader.runtime.submission.notebooks import cells_of, source, tags
from grader.runtime.suite import Suite
from grader.staff.build.cells import Cell, is_code
from grader.staff.build.starter.marked_file import MarkedFile
from grader.staff.build.starter.near_marks import near_mark
from grader.staff.build.starter.solution_marks import (
    has_solution_marks,
    is_all_answer,
    says_something,
)
from grader.staff.build.starter.written import is_kept, written_answers
from grader.staff.syntax import (
    Definition,
    after_docstring,
    bound_names,
    changed_names,
    is_bare_constant,
    parsed,
)


@dataclass(frozen=True)
class Answer:
    """A text that students must not get."""

    what: str  # for the message, such as "the body of `area`"
    text: str
    given: str = ""  # what staff chose to show; a text that is also part of this is no secret
    function: str = ""  # the function whose body the text is
    file: str = ""  # the only file in which the text counts, if it is short


def answers_of(suite: Suite, reference: Files) -> Iterator[Answer]:
    """All of an assignment's secrets. `reference` has the files as staff wrote them."""
    visible = "\n".join(
        text for check in suite.checks if check.visibility == "visible" for text in _code_of(check)
    )
    shown = visible
    for name, data in reference.items():
        if name.endswith(".py") or name in suite.notebooks.values():
            given, marked = _split([as_cell(data)] if name.endswith(".py") else cells_of(data))
            shown += f"\n{given}"
            for text in marked:
                yield Answer(f"what {name} marks as secret", text, f"{given}\n{visible}", file=name)
    for name, data in written_answers(reference, suite).items():
        if not is_kept(data):
            text = data.decode(errors="replace")
            _, marked = _split([{"source": text}])
            for part in (text, *marked):
                yield Answer(f"the model answer in {name}", part, file=name)
    yield from _code_answers(suite, reference)
    yield from _hidden_tests(suite, shown)


def bodies_of(solution: Files) -> Iterator[Answer]:
    """The body of each function, class and method. Its `what` is a label such as `Stack.push`."""
    for file, tree in parsed(solution).items():
        marks = MarkedFile(file, solution[file], tree)
        for label, node in _members(tree.body, marks):
            if isinstance(node, Definition):
                yield Answer(label, _text(after_docstring(node), marks), function=node.name)


def answer_outputs(suite: Suite, reference: Files) -> list[list[object]]:
    """What each cell that holds an answer showed when the reference was last saved."""
    # Matches an assignment to a variable that students must define. `(?!)` matches nothing.
    required = re.compile("|".join(rf"\b{name} *=" for name in suite.required_names) or "(?!)")
    return [
        outputs(cell)
        for name in suite.notebooks.values()
        if name in reference
        for cell in cells_of(reference[name])
        if outputs(cell) and "keep" not in tags(cell)
        if _split([cell])[1] or required.search(source(cell))
    ]


def outputs(cell: Cell) -> list[object]:
    """A cell's saved outputs, without the counters that differ from run to run."""
    return [each.get("data") or each.get("text") for each in cell.get("outputs") or []]


def as_cell(data: bytes) -> Cell:
    """A Python file as one cell of code."""
    return {"cell_type": "code", "source": data.decode(errors="replace")}


def _split(cells: list[Cell]) -> tuple[str, list[str]]:
    """The unmarked text, and each part that is marked as secret. Near marks count too."""
    given, marked = [], []
    for cell in cells:
        if (is_all_answer(cell) and "keep" not in tags(cell)) or "staff" in tags(cell):
            marked.append(source(cell))
            continue
        # The lines since a "begin" mark, or None outside a marked region.
        region: list[str] | None = None
        for line in source(cell).split("\n"):
            mark = near_mark(line, is_code=is_code(cell))
            if region is not None and mark == "end":
                marked.append("\n".join(region))
                region = None
            elif region is not None:
                region.append(line)
            elif mark == "begin":
                region = []
            elif has_solution_marks(line):
                marked.append(line)
            else:
                given.append(line)
    return "\n".join(given), [text for text in marked if says_something(text)]


def _code_answers(suite: Suite, reference: Files) -> Iterator[Answer]:
    """The required functions, classes and variables, and files that are an answer as a whole."""
    required = {call.partition("(")[0].strip() for call in suite.settings.requires}
    required = required or {
        name
        for check in suite.checks
        if not isinstance(check, NotebookTest)  # such a test also names the functions it was given
        for name in check.asked_names()
    }
    programs = {*suite.scripts, *suite.student_test_files, *suite.variable_scripts}
    own = {name: data for name, data in suite.reference.items() if name not in suite.provided}
    for file, tree in parsed(own).items():
        name = suite.notebooks.get(file, file)
        cells = cells_of(reference[name]) if name != file else []
        kept = "\n".join(source(cell) for cell in cells if "keep" in tags(cell))
        marks = MarkedFile(name, own[file], tree)
        for label, node in _members(tree.body, marks):
            if label in required and isinstance(node, Definition):
                body = after_docstring(node)
                if any(_is_work(statement, marks) for statement in body):
                    yield Answer(f"the body of `{label}`", _text(body, marks), kept, node.name)
            elif label in suite.required_names and not label.isupper() and _is_work(node, marks):
                # An earlier value, such as `total = 0`, may well be in the starter.
                last = [each for each in tree.body if label in changed_names(each)][-1]
                if _is_work(last, marks):
                    yield Answer(f"the answer for `{label}`", _text([last], marks), kept, file=name)
        unkept = (source(cell) for cell in cells if is_code(cell) and "keep" not in tags(cell))
        is_whole = not cells and (file in programs or suite.settings.submit == [file])
        is_an_answer = is_whole or any(map(says_something, unkept))
        if is_an_answer and any(_is_work(statement, marks) for statement in tree.body):
            code = [source(cell) for cell in cells if is_code(cell)]
            text = "\n".join(code) or own[file].decode(errors="replace")
            yield Answer(f"all of the reference's {name}", text, kept, file=name)


def _members(
    body: list[ast.stmt], marks: MarkedFile, owner: str = ""
) -> Iterator[tuple[str, ast.stmt]]:
    """Each name such as `area` or `Stack.push` with its statement, unless that is to be kept."""
    for node in body:
        if marks.mark(node) != "keep":
            yield from ((owner + name, node) for name in dict.fromkeys(bound_names(node)))
            if isinstance(node, ast.ClassDef):
                yield from _members(node.body, marks, f"{owner}{node.name}.")


def _is_work(node: ast.stmt, marks: MarkedFile) -> bool:
    """Whether a statement has code that a student is to write, unlike a stub or a declaration."""
    if marks.mark(node) == "keep":
        return False
    if isinstance(node, ast.ClassDef):
        return any(_is_work(each, marks) for each in node.body if isinstance(each, Definition))
    if isinstance(node, Definition):
        return any(_is_work(each, marks) for each in node.body)
    # An annotation without a value, at the indentation of a class's field, such as `x: int`.
    is_declaration = isinstance(node, ast.AnnAssign) and node.col_offset == 4 and not node.value
    return not (is_bare_constant(node) or is_declaration) and says_something(ast.unparse(node))


def _text(statements: list[ast.stmt], marks: MarkedFile) -> str:
    return "\n".join(map(marks.segment, statements))


def _code_of(check: Check) -> list[str]:
    """A check's transcripts and test cells."""
    values = [getattr(check, key) for key in check.transcript_keys]
    return [text for value in values for text in ([value] if isinstance(value, str) else value)]


def _hidden_tests(suite: Suite, given: str) -> Iterator[Answer]:
    """The code of the tests that students must not see.

    A test is no secret if a visible check or a docstring has the same code. Unless the test is
    `hidden`, the same goes for the handout.
    """
    with_handout = f"{given}\n{suite.staff.get('README.md', b'').decode(errors='replace')}"
    for check in suite.checks:
        shown = given if check.visibility == "hidden" else with_handout
        for text in filter(says_something, _code_of(check)):
            yield Answer(f'the hidden test "{check.name}"', text, shown)
    tests = [
        test
        for check in suite.checks
        if isinstance(check, PytestFile)
        for test in suite.prepared[check.name].tests
    ]
    # A pytest ID looks like `file.py::Class::test[parameter]`. A test function is hidden only if
    # none of its parameters is visible.
    visible = {test.id.partition("[")[0] for test in tests if test.visibility == "visible"}
    hidden = {test.id.partition("[")[0] for test in tests} - visible
    files = {each.partition("::")[0] for each in hidden} & suite.staff.keys()
    for file, tree in parsed({name: suite.staff[name] for name in sorted(files)}).items():
        marks = MarkedFile(file, suite.staff[file], tree)
        for label, node in _members(tree.body, marks):
            if f"{file}::{label.replace('.', '::')}" in hidden:
                yield Answer(f"the hidden test `{label}` of {file}", _text([node], marks))
