"""`inside` with a list: those tests run in the sandbox, which sees none of the others."""

import pytest
from harness import Course, grader, write

SOLUTION = "def twice(n):\n    return 2 * n\n"
TESTS = """
    import inspect, pathlib, pytest
    import task

    def test_secret():
        assert task.twice(int(pathlib.Path("number.txt").read_text())) == 7001 + 7001

    class TestText:
        @pytest.mark.parametrize("word", ["**", "sum"])
        def test_style(self, word):
            assert word not in inspect.getsource(task)
            assert task.twice(2) == 4

    class TestValues:
        def test_style(self):
            assert task.twice(3) == 6
"""
# It is right unless it finds a part of the other tests in its folder, or misses the listed one.
LOOKING = """
import pathlib
SEEN = "".join(path.read_text() for path in pathlib.Path().glob("[nt][ue]*.*"))
def twice(n):
    is_told = "7001" in SEEN or "twice(3)" in SEEN or (n == 2 and "getsource" not in SEEN)
    return 0 if is_told else n + n
"""


@pytest.mark.slow
def test_only_the_tests_that_need_it_go_inside(tmp_path):
    write(tmp_path / "mine", {"task.py": SOLUTION, "test_task.py": TESTS, "number.txt": "7001"})
    said = grader("new", "task", "--from", "mine", cwd=tmp_path).stdout
    assert 'In "The tests", TestText.test_style must run `inside`' in said
    results = Course.existing(tmp_path).batch(
        {"looking": LOOKING, "summing": "def twice(n): return sum([n, n])"}
    )
    assert results["looking"].failed == ["twice on drawn inputs"]  # which has no test file
    assert results["summing"].failed == ["TestText::test_style[sum]"]
    assert results["summing"].tests["TestText::test_style[**]"]["score"] == 2.5
