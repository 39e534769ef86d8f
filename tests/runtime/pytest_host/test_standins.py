"""Ordinary test files, run on the trusted side against stand-ins."""

import re

import pytest
from harness import REPOSITORY, Course

DATA = REPOSITORY / "tests/data/standins"
REFERENCE = {path.name: path.read_bytes() for path in (DATA / "reference").glob("*.py")}
FEATURES = (DATA / "staff/test_features.py").read_text()
SPEC = """
title: Stand-ins
submit: [task.py]
provided: [nodes.py]
checks:
  - name: Features
    points: 10
    pytest: test_features.py
"""
# One small mistake for each feature.
MISTAKES = {
    "return self.items.pop()": "return self.items.pop(0)",
    "n * 2": "n * n",
    'raise Empty("stack")': "raise IndexError",
    "json.loads(text)": "None",
    "/ len(numbers)": "/ len(numbers) + 0.001",
    "Hello, {name}!": "Hello {name}",
    ".upper()": ".lower()",
    '"Age? ")) + 1': '"Age? "))',
    "    return Stack()\n": "    return []\n",
    "return len(self.items)": "return 2",
    "self.items[index]": "self.items[::-1][index]",
    "iter(self.items[::-1])": "iter(self.items)",
    "return item in self.items": "return True",
    "self.items + other.items": "other.items + self.items",
    "yield n * n": "yield n",
    "items.sort()": "items = sorted(items)",
    "is None else items": "is None else list(items)",
    "    return previous": "    return Node(previous.value, previous.next)",
    "last.next = head": "last.next = Node(head.value)",
    "function(function(value))": "function(value)",
    "n + m": "n - m",
    "    return sum(numbers)\n": "    return max(numbers)\n",
    "Pair(min(numbers), max(numbers))": "Pair(max(numbers), min(numbers))",
    "Counter(words)": "Counter(set(words))",
    "return Colour.BLUE if": "return colour if",
    "p.x + 1": "p.x",
    "self.side**2": "self.side",
    "min(n, LIMIT)": "min(n, 10)",
}
NAMES = re.findall(r"def (test_\w+)", FEATURES)


def _wrong():
    source = REFERENCE["task.py"].decode()
    for right, wrong in MISTAKES.items():
        assert source.count(right) == 1, right
        source = source.replace(right, wrong)
    return source


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("c"), SPEC, REFERENCE, {"test_features.py": FEATURES})


@pytest.fixture(scope="module")
def graded(course):
    renamed = REFERENCE["task.py"].replace(b"previous", b"before")
    return course.batch({"right": renamed, "wrong": _wrong()})


def _test(results, name):
    (found,) = [test for key, test in results.tests.items() if re.search(rf"\b{name}\b", key)]
    return found


@pytest.mark.parametrize("name", NAMES)
def test_each_feature_tells_right_from_wrong(graded, name):
    assert _test(graded["right"], name)["status"] == "passed"
    assert _test(graded["wrong"], name)["status"] == "failed"


def test_shares_add_up_exactly(graded):
    assert (graded["right"].score, graded["wrong"].score) == (10, 0)


def test_a_failure_shows_the_tests_line_and_the_students_own(graded):
    assert "assert stack.pop() == 3" in graded["wrong"].output("test_fixture")
    assert "assert 1 == 3" in graded["wrong"].output("test_fixture")
    raised = graded["wrong"].output("test_raises")
    assert "raised IndexError" in raised
    assert "task.py, line" in raised
    assert not any("grader/" in test["output"] for test in graded["wrong"]["tests"])


def test_given_is_seeded(course, graded):
    assert course.grade(_wrong()).output("test_given") == graded["wrong"].output("test_given")


@pytest.mark.parametrize("method", ["chroot", "none"])
def test_the_other_sandboxes_agree(course, method, require_sandbox):
    require_sandbox(method)
    results = course.grade(REFERENCE["task.py"], "--unconfined", env={"GRADER_SANDBOX": method})
    assert results.failed == []
