"""Quick submissions go to a worker several at a time."""

import pytest
from harness import Course

SPEC = """
title: Chunks
submit: [task.py]
checks:
  - {name: Small, points: 1, call: number(), holds: is_small(result)}
"""
HELPERS = """
import os
def is_small(n):
    if n == 25: os._exit(1)
    return n < 35
"""


@pytest.mark.slow
def test_a_worker_that_dies_costs_only_the_submission_that_it_died_of(tmp_path):
    course = Course(tmp_path, SPEC, "def number(): return 0", {"helpers.py": HELPERS})
    submissions = {f"s{n:02}": f"def number(): return {n}" for n in range(40)}
    graded = course.batch(submissions, "-j1", status=3)
    assert [name for name, each in graded.items() if each.failed == ["Fault"]] == ["s25"]
    assert [each.score for each in graded.values()] == [1] * 25 + [0] + [1] * 9 + [0] * 5
