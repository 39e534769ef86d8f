"""Law: switching off any reuse of processes changes no score.

Each submission keeps a count in some place, and goes wrong once that count passes a drawn limit.
A count that outlived its check, or its submission, would therefore cost points.
"""

import subprocess
import sys

import pytest
from harness import Results, write
from laws import without_reuse
from laws.drawing import chance_and_size, course_of

WAYS = list(without_reuse.SWITCHES)
CHECKS = {
    "few": {"given": {"n": "integers(0, 1)"}, "call": "double(n)", "visibility": "visible"},
    "examples": {"examples": ">>> double(1)\n2\n>>> double(7)\n14\n", "visibility": "visible"},
    "again": {"given": {"n": "integers(4, 5)"}, "call": "double(n)", "visibility": "visible"},
    "many": {"given": {"n": "integers(0, 5)"}, "call": "double(n)"},
    "one": {"call": "double(9)"},
    "last": {"call": "double(8)", "visibility": "hidden"},
}
SLOW_CHECKS = {
    "object": {"object": "[]", "steps": ["it.append(double(2))"], "observe": ["it"], "cases": 2},
    "pytest": {"pytest": "test_task.py"},
}
TESTS = """
import task
seen = []
def test_double():
    seen.append(task.double(3))
    assert seen == [6]
"""
REFERENCE = "def double(n): return 2 * n\n"
# Each defines count(), which says how often it has been called.
COUNTERS = {
    "global": "calls = 0\ndef count():\n    global calls\n    calls += 1\n    return calls",
    "default": "def count(calls=[]):\n    calls.append(0)\n    return len(calls)",
    "attribute": "def count():\n    count.calls += 1\n    return count.calls\ncount.calls = 0",
    "iterator": "calls = iter(range(1, 9999))\ndef count(): return next(calls)",
    "library": (
        "import math\ndef count():\n    math.calls = getattr(math, 'calls', 0) + 1\n"
        "    return math.calls"
    ),
    "file": (
        "def count():\n    with open('calls', 'a') as file:\n"
        "        file.write('.')\n        return file.tell()"
    ),
    "environment": (
        "import os\ndef count():\n    os.environ['CALLS'] = os.environ.get('CALLS', '') + '.'\n"
        "    return len(os.environ['CALLS'])"
    ),
}
SLOW_TO_LOAD = "import time\nwhile time.process_time() < 0.05: pass\n"  # which earns it a spare


def drawn_class(chance, size):
    submissions = {
        "stateless": REFERENCE,
        "stateless_and_wrong": f"def double(n): return 2 * n + (n == {chance.randint(0, 5)})",
    }
    for number, place in enumerate(chance.sample(sorted(COUNTERS), min(3 * size, len(COUNTERS)))):
        double = f"def double(n): return 2 * n + (count() > {chance.randint(2, 3)})"
        submissions[place] = f"{'' if number % 2 else SLOW_TO_LOAD}{COUNTERS[place]}\n{double}"
    return submissions


def graded_without(ways, course):
    """Each submission's score in each check, and the number of processes that were started."""
    out = course.folder / f"without_{'_'.join(ways)}"
    log = out.with_suffix(".log")
    batch = ["batch", "task", "class", "-o", out, "-j", "1"]
    command = [sys.executable, without_reuse.__file__, log, ",".join(ways), *batch]
    done = subprocess.run(command, cwd=course.folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    scores = {
        (path.stem, name): test["score"]
        for path in out.glob("results/*.json")
        for name, test in Results(path).tests.items()
    }
    return scores, len(log.read_text().splitlines())


@pytest.fixture(scope="module")
def with_reuse(request, tmp_path_factory):
    """A course with a drawn class, and what `graded_without` gives with nothing switched off."""
    folder = tmp_path_factory.mktemp("reuse")
    chance, size = chance_and_size(request.param)
    checks = CHECKS | SLOW_CHECKS if size > 1 else CHECKS
    course = course_of(folder, checks, REFERENCE, {"test_task.py": TESTS})
    assert course.grade(REFERENCE).failed == []  # Building starts processes that must not count.
    submissions = drawn_class(chance, size)
    write(folder / "class", {f"{name}/task.py": code for name, code in submissions.items()})
    scores, processes = graded_without([], course)
    for name in submissions.keys() & COUNTERS.keys():
        assert (scores[name, "few"], scores[name, "many"]) == (1, 0), name
    return course, scores, processes


@pytest.mark.parametrize(
    ("with_reuse", "ways"),
    [
        pytest.param(0, ["shared_jobs", "spares"], id="within_a_submission"),
        pytest.param(1, WAYS, id="all", marks=pytest.mark.slow),
        *(pytest.param(1, [way], id=way, marks=pytest.mark.slow) for way in WAYS),
    ],
    indirect=["with_reuse"],
    scope="module",
)
def test_switching_off_reuse_changes_no_score(with_reuse, ways):
    course, scores, processes = with_reuse
    scores_without, processes_without = graded_without(ways, course)
    assert scores_without == scores
    assert processes_without > processes
