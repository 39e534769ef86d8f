"""Turns the examples that staff keep in files into checks, for from_solution.py.

These are a program's inputs with their outputs, such as `1.in` and `1.out`, and tests in the OK
format, such as `tests/q1.py`.
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from posixpath import basename

from grader.model.files import write_tree
from grader.model.records import Files
from grader.model.results import shares
from grader.staff.draft.converting.otter_tests import is_test_file, question_in_file
from grader.staff.draft.solution import Solution
from grader.staff.draft.spec_text import Check, Quoted, Value

_INPUT_WORD = re.compile(r"(?<![a-z])in(?:put)?(s?)(?![a-z])", re.I)
_OUTPUT_WORDS = ("out", "output", "ans", "answer", "expected")
# OK writes an expected exception as its bare name, where a doctest has a traceback.
_RAISED = re.compile(r"^((?:>>>|\.\.\.).*\n)(?=[A-Z]\w*Error$)", re.M)
_POINTS = 10
_SECONDS = 60


def example_runs(script: str, source: Solution) -> tuple[list[Check], list[str]]:
    """A check with a fixed run for each example, and a sentence for each that the script fails."""
    files = source.files
    runs: list[dict[str, str]] = []
    problems = []
    with tempfile.TemporaryDirectory(prefix="grader-draft-") as folder:
        write_tree(Path(folder), files)
        for typed, shown in _pairs(files).items():
            if _printed(script, folder, files[typed]).split() == files[shown].split():
                runs.append({"stdin": Quoted(files[typed].decode().replace("\r\n", "\n"))})
            else:
                problems.append(
                    f"{typed} was left out, since {script} doesn't print {shown} for it."
                )
    keys: dict[str, Value] = {"program": script, "runs": runs}
    return [Check(f"{script} on the examples", _POINTS, keys)] if runs else [], problems


def _pairs(files: Files) -> dict[str, str]:
    """Maps each input file to the file that has a word for output in place of `in` or `input`."""
    paths = {path.lower(): path for path in files}
    return {
        path: paths[other]
        for path in sorted(files)
        for word in _OUTPUT_WORDS
        for other in (_INPUT_WORD.sub(rf"{word}\1", path).lower(),)
        if other != path.lower() and other in paths and not path.endswith(".py")
    }


def _printed(script: str, folder: str, typed: bytes) -> bytes:
    command = [sys.executable, script]
    try:
        done = subprocess.run(
            command, cwd=folder, input=typed, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        return b""
    return done.stdout


def ok_checks(files: Files) -> list[Check]:
    """An `examples` check for each case of the tests in the OK format."""
    checks = []
    for path, data in sorted(files.items()):
        if path.endswith(".py") and is_test_file(data):
            question = question_in_file(basename(path).removesuffix(".py"), data)
            weights = question.case_points()
            for index, points in enumerate(shares(sum(weights), weights)):
                case = question.cases[index]
                visibility = "after_published" if case.is_hidden else "visible"
                code = _RAISED.sub(r"\1Traceback (most recent call last):\n", case.code)
                keys: dict[str, Value] = {"visibility": visibility, "examples": code}
                checks.append(Check(f"{question.name} - {index + 1}", points, keys))
    return checks
