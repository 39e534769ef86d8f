"""`grader accept` leaves out the drawn inputs on which a further right solution differs."""

import json

import pytest
from harness import Course

SPEC = """
title: Longest
submit: [task.py]
checks:
  - name: Longest
    points: 2
    cases: 60
    given: {words: 'lists(sampled_from(["a", "b", "cc", "dd"]), min_size=1, max_size=3)'}
    call: longest(words)
"""
FIRST = "def longest(words):\n    return max(words, key=len)\n"
LAST = '''# Ann Lee
"""By Ann Lee."""
__author__ = "Ann Lee"
def longest(words):
    """Ann Lee wrote this."""
    return max(reversed(words), key=len)
'''
ALSO_LAST = "def longest(words):\n    return sorted(words, key=len)[-1]\n"
WRONG = "def longest(words):\n    return words[0]\n"


def accept(course, files, *flags, status=0):
    return course.run("accept", "task", course.submission(files), *flags, status=status)


def stored(course):
    paths = (course.folder / "assignments/task").glob("accepted/*/*")
    return {str(path.relative_to(course.folder)): path.read_text() for path in paths}


@pytest.mark.slow
def test_another_valid_choice_passes_once_staff_have_confirmed_it(tmp_path):
    course = Course(tmp_path, SPEC, FIRST)
    shown = accept(course, LAST, status=1).stdout
    assert "differs on" in shown
    assert "  words=['" in shown
    assert not stored(course)

    accept(course, {"Ann Lee/task.py": LAST, "Ann Lee/README.md": "Ann Lee"}, "--yes")
    assert len(stored(course)) == 1
    assert "Ann" not in repr(stored(course))
    course.run("cases", "task", "--redraw")
    results = course.batch({"ann": LAST, "bo": ALSO_LAST, "cy": FIRST, "di": WRONG})
    assert [each.score for each in results.values()] == [2, 2, 2, 0]

    # An example that is added later contradicts the decision.
    example = """  - {name: Tie, points: 1, examples: ">>> longest(['a', 'b'])\\n'a'"}\n"""
    (tmp_path / "assignments/task/assignment.yaml").write_text(SPEC + example)
    said = course.run("verify", "task", "--quick", "-j", "1", status=1).stdout
    assert "FAIL Accepted solutions pass (1)" in said and "0/1  Tie" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("extra", "answer", "advice"),
    [
        ("", "def longest(words):\n    return len(words)\n", "loosen this check"),
        ("""    also: [{words: '["a", "b"]'}]\n""", LAST, "still fails"),
        ("  - {name: Mine, points: 1, pytest: test_it.py}\n", LAST, "test_tie"),
        ("", "def other(): pass\n", "still fails"),
    ],
)
def test_staff_are_told_what_to_loosen(tmp_path, extra, answer, advice):
    tests = "from task import longest\ndef test_tie():\n    assert longest(['a', 'b']) == 'a'\n"
    course = Course(tmp_path, SPEC + extra, FIRST, {"test_it.py": tests})
    assert advice in accept(course, answer, "--yes", status=2).stderr
    assert not stored(course)


@pytest.mark.slow
def test_a_series_ends_before_a_disputed_step(tmp_path):
    spec = """
    title: Stack
    submit: [task.py]
    checks:
      - name: Stack
        points: 1
        cases: 40
        visibility: visible
        given: {item: "integers(0, 9)"}
        object: Stack()
        steps: [it.push(item), it.pop()]
    """
    stack = """
    class Stack:
        def __init__(self): self.items = []
        def push(self, item): self.items.append(item)
        def pop(self): return {}
    """
    course = Course(tmp_path, spec, stack.format("self.items.pop()"))
    gentle = stack.format("self.items.pop() if self.items else None")
    assert "differs on" in accept(course, gentle, "--yes").stdout
    assert course.grade(gentle).score == 1
    queue = course.grade(stack.format("self.items.pop(0) if self.items else None"))
    assert queue.score == 0
    assert "IndexError" not in queue.printed


@pytest.mark.slow
def test_a_program_may_differ_on_some_runs(tmp_path):
    spec = """
    title: Sign
    submit: [task.py]
    checks:
      - {name: Sign, points: 1, program: task.py, given: {n: "integers(-3, 3)"}, stdin: "[n]"}
    """
    program = "print('up' if int(input()) {} else 'down')\n"
    course = Course(tmp_path, spec, program.format("> 0"))
    assert "1 of 7 inputs" in accept(course, program.format(">= 0"), "--yes").stdout
    results = course.batch({"ann": program.format("> -1"), "bo": program.format("> 1")})
    assert [each.score for each in results.values()] == [1, 0]


@pytest.mark.slow
def test_a_notebook_is_stored_without_its_name(tmp_path):
    def notebook(code):
        cell = {"cell_type": "code", "source": code, "metadata": {}, "outputs": []}
        return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})

    course = Course(
        tmp_path, SPEC.replace("task.py", "task.ipynb"), {"task.ipynb": notebook(FIRST)}
    )
    accept(course, {"Ann.ipynb": notebook(LAST)}, "--yes")
    assert "Ann" not in repr(stored(course))
    assert course.grade({"task.ipynb": notebook(ALSO_LAST)}).score == 2
