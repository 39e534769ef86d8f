"""The grader's limits and replays also hold for calls that are too quick to pass through it."""

from textwrap import dedent

import pytest
from harness import Course

SPEC = """
title: Many calls
submit: [task.py]
checks:
  - {name: Tests, points: 1, pytest: test_task.py}
"""
TESTS = """
import task
def test():
    for n in range(1200): assert task.same(n) == n
def test_more_than_a_pipe_holds():
    for size in (5_000, 70_000, 1, 300_000): assert task.size("x" * size) == size
"""
SUBMISSIONS = {
    "is_slow_at_times": """
        import time
        def same(n):
            if n % 300 == 7: time.sleep(0.05)
            if n % 300 == 9: print("x" * 100_000)
            return n
        """,
    "fills_the_folder": """
        import time
        def same(n):
            for k in range(20 if n < 600 else 0): open(f"{n}-{k}", "w").close()
            time.sleep(0.001)
            return n
        """,
    "kills_itself": """
        import os
        def same(n):
            if n == 500: os.kill(os.getpid(), 9)
            return n
        """,
}


@pytest.mark.slow
def test_quick_calls_are_watched_too(tmp_path):
    course = Course(tmp_path, SPEC, "def same(n): return n\nsize = len", {"test_task.py": TESTS})
    graded = course.batch({name: dedent(code) + "size = len" for name, code in SUBMISSIONS.items()})
    assert graded["is_slow_at_times"].score == 1
    assert "too much to disk" in graded["fills_the_folder"].output("test")
    assert "same(500)" in graded["kills_itself"].output("test")
