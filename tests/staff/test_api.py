"""The names that `import grader` gives, used as docs/reference/api.md shows them."""

import re
import subprocess
import sys

from harness import REPOSITORY


def python(code):
    done = subprocess.run([sys.executable, "-c", code], cwd=REPOSITORY, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_the_documented_example_runs():
    (example,) = re.findall(
        r"```python\n(.*?)```", (REPOSITORY / "docs/reference/api.md").read_text(), re.S
    )
    printed = python(example)
    assert printed.startswith("87.0 of 95.0\npath_length finds the shortest way\nThe result is not")


def test_the_names_are_loaded_on_use():
    code = (
        "import grader, sys; print('grader.staff' in sys.modules);"
        "print(all(getattr(grader, name) for name in grader.__all__))"
    )
    assert python(code).split() == ["False", "True"]
