"""`grader new --from` takes over projects as courses ordinarily lay them out."""

import json

import pytest
from harness import Course, grader, write

pytestmark = pytest.mark.slow


def drafted(folder, files):
    """The course that `new` makes of these files, and what the command printed."""
    done = grader("new", "task", "--from", write(folder / "source", files), cwd=folder)
    return Course.existing(folder), done.stdout


@pytest.mark.parametrize("copied", ["*", "halves.py"])
def test_an_autograder_that_copies_loose_files_into_a_folder(tmp_path, copied):
    tests = """
        import unittest
        from gradescope_utils.autograder_utils.decorators import weight
        from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
        from solution.halves import half

        class Halves(unittest.TestCase):
            @weight(3)
            def test_half(self):
                self.assertEqual(half(9), 4)
    """
    files = {
        "run_autograder": f"cp /autograder/submission/{copied} /autograder/source/solution/",
        "solution/halves.py": "def half(n): return n // 2",
        "tests/test_halves.py": tests,
    }
    course, _ = drafted(tmp_path, files)
    assert course.grade({"halves.py": "def half(n): return n >> 1"}).score == 3
    assert course.grade({"halves.py": "def half(n): return n / 2"}).score == 0
