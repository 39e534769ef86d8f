"""Converts an otter-grader assignment: a master notebook, or a solved one with its tests.

`grader new --from` calls `convert`. A *master* is the notebook that staff give to `otter
assign`, with questions, solutions and tests between BEGIN and END cells. A *solved* notebook has
the answers, with its tests in tests/*.py or in its metadata. Both are read into a `Solved`:
cells, questions and settings. Each question has test *cases*, and each case usually becomes a
check. A *manual* question is marked by staff. otter's `grader.check("q1")` becomes
`selfcheck.check("q1")`.

`given` holds the files of `--starter`, and `beside` the files in the notebook's folder.
"""

from __future__ import annotations

import json
import re
from dataclasses import replace
from functools import partial
from posixpath import basename, dirname, join, normpath
from typing import Any

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.model.results import shares
from grader.runtime.submission.notebooks import source, tags
from grader.staff.build.cells import Cell, is_code, with_source
from grader.staff.build.starter.solution_marks import has_solution_marks
from grader.staff.draft.converting.companions import below, used_by, within
from grader.staff.draft.converting.notebooks import (
    CELL_SECONDS,
    notebook_draft,
    notebooks_in,
    staff_marks,
    withhold_starter,
    written,
)
from grader.staff.draft.converting.otter_files import sorted_files
from grader.staff.draft.converting.otter_manual import manual_questions
from grader.staff.draft.converting.otter_master import (
    SOLUTION_TAG,
    Solved,
    check_cell,
    is_master,
    settings_in,
    taken_apart,
)
from grader.staff.draft.converting.otter_starter import is_given_away, starter_cells
from grader.staff.draft.converting.otter_tests import (
    Case,
    OtterQuestion,
    is_test_file,
    question_in_file,
    question_in_ok_format,
)
from grader.staff.draft.drafts import Draft
from grader.staff.draft.spec_text import Check, Value

_CHECK_CALL = re.compile(r"""^grader\.check\(["'](?:.*/)?(.+?)(?:\.py)?["']\)""", re.M)
_FINAL_CALL = re.compile(r"^grader\.(export|check_all)\((?:.*|[^()]*)\) *$", re.M)
_IN_ITS_PLACE = {
    "check_all": "import selfcheck; selfcheck.check()",
    "export": "import selfcheck; selfcheck.pack()",
}
_OTHER_CALL = re.compile(r"^(import otter|grader = otter\.Notebook\(.*\)) *$\n?", re.M)
_NOT_CONVERTED = ("score_threshold", "plugins", "grade_from_log", "environment")


def convert(name: str, files: Files, given: Files) -> Draft | None:
    """The draft, or None if no notebook is a master or has otter's tests."""
    notebooks = notebooks_in(files)
    masters = [path for path, cells in notebooks.items() if is_master(cells)]
    candidates = masters or [path for path in notebooks if _tests_of(path, files)]
    if not candidates:
        return None
    # A folder's tests fit every notebook in it, also a student's scratch copy.
    named = [path for path in candidates if basename(path) in given]
    checked = [path for path in candidates if b"grader.check" in files[path]]
    candidates = masters or [path for path in named if path in checked] or checked or candidates
    if len(candidates) > 1:
        cause = f"Several notebooks could be the assignment: {', '.join(sorted(candidates))}."
        raise Mistake(
            cause,
            "Give the master or the solved notebook as PATH, and the blank one with `--starter`.",
        )
    (path,) = candidates
    beside = within(dirname(path), files)
    if masters:
        solved = taken_apart(notebooks[path], partial(_config_file, path, files))
        exposed = ", ".join(each.name for each in solved.questions if is_given_away(each.solution))
        unmarked = exposed and f"which lines answer {exposed}"
        # `otter assign` ends the notebook with these calls. By default, only with the export.
        solved.cells += [
            with_source({"cell_type": "code", "metadata": {}}, line)
            for call, line in _IN_ITS_PLACE.items()
            if solved.config.get(f"{call}_cell", call == "export") is not False
        ]
    else:
        questions = [_question(*test) for test in _tests_of(path, files).items()]
        config = {
            "generate": settings_in(beside.get("otter_config.json", b"").decode()),
            # The call that names the exported files is about to be replaced.
            "export_cell": [text for text in map(source, notebooks[path]) if ".export(" in text],
        }
        solved = Solved(_with_check_cells(notebooks[path], questions), questions, config)
        unmarked = _add_manual_questions(solved)
    draft = _draft(name, basename(path), solved, beside, given)
    if unmarked and not given:
        withhold_starter(draft, basename(path), unmarked)
    _adapt_starter(given, [question for question in solved.questions if question.cases])
    return draft


def _add_manual_questions(solved: Solved) -> str:
    """Also returns what the notebook fails to say about where its answers are, if anything."""
    unmarked = "" if any(map(_is_answer, solved.cells)) else "which cells are answers"
    for question, cells in manual_questions(solved.cells):
        if not any(map(_is_answer, cells)):
            unmarked = unmarked or f"which cell answers {question.name}"
        solved.questions.append(question)
        for cell in cells:  # `verify` asks no check to run a cell that is named after it
            cell["metadata"] = {**cell.get("metadata", {}), "tags": [*tags(cell), question.name]}
    return unmarked


def _is_answer(cell: Cell) -> bool:
    return has_solution_marks(source(cell)) or not {SOLUTION_TAG, "solution"}.isdisjoint(tags(cell))


def _adapt_starter(given: Files, questions: list[OtterQuestion]) -> None:
    """Puts our checker in otter's place in what students already get, and drops otter's tests."""
    for path, cells in notebooks_in(given).items():
        if is_master(cells) or any(SOLUTION_TAG in tags(cell) for cell in cells):
            cause = f"The starter's {path} has otter's solution cells."
            raise Mistake(cause, "Give the blank notebook that students get.")
        if len(given) == 1 or re.search(rb"otter|grader\.check", given[path]):
            made = [c for c in _with_check_cells(cells, questions) if "staff" not in tags(c)]
            given[path] = written(made, given[path])
    for path in [path for path in below(["tests"], given) if is_test_file(given[path])]:
        del given[path]


def _config_file(notebook: str, files: Files, name: str) -> bytes:
    path = normpath(join(dirname(notebook), name))
    if path not in files:
        raise Mistake(f"There is no {name}, the `config_file` of {notebook}.", "Put it there.")
    return files[path]


def _tests_of(notebook: str, files: Files) -> dict[str, Any]:
    """The tests by their labels: those of the folder beside a notebook, or else of its metadata."""
    folder = within("tests", within(dirname(notebook), files))
    in_files = {
        name.removesuffix(".py"): data
        for name, data in sorted(folder.items())
        if name.endswith(".py") and "/" not in name and is_test_file(data)
    }
    metadata = json.loads(files[notebook]).get("metadata", {})
    return in_files or metadata.get("otter", {}).get("tests") or {}


def _question(label: str, test: Any) -> OtterQuestion:
    if isinstance(test, dict):
        return question_in_ok_format(label, test)
    return question_in_file(label, test.encode() if isinstance(test, str) else test)


def _with_check_cells(cells: list[Cell], questions: list[OtterQuestion]) -> list[Cell]:
    """A solved notebook's cells, with our checker in otter's place and a call for each question."""
    # A call that was switched off, by making its cell a text cell, still marks the place.
    cells = [
        with_source({"cell_type": "code", "metadata": {}}, source(cell))
        if not is_code(cell) and _CHECK_CALL.fullmatch(source(cell).strip())
        else cell
        for cell in cells
    ]
    called = {label for c in cells if is_code(c) for label in _CHECK_CALL.findall(source(c))}
    unplaced = {question.label: question for question in questions if question.label not in called}
    made = []
    for cell in cells:
        text = source(cell)
        if is_code(cell):
            text = _CHECK_CALL.sub(r'import selfcheck; selfcheck.check("\1")', text)
            text = _FINAL_CALL.sub(lambda call: _IN_ITS_PLACE[call[1]], text)
        made.append(with_source(cell, text))
        attached = cell.get("metadata", {}).get("otter", {}).get("tests", [])
        made += [check_cell(unplaced.pop(label)) for label in attached if label in unplaced]
    made += map(check_cell, unplaced.values())
    code = [cell for cell in made if is_code(cell)]
    if not any(re.search(r"\b(grader|otter)\.", _OTHER_CALL.sub("", source(c))) for c in code):
        for cell in code:
            cell.update(with_source(cell, _OTHER_CALL.sub("", source(cell))))
    return made


def _draft(name: str, notebook: str, solved: Solved, beside: Files, given: Files) -> Draft:
    config = solved.config
    grading = config["generate"] if isinstance(config.get("generate"), dict) else {}
    files = sorted_files(solved, beside, given)
    secret = files.secret
    listed = config.get("requirements") or "requirements.txt"
    requirements = "\n".join(listed).encode() if isinstance(listed, list) else beside.get(listed)
    reference = {notebook: written(solved.cells, beside[notebook]), **files.handed_in}
    tests = [case.code for question in solved.questions for case in question.cases]
    draft = notebook_draft(name, reference, files.provided, tests, requirements or b"")
    draft.staff |= secret
    draft.left_out += [
        f"Students don't get {path}, which the notebook mentions, since otter's `files` lacks it."
        for path in files.unlisted
    ]
    if not given and any(SOLUTION_TAG in tags(cell) for cell in solved.cells):
        cells = starter_cells(solved.cells, config.get("seed") or {})
        draft.starter = {path: b"" for path in files.handed_in if path.endswith(".py")}
        draft.starter[notebook] = written(cells, beside[notebook])
        draft.settings["starter"] = "own"
    tested = [question for question in solved.questions if question.cases]
    weights = [sum(question.case_points()) for question in tested]
    points = shares(grading.get("points_possible") or sum(weights), weights)
    if tested and not any(weights):
        draft.notes.append("No test has points, as in a copy without the hidden tests. Give some.")
    unseen = "after_published" if grading.get("show_hidden") else "hidden"
    for question, whole in zip(tested, points, strict=True):
        draft.checks += _checks(question, whole, unseen, secret)
    _add_untested(draft, [question for question in solved.questions if not question.cases])
    _add_seed(draft, config.get("seed") or {}, grading)
    draft.left_out += [
        f"otter's setting `{key}` has no counterpart here, and was not converted."
        for key in _NOT_CONVERTED
        if config.get(key) or grading.get(key)
    ]
    return draft


def _checks(question: OtterQuestion, whole: float, unseen: str, secret: Files) -> list[Check]:
    """A check for each case, or one check for all the cases of an `all_or_nothing` question.

    `whole` is the question's points, `unseen` is the visibility of hidden cases, and `secret` has
    the files that only tests may use. A check's `fallback` is used if building refuses the
    check.
    """
    worth = question.case_points()
    is_one = question.settings.get("all_or_nothing") and len(question.cases) > 1

    def check(name: str, points: float, cases: list[Case], earlier: list[Case]) -> Check:
        is_hidden = any(case.is_hidden for case in (*earlier, *cases))
        optional: dict[str, Value] = {
            "hint": " ".join(filter(None, (case.failure_message for case in cases))),
            "files": sorted(used_by([case.as_code() for case in (*earlier, *cases)], secret)),
            "setup": [case.code for case in earlier],
        }
        keys: dict[str, Value] = {
            "visibility": unseen if is_hidden else "visible",
            "cell": question.label,
            "timeout": CELL_SECONDS,
            **{key: value for key, value in optional.items() if value},
            question.kind: cases[0].code if len(cases) == 1 else [case.code for case in cases],
        }
        return Check(name, points, keys, is_essential=True)

    if is_one:
        public = [case for case in question.cases if not case.is_hidden]
        checks = [check(question.name, whole, question.cases, [])]
        if public and public != question.cases:
            preview = check(f"{question.name}: public tests", 0, public, [])
            checks.insert(0, replace(preview, is_essential=False))
        return checks
    checks = []
    for index, points in enumerate(shares(whole, worth)):
        case, earlier = question.cases[index], question.cases[:index]
        name = _case_name(question, index)
        alone = check(name, points, [case], [])
        if earlier:  # which may have changed an object that this case looks at
            alone.fallback = check(name, points, [case], earlier)
        checks.append(alone)
    return checks


def _case_name(question: OtterQuestion, index: int) -> str:
    own = question.cases[index].name
    if not own or [case.name for case in question.cases].count(own) > 1:
        return f"{question.name} - {index + 1} {own}".strip()
    return own if own.startswith(question.name) else f"{question.name} - {own}"


def _add_untested(draft: Draft, questions: list[OtterQuestion]) -> None:
    """Lists manual questions under `marked_by_staff`, and notes other questions without tests."""
    marks = {}
    for question in questions:
        if question.settings.get("manual"):
            marks[question.name] = question.settings.get("points") or 0
        else:
            why = question.problem or "It has no tests and isn't manual."
            draft.left_out.append(f"{question.name} was left out. {why}")
    draft.settings["marked_by_staff"] = staff_marks(marks)
    unpriced = ", ".join(name for name, points in marks.items() if not points)
    if unpriced:
        draft.notes.append(f"Give points under `marked_by_staff` to what has none: {unpriced}.")


def _add_seed(draft: Draft, seed: dict[str, Any], grading: dict[str, Any]) -> None:
    """Carries over otter's random seed, as code that runs before each cell.

    The code sets otter's seed variable, or else seeds the generators. It uses `__import__` so
    that it binds no module's name in the student's notebook.
    """
    variable = seed.get("variable") or grading.get("seed_variable")
    value = seed.get("autograder_value", grading.get("seed"))
    if value is None:
        return
    if variable:
        lines = [f"{variable} = {value}"]
    else:
        lines = [f'__import__("random").seed({value})']
        libraries = draft.settings["packages"]
        if libraries:  # most of which draw through NumPy
            lines.append(f'__import__("numpy").random.seed({value})')
            draft.settings["packages"] = sorted({*map(str, libraries), "numpy"})
    draft.settings["before_each_cell"] = "\n".join(lines)
