"""What a failed test shows, what a kept host forgets, and what reaches the leaderboard."""

import pytest
from harness import Course

SPEC = """
title: Reports
submit: [task.py]
checks:
  - {name: Outside, points: 6, pytest: test_outside.py, timeout: 0.5}
  - {name: Inside, points: 1, pytest: test_inside.py, inside: true}
  - {name: Length, leaderboard: len(shout("abc ")), order: asc}
"""
REFERENCE = """
def shout(text): return text.upper() + "!"
def double(n): return 2 * n
def tidy(items): items.clear(); return 0
class Stack:
    def __init__(self, room): self.items = []
    def push(self, item): self.items.append(item)
    def pop(self): return self.items.pop()
class Switch:
    def step(self, text):
        self.step = lambda text: text + "b"
        return text + "a"
"""
WRONG = """
def shout(text): return text.upper().strip() + "!"
def double(n): return n * n
def tidy(items): items.clear(); return 1
Stack.pop = lambda self: self.items.pop(0)
"""
OUTSIDE = """
import unittest
from pathlib import Path
from gradescope_utils.autograder_utils.decorators import leaderboard
import task
from task import Stack, double, shout

class Tests(unittest.TestCase):
    def test_lines(self):
        text = "yo "
        self.assertEqual(
            shout(text), "YO !"
        )
    def test_many(self):
        for n in (0, 3, 2):
            with self.subTest(n=n):
                self.assertEqual(double(n), 2 * n)
    @leaderboard("Doubled", "asc")
    def test_board(self, set_leaderboard_value=None): set_leaderboard_value(double(5))

def test_changed(): assert task.tidy([3, 1]) == 0

def test_object():
    stack, other = Stack(5), Stack(6)
    for n in (1, 2): stack.push(n)
    other.push(9)
    assert stack.pop() == 2

def test_order_of_lookup():
    switch = task.Switch()
    assert switch.step(switch.step("")) == "aa"

def test_nothing_is_left():
    assert not hasattr(unittest.TestCase, "seen") and not Path("left.txt").exists()
    word = shout("a")
    unittest.TestCase.seen = word
    if word == "LEAVE": Path("left.txt").write_text(word)
"""
INSIDE = """
import os, unittest
from task import double
class Tests(unittest.TestCase):
    def test_inside(self):
        for n in (0, 3, 2):
            with self.subTest(size=n):
                self.assertEqual(
                    double(n), 2 * n
                )
def test_files(): print(sorted(os.listdir())); assert double(1) == 2
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    staff = {"test_outside.py": OUTSIDE, "test_inside.py": INSIDE, "unused.py": "secret = 1"}
    course = Course(tmp_path_factory.mktemp("course"), SPEC, REFERENCE, staff)
    submissions = {
        "a_wrong": REFERENCE + WRONG,
        "b_leaves": REFERENCE + "def shout(text): return 'LEAVE'",
        "c_right": REFERENCE + "other = 1",
    }
    return course.batch(submissions, "-j", "1")


def test_a_failure_shows_the_call_and_the_whole_assertion(graded):
    output = graded["a_wrong"].output("Tests::test_lines")
    assert "Call:     shout('yo ')\nTest:     self.assertEqual(\n" in output
    assert 'shout(text), "YO !"' in output
    assert "Call:     tidy([3, 1])\n" in graded["a_wrong"].output("test_changed")


def test_a_failure_shows_the_calls_that_led_to_an_object(graded):
    lines = graded["a_wrong"].output("test_object").splitlines()
    calls = ["stack = Stack(5)", "stack.push(1)", "stack.push(2)", "stack.pop()"]
    assert [line[10:] for line in lines[1:6]] == [*calls, "assert stack.pop() == 2"]


def test_a_failed_subtest_is_named(graded):
    for test, name in (("test_many", "n"), ("test_inside", "size")):
        output = graded["a_wrong"].output(f"Tests::{test}")
        assert "Call:     double(3)\n" in output
        assert f"Subtest:  ({name}=3)\n" in output


def test_a_submission_finds_nothing_of_the_one_before(graded):
    assert (graded["c_right"].score, graded["c_right"].failed) == (7, [])
    assert "test_nothing_is_left" not in graded["b_leaves"].failed


def test_only_the_files_that_a_test_needs_go_inside(graded):
    output = graded["a_wrong"].output("test_files")
    assert "test_inside.py" in output
    assert "unused.py" not in output
    assert "test_outside.py" not in output


def test_values_reach_the_leaderboard(graded):
    for name, doubled, length in (("a_wrong", 25, 4), ("c_right", 10, 5)):
        assert graded[name]["leaderboard"] == [
            {"name": "Doubled", "value": doubled, "order": "asc"},
            {"name": "Length", "value": length, "order": "asc"},
        ]


HANGING = """
import pytest, task
@pytest.mark.parametrize("n", range(6))
def test(n): assert task.start(n < 5) + n == n
"""
# The time at which it began tells one hang from another.
SLOW = """
import time
def start(is_slow):
    if is_slow:
        print(time.monotonic_ns())
        sum(1 for _ in range(10**8))
    return 0
"""


@pytest.mark.slow
def test_the_same_hang_is_waited_for_once(tmp_path):
    spec = """
    title: Hangs
    submit: [task.py]
    checks:
      - {name: Tests, points: 6, pytest: test_task.py, timeout: 0.2}
    """
    course = Course(tmp_path, spec, "def start(_): return 0", {"test_task.py": HANGING})
    results = course.grade(SLOW)
    assert results.score == 1
    assert len({results.output(name).split("Printed:")[1] for name in results.failed}) == 1
