"""The starter of a written answer, such as answers.md.

By default students get only the line "Write your answer here". If staff's file has *marks*
(`BEGIN SOLUTION` and `END SOLUTION`), students get the text outside the marks. A file that says
`starter: keep` is given whole. A *near mark* is a misspelt mark, which would hide nothing.
"""

from __future__ import annotations

import re

from grader.model.records import Files
from grader.runtime.kit.contents import PROSE
from grader.runtime.suite import Suite
from grader.staff.build.starter.solution_marks import (
    YOUR_ANSWER,
    has_solution_marks,
    placed,
    require_exact_marks,
    without_solutions,
)


def written_answers(reference: Files, suite: Suite) -> Files:
    """The reference's version of each file that is handed in and isn't code."""
    names = suite.settings.submit + suite.settings.optional
    return {n: reference[n] for n in names if n in reference and not n.endswith((".py", ".ipynb"))}


def is_kept(data: bytes) -> bool:
    """Whether a file has the mark that gives all of it to students."""
    return bool(re.search(rb"\bstarter: keep\b", data))


def written_starters(reference: Files, suite: Suite) -> Files:
    """A file to write in for each required text, with the questions if marks set them apart."""
    files = {
        name: f"{YOUR_ANSWER}\n".encode()
        for name in suite.settings.submit
        if name.endswith(PROSE) and name not in suite.provided
    }
    for name, data in written_answers(reference, suite).items():
        text = data.decode(errors="replace").replace("\r\n", "\n")
        if has_solution_marks(text):
            with placed(f"the reference's {name}"):
                files[name] = f"{without_solutions(text, YOUR_ANSWER, is_code=False)}\n".encode()
        elif is_kept(data):
            files[name] = data
    return files


def require_clear_written_marks(reference: Files, suite: Suite) -> None:
    """Refuses a near mark in a text of which students get the unmarked part."""
    for name, data in written_answers(reference, suite).items():
        if has_solution_marks(text := data.decode(errors="replace")):
            with placed(f"the reference's {name}"):
                require_exact_marks(text, is_code=False)
