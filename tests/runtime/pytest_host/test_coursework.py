"""Test files as courses write them, on right answers of two styles and on wrong ones."""

import re

import pytest
from harness import REPOSITORY, Course
from plain_pytest import plain_report

DATA = REPOSITORY / "tests/data/coursework"
SPEC = """
title: Coursework
submit: [task.py, script.py, shapes/]
provided: [nodes.py]
checks:
  - name: Tests
    points: 10
    pytest: unit/test_coursework.py
"""


def _files(name):
    folder = DATA / name
    return {p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*.py")}


REFERENCE, STAFF = _files("reference"), _files("staff")
OTHER = {**REFERENCE, **_files("other")}
NAMES = re.findall(r"def (test_\w+)", STAFF["unit/test_coursework.py"])
# Added to the reference. An empty one is for a test that an earlier mistake, or flat.py, fails.
MISTAKES = {
    "test_text_result": "class Yes:\n    def startswith(*_): return True\n"
    "def greeting(_): return Yes()",
    "test_list_result": "class L(list):\n    def count(*_): return 1\n"
    "    def __radd__(*_): return [9, 0, 2]\ndef evens(_): return L()",
    "test_subtest": "import unittest\ndef depth(n): raise unittest.case._ShouldStop",
    "test_recursion_limit": "",
    "test_unequal_to_other_types": "Money.__eq__ = lambda a, b: a.cents == b.cents",
    "test_unordered_with_other_types": "Money.__lt__ = lambda a, b: "
    "a.cents < getattr(b, 'cents', b)",
    "test_class_attributes": "del Square.sides",
    "test_docstrings": "Money.__doc__ = None",
    "test_signature": "def withdraw(balance, amount, fee=0): raise KeyError(amount)",
    "test_exception_type": "",
    "test_provided_exception": "",
    "test_own_methods": "del Money.__repr__",
    "test_mock_as_a_function": "",
    "test_deadline_is_overruled": "",
    "test_membership": "Bag.__contains__ = lambda *_: True",
    "test_dir": "import heapq",
    "test_context_manager": "ignoring.__exit__ = lambda *_: True",
    "test_decorator": "def twice(function): return lambda: function()",
    "test_generator_result": "def odds(limit): return iter(range(1, limit, 2))",
    "test_view_result": "def names(table): return list(table)",
    "test_array_changed_in_place": "def scale(matrix): return (matrix * 2).T",
    "test_async": "def fetch(n): return n + 1",
    "test_star_import": "",
}
WRONG = {
    **REFERENCE,
    "task.py": "\n".join([REFERENCE["task.py"], *MISTAKES.values()]),
    "shapes/flat.py": "class math:\n    pi = 0\ndef circle(_): return 0\n"
    "math.isclose = lambda *_: True",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"), SPEC, REFERENCE, STAFF)
    return course.batch({"other": OTHER, "wrong": WRONG})


def test_plain_pytest_accepts_the_other_answer(tmp_path):
    report = plain_report(tmp_path, {**OTHER, **STAFF}, "unit", "-k", "not deadline")
    assert f"{len(NAMES) - 1} passed" in report


def test_an_answer_in_another_style_passes(graded):
    other = graded["other"]
    assert {name: other.output(name) for name in other.failed} == {}
    assert len(other.tests) == len(NAMES)


def test_each_mistake_fails_its_own_tests(graded):
    assert {name.rpartition("::")[2] for name in graded["wrong"].failed} == set(MISTAKES)


def test_the_expected_exception_is_named(graded):
    output = graded["wrong"].output("test_exception_type")
    assert "raised KeyError" in output
    assert "The test expects ValueError to be raised here." in output


@pytest.mark.parametrize(
    ("test", "why"),
    [
        ("monkeypatch.setattr('heapq.heapify', None); task.depth(1)", "can't patch heapq.heapify"),
        ("monkeypatch.setattr(nodes.Shape, '__init__', None); task.depth(1)", "patch nodes.Shape"),
        ("task.depth(1); assert nodes.Shape.made == 0", "uses Shape.made"),
        ("task.first(collections.namedtuple('Pair', 'a b')(1, 2))", "is a Pair, but only plain"),
    ],
)
def test_what_only_other_answers_would_notice_is_refused(tmp_path, test, why):
    text = f"import collections, nodes, task\ndef test(monkeypatch): {test}"
    staff = {"unit/test_coursework.py": text}
    assert why in Course(tmp_path, SPEC, REFERENCE, staff).refusal()
