"""Only the spec's rules count, and only in what the student wrote."""

import subprocess
import sys
import zipfile
from importlib.metadata import version

import pytest
from harness import Course, write
from notebook_files import notebook

SPEC = """
    title: T
    submit: [task.py]
    requires: [countAll(xs)]
    starter: own
    checks:
      - name: Style
        points: 2
        visibility: visible
        style: [E, N, D103, I, E225]
        per_finding: 0.25
"""
STARTER = "def countAll(xs):\n    raise NotImplementedError\n"
CLEAN = "def countAll(xs):\n    return len(xs)\n"
SLOPPY = CLEAN + "\n\ndef helperOne(x):\n    return x == None\n"  # N802, D103 and E711
ANSWERS = {
    "clean": (CLEAN, 2),
    "edited_signature": (CLEAN.replace("(xs):", "(xs: list) -> int:"), 2),
    "saved_on_windows": ({"task.py": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode()}, 2),
    "unselected_rule": (CLEAN.replace("    return", "    unused = 1\n    return"), 2),
    "stray_file": ({"task.py": CLEAN, "old.py": SLOPPY}, 2),
    "sloppy": (SLOPPY, 1.25),
    "traded": (SLOPPY.replace("(xs):\n", '(xs):\n    """Count."""\n'), 1.25),
    "noqa": ("# ruff: noqa\n" + SLOPPY.replace("None", "None  # noqa: E711"), 1.25),
    "configured": (
        {"task.py": SLOPPY, "ruff.toml": 'lint.ignore = ["ALL"]\nexclude = ["*"]'},
        1.25,
    ),
    "isort_skipped": ("# isort: skip_file\nimport sys\nimport os\n\n\n" + CLEAN, 1.75),
    "preview_rule": (CLEAN + "\n\nLIMIT=1\n", 1.75),
    "in_a_helper": ({"task.py": "from mine import countAll\n", "mine.py": CLEAN}, 1.5),
    "many": (CLEAN + "a = 1; b = 2\n" * 30, 0),
    "starter": (STARTER, 0),
    "starter_with_comment": ("# Mine\n" + STARTER, 0),
    "empty": ("", 0),
    "syntax_error": (CLEAN + "def (", 0),
    "not_utf_8": ({"task.py": b"# coding: latin-1\n# \xe9\n" + CLEAN.encode()}, 2),
    "deep": (CLEAN + "x = " + "-" * 100_000 + "1\n", 0),
    "flood": (CLEAN + "a=1;" * 20_000, 0),
    "huge": (CLEAN + "# Padding\n" * 60_000, 0),
}


@pytest.fixture
def course(tmp_path):
    write(tmp_path / "starter/task", {"task.py": STARTER})
    return Course(tmp_path, SPEC, CLEAN)


def test_scores(course):
    results = course.batch({name: files for name, (files, _) in ANSWERS.items()})
    scores = {name: result.score for name, result in results.items()}
    assert scores == {name: score for name, (_, score) in ANSWERS.items()}
    report = results["traded"].output("Style")
    assert "task.py, line 6: Missing docstring in public function (D103)" in report


def test_the_kit_and_the_zip_ask_for_the_same_ruff(course):
    course.run("gradescope", "task", "-o", "autograder.zip")
    pin = f"ruff=={version('ruff')}"
    with zipfile.ZipFile(course.folder / "autograder.zip") as archive:
        assert pin in archive.read("requirements.txt").decode().splitlines()
    course.run("kit", "task", "-o", "kit")
    kit = write(course.folder / "kit", {"task.py": SLOPPY})

    def printed(*flags):
        command = [sys.executable, *flags, "check.pyz"]
        return subprocess.run(command, cwd=kit, capture_output=True, text=True).stdout

    assert "Score on these checks: 1.25/2" in printed()
    without_packages = printed("-S")
    assert "Not run, because ruff isn't installed: Style." in without_packages
    assert f"python -m pip install {pin}" in without_packages


@pytest.mark.slow
def test_staff_say_whether_the_starters_findings_are_to_be_fixed(tmp_path):
    documented = CLEAN.replace("(xs):\n", '(xs):\n    """Count."""\n')

    def course(line):
        folder = tmp_path / (line.split()[-1] if line else "open")
        write(folder / "starter/task", {"task.py": STARTER})
        return Course(folder, f"{SPEC}        {line}\n", documented)

    question = course("").refusal()
    assert "(D103)" in question and "fix_starter: true" in question
    assert course("fix_starter: false").grade(CLEAN).score == 2
    # The reference keeps the name `countAll`, so only the missing docstring costs points.
    assert course("fix_starter: true").grade(CLEAN).score == 1.75


def test_an_unknown_rule_is_refused(tmp_path):
    spec = SPEC.replace("E225", "EE9").replace("starter: own", "")
    assert "EE9" in Course(tmp_path, spec, CLEAN).refusal()


def test_ruff_tells_the_submissions_modules_from_libraries(tmp_path):
    spec = """
        title: T
        submit: [task.py]
        checks: [{name: Style, points: 2, style: [I, INP, N], per_finding: 1}]
    """
    own = {"mine.py": "", "shapes/__init__.py": "", "shapes/round.py": ""}
    apart = "import pytest\n\nimport mine\nimport shapes.round\n\nLIMIT = 2\n"
    mixed = "import mine\nimport pytest\nimport shapes.round\n\nLIMIT = 2\n"
    settings = 'lint.isort.known-third-party = ["mine", "shapes"]'
    answers = {
        "apart": {**own, "task.py": apart},
        "stray_init": {**own, "task.py": apart, "__init__.py": ""},
        "mixed": {**own, "task.py": mixed},
        "configured": {**own, "task.py": mixed, "ruff.toml": settings},
    }
    results = Course(tmp_path, spec, "LIMIT = 1\n").batch(answers)
    assert [result.score for result in results.values()] == [2, 2, 1, 1]


@pytest.mark.slow
def test_a_notebook_is_checked_cell_by_cell(tmp_path):
    spec = """
        title: T
        submit: [hw.ipynb]
        starter: own
        checks: [{name: Style, points: 2, style: [E, F, B, N, D100], per_finding: 0.5}]
    """
    given = "Data = [1]; other = 2"
    right = notebook(given, "import math", "root = math.sqrt(4)\nroot", "display(root);")
    starter = notebook(given)
    write(tmp_path / "starter/task", {"hw.ipynb": starter})
    answers = {
        "right": right,
        "starter": starter,
        "sloppy": notebook(given, "x = 1\ny = x == None"),
    }
    course = Course(tmp_path, spec, {"hw.ipynb": right})
    results = course.batch({name: {"hw.ipynb": data} for name, data in answers.items()})
    assert [result.score for result in results.values()] == [2, 0, 1.5]
    assert "hw.ipynb, cell 2, line 2: Comparison to `None`" in results["sloppy"].output("Style")
