"""Turns the examples that staff keep in files into checks, for from_solution.py.

These are a program's inputs with their outputs, such as `1.in` and `1.out`, and tests in the OK
format, such as `tests/q1.py`.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import basename

from grader.model import progress
from grader.model.errors import Mistake
from grader.model.files import write_tree
from grader.model.records import Files
from grader.model.results import shares
from grader.staff.draft.converting.otter_tests import is_test_file, question_in_file
from grader.staff.draft.scripts import TAKES_INPUT
from grader.staff.draft.solution import Solution
from grader.staff.draft.spec_text import Check, Quoted, Value

_WORD = re.compile(r"[a-z]+|\d+")
_INPUT_WORDS = {"in", "input"}
# OK writes an expected exception as its bare name, where a doctest has a traceback.
_RAISED = re.compile(r"^((?:>>>|\.\.\.).*\n)(?=[A-Z]\w*Error$)", re.M)
_POINTS = 10
_SECONDS = 20
_LONGEST_IN_SPEC = 1000  # characters of one input
_READER = b'''\
from pathlib import Path


def example_input(path):
    """The text of an example file in this folder."""
    return (Path(__file__).parent / path).read_text("utf-8")
'''


@dataclass
class Examples:
    """What a script's example files give."""

    # Each check, with the CPU seconds of its slowest run.
    checks: list[tuple[Check, float]] = field(default_factory=list)
    staff: Files = field(default_factory=dict)  # the files that those checks read
    problems: list[str] = field(default_factory=list)  # a sentence for each example that fails


def examples_of(script: str, source: Solution) -> Examples:
    """Finds the script's example files, and makes a run of each.

    Two files are an example if their names differ in one word, and the script prints one file when
    the other file is typed in.
    """
    files = source.files
    if not any(map(TAKES_INPUT.search, source.solution.values())):
        return Examples()
    partners = _partners([path for path in files if not path.endswith(".py")])
    pairs: dict[str, str] = {}
    seconds = {}
    with tempfile.TemporaryDirectory(prefix="grader-draft-") as folder:
        write_tree(Path(folder), files)
        # The likelier inputs come first, so that an output is seldom tried as an input.
        order = sorted(partners, key=lambda path: (not _INPUT_WORDS & {*_words(path)}, path))
        for typed in progress.in_turn("Trying example files", order):
            free = sorted(partners[typed] - {*pairs, *pairs.values()})
            if free and typed not in pairs.values():
                start = os.times().children_user
                printed = _printed(script, folder, files[typed])
                seconds[typed] = os.times().children_user - start
                pairs.update((typed, shown) for shown in free if files[shown].split() == printed)
    # Files that are named like an example, though the script prints something else.
    namings = {_difference(*pair) for pair in pairs.items()}
    problems = [
        f"{typed} was left out, since {script} doesn't print {shown} for it."
        for typed in sorted(partners.keys() - {*pairs, *pairs.values()})
        for shown in sorted(partners[typed])
        if _difference(typed, shown) in namings
    ]
    found = Examples(problems=problems)
    texts = {p: files[p].decode(errors="replace").replace("\r\n", "\n") for p in sorted(pairs)}
    # Short inputs are written into the spec. A second check reads the long inputs from files.
    long = [path for path in texts if len(texts[path]) > _LONGEST_IN_SPEC]
    short = [path for path in texts if path not in long]
    for paths in filter(None, (short, long)):
        keys: dict[str, Value] = {"program": script}
        if paths is short:
            keys["runs"] = [dict[str, str](stdin=Quoted(texts[path])) for path in paths]
        else:
            keys["given"] = {"path": f"sampled_from({paths})"}
            keys |= {"stdin": "example_input(path)", "cases": str(len(paths))}
            found.staff = {path: texts[path].encode() for path in paths} | {"helpers.py": _READER}
        name = f"{script} on the {'examples' if paths is short else 'long examples'}"
        points = _POINTS / 2 if short and long else _POINTS
        found.checks.append((Check(name, points, keys), max(seconds[path] for path in paths)))
    return found


def _words(path: str) -> list[str]:
    """The words and numbers in a path. A plural counts as its singular."""
    return [word.removesuffix("s") for word in _WORD.findall(path.lower())]


def _partners(paths: list[str]) -> dict[str, set[str]]:
    """For each path, the others that differ from it in one word, as `01.a` does from `01`."""
    alike = defaultdict(set)
    for path in paths:
        for dropped in ("", *filter(str.isalpha, _words(path))):
            alike[tuple(word for word in _words(path) if word != dropped)].add(path)
    partners: dict[str, set[str]] = defaultdict(set)
    for group in alike.values():
        for path in group:
            partners[path] |= group - {path}
    return partners


def _difference(typed: str, shown: str) -> tuple[frozenset[str], frozenset[str]]:
    """The words that only the first path has, and those that only the second has."""
    first, second = frozenset(_words(typed)), frozenset(_words(shown))
    return first - second, second - first


def _printed(script: str, folder: str, typed: bytes) -> list[bytes] | None:
    """The words that the script prints. None if it doesn't end, or fails without printing."""
    command = [sys.executable, script]
    try:
        done = subprocess.run(
            command, cwd=folder, input=typed, capture_output=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        return None
    return done.stdout.split() if done.stdout or not done.returncode else None


def ok_checks(files: Files) -> list[Check]:
    """An `examples` check for each case of the tests in the OK format."""
    checks = []
    for path, data in sorted(files.items()):
        if path.endswith(".py") and is_test_file(data):
            question = question_in_file(basename(path).removesuffix(".py"), data)
            if question.problem:
                raise Mistake(question.problem, "Mend the file, or remove it.", place=path)
            weights = question.case_points()
            for index, points in enumerate(shares(sum(weights), weights)):
                case = question.cases[index]
                visibility = "after_published" if case.is_hidden else "visible"
                code = _RAISED.sub(r"\1Traceback (most recent call last):\n", case.code)
                keys: dict[str, Value] = {"visibility": visibility, "examples": code}
                checks.append(Check(f"{question.name} - {index + 1}", points, keys))
    return checks
