"""The kinds of work that `speed.py` times. Each sets up an assignment, a class and a peer."""

from __future__ import annotations

import argparse
import ast
import itertools
import json
import random
import shutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import peers
from common import Program, cases_as_tests, course_cases, programs

_NOTEBOOK = "demo.ipynb"
_TIMEOUT = 2  # seconds for each test of the real class, on both sides


@dataclass(frozen=True)
class Work:
    """An assignment in the scratch course, with its class and its peer."""

    assignment: str
    file: str  # that a student hands in
    members: list[Program]
    peer: peers.Peer
    sample: int  # how many of the class the peer grades
    is_cold: bool = False  # so that the batch's time includes building


@dataclass(frozen=True)
class Kind:
    """A row of the table."""

    title: str
    target: float  # how many times as fast as the peer a class should be
    set_up: Callable[[Path, argparse.Namespace], Work]
    is_timed_alone: bool = True


def _search(course: Path, arguments: argparse.Namespace) -> Work:
    """Refactory's class, right and wrong, less the endless loops, on which no peer would end."""
    members = [p for p in programs(arguments.data, arguments.course, "search") if not p.hangs]
    random.Random(0).shuffle(members)
    peer = peers.pytest_with_hypothesis(course / "pytest")
    members = members[: arguments.search_size]
    return Work("search", "search.py", members, peer, arguments.search_sample, is_cold=True)


def _distinct_search(course: Path, arguments: argparse.Namespace) -> Work:
    """A third of Refactory's files repeat another, which a batch would not grade again."""
    work = _search(course, arguments)
    members = [replace(p, source=p.source + f"\n# {p.name}\n".encode()) for p in work.members]
    return replace(work, members=members)


def _search_with_fixed_cases(course: Path, arguments: argparse.Namespace) -> Work:
    peer = peers.gradescope_utils(
        course / "gradescope", course_cases(arguments.data / "question_1")
    )
    return replace(_search(course, arguments), peer=peer)


def _real_class(course: Path, arguments: argparse.Namespace) -> Work:
    """A sample of Refactory's `remove_extras`, half of it wrong, on the course's own six cases.

    The peer grades the whole class, since a sample of it could miss the few endless loops.
    """
    question = arguments.data / "question_3"
    everyone = [  # here, an answer is right if it passes the six cases
        replace(program, label="right") if program.passed_course_tests else program
        for program in programs(arguments.data, arguments.course, "remove_extras")
    ]
    random.Random(0).shuffle(everyone)
    half = arguments.real_size // 2
    groups = ([p for p in everyone if p.label == label][:half] for label in ("right", "wrong"))
    members = list(itertools.chain(*groups))
    assignment, reference = course / "assignments/real", course / "reference/real"
    for folder in (assignment, reference, course / "real"):
        folder.mkdir()
    shutil.copyfile(question / "code/reference/reference.py", reference / "solution.py")
    check = {"name": "The course's cases", "points": 6, "pytest": "tests.py", "timeout": _TIMEOUT}
    spec = {"title": "A real class", "submit": ["solution.py"], "checks": [check]}
    (assignment / "assignment.yaml").write_text(json.dumps(spec), "utf-8")
    source = "from solution import remove_extras\n" + cases_as_tests(question)
    (assignment / "tests.py").write_text(source, "utf-8")
    tests = Path(shutil.copy(assignment / "tests.py", course / "real"))
    return Work("real", "solution.py", members, peers.pytest(tests, _TIMEOUT), len(members))


def _from_folder(name: str, course: Path, arguments: argparse.Namespace) -> Work:
    """A folder of `work/`, which has a spec, a solution, and the same tests for pytest."""
    assignment, reference = course / "assignments" / name, course / "reference" / name
    shutil.copytree(Path(__file__).with_name("work") / name, assignment, dirs_exist_ok=True)
    reference.mkdir(exist_ok=True)
    source = (assignment / "solution.py").rename(reference / "solution.py").read_bytes()
    (course / name).mkdir(exist_ok=True)
    tests = Path(shutil.copy(assignment / "tests.py", course / name))
    members = [_member(n, source + b"# %d\n" % n, "right") for n in range(arguments.size)]
    return Work(name, "solution.py", members, peers.pytest(tests), arguments.sample)


def _own_messages(course: Path, arguments: argparse.Namespace) -> Work:
    """Each copy words its exception differently, so that no two can share a run of pytest."""
    work = _from_folder("account", course, arguments)
    members = [replace(p, source=p.source.replace(b"money", p.name.encode())) for p in work.members]
    return replace(work, members=members)


def _notebooks(course: Path, arguments: argparse.Namespace) -> Work:
    """The tutorial's six notebooks over and over, with checks made of otter's tests."""
    originals = sorted((arguments.tutorial / "submissions/ipynbs").glob("*.ipynb"))
    assignment, reference = course / "assignments/demo", course / "reference/demo"
    assignment.mkdir()
    reference.mkdir()
    shutil.copyfile(originals[0].with_name("demo-passesAll.ipynb"), reference / _NOTEBOOK)
    spec = {
        "title": "Tutorial",
        "submit": [_NOTEBOOK],
        "packages": ["pandas", "numpy", "matplotlib"],
        "checks": _checks_of(arguments.otter_zip),
    }
    (assignment / "assignment.yaml").write_text(json.dumps(spec), "utf-8")
    members = []
    for number, path in zip(range(arguments.size), itertools.cycle(originals)):
        notebook = json.loads(path.read_bytes())
        first = next(cell for cell in notebook["cells"] if cell["cell_type"] == "code")
        first["source"] = "".join(first["source"]) + f"\n# {number}"
        label = "right" if "passesAll" in path.name else "wrong"
        members.append(_member(number, json.dumps(notebook).encode(), label))
    peer = peers.otter_run(arguments.otter.absolute(), arguments.otter_zip.absolute(), _NOTEBOOK)
    return Work("demo", _NOTEBOOK, members, peer, arguments.sample)


def _checks_of(autograder: Path) -> list[dict[str, object]]:
    """For each question in otter's zip, a check of its public cases and one of its hidden ones."""
    with zipfile.ZipFile(autograder) as archive:
        names = sorted(name for name in archive.namelist() if name.startswith("tests/"))
        files = [archive.read(name) for name in names]
    checks: list[dict[str, object]] = []
    for file in files:
        test = ast.literal_eval(file.decode().partition("test =")[2].strip())
        cases = test["suites"][0]["cases"]
        for visibility, is_hidden in (("visible", False), ("hidden", True)):
            examples = [case["code"].strip() for case in cases if case["hidden"] == is_hidden]
            checks.append(
                {
                    "name": f"{test['name']}, {visibility}",
                    "points": 1,
                    "visibility": visibility,
                    "cell": test["name"],
                    "examples": "\n".join(examples),
                }
            )
    return checks


def _member(number: int, source: bytes, label: str) -> Program:
    return Program(f"s{number}", source, label, passed_course_tests=label == "right", hangs=False)


KINDS = {
    "search": Kind("Refactory's `search`, against pytest with Hypothesis", 80, _search),
    "distinct": Kind("The same, with no two alike", 60, _distinct_search, is_timed_alone=False),
    "fixed": Kind(
        "`search`, against gradescope-utils with 11 cases",
        3,
        _search_with_fixed_cases,
        is_timed_alone=False,
    ),
    "pytest": Kind("A pytest file of 30 tests and 510 calls", 4, partial(_from_folder, "account")),
    "messages": Kind(
        "The same, with no two replying alike", 2, _own_messages, is_timed_alone=False
    ),
    "real": Kind(
        "A real class on its course's tests, against pytest-timeout",
        6,
        _real_class,
        is_timed_alone=False,
    ),
    "program": Kind("50 runs of a program", 5, partial(_from_folder, "totals")),
    "pandas": Kind("Ten checks on a module that imports pandas", 8, partial(_from_folder, "means")),
    "floats": Kind("Five results of 200,000 floats", 3, partial(_from_folder, "waves")),
    "object": Kind("An `object` check, against a state machine", 10, partial(_from_folder, "tree")),
    "notebook": Kind("otter-grader's tutorial, against `otter run`", 10, _notebooks),
}
