"""What a notebook prints and draws, and the lines of `selfcheck` in it."""

import pytest
from harness import Course
from notebook_files import code, notebook

PROGRAM = """
    title: Echo
    submit: [hw.ipynb]
    checks:
      - {name: shouts, points: 1, program: hw.ipynb, runs: [{stdin: "hi\\n"}, {stdin: "yo\\n"}]}
      - {name: style, points: 1, style: [E, F]}
      - {name: rules, points: 1, forbid: [import]}
"""
READ, SHOUT = "word = input()", "print(word.upper())"


@pytest.mark.slow
def test_a_notebook_runs_as_a_program(tmp_path):
    reference = notebook(READ, code(SHOUT, tags=["solution"]))
    course = Course(tmp_path, PROGRAM, {"hw.ipynb": reference})
    checking = ["import selfcheck; selfcheck.check('q1')", "import selfcheck\nselfcheck.pack()"]
    cells = {
        "checks_itself": [READ, *checking, SHOUT, "word"],
        "spare_cell_fails": [READ, "1 / 0", SHOUT],
        "exits": [READ, SHOUT + "\nexit()", "print('never')"],
        "fails_first": [READ, "1 / 0\n" + SHOUT],
        "asks_again": [READ, SHOUT, READ],
    }
    results = course.batch({name: {"hw.ipynb": notebook(*cells[name])} for name in cells})
    assert [name for name in cells if results[name].score == 3] == list(cells)[:3]
    assert "Cell 2 raised ZeroDivisionError" in results["fails_first"].output("shouts")
    assert "more input than there is" in results["asks_again"].output("shouts")


FIGURES = """
    title: Figures
    submit: [hw.ipynb]
    packages: [matplotlib]
    checks:
      - {name: cell, points: 1, cell: q1, call: plt.gcf()}
      - {name: title, points: 1, cell: q1, call: plt.gca().get_title()}
      - {name: function, points: 1, test_cell: "draw()\\nassert len(plt.gca().lines) == 1"}
"""
LINE = "plt.plot([2, 5])\nplt.title('Rise')"


@pytest.mark.slow
def test_a_cell_is_judged_by_the_figure_that_it_showed_last(tmp_path):
    def drawing(answer):
        start = "import matplotlib.pyplot as plt\nplt.plot([9, 9])"
        function = "def draw():\n    plt.plot([1, 2])\n    plt.show()"
        return {"hw.ipynb": notebook(start, code(answer, tags=["q1"]), function)}

    course = Course(tmp_path, FIGURES, drawing(LINE))
    answers = {
        "shows_two": f"plt.plot([0, 1])\nplt.show()\n{LINE}\nplt.show()",
        "overlaid": f"plt.plot([0, 1])\n{LINE}",
        "blank": "...",
    }
    results = course.batch({name: drawing(answer) for name, answer in answers.items()})
    assert results["shows_two"].failed == []
    assert results["overlaid"].failed == ["cell"]
    assert results["blank"].failed == ["cell", "title"]
