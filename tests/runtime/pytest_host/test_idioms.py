"""Stand-ins agree with plain pytest on answers that are written unlike the reference."""

import re

import pytest
from harness import REPOSITORY, Course
from plain_pytest import plain_report

DATA = REPOSITORY / "tests/data/idioms"
SPEC = """
title: Idioms
submit: [task.py]
checks:
  - {name: Tests, points: 10, pytest: test_idioms.py}
"""
REFERENCE = (DATA / "reference/task.py").read_text()
OTHER = (DATA / "other/task.py").read_text()
STAFF = {"test_idioms.py": (DATA / "staff/test_idioms.py").read_text()}
NAMES = re.findall(r"def (test_\w+)", STAFF["test_idioms.py"])
MISTAKES = {
    "test_json_keeps_the_order": "def recent(keys): return Recent.fromkeys(keys, 0)",
    "test_object_that_equals_a_tuple": "Span.__eq__ = lambda *_: False",
    "test_object_that_equals_a_number": "Half.__float__ = lambda _: 9.0",
    "test_environment": "def setting(name): return None",
    "test_seed": "def roll(): return random.Random().randint(1, 10**9)",
    "test_lower_recursion_limit": "def add_up(n): return n and n + add_up(n - 1)",
    "test_many_copies": "Store.add = Store.keep",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"), SPEC, REFERENCE, STAFF)
    return course.batch({"other": OTHER, "wrong": "\n".join([OTHER, *MISTAKES.values()])})


def test_plain_pytest_accepts_the_other_answer(tmp_path):
    assert f"{len(NAMES)} passed" in plain_report(tmp_path, {"task.py": OTHER, **STAFF})


def test_the_other_answer_passes(graded):
    other = graded["other"]
    assert {name: other.output(name) for name in other.failed} == {}
    assert len(other.tests) == len(NAMES)


def test_each_mistake_fails_its_own_test(graded):
    assert set(graded["wrong"].failed) == set(MISTAKES)
