"""Patches, names and files: what a test relies on has to hold for every answer, or be refused."""

import zipfile

import pytest
from harness import Course

SPEC = """
title: Asked
submit: [task.py]
provided: [given.py]
checks:
  - {name: Tests, points: 1, pytest: test_task.py}
"""
REFERENCE = {"task.py": "def one(): return 1", "given.py": "LIMIT = 3"}
# The reference uses none of these, and so would pass.
PATCHES = {
    "patch statistics.median": "with mock.patch('statistics.median'): task.one()",
    "patch fractions.Fraction.__add__": "import fractions\n"
    "    fractions.Fraction.__add__ = None; task.one()",
    "patch given.LIMIT": "import given; given.LIMIT = 4\n"
    "    with pytest.raises(Exception): task.one()",
    "patch sys.modules['heapq']": "with mock.patch.dict(sys.modules, heapq=None): task.one()",
}


@pytest.mark.parametrize("deed", PATCHES)
def test_a_patch_that_would_not_reach_the_answer_is_refused(tmp_path, deed):
    tests = f"import sys, pytest, task\nfrom unittest import mock\ndef test():\n    {PATCHES[deed]}"
    refusal = Course(tmp_path, SPEC, REFERENCE, {"test_task.py": tests}).refusal()
    assert f"A test can't {deed} through stand-ins." in refusal


STARRED = """
from math import *
from task import *
def test_max(): assert max([1, 3, 2]) == 3
def test_sqrt(): assert sqrt(4) == 2
"""
OWN_BUILTINS = "def max(xs): return sorted(xs)[-1]\ndef sqrt(x): return x ** 0.5\n"


@pytest.mark.slow
def test_a_builtin_does_not_stand_in_for_missing_code(tmp_path):
    spec = """
    title: Asked
    submit: [task.py]
    requires: [max(xs), sqrt(x)]
    checks:
      - {name: Outside, points: 2, pytest: test_task.py}
      - {name: Inside, points: 2, pytest: test_task.py, inside: true}
    """
    course = Course(tmp_path, spec, OWN_BUILTINS, {"test_task.py": STARRED})
    results = course.grade("pass")
    assert (results.score, len(results["tests"])) == (0, 4)
    assert "task doesn't define `max`" in results["tests"][0]["output"]


FILES = """
title: Files
submit: [task.py]
checks:
  - {name: Open, points: 1, pytest: test_open.py, visibility: visible}
  - {name: Hidden, points: 1, pytest: test_hidden.py}
"""
STAFF = {
    "test_open.py": """
        import json, os, t, task
        def test_open():
            assert os.path.exists("marker.txt")
            assert task.size() >= t.load("open_cases.json")
    """,
    "t.py": "import json\ndef load(name): return json.load(open(name))",
    "open_cases.json": "1",
    "marker.txt": "",
    "cases.json": "secret",
    "hidden/open_cases.json": "secret",
    "solution/t.py": "# secret",
    "test_hidden.py": """
        import task
        def test_hidden(): assert open(f"hidden/size{task.size()}.txt").read() == "fine"
    """,
    "hidden/size1.txt": "fine",
    "hidden/size2.txt": "fine",
}


@pytest.mark.slow
def test_each_test_has_the_files_that_it_uses_and_the_kit_no_others(tmp_path):
    course = Course(tmp_path, FILES, "def size(): return 1", STAFF)
    assert course.grade("def size(): return 2").score == 2
    course.run("kit", "task", "-o", "kit")
    with zipfile.ZipFile(tmp_path / "kit/check.pyz") as checker:
        names = [name for name in checker.namelist() if name.startswith("assignment/")]
    assert {name.removeprefix("assignment/") for name in names} == {
        *("test_open.py", "t.py", "open_cases.json", "marker.txt")
    }
