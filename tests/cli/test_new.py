"""The examples of `grader new --like`, and the manual's recipes, work as they are."""

import re

import pytest
from harness import REPOSITORY, Course, grader

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["program", "class", "turtle"])
def test_an_example_verifies(tmp_path, kind):
    grader("new", "task", "--like", kind, cwd=tmp_path)
    assert "Verified" in grader("verify", "--quick", cwd=tmp_path).stdout


REFERENCE = {
    "task.py": '''
        """Answers to the recipes."""
        import itertools


        def merge_sort(items):
            """Sort."""
            if len(items) < 2:
                return list(items)
            left, right = merge_sort(items[::2]), merge_sort(items[1::2])
            merged = []
            while left and right:
                merged.append((left if left[-1] > right[-1] else right).pop())
            return left + right + merged[::-1]


        def triangle(n):
            """Draw."""
            for row in range(n):
                print("*" * row)


        def pair_with_sum(items, total):
            """Find."""
            return next(p for p in itertools.combinations(items, 2) if sum(p) == total)


        def squares():
            """Count."""
            return (n * n for n in itertools.count())


        class Stack(list):
            push = list.append
    ''',
    "total.py": """
        import pathlib
        import sys

        numbers = pathlib.Path(sys.argv[1]).read_text().split()
        pathlib.Path(sys.argv[2]).write_text(f"Total {sum(map(int, numbers))}")
    """,
    "guess.py": """
        import random

        secret = random.randint(1, 4)
        while int(input("Guess: ")) != secret:
            print("No")
        print("Yes")
    """,
}
STAFF = {
    "test_edges.py": "import task\ndef test_empty(): assert task.merge_sort([]) == []",
    "helpers.py": """
        def bisecting(program):
            assert any("Yes" in program.type(str(n)) for n in range(1, 5))
    """,
}


def test_the_recipes_build_and_pass(tmp_path):
    recipes = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/recipes.md").read_text(), re.S)
    spec = "title: T\nsubmit: [task.py, total.py, guess.py]\nchecks:\n" + "".join(recipes)
    results = Course(tmp_path, spec, REFERENCE, STAFF).grade(tmp_path / "reference/task")
    assert (len(results.tests), results.failed) == (12, [])
