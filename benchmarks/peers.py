"""Grades as other tools do it: a process for each submission.

They run the submissions unconfined, so use this where that can do no harm.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import Cost, Program, cost_of

Peer = Callable[[Path], bool]
"""Whether the submission in a folder passes."""

_GIVE_UP_SECONDS = 60
_PROPERTY = """
from hypothesis import given, settings
from hypothesis import strategies as st

from search import search

items = st.lists(st.integers(-9, 9), unique=True, max_size=10).map(sorted)


def test_examples():
    assert search(7, [1, 5, 10]) == 2
    assert search(5, (1, 5, 10)) == 1


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(-9, 9), items | items.map(tuple))
def test_position(x, seq):
    expected = sum(item < x for item in seq)
    assert search(x, seq) == expected
"""
_FIXED_CASE = """
    @weight(1)
    def test_{number}(self):
        self.assertEqual({call}, {expected})
"""
_FIXED_CASES = """
import unittest

from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

from search import search


class Search(unittest.TestCase):
{cases}

with open("results.json", "w") as results:
    JSONTestRunner(stream=results).run(unittest.defaultTestLoader.loadTestsFromTestCase(Search))
"""


def pytest(test: Path, timeout: int = 0) -> Peer:
    """With only the plugins that the tests need, so that nothing else slows the peer."""
    command: list[str | Path] = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    if "hypothesis" in test.read_text():
        command += ["-p", "_hypothesis_pytestplugin"]
    if timeout:  # an endless loop may also fill the memory
        command = [
            "prlimit",
            f"--as={1 << 30}",
            *command,
            "-ppytest_timeout",
            f"--timeout={timeout}",
        ]
    return lambda submission: _run([*command, test], submission)


def pytest_with_hypothesis(folder: Path) -> Peer:
    """For Refactory's `search`."""
    folder.mkdir(exist_ok=True)
    (test := folder / "test_search.py").write_text(_PROPERTY)
    return pytest(test)


def otter_run(otter: Path, autograder: Path, notebook: str) -> Peer:
    """Without Docker. A notebook counts as passing if it gets results."""
    command = ["env", f"PATH={otter.parent}{os.pathsep}{os.environ['PATH']}", otter, "run"]
    return lambda submission: (
        _run([*command, "-a", autograder, notebook], submission)
        and (submission / "results.json").exists()
    )


def gradescope_utils(folder: Path, calls: list[tuple[str, str]]) -> Peer:
    """With a test for each call and its expected value."""
    cases = [
        _FIXED_CASE.format(number=number, call=call, expected=expected)
        for number, (call, expected) in enumerate(calls)
    ]
    folder.mkdir()
    (script := folder / "run_tests.py").write_text(_FIXED_CASES.format(cases="".join(cases)))

    def passes(submission: Path) -> bool:
        return _run([sys.executable, script], submission) and (
            json.loads((submission / "results.json").read_text())["score"] == len(cases)
        )

    return passes


def cost_for(peer: Peer, members: list[Program], file: str, folder: Path, jobs: int) -> Cost:
    """What the peer takes for these, each handed in as `file`. Exits if a right one fails."""
    for program in members:
        (folder / program.name).mkdir(parents=True)
        (folder / program.name / file).write_bytes(program.source)

    def grade(program: Program) -> None:
        if not peer(folder / program.name) and program.label == "right":
            sys.exit(f"A peer failed {program.name}, which is right. Is it installed?")

    with ThreadPoolExecutor(jobs) as threads:
        return cost_of(lambda: list(threads.map(grade, members)))


def _run(command: list[str | Path], submission: Path) -> bool:
    env = {**os.environ, "PYTHONPATH": str(submission), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        command,
        cwd=submission,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_GIVE_UP_SECONDS,
        check=False,
    )
    return done.returncode == 0
