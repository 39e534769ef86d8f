"""Finds the questions of a solved otter-grader notebook that staff mark by eye.

otter calls these *manual* questions. They have no tests, so otter.py lists them under the spec's
`marked_by_staff`.
"""

from __future__ import annotations

import re
import textwrap

from grader.runtime.submission.notebooks import nbgrader_facts, source
from grader.staff.build.cells import Cell
from grader.staff.draft.converting.otter_master import settings_in
from grader.staff.draft.converting.otter_tests import OtterQuestion

_EDGE = re.compile(r"<!-- *(BEGIN|END) QUESTION *-->")
_SETTINGS = re.compile(r"(?:<!--|```)\s*BEGIN QUESTION *\n(.*?)(?:-->|```)", re.S)
_HEADING = re.compile(r"^#+ *(\w.*?)[ #]*$|^\*\*(\w.*?)[.:]?\*\*", re.M)


def manual_questions(cells: list[Cell]) -> list[tuple[OtterQuestion, list[Cell]]]:
    """Each such question, with the cells between its prompt and its end.

    otter puts `<!-- BEGIN QUESTION -->` and `<!-- END QUESTION -->` around it. Older versions keep
    its name and points in a comment. Without that comment, it is named by its heading.
    """
    found: list[tuple[str, list[Cell]]] = []
    is_open = False
    for cell in cells:
        text = source(cell) if cell["cell_type"] == "markdown" else ""
        # `edges` ends with the cell's last BEGIN or END, if any, and `rest` is the text after it.
        *edges, rest = _EDGE.split(text)
        if edges[-1:] == ["BEGIN"] or (not is_open and _settings(rest).get("manual")):
            found.append((rest, []))
            is_open = True
        elif edges:
            is_open = False
        elif is_open:
            found[-1][1].append(cell)
        elif nbgrader_facts(cell).get("grade") and nbgrader_facts(cell).get("solution"):
            found.append(("", [cell]))  # in a course that used nbgrader before
    questions: list[tuple[OtterQuestion, list[Cell]]] = []
    for number, (prompt, inner) in enumerate(found, 1):
        settings = {"manual": True, **_settings("\n".join([prompt, *map(source, inner)]))}
        if not prompt and inner:
            facts = nbgrader_facts(inner[0])
            settings |= {"name": facts.get("grade_id"), "points": facts.get("points")}
        heading = _HEADING.search(prompt)
        name = str(settings.get("name") or (heading[1] or heading[2] if heading else ""))
        if not name or name in (question.name for question, _ in questions):
            name = f"{name or 'Written answer'} ({number})"
        questions.append((OtterQuestion(name, name, "doctest", settings), inner))
    return questions


def _settings(text: str) -> dict[str, object]:
    found = _SETTINGS.search(text)
    return settings_in(textwrap.dedent(found[1])) if found else {}
