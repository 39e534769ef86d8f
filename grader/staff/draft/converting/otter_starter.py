"""Makes the students' notebook from a solved one that has otter-grader's marks.

otter.py calls this when staff gave no blank notebook. A *mark* is a comment such as `#
SOLUTION`: `x = 3 # SOLUTION` becomes `x = ...`. otter's *seed variable* has one value for
grading, and another (`student_value`) in the students' notebook.
"""

from __future__ import annotations

import re

from grader.runtime.submission.notebooks import source, tags
from grader.staff.build.cells import Cell, is_code, with_source
from grader.staff.build.starter.solution_marks import (
    YOUR_ANSWER,
    says_something,
    without_solutions,
)
from grader.staff.draft.converting.otter_master import SOLUTION_TAG

_DROPPED_LINE = re.compile(r"^.*# ?(SOLUTION NO PROMPT|BEGIN PROMPT|END PROMPT|SEED) *$\n?", re.M)
_SOLUTION_LINE = re.compile(r"^([ \t]*)([\w., \[\]'\"]+=(?!=))?.*# ?SOLUTION.*$", re.M)


def starter_cells(cells: list[Cell], seed: dict[str, object]) -> list[Cell]:
    """The cells less the solutions. `seed` has the settings of otter's seed variable."""
    made = []
    for cell in cells:
        if "staff" in tags(cell):
            continue
        text = source(cell)
        if is_code(cell):
            text = _with_student_seed(_without_solutions(text), seed)
        elif SOLUTION_TAG in tags(cell) and "otter_include" not in tags(cell):
            text = YOUR_ANSWER
        else:
            text = without_solutions(text, YOUR_ANSWER, is_code=False)
        kept_tags = [tag for tag in tags(cell) if tag != SOLUTION_TAG]
        made.append(with_source({**cell, "metadata": {"tags": kept_tags}}, text))
    return made


def is_given_away(solution: list[Cell]) -> bool:
    """Whether a question's solution cells have code, and no mark takes anything out of them."""
    code = [cell for cell in solution if is_code(cell) and "keep" not in tags(cell)]
    texts = {source(cell).strip() for cell in starter_cells(solution, {})}
    is_whole = all(source(cell).strip() in texts for cell in solution)
    return is_whole and any(says_something(source(cell)) for cell in code)


def _without_solutions(code: str) -> str:
    """The code with `...` for each solution. otter allows `# SOLUTION` on part of a statement."""
    code = _DROPPED_LINE.sub("", code)
    code = _SOLUTION_LINE.sub(lambda line: line[1] + (f"{line[2]} ..." if line[2] else "..."), code)
    return without_solutions(code, "...", is_code=True)


def _with_student_seed(code: str, seed: dict[str, object]) -> str:
    if not seed.get("variable"):
        return code
    assignment = rf"^([ \t]*{re.escape(str(seed['variable']))}) *=(?!=).*"
    return re.sub(assignment, rf"\1 = {seed.get('student_value')}", code, flags=re.M)
