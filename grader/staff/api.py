"""What a script gets from `import grader`."""

from __future__ import annotations

import os
from pathlib import Path

from grader.model.errors import Fault, Mistake
from grader.model.results import Failure, Outcome, Result
from grader.runtime.engine import Grader
from grader.runtime.reports.gradescope import results_json
from grader.runtime.reports.text import outcome_text
from grader.runtime.submission import read_submission
from grader.runtime.suite import Suite
from grader.staff.build import load_suite
from grader.staff.build.sandboxes import grading_method

__all__ = [
    "Failure",
    "Fault",
    "Mistake",
    "Outcome",
    "Result",
    "Suite",
    "grade",
    "load_assignment",
    "outcome_text",
    "results_json",
]


def load_assignment(assignment: str | os.PathLike[str]) -> Suite:
    """Builds an assignment, given its name, its folder or an autograder.zip.

    Raises Mistake for what staff can mend.
    """
    return load_suite(os.fspath(assignment))


def grade(suite: Suite, submission: str | os.PathLike[str], *, unconfined: bool = False) -> Result:
    """Grades a file, a folder or a zip in the sandbox.

    Raises Fault if grading broke, so that no script takes that for a score of 0.
    """
    if not os.path.exists(submission):
        raise Mistake(f"{os.fspath(submission)} doesn't exist.", "Give a file, folder or zip.")
    with Grader(suite, grading_method(suite, trusted=unconfined)) as grader:
        return grader.grade(read_submission(Path(submission), suite)).without_fault()
