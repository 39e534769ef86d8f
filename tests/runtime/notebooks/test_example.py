"""`grader new --like notebook`: the kit, the zip and `grade` give one verdict on it."""

import json

import pytest
from harness import Results, grader, write
from notebook_files import code, prose
from staff.package.shipped import Container, assert_same_verdicts, check

from grader.staff.batch.marking.actions import Request, perform
from grader.staff.batch.marking.desk import Desk

OTHER_WAYS = [
    "%%time\ntotal_minutes = sum(rides.minutes.tolist())",
    "means = rides.pivot_table(index='station', values='minutes')\nmean_minutes = means.minutes",
    "def long_rides(table, minutes):\n    return table.query('minutes >= @minutes')",
    """
    def plot_counts(table):
        axes = plt.subplots()[1]
        for station, count in table.groupby("station").size().items():
            axes.bar(station, count)
        axes.set_title("Rides by station")
    plot_counts(rides)
    total_minutes = None
    """,
]
MISTAKES = [
    OTHER_WAYS[0],
    "mean_minutes = rides.groupby('staton').minutes.mean()",
    OTHER_WAYS[2].replace(">=", ">"),
    OTHER_WAYS[3],
]


def answered(starter, answers):
    notebook = json.loads(starter)
    by_id = {f"answer-{number}": code(text) for number, text in enumerate(answers, 1)}
    notebook["cells"] = [cell | by_id.get(cell.get("id"), {}) for cell in notebook["cells"]]
    return {"rides.ipynb": json.dumps(notebook).encode()}


@pytest.mark.slow
def test_kit_zip_and_grade_agree(tmp_path):
    grader("new", "rides", "--like", "notebook", cwd=tmp_path)
    grader("kit", "rides", "-o", "kit", cwd=tmp_path)
    grader("gradescope", "rides", "-o", "autograder.zip", cwd=tmp_path)
    container = Container(tmp_path / "autograder.zip", tmp_path / "autograder")
    starter = (tmp_path / "kit/rides.ipynb").read_text()
    assert "groupby" not in starter
    for answers, score in [(OTHER_WAYS, 10), (MISTAKES, 4)]:
        files = answered(starter, answers)
        write(tmp_path / "work", files)
        grader("grade", "rides", "work", "-o", "results.json", cwd=tmp_path)
        graded = Results(tmp_path / "results.json")
        assert graded.score == score, graded
        assert container.run(files).tests == graded.tests
        printed = check(write(tmp_path / "kit", files), "--all")
        assert assert_same_verdicts(printed, graded) == list(graded.tests)

    how_to = (tmp_path / "kit/HOW_TO_CHECK.md").read_text()
    assert 'notebook "pandas" "matplotlib"' in how_to and "selfcheck.pack()" in how_to

    with_answer = json.loads(starter)
    with_answer["cells"].append(prose("The <b>median</b>."))
    write(tmp_path / "class/ann", answered(json.dumps(with_answer), MISTAKES))
    grader("batch", "rides", "class", "-o", "out", cwd=tmp_path)
    page = (tmp_path / "out/feedback/ann.html").read_text()
    assert "# Cell 2" in page and "%% cell" not in page and "rides.py" not in page
    assert page.index("Write your answer here.") < page.index("The &lt;b&gt;median&lt;/b&gt;.")
    desk = Desk(tmp_path / "out", "Ada")
    regions = perform(desk, Request(whole=True))["regions"]
    assert "<b>median</b>" in regions["answer"] and "Question 5" not in regions["answer"]
    assert "Question 5" in regions["whole"]
