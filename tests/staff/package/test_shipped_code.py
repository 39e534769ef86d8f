"""Which of the grader's own code a kit holds, and that it needs nothing installed."""

import subprocess
import sys
import zipfile

import pytest
from harness import REPOSITORY, Course

SPEC = """
    title: Small
    submit: [task.py]
    checks:
      - {name: One, points: 1, visibility: visible, call: f(1)}
"""
IMPORT_ALL = """
import importlib, sys
sys.path.insert(0, sys.argv[1])
for module in sys.argv[2:]:
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        print(module, error.name)
"""


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("shipped"), SPEC, "def f(x): return x")
    course.run("kit", "task", "-o", "kit")
    return course.folder / "kit/check.pyz"


def own_files(checker):
    with zipfile.ZipFile(checker) as archive:
        return {name for name in archive.namelist() if name.startswith("grader/")}


def test_a_kit_holds_all_code_but_the_staffs(checker):
    staff_side = (
        "grader/staff/",
        "grader/cli/",
        "grader/__main__.py",
        "grader/grid/solvers.py",
        "grader/grid/strategies.py",
    )
    assert all((REPOSITORY / name).exists() for name in staff_side)
    assert [name for name in own_files(checker) if name.startswith(staff_side)] == []
    runtime = REPOSITORY.glob("grader/runtime/**/*.py")
    assert {path.relative_to(REPOSITORY).as_posix() for path in runtime} <= own_files(checker)


def test_the_runtime_imports_on_a_bare_python(checker):
    modules = [
        name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        for name in sorted(own_files(checker))
        if not name.startswith("grader/worker/")
    ]
    command = [sys.executable, "-I", "-S", "-c", IMPORT_ALL, checker, *modules]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    lacking = dict(line.split() for line in done.stdout.splitlines())
    # A kit confines nothing, and starts the pytest process only where pytest is installed.
    on_use = ("grader.runtime.sandbox.confine.", "grader.runtime.pytest_host.host.main")
    assert [module for module in lacking if not module.startswith(on_use)] == []
    assert lacking["grader.runtime.pytest_host.host.main"] == "pytest"
