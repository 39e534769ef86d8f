"""Finds and removes what tags and comments mark as a solution or as a hidden test.

The starters of notebooks and of written answers use this. A *tag* is in a cell's metadata. A
*mark* is in the text: `total = a + b # SOLUTION` becomes `total = ...`, and the lines from `#
BEGIN SOLUTION` to `# END SOLUTION` become one blank to fill in. `NO PROMPT` after a mark leaves
no blank.
"""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterator

from grader.model.errors import Mistake
from grader.runtime.submission.notebooks import nbgrader_facts, source, tags
from grader.staff.build.cells import Cell
from grader.staff.build.starter.near_marks import near_mark

YOUR_ANSWER = "*Write your answer here.*"
_PAIR = "Pair each BEGIN with an END."
# A BEGIN or END line. The groups are the indent, that word, the subject and the rest.
_EDGE = re.compile(
    r"(\s*)(?:#+|=+|<!--) *(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)\b(.*)", re.IGNORECASE
)
# A line that ends in `# SOLUTION`. The groups are the indent, the code and any NO PROMPT.
_LINE_MARK = re.compile(r"(\s*)((?:#+\s*)?[^\s#].*?)\s*# *SOLUTION( NO PROMPT)?\s*")
# The start of a marked line that students still get: `return`, or `name =`.
_TARGET = re.compile(r"(?:return\b|[\w, .\[\]'\"]+=(?!=))")
# Lines that give nothing away, and that a starter shares with its reference.
_SCAFFOLDING = re.compile(
    r"^\s*(import |from \S+ import |pass\b|raise NotImpl|%matplotlib|(selfcheck|grader)\.check).*"
    r"|^.*\.\.\.\s*$",
    re.MULTILINE,
)


def has_solution_marks(text: str) -> bool:
    """Whether a text says which of its parts are the solution."""
    lines = text.split("\n")
    subjects = {edge[3].upper() for edge in map(_EDGE.fullmatch, lines) if edge}
    return "SOLUTION" in subjects or any(map(_LINE_MARK.fullmatch, lines))


def is_tagged_solution(cell: Cell) -> bool:
    """Whether a tag, or nbgrader's metadata, says that a cell holds an answer."""
    return "solution" in tags(cell) or bool(nbgrader_facts(cell).get("solution"))


def has_answer(cell: Cell) -> bool:
    """Whether a tag, nbgrader's metadata or a mark in the text says that a cell holds an answer."""
    return is_tagged_solution(cell) or has_solution_marks(source(cell))


def is_all_answer(cell: Cell) -> bool:
    """Whether a cell is tagged as an answer, and no mark limits that to a part of the cell."""
    return is_tagged_solution(cell) and not has_solution_marks(source(cell))


def says_something(code: str) -> bool:
    """Whether code is more than comments, imports and placeholders."""
    return bool(re.search(r"\w", _SCAFFOLDING.sub("", re.sub("#.*", "", code))))


@contextlib.contextmanager
def placed(place: str) -> Iterator[None]:
    """Puts the file or cell before the line that a Mistake about a mark gives."""
    try:
        yield
    except Mistake as mistake:
        mistake.place = f"{place}, {mistake.place}" if mistake.place else place
        raise


def require_exact_marks(text: str, *, is_code: bool) -> None:
    """Refuses a line that is nearly a mark, unless true marks take that line out anyway."""
    kept = without_solutions(text, "", is_code=is_code).split("\n")
    for number, line in enumerate(text.split("\n"), 1):
        if line in kept and near_mark(line, is_code=is_code):
            raise Mistake(
                f"`{line.strip()}` looks like a mark but isn't one, so it would hide nothing.",
                "End the line with just `# SOLUTION`, or put the part between `# BEGIN SOLUTION` "
                "and `# END SOLUTION`, or `# BEGIN HIDDEN TESTS` and `# END HIDDEN TESTS`. "
                "If the line is meant for students, reword it or tag its cell `keep`.",
                place=f"line {number}",
            )


def without_solutions(text: str, blank: str, *, is_code: bool) -> str:
    """The cell with `blank` in place of each solution."""
    kept: list[str] = []
    inside = opened_at = ""
    for number, line in enumerate(text.split("\n"), 1):
        place = f"line {number}"
        edge, marked = _EDGE.fullmatch(line), _LINE_MARK.fullmatch(line)
        if edge:
            indent, word, what, rest = edge[1], edge[2].upper(), edge[3].upper(), edge[4]
            if inside != ("" if word == "BEGIN" else what):
                raise Mistake(f"`{line.strip()}` has no partner.", _PAIR, place=place)
            inside, opened_at = what if word == "BEGIN" else "", place
            if inside == "SOLUTION" and "NO PROMPT" not in rest:
                kept.append(indent + blank)
        elif not inside and marked:
            kept += _blanked(marked[1], marked[2], marked[3], blank, place) if is_code else [blank]
        elif not inside:
            kept.append(line)
    if inside:
        raise Mistake(f"`BEGIN {inside}` has no partner.", _PAIR, place=opened_at)
    return "\n".join(kept).rstrip("\n")


def _blanked(indent: str, code: str, no_prompt: str | None, blank: str, place: str) -> list[str]:
    """What students get of a marked line. Refuses a line that is only part of a statement."""
    try:
        ast.parse(code)
    except SyntaxError:
        fix = "Put `# BEGIN SOLUTION` and `# END SOLUTION` around the whole statement."
        raise Mistake("`# SOLUTION` is on a part of a statement.", fix, place=place) from None
    if no_prompt:
        return []
    target = _TARGET.match(code)
    return [f"{indent}{target[0]} {blank}" if target else indent + blank]
