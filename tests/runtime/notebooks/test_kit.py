"""A notebook's starter, and checks from inside a real Jupyter kernel."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from harness import Course
from jupyter_client.manager import start_new_kernel
from notebook_files import code, notebook, prose
from staff.package.shipped import bare_python, check

SPEC = """
    title: Live
    marked_by_staff: [{name: Prose, points: 3}]
    submit: [hw.ipynb]
    provided: [words.txt]
    requires: [count, double(n)]
    checks:
      - {name: Counts, points: 1, visibility: visible, cell: q1, call: count}
      - name: Doubles
        points: 1
        visibility: visible
        timeout: 0.5
        cases: 10
        given: {n: integers()}
        call: double(n)
      - {name: Rules, points: 1, visibility: visible, forbid: [eval]}
      - {name: Secret, points: 1, call: double(count)}
"""
SET_UP = """%config InlineBackend.figure_format = "svg"
%matplotlib inline
import math
words = open('words.txt').read().split()"""
CHECK = 'import selfcheck; selfcheck.check("q1")'
OUTPUT = {"outputs": [{"output_type": "stream", "name": "stdout", "text": "SECRET_OUTPUT"}]}
REFERENCE = [
    prose("# Words") | {"metadata": {"tags": ["keep"]}},
    SET_UP,
    code("secret_step = len(words)", tags=["solution"]),
    code(f"count = secret_step + 0\n{CHECK}") | OUTPUT,
    'def double(n):\n    """Twice n."""\n    return n + n  # secret_comment',
    code("assert double(2) == 4  # secret_test", tags=["staff"]),
]


def starter_cells(course):
    course.run("starter", "task")
    text = (course.folder / "starter/task/hw.ipynb").read_text()
    assert "secret" not in text.lower()
    return ["".join(cell["source"]) for cell in json.loads(text)["cells"]]


def course_with(folder, cells):
    return Course(folder, SPEC, {"hw.ipynb": notebook(*cells), "words.txt": "a b c"})


@pytest.mark.slow
def test_the_starter_has_the_text_and_the_set_up(tmp_path):
    assert starter_cells(course_with(tmp_path, REFERENCE)) == [
        "# Words",
        SET_UP,
        "# Write your code here.",
        f"count = ...  # TODO\n\n{CHECK}",
        'def double(n):\n    """Twice n."""\n    raise NotImplementedError',
    ]


@pytest.mark.slow
def test_marks_say_what_the_starter_keeps(tmp_path):
    cells = [
        "given = 3",
        f"count = given + 0  # SOLUTION\n{CHECK}",
        "def double(n):\n    ### BEGIN SOLUTION\n    return 'secret'\n    ### END SOLUTION",
        "assert count\n### BEGIN HIDDEN TESTS\nassert 'secret'\n### END HIDDEN TESTS",
        prose("A secret reason.", tags=["solution"]),
    ]
    assert starter_cells(course_with(tmp_path, cells)) == [
        "given = 3",
        f"count = ...\n{CHECK}",
        "def double(n):\n    ...",
        "assert count",
        "*Write your answer here.*",
    ]


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    course = course_with(tmp_path_factory.mktemp("live"), REFERENCE)
    printed = course.run("kit", "task", "-o", "kit").stdout
    assert "selfcheck.py" in printed.partition("To run the checks:")[2].splitlines()[0]
    assert "Checked only after handing in: 1 point\n  Marked by hand: 3 points" in printed
    return course.folder / "kit"


@pytest.fixture
def run_cell(kit, tmp_path, monkeypatch):
    """Runs a cell in a kernel that was started in the kit, and returns what it printed."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    manager, client = start_new_kernel(cwd=kit)

    def run(source):
        shown = []
        reply = client.execute_interactive(
            source,
            timeout=120,
            output_hook=lambda message: shown.append(message["content"].get("text", "")),
        )
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(shown)

    yield run
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.mark.slow
def test_a_cell_checks_live_work_and_leaves_the_kernel_alone(run_cell):
    state = "import os, resource, signal; print(os.getpid(), os.getcwd(), calls, "
    state += "signal.getitimer(signal.ITIMER_PROF), resource.getrlimit(resource.RLIMIT_FSIZE))"
    run_cell("calls = []\ncount = 2")
    before = run_cell(state)
    report = run_cell(CHECK)
    assert "Expected: 3" in report
    assert "0/1" in report

    # This can't be had by running the cells again, nor from the saved file.
    run_cell("get_ipython().kernel.shell.user_ns['count'] = 3")
    assert "1/1" in run_cell(CHECK)

    run_cell("def double(n):\n    calls.append(n)\n    return eval('n') / 0")
    report = run_cell("selfcheck.check('Doubles')")
    assert "This session, cell 6, line 3, in double" in report
    assert "ZeroDivisionError" in report
    for body, says in [
        ("for _ in range(10**9): pass", "CPU time"),
        ("os._exit(0)", "ended the program"),
        ("input()", "asked for input"),
    ]:
        run_cell(f"def double(n):\n    {body}")
        assert says in run_cell("selfcheck.check('Doubles')")

    run_cell("def double(n):\n    display(n)\n    return 2 * n")
    report = run_cell("selfcheck.check()")
    assert "2/2" in report
    assert "`eval`" not in report
    assert "hw.ipynb doesn't have your latest work" in report
    assert "Secret" not in report
    assert run_cell(state) == before
    assert "Score on these checks: 0/3" in run_cell("selfcheck.check_saved()")
    assert "submission.zip, with hw.ipynb" in run_cell("selfcheck.pack()")


@pytest.mark.slow
def test_a_check_of_the_saved_file_waits_until_that_is_saved(run_cell, kit):
    starter = (kit / "hw.ipynb").read_bytes()
    cells = ["count = 3", "def double(n):\n    return 2 * n", "import selfcheck; selfcheck.check()"]
    for cell in (*cells[:2], "deleted = 1"):
        run_cell(cell)
    assert "Save the notebook" in run_cell(cells[2])
    saved = [code(cell) | {"execution_count": n} for cell, n in zip(cells, (1, 2, 4), strict=True)]
    try:
        (kit / "hw.ipynb").write_bytes(notebook(*saved))
        assert "PASS     1/1  Rules" in run_cell(cells[2])
        assert "to hand in: selfcheck.pack()" in run_cell("selfcheck.check_saved()")
    finally:
        (kit / "hw.ipynb").write_bytes(starter)


@pytest.mark.slow
def test_where_a_kernel_cannot_be_copied_its_cells_are_run_again(run_cell):
    run_cell("import selfcheck, sys, types")
    run_cell("selfcheck.sys = types.SimpleNamespace(platform='win32', executable=sys.executable)")
    run_cell("count = 1")
    run_cell("%env A=1\ncount += 2")
    assert "Score on these checks: 1/1" in run_cell(CHECK)


def test_without_ipython_magics_are_left_out(kit, tmp_path):
    copy = shutil.copytree(kit, tmp_path / "kit")
    (copy / "hw.ipynb").write_bytes(notebook(SET_UP, "!ls\ncount = len(words)"))
    printed = check(copy, "q1", python=[bare_python(tmp_path), "-I"], status=0)
    assert "were left out of hw.ipynb, cell 1, 2." in printed


def test_the_notebook_is_packed_as_it_was_saved(kit):
    subprocess.run([sys.executable, "check.pyz", "--pack"], cwd=kit, check=True)
    with zipfile.ZipFile(kit / "submission.zip") as packed:
        assert packed.namelist() == ["hw.ipynb"]
        assert packed.read("hw.ipynb") == (kit / "hw.ipynb").read_bytes()
