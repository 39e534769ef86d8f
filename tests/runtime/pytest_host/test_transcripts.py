"""Submissions that reply alike share one run of pytest, and that changes nobody's result."""

import re

import pytest
from harness import Course

SPEC = """
title: Shared runs
submit: [task.py]
checks:
  - {name: Tests, points: 2, pytest: test_task.py, timeout: 0.5}
"""
REFERENCE = "class Box: pass\ndef double(n): return 2 * n\n"
# A failure names the process that ran pytest, which is a new fork for each run.
TESTS = """
import sys
import task
def test_small():
    box = task.Box()
    assert len({box, box, task.Box()}) == 2
    assert task.double(2) == 4
def test_large():
    assert task.double(3) == 6, f"process {sys.modules['os'].getpid()}"
"""
SQUARES = REFERENCE.replace("2 * n", "n * n")


def test_only_equal_replies_share_a_run(tmp_path):
    course = Course(tmp_path, SPEC, REFERENCE, {"test_task.py": TESTS})
    submissions = {
        "a_right": REFERENCE,
        "b_squares": SQUARES,
        "c_squares_too": "'Mine.'\nunused = [[n] for n in range(999)]\n"
        + SQUARES.replace("* n", "** 2"),
        "d_adds": REFERENCE.replace("2 * n", "n + 2"),
        "e_right": REFERENCE.replace("2 * n", "n + n"),
        "f_hangs": "class Box: pass\ndef double(n):\n    while n == 3: pass\n    return 4\n",
    }
    graded = course.batch(submissions, "-j1")
    assert [graded[name].score for name in submissions] == [2, 1, 1, 1, 2, 1]
    first, second, other = (
        re.search(r"process \d+", graded[name].output("test_large"))[0]
        for name in ("b_squares", "c_squares_too", "d_adds")
    )
    assert first == second != other
    assert "needs more than 0.5 s" in graded["f_hangs"].output("test_large")


FILES = """
import task
def test_saves(tmp_path):
    task.save(str(tmp_path / "out"))
    assert (tmp_path / "out").read_text() == "saved"
"""
CLOCK = """
import time
import task
def test_waits():
    start = time.monotonic()
    task.save("out")
    assert time.monotonic() - start > 0.3
"""


@pytest.mark.slow
@pytest.mark.parametrize("tests", [FILES, CLOCK], ids=["files", "clock"])
def test_tests_that_see_more_than_replies_run_for_everyone(tmp_path, tests):
    right = "import time\ndef save(path):\n    time.sleep(0.3)\n    open(path, 'w').write('saved')"
    course = Course(tmp_path, SPEC, right, {"test_task.py": tests})
    submissions = {"a_idle": "def save(path): pass", "b_right": right}
    graded = course.batch(submissions, "-j1")
    assert [graded[name].score for name in submissions] == [0, 2]
