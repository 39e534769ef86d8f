"""Building finds ties, repeats and thresholds by itself, and never leaves a strategy's domain."""

import contextlib
import math
import struct
from fractions import Fraction

import pytest
from harness import Course

from grader.model.errors import Mistake
from grader.runtime.session.staff_code import StaffCode
from grader.staff.build.builder import unprepared
from grader.staff.build.inputs.kinds import draw
from grader.staff.spec.course import Assignment
from grader.staff.spec.reading import Spec

REFERENCE = "def f(*values):\n    return values in (1000, -77, 0.3)\n"
HELPERS = """
from hypothesis import strategies as st
from hypothesis.strategies import integers

pairs = st.tuples(st.integers(), integers())
"""


def drawn(folder, given, cases=40):
    lines = "".join(f"      {name}: |\n        {text}\n" for name, text in given.items())
    spec = (
        "title: T\nsubmit: [task.py]\nchecks:\n"
        f"  - name: C\n    points: 1\n    cases: {cases}\n    call: f()\n    given:\n{lines}"
    )
    Course(folder, spec, REFERENCE, {"helpers.py": HELPERS})
    assignment = Assignment.find(str(folder / "assignments/task"))
    suite = unprepared(assignment, Spec(assignment))
    inputs = draw(suite.checks[0], suite)
    assert len(set(inputs)) == len(inputs) == cases
    with contextlib.closing(StaffCode(suite)) as staff:
        return [staff.inputs(case) for case in inputs]


def fits(value, code):
    return struct.unpack(code, struct.pack(code, value))[0] == value


DOMAINS = {
    "integers(min_value=5000)": lambda x: x >= 5000,
    "integers(max_value=-3)": lambda x: x <= -3,
    "integers(-76, 999)": lambda x: -76 <= x <= 999,
    "integers(2.0, 500.0)": lambda x: type(x) is int and 2 <= x <= 500,
    "integers().filter(lambda n: n > 50)": lambda x: x > 50,
    "integers().map(lambda n: 2 * n + 1)": lambda x: x % 2 == 1,
    "lists(integers(), min_size=6, unique=True)": lambda x: len(set(x)) == len(x) >= 6,
    "sets(floats(0, 1), min_size=6)": lambda x: len(x) >= 6 and 0 <= min(x) <= max(x) <= 1,
    "floats(0, 1, exclude_min=True, exclude_max=True)": lambda x: 0 < x < 1,
    "floats(max_value=-0.0)": lambda x: math.copysign(1, x) < 0,
    "floats(0.01, 0.02)": lambda x: 0.01 <= x <= 0.02,
    "floats(min_value=1e6, allow_infinity=False)": lambda x: 1e6 <= x < math.inf,
    "floats(0, 2000, width=32)": lambda x: fits(x, "f"),
    "tuples(floats(300, 301, width=16), booleans(), text())": lambda x: fits(x[0], "e"),
    "text('xyz', min_size=2, max_size=5)": lambda x: set(x) <= set("xyz") and 2 <= len(x) <= 5,
    "text(alphabet=['p', 'q', 'r'])": lambda x: set(x) <= set("pqr"),
    "text(characters(categories=['Lu']))": lambda x: all(c.isupper() for c in x),
    "fractions(1, 2)": lambda x: isinstance(x, Fraction) and 1 <= x <= 2,
    "binary(min_size=3, max_size=3)": lambda x: len(x) == 3,
}


@pytest.mark.parametrize("strategy", DOMAINS)
def test_every_input_is_in_the_domain(tmp_path, strategy):
    assert [x for (x,) in drawn(tmp_path, {"x": strategy}) if not DOMAINS[strategy](x)] == []


def test_a_later_value_stays_within_an_earlier_one(tmp_path):
    given = {"low": "integers()", "high": "integers(low + 1)", "x": "integers(low, high - 1)"}
    assert all(low <= x < high for low, high, x in drawn(tmp_path, given))


@pytest.mark.parametrize(
    "strategy",
    [
        "integers()",
        "integers(min_value=10**6)",
        "floats(allow_nan=False)",
        "floats(5000, 6000)",
        "text(min_size=1, max_size=1)",
        "text(characters(), min_size=1, max_size=1)",
        "dates()",
    ],
)
def test_a_value_often_occurs_in_a_list_and_often_does_not(tmp_path, strategy):
    given = {"x": strategy, "items": f"lists({strategy}, min_size=1, max_size=4)"}
    ties = sum(x in items for x, items in drawn(tmp_path, given, 90))
    assert 18 <= ties <= 72


def test_strategies_in_helpers_are_narrowed_and_wide_values_remain(tmp_path):
    pairs = [pair for (pair,) in drawn(tmp_path, {"pair": "pairs"}, 90)]
    assert sum(abs(a) <= 9 and abs(b) <= 9 for a, b in pairs) >= 35
    assert any(abs(a) > 10**6 for a, _ in pairs)


def test_the_numbers_of_the_reference_and_the_bounds_are_met_from_both_sides(tmp_path):
    values = {x for (x,) in drawn(tmp_path, {"x": "integers(-10**9, 10**9)"}, 150)}
    assert values >= {999, 1000, 1001, -78, -77, -76, -1, 0, 1, -(10**9), 10**9}
    assert [0.3] in drawn(tmp_path, {"x": "floats(0, 1)"}, 100)


@pytest.mark.slow
def test_bare_integers_catch_code_that_is_wrong_only_about_a_tie(tmp_path):
    spec = """
        title: Rank
        submit: [task.py]
        checks:
          - name: Rank
            points: 1
            cases: 60
            given:
              x: integers(min_value=1000)
              items: lists(integers(min_value=1000), max_size=5)
            call: rank(x, items)
    """
    right = "def rank(x, items):\n    return sum(item < x for item in items)\n"
    answers = {
        "right": "def rank(x, items):\n    return sorted([*items, x]).index(x)\n",
        "tie": right.replace("<", "<="),
        "repeat": right.replace("in items", "in set(items)"),
    }
    results = Course(tmp_path, spec, right).batch(answers)
    assert {name: r.score for name, r in results.items()} == {"right": 1, "tie": 0, "repeat": 0}


def test_a_value_that_cannot_be_read_back_is_not_drawn(tmp_path):
    given = {"x": "integers() | just(__import__('decimal').Decimal('sNaN'))"}
    assert all(type(x) is int for (x,) in drawn(tmp_path, given))


def test_a_strategy_that_exits_is_a_mistake(tmp_path):
    with pytest.raises(Mistake, match="raises SystemExit"):
        drawn(tmp_path, {"x": "__import__('sys').exit()"})
