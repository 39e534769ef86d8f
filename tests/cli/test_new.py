"""The examples of `grader new --like` work as they are."""

import pytest
from harness import grader

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["program", "class", "turtle"])
def test_an_example_verifies(tmp_path, kind):
    grader("new", "task", "--like", kind, cwd=tmp_path)
    assert "Verified" in grader("verify", "--quick", cwd=tmp_path).stdout
