"""Checks that grade a student's own tests or property, and points that staff mark."""

import json

import pytest
from harness import Course

from grader.runtime.checks.student_tests.check import Implementations, secret_order
from grader.staff.build import built
from grader.staff.spec.course import Assignment

SPEC = """
title: Signs
submit: [task.py, test_task.py]
requires:
  - sign(n)
  - sign_prop(n)
marked_by_staff:
  - name: The README
    points: 5
  - name: A proof
    points: 2
    bonus: true
checks:
  - name: Tests
    points: 6
    timeout: 1
    visibility: visible
    student_tests: test_task.py
    faults: &faults
      - name: Zero counts as positive
        replace: n > 0
        with: n >= 0
      - name: Negative numbers give 0
        replace: return -1
        with: return 0
      - name: Three is refused
        replace: SECRET = 7
        with: 1 / (n - 3)
  - name: Property
    points: 3
    timeout: 1
    given:
      n: integers(-3, 3)
    student_property: sign_prop(n)
    about: [sign]
    faults: *faults
"""
SIGN = """
def sign(n):
    SECRET = 7
    if n > 0:
        return 1
    if n < 0:
        return -1
    return 0
"""
STUB = "def sign(n):\n    raise NotImplementedError\n"
FULL = "sign(n) * abs(n) == n and (sign(n) == 0) == (n == 0)"
FLOATS = "def sign(n):\n    return n / abs(n) if n else 0\n"


def answer(condition, sign=STUB, numbers="range(-3, 4)"):
    """The same condition as a pytest file and as a property."""
    return {
        "task.py": f"{sign}\ndef sign_prop(n):\n    return {condition}\n",
        "test_task.py": (
            f"from task import sign\n\ndef test_sign():\n"
            f"    for n in {numbers}:\n        assert {condition}\n"
        ),
    }


def doing(statements):
    """An answer that runs these statements with the staff's `sign` at hand."""
    body = "".join(f"    {line}\n" for line in statements)
    return {
        "task.py": f"{STUB}\ndef sign_prop(n):\n{body}",
        "test_task.py": f"from task import sign\n\ndef test_sign():\n{body}",
    }


READS = "text = 'LEAKED' + repr(sign.__code__.co_varnames)"
ANSWERS = {
    "full": answer(FULL),
    "some": answer("n != 0 or sign(n) == 0"),
    "always": answer("True"),
    "never": answer("False"),
    "too_strict": answer(f"{FULL} and type(sign(n)) is int"),
    "asserts": {
        **answer(FULL),
        "task.py": f"{STUB}\ndef sign_prop(n):\n    assert {FULL}\n",
    },
    "mixed": {
        **answer(FULL),
        "task.py": f"{STUB}\ndef sign_prop(n):\n    if n == 1: return True\n    assert {FULL}\n",
    },
    "falls_through": {
        **answer(FULL),
        "task.py": f"{STUB}\ndef sign_prop(n):\n    if {FULL}: return True\n",
    },
    "in_helpers": {
        "task.py": "from signs import sign\nfrom props import sign_prop\n",
        "signs.py": STUB,
        "props.py": f"from signs import sign\ndef sign_prop(n):\n    return {FULL}\n",
    },
    "absent": {"task.py": STUB},
    "no_tests": {**answer(FULL), "test_task.py": "import task\n"},
    "misspelt": {**answer(FULL), "test_task.py": "from task import sing\ndef test(): pass\n"},
    "unparsable": {**answer(FULL), "test_task.py": "def test(:\n"},
    "endless": doing(["for _ in range(10**9): pass"]),
    "raises": doing([READS, "raise type(text, (Exception,), {})(text)"]),
    "prints": doing(
        [READS, "print(text, file=__import__('sys').stderr)", "return print(text) or text"]
    ),
    "exits": doing([READS, "raise SystemExit(text)"]),
    "on_import": {
        **answer(FULL),
        "test_task.py": f"from task import sign\n{READS}\nraise ImportError(text)\n",
    },
    "names": {
        **answer(FULL),
        "test_task.py": f"from task import sign\n{READS}\nvars()['test_' + text] = lambda: 1 / 0",
    },
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    other = {"right/floats/task.py": answer(FULL, FLOATS)["task.py"]}
    return Course(tmp_path_factory.mktemp("signs"), SPEC, answer(FULL, SIGN), other)


@pytest.fixture(scope="module")
def results(course):
    return course.batch(ANSWERS)


@pytest.mark.parametrize(
    ("name", "scores"),
    {
        "full": [6, 3],
        "some": [2, 1],
        "always": [0, 0],
        "never": [0, 0],
        "too_strict": [0, 0],
        "asserts": [6, 3],
        "mixed": [6, 3],
        "falls_through": [6, 3],
        "in_helpers": [0, 3],
        "absent": [0, 0],
        "no_tests": [0, 3],
        "unparsable": [0, 3],
        "endless": [0, 0],
    }.items(),
)
def test_each_fault_earns_a_share_once_all_right_code_is_accepted(results, name, scores):
    assert [results[name].tests[check]["score"] for check in ("Tests", "Property")] == scores


@pytest.mark.parametrize("check", ["Tests", "Property"])
def test_the_report_says_what_was_missed_or_refused(results, check):
    output = results["some"].output(check)
    assert "caught 1 of 3 faults" in output and "Zero counts as positive" not in output
    assert "Missed: Negative numbers give 0\nMissed: Three is refused" in output
    assert "must accept right code" in results["too_strict"].output(check)


def test_what_is_wrong_before_the_reference_is_near_is_told(results):
    assert "test_task.py" in results["absent"].output("Tests")
    assert "doesn't define `sign_prop`" in results["absent"].output("Property")
    assert "SyntaxError" in results["unparsable"].output("Tests")


def test_tests_that_never_ran_are_not_said_to_have_failed(results):
    for name, advice in {"no_tests": "start with `test`", "misspelt": "was imported"}.items():
        output = results[name].output("Tests")
        assert "No test in test_task.py was run" in output and advice in output


def test_no_text_that_the_students_code_made_comes_back(course, results):
    for name in ("raises", "exits", "names"):
        assert results[name].output("Tests") == results["never"].output("Tests")
    assert results["on_import"].output("Tests") == results["misspelt"].output("Tests")
    for name in ("raises", "exits", "prints"):
        assert results[name].output("Property") == results["never"].output("Property")
    alone = course.grade(ANSWERS["prints"])
    assert "SECRET" not in json.dumps([results, alone, alone.printed])
    (folder,) = course.folder.glob("out*")
    assert not [p for p in folder.rglob("*") if p.is_file() and b"SECRET" in p.read_bytes()]


def test_a_visible_one_shows_on_gradescope_but_is_not_in_the_kit(course, results):
    assert results["full"].tests["Tests"]["visibility"] == "visible"
    suite = built(Assignment.find(str(course.folder / "assignments/task")))
    assert [check.for_kit(suite.prepared[check.name]) for check in suite.checks] == [None, None]


def test_points_that_staff_mark_are_shown_and_not_counted(course):
    results = course.grade(ANSWERS["full"])
    line = "not in this total: The README (5 points); A proof (up to 2 bonus points)."
    assert line in results["output"] and line in results.printed
    assert results.score == sum(test["max_score"] for test in results.tests.values()) == 9
    assert "Score: 9/9" in results.printed


@pytest.mark.slow
def test_model_tests_that_miss_a_fault_are_refused(tmp_path):
    message = Course(tmp_path, SPEC, answer(FULL, SIGN, "[-1, 0]")).refusal()
    assert 'The reference fails "Tests"' in message and "Missed: Three is refused" in message


@pytest.mark.slow
def test_staff_code_that_would_lean_on_a_students_module_is_refused(tmp_path):
    reference = answer(FULL, f"import tools\n{SIGN}") | {"tools.py": ""}
    assert "task.py imports `tools`" in Course(tmp_path, SPEC, reference).refusal()


DOUBLES = """
title: Doubles
submit: [task.py, test_task.py]
checks:
  - name: Tests
    points: 1
    student_tests: test_task.py
    faults:
      - {name: Triples, replace: 2 * n, with: 3 * n}
"""


@pytest.mark.slow
def test_the_students_fixtures_and_helpers_are_used_and_not_the_references(tmp_path):
    reference = {
        "task.py": "import util\ndef double(n): return util.times(n)",
        "util.py": "def times(n): return 2 * n",
        "old.py": "def times(n): return 2 * n",
        "conftest.py": "import pytest\n@pytest.fixture\ndef n(): return 0, 4",
        "test_task.py": "from task import double\ndef test(n): assert double(n[1]) == 8",
    }
    plain = "import pytest\nfrom task import double\ndef test(): assert double(5) == 10"
    boom = "raise SystemExit"
    results = Course(tmp_path, DOUBLES, reference).batch(
        {
            "own": {
                "task.py": "",
                "util.py": "FIVE = 5",
                "conftest.py": "import pytest, util\n@pytest.fixture\ndef n(): return util.FIVE",
                "test_task.py": "from task import double\ndef test(n): assert double(n) == 10",
            },
            "strays": {
                "task.py": "",
                "test_task.py": plain,
                **dict.fromkeys(["conftest.py", "pytest.py", "json.py", "__init__.py"], boom),
            },
        }
    )
    assert results["own"].score == results["strays"].score == 1


def test_counting_runs_tells_nothing_and_a_regrade_agrees():
    code = Implementations([{"a.py": b"right"}], [{"a.py": b"%d" % n} for n in range(3)], [])
    attempts = [{"test.py": b"# attempt %d" % number} for number in range(40)]
    orders = [secret_order(code, files) for files in attempts]
    assert orders == [secret_order(code, files) for files in attempts]
    patterns = [tuple(fault is None for fault in order) for order in orders]
    assert max(map(patterns.count, patterns)) <= 10
    for order, pattern in zip(orders, patterns, strict=True):
        assert sorted(fault for fault in order if fault is not None) == [0, 1, 2]
        assert True in pattern[pattern.index(False) :]
