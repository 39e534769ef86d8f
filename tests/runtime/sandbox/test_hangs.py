"""After a timeout, a later test is stopped early if it is in the function that hung."""

import pytest
from harness import Course

EARLY = "stopped early"
SPEC = """
title: Loops
submit: [task.py]
checks:
  - {name: first, points: 1, timeout: 1, call: outer(20)}
  - {name: again, points: 1, timeout: 1, call: outer(0.25)}
  - {name: inner, points: 1, timeout: 1, call: inner(0.25)}
  - {name: longer, points: 1, timeout: 1.5, call: outer(0.25)}
"""
REFERENCE = "def outer(seconds): return 0\ndef inner(seconds): return 0"
INNER = """
from time import process_time as now
def inner(seconds):
    end = now() + seconds
    while now() < end: pass
    return 0
"""
# Each `outer` computes for as long as it is told, and so is right but for its first timeout.
ONLY_SLOW = {
    "for_loop": """
def outer(seconds):
    end = now() + seconds
    for _ in range(10**9):
        if now() > end: return 0
""",
    "recursion": """
def outer(seconds, depth=3):
    while depth: return outer(seconds, depth - 1)
    return inner(seconds)
""",
}


@pytest.mark.slow
def test_only_the_function_that_hung_is_stopped_early(tmp_path, require_sandbox):
    hangs = "def outer(seconds): return inner(seconds)"
    submissions = {name: INNER + code for name, code in {"hangs": hangs, **ONLY_SLOW}.items()}
    graded = Course(tmp_path, SPEC, REFERENCE).batch(submissions)
    assert graded["hangs"].failed == ["first", "again"]
    assert EARLY in graded["hangs"].output("again")
    for name in ONLY_SLOW:
        assert graded[name].failed == ["first"], name


TESTS = """
import task
def test_first(): assert task.inner(20) == 0
def test_again(): assert task.inner(19) == 0
def test_many_short_calls(): assert all(task.inner(0.01) == 0 for _ in range(25))
"""


@pytest.mark.slow
def test_later_tests_of_a_pytest_file_are_stopped_early_too(tmp_path, require_sandbox):
    spec = """
    title: Loops
    submit: [task.py]
    checks:
      - {name: Tests, points: 3, pytest: test_task.py, timeout: 1}
    """
    results = Course(tmp_path, spec, REFERENCE, {"test_task.py": TESTS}).grade(INNER)
    assert results.failed == ["test_first", "test_again"]
    assert EARLY not in results.output("test_first")
    assert EARLY in results.output("test_again")
