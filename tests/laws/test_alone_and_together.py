"""Law: stateless code that passes each input alone passes them together.

The inputs come in groups that share one answer, since the tolerance that one input earns must not
be lost to another. Many are rounding ties, on which right answers differ.
"""

import pytest
from laws.drawing import DRAWS, chance_and_size, course_of, reports

FUNCTIONS = """
import math
from decimal import ROUND_HALF_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
def cents(n): return {cents}
def show(n): print(f"{{cents(n):.2f}}")
def rest(n): return {rest}
"""
ROUNDED = "float((Decimal(n) / 1000).quantize(Decimal('0.01'), {}))"
REFERENCE = FUNCTIONS.format(cents="round(n * 0.001, 2)", rest="n * 0.1 + 0.2 - (n + 2) / 10")
SUBMISSIONS = {
    "half_up": FUNCTIONS.format(cents=ROUNDED.format("ROUND_HALF_UP"), rest="0.0"),
    "half_down": FUNCTIONS.format(cents=ROUNDED.format("ROUND_HALF_DOWN"), rest="0.0"),
    "half_even": FUNCTIONS.format(cents=ROUNDED.format("ROUND_HALF_EVEN"), rest="0.0"),
    "divides": FUNCTIONS.format(cents="round(n / 1000, 2)", rest="n / 10 - (n + 2) * 0.1 + 0.2"),
    "wrong": FUNCTIONS.format(cents="math.floor(n / 10) / 100", rest="float(n)"),
}
PLAIN_INPUT = 8  # no tie


def check_on(function, inputs):
    also = [{"n": n} for n in inputs]
    return {"given": {"n": f"just({PLAIN_INPUT})"}, "also": also, "call": f"{function}(n)"}


@pytest.mark.parametrize("seed", DRAWS)
@pytest.mark.slow
def test_code_that_passes_each_input_alone_passes_them_together(tmp_path, seed):
    chance, size = chance_and_size(seed)
    # The reference rounds both ties beside each of these to the same number of cents.
    middles = [
        n for n in range(20, 900, 10) if round((n - 5) * 0.001, 2) == round((n + 5) * 0.001, 2)
    ]
    inputs = [middle + step for middle in chance.sample(middles, size) for step in (-5, 1, 5)]
    chance.shuffle(inputs)
    functions = ("cents", "show", "rest")
    checks = {f"{name} {n}": check_on(name, [n]) for name in functions for n in inputs}
    for name in functions:
        checks[f"{name} together"] = check_on(name, inputs)
        checks[f"{name} backwards"] = check_on(name, inputs[::-1])

    graded = course_of(tmp_path, checks, REFERENCE).batch(SUBMISSIONS)

    for name in functions:
        alone = [f"{name} {n}" for n in inputs]
        passing = [student for student, results in graded.items() if not reports(results, alone)]
        assert passing and "wrong" not in passing
        for student in passing:
            together = [f"{name} together", f"{name} backwards"]
            assert reports(graded[student], together) == {}, (student, inputs)
