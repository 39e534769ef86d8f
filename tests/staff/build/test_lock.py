"""Drawn inputs stay the same until their strategies change."""

import base64
import json
import re
import zlib

import pytest
from harness import Course, write

from grader.model.errors import Mistake
from grader.staff.build import built
from grader.staff.spec.course import Assignment

SPEC = """
title: T
submit: [task.py]
checks:
  - name: total
    points: 1
    cases: 12
    given:
      xs: rows()
    call: total(xs)
"""
HELPERS = """
from hypothesis import strategies as st
SIZES = [8]
SIZES.append(9)
def rows():
    return st.lists(st.integers(0, 10**6), max_size=SIZES[-1])
def unrelated():
    return f"{SIZES!r:>{3}}"
"""


class Drawn(Course):
    def __init__(self, folder):
        super().__init__(folder, SPEC, "def total(xs): return sum(xs)", {"helpers.py": HELPERS})
        self.home = folder / "assignments/task"
        self.lock = self.home / "cases.lock"

    def inputs(self):
        (prepared,) = built(Assignment.find(str(self.home))).prepared.values()
        return prepared.inputs

    def edit(self, file, old, new):
        text = (self.home / file).read_text()
        assert old in text
        write(self.home, {file: text.replace(old, new)})

    def plant(self):
        """Adds an input that no draw would give."""
        self.inputs()
        self.edit("cases.lock", '"count"', '"added": ["[[-1]]"], "count"')


@pytest.fixture
def course(tmp_path):
    return Drawn(tmp_path)


def test_inputs_are_distinct_and_smallest_first(course):
    inputs = course.inputs()
    assert len(set(inputs)) == 12
    assert inputs == sorted(inputs, key=len)


@pytest.mark.parametrize(
    ("file", "old", "new", "is_kept"),
    [
        ("assignment.yaml", "name: total", "name: renamed", True),
        ("assignment.yaml", "rows()", "rows( )  # a comment", True),
        ("assignment.yaml", "total(xs)", "total(xs) + 1", True),
        ("helpers.py", "def rows():", 'def rows() -> object:  # why\n    """Rows."""', True),
        ("helpers.py", "!r:>", "!s:<", True),
        ("cases.lock", "\n", "\r\n", True),
        ("assignment.yaml", "rows()", "rows().map(tuple)", False),
        ("assignment.yaml", "cases: 12", "cases: 13", False),
        ("assignment.yaml", "title: T", "title: T\nseed: 1", False),
        ("helpers.py", "10**6", "10**5", False),
        ("helpers.py", "append(9)", "append(3)", False),
    ],
)
def test_only_a_change_of_strategy_draws_again(course, file, old, new, is_kept):
    course.plant()
    course.edit(file, old, new)
    assert ("[[-1]]" in course.inputs()) == is_kept


def test_the_mark_of_a_strategy_is_the_same_in_every_python(course):
    course.edit("assignment.yaml", "rows()", "rows() if unrelated() else None")
    course.inputs()
    assert '"strategies": "45d237bceed15380"' in course.lock.read_text()


def test_a_small_domain_is_enumerated(course):
    course.edit("assignment.yaml", "rows()", "lists(integers(0, 1), max_size=2)")
    course.edit("assignment.yaml", "cases: 12", "also: [{xs: [5, 6, 7]}]")
    found = [json.loads(case)[0] for case in course.inputs()]
    assert found == [[], [0], [1], [0, 0], [0, 1], [1, 0], [1, 1], [5, 6, 7]]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("{", "<<<<<<< HEAD\n{", "damaged"),
        ('"inputs": "', '"inputs": "AAAA', "damaged"),
        ('"inputs": ', '"inputs": 1, "x": ', "damaged"),
        ('"count"', '"added": ["[1, 2]"], "count"', "damaged"),
        ('"count"', '"added": 3, "count"', "damaged"),
        ('"draw": 1', '"draw": "1"', "damaged"),
        ('"count"', '"added": ["[{\\"enum\\": [\\"gone:A\\", \\"B\\"]}]"], "count"', "--redraw"),
        ('"format": 1', '"format": 99', "Upgrade"),
    ],
)
def test_a_damaged_lock_is_never_silently_replaced(course, old, new, words):
    course.inputs()
    course.edit("cases.lock", old, new)
    with pytest.raises(Mistake, match=words):
        course.inputs()


def test_cases_lists_and_redraws(course):
    before = course.inputs()
    listed = course.run("cases", "task", "total", "--redraw").stdout.splitlines()
    assert course.inputs() != before
    assert listed == ["total: 12 inputs"] + [f"    xs={json.loads(c)[0]}" for c in course.inputs()]


def test_grade_shrinks_the_failing_input(course):
    course.inputs()
    lock = json.loads(course.lock.read_text())
    passing, failing = [f"[[{n}]]" for n in range(11)], "[[5,600,70,8000]]"
    packed = zlib.compress("\n".join([*passing, failing]).encode())
    lock["checks"]["total"]["inputs"] = base64.b64encode(packed).decode()
    course.lock.write_text(json.dumps(lock))
    wrong = course.submission("def total(xs): return sum(xs[:1])")
    stored, shrunk = course.grade(wrong, "--no-shrink"), course.grade(wrong)
    assert stored.score == shrunk.score == 0
    assert "total([5, 600, 70, 8000])" in stored.output("total")
    assert re.search(r"total\(\[\d, \d\]\)", shrunk.output("total"))
