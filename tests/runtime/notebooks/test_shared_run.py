"""The checks of several notebooks share one run of them, in building as in grading."""

from dataclasses import replace

import pytest
from harness import Course
from notebook_files import code, notebook

from grader.runtime.engine import Grader
from grader.runtime.sandbox import best_method, open_sandbox
from grader.runtime.session.reuse import Reuse
from grader.runtime.submission import arrange
from grader.staff.build.builder import build
from grader.staff.spec.course import Assignment
from grader.staff.verify.coverage import measure_coverage

SPEC = "title: Two\nsubmit: [a.ipynb, b.ipynb]\nchecks:\n" + "".join(
    f"  - {{name: {book}{n}, points: 1, notebook: {book}.ipynb, cell: {book}{n},"
    f" test_cell: assert x == {n}}}\n"
    for book in "ba"
    for n in range(3)
)
TIMED = "t = %timeit -n1 -o 1\nu = %timeit -n1 -r 2 -o 1\nassert (t.repeat, u.repeat) == (1, 2)\n"
FILES = {
    f"{book}.ipynb": notebook(*(code(f"{TIMED}x = {n}", tags=[f"{book}{n}"]) for n in range(3)))
    for book in "ab"
}


@pytest.mark.slow
def test_the_notebooks_are_not_started_again_for_each_check(tmp_path, monkeypatch):
    starts, begin = [], Reuse.begin

    def counting(reuse, job, plan):
        starts.append(not plan.is_from_spare)
        return begin(reuse, job, plan)

    monkeypatch.setattr(Reuse, "begin", counting)
    Course(tmp_path, SPEC, FILES)
    assignment, recorded = Assignment.find(str(tmp_path / "assignments/task")), {}
    sandbox = open_sandbox(best_method())
    if not sandbox.forks:
        pytest.skip("Only a sandbox that forks can keep a run.")
    build(assignment, sandbox, recorded=recorded)
    assert sum(starts) == 2  # to see that the reference loads, and to record the checks
    suite = build(assignment, open_sandbox(best_method()), recorded=recorded)
    assert sum(starts) == 2
    with Grader(suite, best_method()) as grader:
        assert grader.grade(arrange(FILES, suite)).score == 6
    assert sum(starts) == 3
    # Coverage is measured unconfined, where a cell can count its runs in a file.
    log = tmp_path / "runs"
    counting_runs = f"with open({str(log)!r}, 'a') as log: log.write('x')\nt = ".encode()
    first = suite.reference["a.py"].replace(b"t = ", counting_runs, 1)
    coverage = measure_coverage(replace(suite, reference=suite.reference | {"a.py": first}))
    assert log.read_text() == "x"
    assert set() < coverage["a0"] < coverage["a2"] < coverage["b0"]
