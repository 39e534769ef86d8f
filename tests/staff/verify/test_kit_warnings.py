"""`kit` and `verify` say when a kit would not help students."""

import pytest
from harness import Course

from grader.staff import template

SPEC = "title: T\nsubmit: [task.py]\nchecks:\n  - {name: c, points: 1, call: f(1)}\n"


@pytest.mark.parametrize("kind", template.kinds())
def test_each_examples_handout_is_known_until_it_is_edited(kind):
    handout = template.example_files(kind, "lab-1", "lab_1")["assignments/lab-1/README.md"]
    assert template.is_example_handout(handout.replace(b"\n", b"\r\n"))
    assert not template.is_example_handout(handout + b"Then sort the result.")


@pytest.mark.slow
def test_kit_and_verify_warn_of_no_checks_and_of_the_examples_handout(tmp_path):
    handout = template.example_files("function", "task", "task")["assignments/task/README.md"]
    course = Course(tmp_path, SPEC, "def f(n):\n    return n + 1\n", {"README.md": handout})
    for command in (["kit", "task", "-o", "kit"], ["verify", "task", "--quick"]):
        printed = course.run(*command, status=None).stdout
        assert "The kit has no checks" in printed
        assert "Add the line `visibility: visible`" in printed
        assert "README.md is still the example" in printed
