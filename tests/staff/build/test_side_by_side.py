"""Recording checks in several processes gives what recording them in one process gives."""

import subprocess
import sys

import pytest
from harness import Course

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs fork")]

SPEC = """
title: T
submit: [task.py]
checks:
  - {name: first, points: 1, call: half(3)}
  - {name: drawn, points: 1, cases: 9, given: {n: integers()}, call: half(n)}
  - {name: transcript, points: 1, examples: ">>> half(4)\\n2.0"}
"""
MISTAKES = """\
  - {name: fails, points: 1, call: half(None)}
  - {name: asks, points: 1, call: pop(xs), given: {xs: "just([1, 2])"}}
  - {name: misspelt, points: 1, call: halv(1)}
  - {name: uncalled, points: 1, call: half}
"""
REFERENCE = "def half(n): return n / 2\ndef pop(xs): return xs.pop()\n"
# Prints how many checks went to workers, and then the suite or its mistakes.
BUILD = """
import sys
from grader.model.errors import Mistake
from grader.runtime.sandbox import best_method, open_sandbox
from grader.staff.build import builder, side_by_side
from grader.staff.spec.course import Assignment

def counting(work, tasks, *rest, real=side_by_side.parallel_map):
    for task, answer in real(work, tasks, *rest):
        spread.append(not isinstance(answer, side_by_side.Fault))
        yield task, answer

spread = []
vars(side_by_side).update(
    _SLOW_SECONDS=float(sys.argv[1]), core_count=lambda: 2, parallel_map=counting
)
try:
    made = builder.build(Assignment.find("task"), open_sandbox(best_method())).dumps()
except Mistake as mistake:
    made = f"{[type(each).__name__ for each in mistake.all()]} {mistake}"
print(sum(spread), made)
"""


def build(folder, spec, slow_seconds):
    Course(folder, spec, REFERENCE)
    command = [sys.executable, "-c", BUILD, slow_seconds]
    return subprocess.check_output(command, cwd=folder, text=True).split(" ", 1)


def test_the_suite_and_the_lock_are_the_same(tmp_path):
    alone, spread = (build(tmp_path / seconds, SPEC, seconds) for seconds in ("inf", "0"))
    assert (alone[0], spread[0]) == ("0", "2") and alone[1] == spread[1]
    first, second = (path.read_bytes() for path in tmp_path.glob("*/assignments/task/cases.lock"))
    assert first == second


def test_the_mistakes_are_the_same(tmp_path):
    alone, spread = (build(tmp_path / each, SPEC + MISTAKES, each) for each in ("inf", "0"))
    assert (alone[0], spread[0]) == ("0", "6") and alone[1] == spread[1]
    assert "['ReferenceFails', 'Question', 'ReferenceFails', 'Mistake']" in spread[1]
    assert "Correct the name in `call`." in spread[1] and "`call: half(...)`" in spread[1]
