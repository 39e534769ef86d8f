"""Takes an otter-grader master notebook apart: into a solved notebook, tests and settings.

A *master* is the notebook that staff give to `otter assign`. Raw cells divide it into *blocks*:

    # BEGIN QUESTION     (with YAML settings, such as `name: q1`)
    # BEGIN SOLUTION ... # END SOLUTION
    # BEGIN TESTS    ... # END TESTS
    # END QUESTION

An older master has no such cells, and `_in_blocks` adds them.

otter.py calls `taken_apart`. Each cell of a tests block becomes a `Case`, and leaves the
notebook.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from grader.model.errors import Mistake
from grader.runtime.submission.notebooks import source, tags
from grader.staff.build.cells import Cell, is_code, with_source
from grader.staff.draft.converting.otter_tests import Case, OtterQuestion

SOLUTION_TAG = "otter_assign_solution_cell"
_EDGE = re.compile(r"#\s+(begin|end)\s+(question|solution|tests|prompt)", re.I)
_CONFIG = re.compile(r"#\s+assignment\s+config", re.I)
_FENCE = re.compile(r"^ *```otter *\n(.*?)\n *``` *$", re.M | re.S)
_OLDER_FENCE = re.compile(
    r"^ *``` *\n\s*BEGIN (QUESTION|ASSIGNMENT) *\n(.*?)^ *``` *$", re.M | re.S
)
_OLDER_TEST = re.compile(r"#+ *(hidden *)?test\b[ #]*$|.*# *BEGIN TEST CONFIG", re.I | re.M)
_OLDER_ANSWER = re.compile(r"^\s*(<strong>|\*\*)solution:?(</strong>|\*\*)", re.I | re.M)
_IGNORED_CELL = re.compile(r"##\s*ignore\s*##|#\s*ignore", re.I)
_IGNORED_LINES = re.compile(
    r"^\s*#\s*(?i:BEGIN\s*IGNORE)(?s:.*?)# END IGNORE *$\n?|^.*# IGNORE *$\n?", re.M
)
_TEST_CONFIG = re.compile(
    r".*#\s*BEGIN\s*TEST\s*CONFIG.*\n((?s:.*?))^.*#\s*END\s*TEST\s*CONFIG.*", re.I | re.M
)


@dataclass
class Solved:
    """A solved notebook with its questions and the assignment's settings."""

    cells: list[Cell] = field(default_factory=list)
    questions: list[OtterQuestion] = field(default_factory=list)
    config: dict[str, Any] = field(default_factory=dict)


def is_master(cells: list[Cell]) -> bool:
    """Whether a notebook has otter's blocks."""
    cells = list(_unfenced(_in_blocks(cells)))
    return any(cell["cell_type"] == "raw" and _EDGE.match(source(cell)) for cell in cells)


def taken_apart(cells: list[Cell], read: Callable[[str], bytes]) -> Solved:
    """What `otter assign` would make of a master notebook. `read` gives its `config_file`."""
    rewritten = _in_blocks(cells)
    # An older master may have no list of the students' files, which otter then took as arguments.
    solved = Solved(config={"files": []} if rewritten is cells else {})
    blocks: list[str] = []
    for cell in _unfenced(rewritten):
        text, is_raw = source(cell), cell["cell_type"] == "raw"
        edge = _EDGE.match(text) if is_raw else None
        if _IGNORED_CELL.match(text):
            continue
        if is_raw and _CONFIG.match(text):
            own = settings_in(text)
            shared = (
                settings_in(read(own["config_file"]).decode()) if own.get("config_file") else {}
            )
            solved.config = _merged(_merged(solved.config, shared), own)
        elif edge:
            _cross(edge[1].lower(), edge[2].lower(), text, blocks, solved)
        elif "tests" in blocks:
            if is_code(cell) and text.strip():
                question = solved.questions[-1]
                question.cases.append(_case(cell, question))
        else:
            kept = with_source(cell, _IGNORED_LINES.sub("", text))
            if "solution" in blocks:
                question = solved.questions[-1]
                # `verify` asks no check to run a cell that is named after what staff mark.
                added = [question.name] if question.settings.get("manual") else []
                kept["metadata"] = {**cell["metadata"], "tags": [*tags(cell), SOLUTION_TAG, *added]}
                question.solution.append(kept)
            solved.cells.append(kept)
    if blocks:
        raise Mistake(f"A `# BEGIN {blocks[-1].upper()}` has no END.", "Add a raw cell with it.")
    code = [cell for cell in solved.cells if is_code(cell)]
    is_answered = any(SOLUTION_TAG in tags(cell) or "SOLUTION" in source(cell) for cell in code)
    if not is_answered and not any(question.cases for question in solved.questions):
        for cell in code:  # every answer is a text, so students are meant to get all the code
            cell["metadata"] = {**cell["metadata"], "tags": [*tags(cell), "keep"]}
    return solved


def settings_in(text: str) -> dict[str, Any]:
    """The settings that a cell or a file gives in YAML or JSON."""
    try:
        return dict(yaml.safe_load(text) or {})
    except (yaml.YAMLError, TypeError, ValueError):
        raise Mistake(f"These settings can't be read:\n{text[:300]}", "Mend them.") from None


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Both settings as one. The later count where they differ, also within a group."""
    merged = earlier | later
    for key in earlier.keys() & later.keys():
        if isinstance(earlier[key], dict) and isinstance(later[key], dict):
            merged[key] = _merged(earlier[key], later[key])
    return merged


def check_cell(question: OtterQuestion) -> Cell:
    """The cell to which a question's checks are tied. Students get it if one of them is public."""
    is_public = not all(case.is_hidden for case in question.cases)
    is_shown = is_public and question.settings.get("check_cell", True)
    cell = {"cell_type": "code", "metadata": {} if is_shown else {"tags": ["staff"]}}
    return with_source(cell, f'import selfcheck; selfcheck.check("{question.label}")')


def _cross(word: str, block: str, text: str, blocks: list[str], solved: Solved) -> None:
    """Handles a BEGIN or END cell. `blocks` is the stack of the blocks that are open."""
    if word == "end" and blocks[-1:] == [block]:
        blocks.pop()
        if block == "question" and solved.questions[-1].cases:
            solved.cells.append(check_cell(solved.questions[-1]))
    elif word == "begin" and blocks == ([] if block == "question" else ["question"]):
        blocks.append(block)
        if block == "question":
            settings = settings_in(text)
            if "name" not in settings:
                raise Mistake("A question has no `name`.", "Add it under `# BEGIN QUESTION`.")
            is_ok_format = (solved.config.get("tests") or {}).get("ok_format", True)
            name, kind = str(settings["name"]), "doctest" if is_ok_format else "test_function"
            solved.questions.append(OtterQuestion(name, name, kind, settings))
    else:
        place = f" after the start of {solved.questions[-1].name}" if solved.questions else ""
        cause = f"A `# {word.upper()} {block.upper()}`{place} is out of place."
        raise Mistake(cause, "Pair each BEGIN with an END.")


def _in_blocks(cells: list[Cell]) -> list[Cell]:
    """Rewrites a master in otter's older format with blocks, and leaves any other notebook alone.

    There, a question's text has a code fence with `BEGIN QUESTION`. The next cell is its solution,
    and its tests start with a comment such as `## Test ##`.
    """
    fences = [None if is_code(cell) else _OLDER_FENCE.search(source(cell)) for cell in cells]
    is_test = [is_code(cell) and bool(_OLDER_TEST.match(source(cell))) for cell in cells]
    kinds = {fence[1] for fence in fences if fence}
    if "QUESTION" not in kinds or not (any(is_test) or "ASSIGNMENT" in kinds):
        return cells

    def edge(text: str) -> Cell:
        return {"cell_type": "raw", "metadata": {}, "source": f"# {text}"}

    made: list[Cell] = []
    end = None  # where in `made` the open question ends: after its solution or its last test
    for index, (cell, fence) in enumerate(zip(cells, fences, strict=True)):
        previous = fences[index - 1] if index else None
        is_answer = not is_code(cell) and _OLDER_ANSWER.search(source(cell))
        if fence and fence[1] == "ASSIGNMENT":
            made.append(edge(f"ASSIGNMENT CONFIG\n{fence[2]}"))
        elif fence:
            made.append(edge(f"BEGIN QUESTION\n{fence[2]}"))
            made += [with_source(cell, source(cell).replace(fence[0], "")), edge("END QUESTION")]
            end = len(made) - 1
        elif end and (is_test[index] or is_answer or (previous and previous[1] == "QUESTION")):
            block = "TESTS" if is_test[index] else "SOLUTION"
            made += [edge(f"BEGIN {block}"), cell, edge(f"END {block}")]
            made.append(made.pop(end))
            end = len(made) - 1
        elif is_answer:
            made.append({**cell, "metadata": {"tags": [SOLUTION_TAG]}})
        else:
            made.append(cell)
    return made


def _unfenced(cells: list[Cell]) -> Iterator[Cell]:
    """The cells, with each ```otter block of a text as a raw cell of its own."""
    for cell in cells:
        parts = _FENCE.split(source(cell)) if cell["cell_type"] == "markdown" else []
        if len(parts) < 2:
            yield cell
            continue
        rest = {key: value for key, value in cell.items() if key != "id"}
        for number, part in enumerate(parts):
            if part.strip():
                kind = "raw" if number % 2 else "markdown"
                yield with_source({**rest, "cell_type": kind}, part.strip("\n"))


def _case(cell: Cell, question: OtterQuestion) -> Case:
    """The test in a cell. As a doctest, it expects the output that was saved with the cell."""
    text = source(cell)
    is_hidden = bool(re.match(r".*\bhidden\b", text, re.I))
    config = _TEST_CONFIG.match(text)
    try:
        statements = ast.parse(text[config.end() if config else 0 :]).body
    except SyntaxError as error:
        cause = f"A test of {question.name} is not valid Python: {error.msg}."
        raise Mistake(cause, "Mend it.") from None
    sources = [ast.unparse(statement) for statement in statements] or ["pass"]
    if question.kind == "test_function":
        code = sources[0]  # the rest calls it
    else:
        prompts = [">>> " + each.replace("\n", "\n... ") for each in sources]
        shown = [line if line.strip() else "<BLANKLINE>" for line in _output(cell).splitlines()]
        code = "\n".join([*prompts, *shown])
    return Case.of(code, settings_in(config[1]) if config else {}, is_hidden=is_hidden)


def _output(cell: Cell) -> str:
    """What a cell printed and gave when it was last run."""
    return "".join(
        "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
        for output in cell.get("outputs", [])
        if output.get("name") == "stdout" or output["output_type"] == "execute_result"
    )
