"""Law: one task gets one verdict as a `call`, an `object` and a `program`, faults included."""

import pytest
from laws.drawing import DRAWS, chance_and_size, course_of

KINDS = ("call", "object", "program")
TASK = """
import os, sys, time
def spin():
    end = time.process_time() + 5
    while time.process_time() < end: pass
def solve(n):
    if n == {special}: {statement}
    return {formula}
class Solver:
    def solve(self, n): return solve(n)
if __name__ == "__main__":
    print(solve(int(input())))
"""
HELPERS = """
import os

def is_large_enough(kind, n, answer):
    broken_kind, _, how = os.environ.get("BREAK", "").partition(" ")
    if kind == broken_kind and how == "raises":
        raise RuntimeError("out of order")
    if kind == broken_kind and how == "imports":
        import a_module_that_is_missing
    return int(answer) > n
"""
# What a submission does on one input, and whether it then passes the comparison and the predicate.
STATEMENTS = {
    "right": ("pass", True, True),
    "larger": ("return 10_000", False, True),
    "smaller": ("return -1", False, False),
    "breaks_the_predicate": ("return 'many'", False, False),
    "returns_nothing": ("return None", False, False),
    "raises": ("raise ValueError", False, False),
    "exits": ("sys.exit(0)", False, False),
    "dies": ("os._exit(0)", False, False),
    "reads": ("input()", False, False),
    "writes_to_stderr": ("print('debug', file=sys.stderr)", True, True),
    "hangs": ("spin()", False, False),
}


def checks_on(inputs):
    common = {"given": {"n": f"sampled_from({inputs})"}, "timeout": 0.3}
    keys = {
        "call": {"call": "solve(n)"},
        "object": {"object": "Solver()", "steps": ["it.solve(n)"], "cases": 20},
        "program": {"program": "task.py", "stdin": "[n]"},
    }
    checks = {kind: common | keys[kind] for kind in KINDS}
    for kind, answer in zip(KINDS, ("result", "result", "printed"), strict=True):
        checks[f"{kind} holds"] = checks[kind] | {
            "holds": f"is_large_enough({kind!r}, n, {answer})"
        }
    return checks


@pytest.fixture(scope="module", params=DRAWS)
def task(request, tmp_path_factory):
    """A drawn task's course, and submissions that each differ from the reference on one input."""
    chance, size = chance_and_size(request.param)
    inputs = chance.sample(range(1, 50), 2 + size)
    formula = f"{chance.randint(2, 9)} * n + n % {chance.randint(2, 9)}"
    submissions = {
        name: TASK.format(special=chance.choice(inputs), statement=statement, formula=formula)
        for name, (statement, *_) in STATEMENTS.items()
    }
    folder = tmp_path_factory.mktemp("verdict")
    course = course_of(folder, checks_on(inputs), submissions["right"], {"helpers.py": HELPERS})
    return course, submissions


def test_every_kind_gives_the_same_verdict(task):
    course, submissions = task
    for name, results in course.batch(submissions).items():
        _, *expected = STATEMENTS[name]
        verdicts = {
            kind: [check not in results.failed for check in (kind, f"{kind} holds")]
            for kind in KINDS
        }
        assert verdicts == dict.fromkeys(KINDS, expected), submissions[name]


@pytest.mark.parametrize("how", ["raises", pytest.param("imports", marks=pytest.mark.slow)])
def test_a_broken_predicate_is_a_fault_in_every_kind(task, how):
    course, submissions = task
    assert course.grade(submissions["right"]).failed == []  # This builds, with nothing broken.
    for kind in KINDS:
        env = {"BREAK": f"{kind} {how}"}
        results = course.grade(submissions["larger"], "--no-shrink", env=env, status=None)
        assert results.failed == ["Fault"], kind
