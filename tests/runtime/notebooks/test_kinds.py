"""A notebook is a module to the other kinds of check too, and to `verify`."""

import pytest
from harness import Course
from notebook_files import code, notebook

SPEC = """
    title: Kinds
    submit: [hw.ipynb]
    requires: [Counter(), factorial(n)]
    checks:
      - name: object
        points: 1
        cases: 10
        object: Counter()
        steps: [it.add(n)]
        observe: [it.total]
        given: {n: 'integers(0, 9)'}
      - name: call
        points: 1
        cell: q2
        given: {n: 'integers(0, 9)'}
        call: factorial(n)
      - {name: inside, points: 1, pytest: test_hw.py, inside: true}
      - {name: recurses, points: 1, must_use: [recursion], within: [factorial]}
      - {name: style, points: 1, style: [E, F]}
"""
TESTS = {"test_hw.py": "from hw import factorial\ndef test_three():\n    assert factorial(3) == 6"}
COUNTER = """
    class Counter:
        def __init__(self):
            self.total = 0

        def add(self, n):
            self.total += n
"""
RECURSIVE = "def factorial(n):\n    return n * factorial(n - 1) if n else 1"
CELLS = ["%matplotlib inline", COUNTER, code(RECURSIVE, tags=["q2"])]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("kinds"), SPEC, {"hw.ipynb": notebook(*CELLS)}, TESTS)


@pytest.mark.slow
def test_each_kind_of_check(course):
    cells = {
        "right": ["Some notes of mine.", *CELLS, "import math\ndisplay(math.pi)", "1 / 0"],
        "flat": [COUNTER, "import math\n\n\ndef factorial(n):\n    return math.factorial(n)"],
        "untidy": [*CELLS, "x = 1\nimport os"],
        "wrong": [COUNTER.replace("+=", "="), RECURSIVE.replace("*", "+")],
    }
    results = course.batch({name: {"hw.ipynb": notebook(*cells[name])} for name in cells})
    assert results["right"].score == 5, results["right"]
    assert results["flat"].failed == ["recurses"]
    assert results["untidy"].failed == ["style"]
    assert "hw.ipynb, cell 4, line 2" in results["untidy"].output("style")
    assert results["wrong"].score == 2


@pytest.mark.slow
def test_verify_covers_and_mutates_the_cells(tmp_path):
    spec = """
        title: Verified
        submit: [hw.ipynb]
        requires: [sign(n)]
        checks:
          - {name: sign, points: 1, cell: q1, given: {n: 'integers(0, 9)'}, call: sign(n)}
    """
    sign = "def sign(n):\n    if n < 0:\n        return -1\n    return min(n, 1)"
    cells = ["import selfcheck", sign, "selfcheck.check('q1')"]
    course = Course(tmp_path, spec, {"hw.ipynb": notebook(*cells)})
    printed = course.run("verify", "task", status=1).stdout
    assert "hw.ipynb, cell 2, line 3" in printed, printed
    path = tmp_path / "assignments/task/assignment.yaml"
    path.write_text(path.read_text().replace("(0, 9)", "(-9, 9)"))
    course.run("cases", "task", status=None)
    course.run("verify", "task")
