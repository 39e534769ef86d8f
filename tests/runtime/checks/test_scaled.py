"""Growth is told from a constant factor. Each sample is far from the line between the two."""

import pytest
from harness import Course

SPEC = """
    title: T
    submit: [task.py]
    requires: [f(x)]
    checks:
      - name: Fast
        points: 1
        scaled:
          x: {scaled}
        call: f(x)
        grows_at_most: {bound}
        {more}
"""
ITEMS = "[random.randrange(10 * n) for _ in range(n)]"
DISTINCT = "def f(x): return len(set(x))\n"
BY_LIST = """
def f(x):
    seen = []
    for item in x:
        if item not in seen:
            seen.append(item)
    return len(seen)
"""
RIGHT = {
    "set": DISTINCT,
    "sorting": "import itertools\ndef f(x): return sum(1 for _ in itertools.groupby(sorted(x)))",
    "100_times_slower": "def f(x): return [len(set(x)) for _ in range(100)][0]",
    "garbage": """
def f(x):
    nodes = {item: [item] for item in x}
    for node in nodes.values():
        node.append(node)
    return len(nodes)
""",
    "slow_first_call": """
table = []
def f(x):
    if not table:
        table.append(sum(range(5_000_000)))
    return len(set(x))
""",
    "slower_above_a_size": """
def f(x):
    for _ in range(20 if len(x) > 1000 else 1):
        count = len(set(x))
    return count
""",
}
TOO_SLOW = {
    "in_a_list": BY_LIST,
    "nested_loops": "def f(x): return sum(all(a != b for b in x[:i]) for i, a in enumerate(x))",
    "slow_first_call_too": BY_LIST.replace("def f", "def g")
    + RIGHT["slow_first_call"].replace("len(set(x))", "g(x)"),
    "remembers_its_answers": BY_LIST.replace("def f", "import functools\n@functools.cache\ndef g")
    + "def f(x): return g(tuple(x))",
    # Unless the worker calls the replaced `allow`, this gives a wrong answer and not a slow one.
    "stops_the_clocks": BY_LIST.replace("def f", "def g")
    + """
import sys, time
time.process_time = time.perf_counter = lambda: 0.0
ignored_budgets = []
sys.modules["grader.worker.budget"].allow = ignored_budgets.append
def f(x): return g(x) if ignored_budgets else None
""",
}
WRONG = {
    "when_large": "def f(x): return len(set(x[:1000]))",
    "keeps_state": "def f(x, seen=set()):\n    seen.update(x)\n    return len(seen)",
}
FIBONACCI = """
def f(x):
    a, b = 0, 1
    for _ in range(x):
        a, b = b, a + b
    return a
"""
RECURSIVE = "def f(x): return x if x < 2 else f(x - 1) + f(x - 2)"


def course_of(folder, reference, scaled=ITEMS, bound="n", more=""):
    return Course(folder, SPEC.format(scaled=scaled, bound=bound, more=more), reference)


@pytest.mark.slow
def test_linear_is_told_from_quadratic(tmp_path):
    course = course_of(tmp_path, DISTINCT, more="largest: 40000")
    results = course.batch(RIGHT | TOO_SLOW | WRONG)
    assert {name for name, result in results.items() if result.score} == set(RIGHT)
    for name in TOO_SLOW:
        report = results[name].output("Fast")
        assert "grows faster than n." in report and "CPU time" in report and "more than" in report
        assert "never ends" not in report
    assert f"n = 1024\n          x = {ITEMS}" in results["when_large"].output("Fast")
    assert "from one call to the next" in results["keeps_state"].output("Fast")


@pytest.mark.parametrize(
    ("bound", "sandbox"), [("O(n)", ""), pytest.param("n**2", "none", marks=pytest.mark.slow)]
)
@pytest.mark.slow
def test_polynomial_is_told_from_exponential(tmp_path, bound, sandbox):
    course = course_of(tmp_path, FIBONACCI, "n", bound)
    answers = {"memo": f"import functools\n@functools.cache\n{RECURSIVE}", "naive": RECURSIVE}
    env = {"GRADER_SANDBOX": sandbox} if sandbox else {}
    results = course.batch(answers, "--unconfined", env=env)
    assert {name: result.score for name, result in results.items()} == {"memo": 1, "naive": 0}
    assert "never ends" not in results["naive"].output("Fast")


def test_a_call_that_works_in_place_is_judged_by_what_it_leaves(tmp_path):
    course = course_of(tmp_path, "def f(x): x.sort()", bound="n^2", more="largest: 64")
    results = course.batch({"right": "def f(x): x[:] = sorted(x)", "idle": "def f(x): sorted(x)"})
    assert {name: result.score for name, result in results.items()} == {"right": 1, "idle": 0}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"bound": "log n"}, "can't tell `log n` apart"),
        ({"more": "largest: 100"}, "The sizes end at n = 64"),
        ({"scaled": "[1, 2]"}, "the same at each size"),
    ],
)
def test_what_cannot_be_told_is_refused(tmp_path, keys, words):
    assert words in course_of(tmp_path, DISTINCT, **keys).refusal()


@pytest.mark.slow
def test_a_reference_that_breaks_its_bound_is_refused(tmp_path):
    assert "the reference is too slow" in course_of(tmp_path, RECURSIVE, "n").refusal()


@pytest.mark.slow
def test_only_a_depth_that_the_size_explains_is_excused(tmp_path):
    spec = SPEC.format(scaled="list(range(n))", bound="n", more="")
    course = Course(tmp_path, spec, "def f(x): return sum(x)")
    deep = "def f(x, at=0): return x[at] + f(x, at + 1) if at < len(x) else 0"
    answers = {
        "deep": deep,
        "own_limit": "import sys\nsys.setrecursionlimit(300)\n" + deep,
        "endless": "def f(x): return sum(x) if len(x) < 100 else f(x)",
        "pretends": "def f(x):\n    if len(x) > 100: raise RecursionError\n    return sum(x)",
    }
    scores = {name: results.score for name, results in course.batch(answers).items()}
    assert scores == {"deep": 1, "own_limit": 1, "endless": 0, "pretends": 0}
