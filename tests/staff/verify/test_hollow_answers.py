"""`grader verify` fails a generated check that passes an answer which does none of the work."""

import pytest
from harness import Course
from notebook_files import code, notebook

REFERENCE = """
LIMITS = {1: 10, 2: 20}
def ordered(xs): return sorted(xs)
def square(n): return n * n
def is_large(n): return n > 100
def banner(n): print("*" * min(n, 3))
def root(n):
    if n < 0:
        raise ValueError(n)
    return n ** 0.5
class Box:
    def __init__(self, n): self.n = n
    def is_empty(self): return self.n == 0
"""
LISTS = "given: {xs: 'lists(integers(0, 3), max_size=2)'}"
SMALL = "given: {n: 'integers(3, 9)'}"
# name: (the check's keys, the answer that passes it)
CHECKS = {
    "Only unchanged": (
        f"{LISTS}, call: ordered(xs), holds: 'True', unchanged: true",
        "an empty body",
    ),
    "Only sorted": (
        f"{LISTS}, call: ordered(xs), holds: result == sorted(result)",
        "code that always answers []",
    ),
    "Never large": (f"{SMALL}, call: is_large(n)", "code that always answers False"),
    "Method": (f"{SMALL}, call: Box(n).is_empty()", "code that always answers False"),
    "Bound": (
        f"{SMALL}, call: square(n), holds: n <= result < 12 * n - 25",
        "code that always gives the reference's answer for n=3",
    ),
    "Bound in the call": (
        f"{SMALL}, call: square(n) > 8 * n - 20",
        "code that always gives the reference's answer for n=9",
    ),
    "Same banner": (
        f"{SMALL}, call: banner(n), prints: true",
        "code that always gives the reference's answer for n=3",
    ),
    "Inside the sandbox": (
        f"{SMALL}, call: 'agrees(square, n)'",
        "an object that is equal to everything",
    ),
    "Silent program": ("program: show.py, runs: [{args: [0]}]", "an empty program"),
    "Constant program": (
        "program: show.py, runs: [{args: [1]}, {args: [2]}]",
        "a program that always does the same",
    ),
    "Squares": (f"{SMALL}, call: square(n)", None),
    "One input": ("call: square(3)", None),
    "Only raises": ("given: {n: 'integers(-5, -1)'}, call: root(n), raises: ValueError", None),
    "No function": ("given: {n: 'integers(1, 2)'}, call: 'LIMITS[n]'", None),
    "One run": ("program: show.py, runs: [{args: [1]}]", None),
    "Two runs": ("program: show.py, runs: [{args: [1]}, {args: [0]}]", None),
    "Dismissed": (f"{SMALL}, call: is_large(n)", None),
}
DISMISSED = """
dismissed:
  - {check: Dismissed, reason: Another check has the large numbers.}
  - {check: Squares, reason: It was weak once.}
"""


@pytest.fixture(scope="module")
def step(tmp_path_factory):
    spec = "title: Weak\nsubmit: [task.py, show.py]\nchecks:\n"
    for name, (keys, _) in CHECKS.items():
        spec += f"  - {{name: {name}, points: 1, {keys}}}\n"
    spec += f"  - {{name: No points, points: 0, gate: true, {SMALL}, call: is_large(n)}}\n"
    reference = {"task.py": REFERENCE, "show.py": "import sys\nif sys.argv[1] != '0': print('On')"}
    staff = {"verify.yaml": DISMISSED, "drivers.py": "def agrees(f, n): return [n * n].count(f(n))"}
    course = Course(tmp_path_factory.mktemp("course"), spec, reference, staff)
    text = course.run("verify", "--quick", status=1).stdout
    return text.partition("FAIL No generated check")[2].partition("The checks run all")[0]


def test_just_the_weak_checks_are_named_with_the_answer_that_passes(step):
    found = [line.strip() for line in step.splitlines() if "gives full marks" in line]
    assert found == [
        f'"{name}" gives full marks to {answer}.' for name, (_, answer) in CHECKS.items() if answer
    ]


def test_a_dismissal_is_counted_and_a_stale_one_is_reported(step):
    assert "(17 tried, 1 dismissed)" in step
    assert "verify.yaml:3: No hollow answer passes this check" in step


@pytest.mark.slow
def test_a_check_at_a_cell_of_a_notebook_meets_hollow_answers(tmp_path):
    spec = "title: Cells\nsubmit: [task.ipynb]\nchecks:\n"
    for name, cell, call in (("Tag", "a", "f"), ("Strict", "b", "g"), ("Call", "c", "f")):
        spec += f"  - {{name: {name}, points: 1, cell: {cell}, {SMALL}, call: {call}(n)}}\n"
    cells = notebook(
        code("def f(n): return n > 100", tags=["a"]),
        code("def g(n): return n * n", tags=["b"]),
        code("def f(n): return n < 100\nimport selfcheck; selfcheck.check('c')\nf = g"),
    )
    text = Course(tmp_path, spec, {"task.ipynb": cells}).run("verify", "--quick", status=1).stdout
    assert [line.strip() for line in text.splitlines() if "gives full marks" in line] == [
        '"Tag" gives full marks to code that always answers False.',
        '"Call" gives full marks to code that always answers True.',
    ]
