"""Bonuses and deductions, as gradescope-utils gives them."""

import csv

import pytest
from harness import Course

SPEC = """
title: Credit
submit: [task.py]
checks:
  - {name: Tests, points: 10, pytest: test_task.py}
"""
TESTS = """
import unittest
from gradescope_utils.autograder_utils.decorators import *
import task

class Tests(unittest.TestCase):
    @weight(val=1)
    @number(val=0)
    @visibility(val="after_published")
    @hide_errors(val="Try again")
    def test_plain(self): self.assertGreater(task.level(), 0)

    @partial_credit(weight=4)
    def test_part(self, set_score=None): set_score(4 * task.level())

    @partial_credit(0)
    def test_extra(self, set_score=None): set_score(task.level() - 1)

    @leaderboard(column_name="speed", sort_order="asc")
    def test_board(self, set_leaderboard_value=None): set_leaderboard_value(1)
"""


@pytest.mark.slow
def test_bonuses_and_deductions_reach_the_total(tmp_path):
    course = Course(tmp_path, SPEC, "def level(): return 1", {"test_task.py": TESTS})
    graded = course.batch({"more": "def level(): return 2", "less": "def level(): return -1"})
    more, less = graded["more"], graded["less"]
    assert sorted(test["score"] for test in more["tests"]) == [2, 2, 16]
    assert (more.score, more.failed) == (20, [])
    assert sorted(test["score"] for test in less["tests"]) == [-8, -4, 0]
    assert (less.score, len(less.failed)) == (-12, 3)
    assert less.output("Tests::test_plain") == "Try again"
    assert less.tests["Tests::test_plain"]["number"] == "0"
    with open(tmp_path / "out0/grades.csv", encoding="utf-8-sig") as sheet:
        rows = {row[0]: row for row in csv.reader(sheet)}
    assert "20" in rows["more"]
    assert "-12" in rows["less"]
