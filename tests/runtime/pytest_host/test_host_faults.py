"""Trouble of the process that runs pytest is a fault. A hang costs only its own tests."""

import pytest
from harness import Course

SPEC = """
title: Faults
submit: [task.py]
checks:
  - {name: Tests, points: 1, pytest: test_task.py}
"""
# The test file runs in that process, and so can play the machine's part.
TROUBLED = """
import errno, os, signal, task
def test():
    trouble = task.trouble()
    if trouble == "killed": os.kill(os.getpid(), signal.SIGKILL)
    if trouble == "full": raise OSError(errno.ENOSPC, "No space left on device")
    if trouble == "uninstalled": import a_library_that_has_gone
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    return Course(folder, SPEC, "def trouble(): pass", {"test_task.py": TROUBLED})


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [("killed", "signal 9"), ("full", "No space"), ("uninstalled", "a_library_that_has_gone")],
)
def test_trouble_of_the_host_is_a_fault(course, trouble, cause):
    results = course.grade(f"def trouble(): return {trouble!r}", status=3)
    assert results["extra_data"]["fault"]
    assert cause in results.output("Fault")


def test_the_same_error_from_the_students_code_just_fails(course):
    assert course.grade("def trouble(): raise OSError(28, 'No space')").failed == ["test"]


HANGING = """
import pytest, task
@pytest.mark.parametrize("n", range(50))
def test_slow(n): assert task.slow(n) == n
def test_double(): assert task.double(2) == 4
"""


@pytest.mark.slow
def test_a_hang_leaves_time_for_other_tests_and_checks(tmp_path):
    spec = """
    title: Hangs
    submit: [task.py]
    limits: {total_seconds: 12}
    checks:
      - {name: Tests, points: 51, pytest: test_task.py, timeout: 0.2}
      - {name: Later, points: 9, call: double(4)}
    """
    double = "def double(n): return 2 * n\n"
    course = Course(tmp_path, spec, double + "def slow(n): return n", {"test_task.py": HANGING})
    results = course.grade(double + "import time\ndef slow(n): time.sleep(20)", status=None)
    # Tests that are cut off on a busy machine are a fault, since they might have passed.
    assert results.score == 10 or "the machine was busy" in results.output("Fault")
