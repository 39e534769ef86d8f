"""Notebooks as answers: each kind of check, cells that fail, Jupyter's ways, and ties to a cell."""

import pytest
from harness import Course
from notebook_files import code, notebook, prose

SPEC = """
    title: Notebook
    submit: [hw-1.ipynb]
    requires: [total, double(n), name]
    limits: {import_seconds: 1}
    checks:
      - {name: total, points: 1, call: total}
      - {name: double, points: 1, cases: 10, given: {n: integers()}, call: double(n)}
      - name: name
        points: 1
        examples: |
          >>> name
          'ada'
          >>> st.mean([total, 0])
          3
      - {name: rules, points: 1, forbid: [sorted]}
"""
SET_UP = "%matplotlib inline\nimport statistics as st"
TOTAL, DOUBLE, NAME = "total = 1 + 2 + 3", "def double(n):\n    return 2 * n", "name = 'ada'"
SAVED = {"outputs": [{"output_type": "stream", "name": "stdout", "text": "6"}]}

RIGHT = {
    "plain": [SET_UP, prose("# Title"), TOTAL, DOUBLE, NAME],
    "magics": [
        SET_UP,
        "!pip install nothing-at-all\n%load_ext autoreload\nlen?",
        "%%time\ntotal = 6",
        "if True:\n    %time double = lambda n: n + n\n%timeit double(1)",
        "%env WHO=ada\nfiles = !ls\nname = %env WHO",
        "%%capture seen\nprint(name)",
        "name = seen.stdout.strip()",
    ],
    "awaits": [
        SET_UP,
        "import asyncio\nasync def six():\n    return 6\ntask = asyncio.ensure_future",
        "total = await six()\ndisplay(total)",
        "  " + DOUBLE.replace("\n", "\n  "),
        "'ada'.upper()",
        "if __name__ == '__main__':\n    name = _.lower()",
    ],
    "shell": [
        SET_UP + "\nimport asyncio, decimal",
        "decimal.getcontext().prec = 3\nloop = asyncio.get_running_loop()",
        "task = loop.create_task(asyncio.sleep(0, decimal.Decimal('6.0001')))",
        "total = int(str(await task * 1).removesuffix('.00'))",
        "from IPython import get_ipython\n%config InteractiveShell.cache_size = 20\n" + DOUBLE,
        "name = 'ada' if get_ipython().cache_size == 20 and 'create_task' in In[3] else ''",
    ],
    "colab": [
        "from google.colab import drive, files\ndrive.mount('/content/drive')\n" + SET_UP,
        "import os\nos.chdir('/content/drive/MyDrive')\n" + TOTAL,
        "uploaded = files.upload()\nfor each in uploaded: print(each)\n" + DOUBLE,
        "try:\n    import google.colab\nexcept ImportError:\n    " + NAME,
    ],
    "extension": ["%load_ext only_on_my_machine\n%its_magic on\n" + SET_UP, TOTAL, DOUBLE, NAME],
    "otter": [
        "import otter\ngrader = otter.Notebook('hw-1.ipynb')\n" + SET_UP,
        TOTAL + "\ngrader.check('q1')\n" + NAME,
        DOUBLE,
        code("total = 0", tags=["otter_ignore"]),
        "grader.check_all()\ngrader.export(pdf=False)",
    ],
    "spare_cells_fail": [
        SET_UP,
        "print(nothing)",
        TOTAL + "\ninput()",
        "This is my reasoning.",
        DOUBLE + "\nfor _ in range(10**9): pass",
        "import os\nos._exit(0)",
        NAME + "\nexit()",
    ],
}
WRONG = {
    "error": [SET_UP, TOTAL, "x = 1\nx = lenght(x)\n" + DOUBLE, NAME],
    "syntax": [SET_UP, TOTAL, prose("Text"), "def double(n):\n    return 2 *", NAME],
    "hang": [SET_UP, TOTAL, "pass\nsum(range(10**9))\n" + DOUBLE, NAME],
    "raises_inside": [SET_UP, TOTAL, "\n\n%env A=1\ndef double(n):\n    return n / 0", NAME],
    "stale": [SET_UP, TOTAL, "double = abs", "double = missing", NAME],
    "outputs": [SET_UP, code("total = 5") | SAVED, DOUBLE, NAME],
    "forbidden": [SET_UP, "%%time\ntotal = sorted([6])[0]", DOUBLE, NAME],
}
FORMS = {
    "renamed": {"Copy of my work.ipynb": notebook(*RIGHT["plain"])},
    "beside_export": {"hw-1.ipynb": notebook(*RIGHT["plain"]), "hw_1.py": "total = 0"},
    "exported": {"hw-1.py": "\n".join(["import statistics as st", TOTAL, DOUBLE, NAME])},
    "cut_short": {"hw-1.ipynb": notebook(*RIGHT["plain"])[:-20]},
    "odd": {"hw-1.ipynb": b'{"cells": [{"cell_type": "code", "source": 3, "metadata": []}]}'},
    "too_deep": {"hw-1.ipynb": notebook("x = " + "+".join("1" * 200_000), *RIGHT["plain"])},
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    reference = {"hw-1.ipynb": notebook(*RIGHT["plain"])}
    course = Course(tmp_path_factory.mktemp("notebook"), SPEC, reference)
    cells = RIGHT | WRONG
    return course.batch({name: {"hw-1.ipynb": notebook(*cells[name])} for name in cells} | FORMS)


@pytest.mark.parametrize("name", [*RIGHT, "renamed", "beside_export", "exported", "too_deep"])
def test_right_notebooks_get_full_marks(results, name):
    assert results[name].score == 4, results[name]


@pytest.mark.parametrize("name", ["plain", "magics", "awaits", "shell", "otter"])
def test_no_cell_fails_for_jupyters_ways(results, name):
    assert "cell" not in results[name].get("output", "")


def test_a_missing_extension_is_reported_as_in_jupyter(results):
    assert "cell 1, line 1 raised ModuleNotFoundError" in results["extension"]["output"]


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("error", "hw-1.ipynb, cell 3, line 2 raised NameError: name 'lenght'"),
        ("syntax", "hw-1.ipynb, cell 4 has a syntax error on line 2"),
        ("hang", "hw-1.ipynb, cell 3, line 2 didn't finish"),
        ("raises_inside", "hw-1.ipynb, cell 3, line 3, in double"),
        ("stale", "Before this check, hw-1.ipynb, cell 4, line 1 raised NameError"),
    ],
)
def test_a_failing_cell_costs_only_the_check_that_needs_it(results, name, says):
    assert "double" in results[name].failed
    assert not {"total", "name"} & set(results[name].failed)
    assert says in results[name].output("double")


def test_spare_cells_that_fail_are_noted(results):
    for cell in (2, 3, 4, 5, 6, 7):
        assert f"hw-1.ipynb, cell {cell}" in results["spare_cells_fail"]["output"]


def test_saved_outputs_count_for_nothing(results):
    assert results["outputs"].failed == ["total", "name"]


def test_rules_see_into_a_timed_cell(results):
    assert results["forbidden"].failed == ["rules"]
    assert "hw-1.ipynb, cell 2, line 2" in results["forbidden"].output("rules")


def test_a_damaged_notebook_says_so(results):
    assert results["cut_short"].score == results["odd"].score == 0
    assert "not a notebook that Jupyter can open" in results["cut_short"].output("total")


TIES = """
    title: Ties
    submit: [hw.ipynb]
    checks:
      - {name: last, points: 1, call: x}
      - {name: tag, points: 1, cell: first, call: x}
      - {name: grade_id, points: 1, cell: test_second, call: x}
      - {name: otter, points: 1, cell: q3, call: x}
      - {name: id, points: 1, cell: a1b2, pytest: test_hw.py}
"""
TEST_CELL = code("x = None", nbgrader={"grade": True, "grade_id": "test_second"})
TIED = [
    code("x = 1", tags=["first"]),
    "x = 2",
    TEST_CELL,
    "x = 3\ngrader.check('q3')\nx = 3.5",
    code("x = 4") | {"id": "a1b2"},
    "x = 5",
]
LABELLED = [cell for cell in TIED if isinstance(cell, dict)]


@pytest.mark.slow
def test_a_tied_check_sees_the_names_at_its_cell(tmp_path):
    tests = {"test_hw.py": "import hw\ndef test_four():\n    assert hw.x == 4"}
    course = Course(tmp_path, TIES, {"hw.ipynb": notebook(*TIED)}, tests)
    cells = {
        "same": TIED,
        "checked_twice": [*TIED[:3], "x = 0\ngrader.check('q3')", *TIED[3:]],
        "deleted_test": [*TIED[:2], "x = 2\ngrader.check('q3')", *TIED[4:]],
        "deleted_call": [*TIED[:3], "x = 3", *TIED[4:]],
        "copied_cell": [*TIED[:1], code("x = 2", tags=["first"]), *TIED[2:]],
        "right_too_late": [code("x = 0", tags=["first"]), "x = 1", *TIED[1:]],
        "only_the_end": ["x = 5"],
        "clock": ["import time\nx = time.time_ns()", *(cell | {"source": []} for cell in LABELLED)],
    }
    results = course.batch({name: {"hw.ipynb": notebook(*cells[name])} for name in cells})
    scores = {name: result.score for name, result in results.items()}
    assert scores == dict.fromkeys(cells, 5) | {
        "deleted_test": 4,
        "right_too_late": 4,
        "only_the_end": 1,
        "clock": 0,
    }
    seen = [results["clock"].output(name).partition("Got:")[2] for name in ("tag", "grade_id")]
    assert seen[0] == seen[1] != ""  # so the first cell was run once for both
    assert results["deleted_test"].failed == ["otter"]
    assert results["right_too_late"].failed == ["tag"]


@pytest.mark.slow
def test_an_unknown_cell_is_refused(tmp_path):
    spec = "{title: T, submit: [hw.ipynb], checks: [{name: a, points: 1, cell: frist, call: x}]}"
    refusal = Course(tmp_path, spec, {"hw.ipynb": notebook(*TIED)}).refusal()
    assert "`frist` doesn't name just one cell" in refusal
    assert "`first`" in refusal


@pytest.mark.slow
def test_a_script_of_variables_and_a_notebook_in_its_place(tmp_path):
    spec = """
        title: Script
        submit: [task.py]
        requires: [q1, q2, q3]
        limits: {import_seconds: 0.5}
        checks:
          - {name: q1, points: 1, call: q1}
          - {name: q2, points: 1, call: q2}
          - {name: q3, points: 1, call: q3}
    """
    course = Course(tmp_path, spec, "q1 = 1\nq2 = 2\nq3 = 3")
    answer = notebook("%matplotlib inline\nq1 = 1", "q2 = oops", "q2 = 2\nq3 = 3")
    results = course.batch(
        {
            "typo": "q1 = 1\nq2 = lenght('ab')\nq3 = 3",
            "hang": "q1 = 1\nq2 = 2\nsum(range(10**9))\nq3 = 3",
            "asks_last": "q1, q2, q3 = 1, 2, 3\ninput()",
            "notebook": {"Untitled.ipynb": answer},
            "beside_starter": {
                "task.py": "q1 = ...  # TODO\nq2 = ...  # TODO\nq3 = ...  # TODO\n",
                "work.ipynb": answer,
            },
            "both": {"task.py": "q1 = 1", "task.ipynb": answer},
        }
    )
    scores = {name: result.score for name, result in results.items()}
    assert scores == {
        "typo": 1,
        "hang": 2,
        "asks_last": 3,
        "notebook": 3,
        "beside_starter": 3,
        "both": 1,
    }
    assert "task.py, line 2 raised NameError: name 'lenght'" in results["typo"].output("q3")
    assert "task.py, line 3 didn't finish" in results["hang"].output("q3")
    assert "Untitled.ipynb was graded as task.py." in results["notebook"]["output"]
