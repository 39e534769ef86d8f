"""Random trials differ from each other, and are the same for every student and on every regrade."""

import re

import pytest
from harness import Course, write
from notebook_files import notebook
from staff.package.shipped import Container, check

# Each source of chance gives one number. A failure shows them all between "<" and ">".
DRAWING = """
import random, secrets, tempfile
import numpy as np

KEPT = [random.Random(), np.random.default_rng()]
SEEDED, SEEDED_NUMPY, LEGACY = random.Random(1), np.random.default_rng(1), np.random.RandomState()
ON_IMPORT = random.random() + np.random.random()

def drawn():
    tempfile.TemporaryDirectory().cleanup()  # which makes a generator on its first use
    fresh = [random.Random(), random.SystemRandom()]
    fresh += [np.random.default_rng(), np.random.RandomState()]
    sources = [random, np.random, *fresh, *KEPT, SEEDED, SEEDED_NUMPY, LEGACY]
    numbers = [source.random() + ON_IMPORT for source in sources] + [secrets.randbelow(10**6) / 1e6]
    return "<" + ",".join(str(int(number * 1e6)) for number in numbers) + ">"
"""
TESTS = """
import pytest, task

@pytest.fixture(scope="module")
def shared(): return random.random() + np.random.random()

def test_first(shared):
    assert task.is_right(-1)
    drawn()

@pytest.mark.parametrize("trial", range(20))
def test_trial(trial, shared):
    text = f"{drawn()} ({shared})"
    if not task.is_right(trial):
        raise AssertionError(text)
"""
PREDICATES = """
def accepts(result):
    text = drawn()
    assert result, text

def plays(program):
    text = drawn()
    assert "True" in program.printed, text
"""
SPEC = """
title: Chance
submit: [task.py, main.py]
packages: [numpy]
checks:
  - {name: Outside, points: 21, visibility: visible, pytest: test_outside.py}
  - {name: Inside, points: 21, visibility: visible, pytest: test_inside.py, inside: true}
  - {name: Call 0, points: 1, visibility: visible, call: is_right(0), holds: accepts(result)}
  - {name: Call 1, points: 1, visibility: visible, call: is_right(1), holds: accepts(result)}
  - name: Object
    points: 1
    visibility: visible
    object: Box()
    steps: [it.is_right()]
    holds: accepts(result)
    cases: 2
  - {name: Output, points: 1, visibility: visible, program: main.py, runs: [{stdin: ""}],
     holds: "accepts('True' in printed)"}
  - {name: Player, points: 1, visibility: visible, program: main.py, runs: [{}], player: plays}
"""


def solution(body):
    box = "class Box:\n    def is_right(self): return is_right(2)\n"
    task = f"import os\ndef is_right(n): return {body}\n{box}"
    return {"task.py": task, "main.py": "import task\nprint(task.is_right(3))\n"}


def trials_in(text):
    return set(re.findall(r"<([\d,]+)>( \([\d.]+\))?", text))


def trials_of(results):
    return trials_in("\n".join(test.get("output", "") for test in results.tests.values()))


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    staff = {
        "test_outside.py": DRAWING + TESTS,
        "test_inside.py": DRAWING + TESTS.replace("test_", "test_inside_"),
        "public.py": DRAWING + PREDICATES,
    }
    return Course(tmp_path_factory.mktemp("course"), SPEC, solution("True"), staff)


@pytest.fixture(scope="module")
def trials(course):
    return trials_of(course.grade(solution("False")))


@pytest.mark.slow
def test_every_generator_differs_from_trial_to_trial(trials):
    assert len(trials) == 45
    for from_one_source in zip(*(numbers.split(",") for numbers, _ in trials), strict=True):
        assert len(set(from_one_source)) == 45


@pytest.mark.slow
def test_every_student_meets_the_same_trials_whichever_tests_ran_before(course, trials):
    submissions = {
        "fails_the_first": solution("False"),
        "passes_the_first": solution("n < 0"),
        "crashes_in_the_first": solution("n < 0 and os._exit(1)"),
    }
    for name, results in course.batch(submissions, "-j", "1").items():
        assert trials_of(results) == trials, name


@pytest.mark.slow
def test_the_kit_and_the_zip_have_the_same_trials(course, trials, tmp_path):
    course.run("kit", "task", "-o", tmp_path / "kit")
    assert trials_in(check(write(tmp_path / "kit", solution("False")), "--all")) == trials
    course.run("gradescope", "task", "-o", tmp_path / "autograder.zip")
    container = Container(tmp_path / "autograder.zip", tmp_path / "root")
    assert trials_of(container.run(solution("False"))) == trials


@pytest.mark.slow
def test_the_students_code_draws_anew_in_each_test_and_follows_the_tests_own_seed(tmp_path):
    tests = """
        import numpy as np, pytest, task
        seen = set()

        @pytest.mark.parametrize("trial", range(20))
        def test_trial(trial):
            seen.update(task.rolls())
            assert len(seen) == 3 * (trial + 1)

        def test_own_seed():
            np.random.seed(7)
            assert task.rolls()[1] == np.random.RandomState(7).random()
    """
    code = """
        import random, numpy as np
        def rolls(): return [random.random(), np.random.random(), np.random.default_rng().random()]
    """
    spec = """
        title: Rolls
        submit: [task.py]
        packages: [numpy]
        checks: [{name: a, points: 21, pytest: test_a.py}]
    """
    assert Course(tmp_path, spec, code, {"test_a.py": tests}).grade(code).score == 21


@pytest.mark.slow
def test_a_students_random_trials_catch_a_fault(tmp_path):
    spec = """
        title: Halves
        submit: [task.py, test_task.py]
        checks:
          - name: Tests
            points: 1
            student_tests: test_task.py
            faults: [{name: Rounds down, replace: n / 2, with: n // 2}]
    """
    tests = """
        import random, pytest, task
        @pytest.mark.parametrize("trial", range(20))
        def test_half(trial):
            n = random.randint(0, 1000)
            assert 2 * task.half(n) == n
    """
    files = {"task.py": "def half(n): return n / 2", "test_task.py": tests}
    assert Course(tmp_path, spec, files).grade(files).score == 1


@pytest.mark.slow
def test_a_notebooks_trials_do_not_depend_on_what_it_drew(tmp_path):
    spec = """
        title: Notebook
        submit: [task.ipynb]
        checks:
          - name: a
            points: 1
            test_cell: &trial "import random; assert ok, f'<{random.getrandbits(40)}>'"
          - {name: b, points: 1, test_cell: *trial}
    """
    course = Course(tmp_path, spec, {"task.ipynb": notebook("ok = True")})
    cells = {"plain": "ok = False", "draws": "import random\nok = random.random() > 1"}
    graded = course.batch({name: {"task.ipynb": notebook(cell)} for name, cell in cells.items()})
    assert len(trials_of(graded["plain"])) == 2
    assert trials_of(graded["draws"]) == trials_of(graded["plain"])
