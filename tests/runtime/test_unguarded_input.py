"""A module that asks for input when it is imported keeps the functions above that line."""

import pytest
from harness import Course

SPEC = """
title: Unguarded
submit: [task.py]
requires: [triple(n)]
checks:
  - {name: call, points: 1, call: triple(4)}
  - {name: tests, points: 1, pytest: test_task.py}
"""
TESTS = "from task import triple\ndef test_triple(): assert triple(5) == 15"
TRIPLE = "def triple(n):\n    return n * 3\n"
ASKS = "print(triple(int(input('Number: '))))\n"
RIGHT = {
    "asks": TRIPLE + ASKS,
    "reads_stdin": TRIPLE + "import sys\nlines = sys.stdin.readlines()",
    "exits": TRIPLE + "try: input()\nexcept EOFError: raise SystemExit(1)",
    "asks_again": TRIPLE + "for _ in range(10**8):\n    try: input()\n    except: print('Again')",
    "in_a_package": {"task.py": "from own.tools import triple", "own/tools.py": TRIPLE + ASKS},
}
WRONG = {
    "wrong": TRIPLE.replace("*", "+") + ASKS,
    "asks_first": "input()\n" + TRIPLE,
    "asks_between": "def other(): pass\ninput()\n" + TRIPLE,
    "crashes": {"task.py": "from tools import triple\n1 / 0", "tools.py": TRIPLE + ASKS},
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    reference = f"{TRIPLE}def main():\n    {ASKS}main()\n"
    course = Course(tmp_path_factory.mktemp("course"), SPEC, reference, {"test_task.py": TESTS})
    return course.batch(RIGHT | WRONG)


@pytest.mark.parametrize("name", RIGHT)
def test_the_functions_above_are_checked(graded, name):
    assert graded[name].score == 2


@pytest.mark.parametrize("name", WRONG)
def test_nothing_else_is_forgiven(graded, name):
    assert graded[name].score == 0


def test_a_function_below_the_input_is_explained(graded):
    assert "before it defines `triple`" in graded["asks_between"].output("call")
    assert '__name__ == "__main__"' in graded["asks_between"].output("call")
