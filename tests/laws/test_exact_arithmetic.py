"""Law: an answer in exact arithmetic passes against a reference in floats.

Each formula is written twice from one text: with floats for the reference, and with fractions for
the submission. Its value then becomes an answer of some type, often at a boundary or a tie.
"""

import itertools
import re
from fractions import Fraction

import pytest
from laws.drawing import DRAWS, chance_and_size, course_of, reports

FORMULAS = [
    "x * {a} + {b}",
    "(x + {a}) * {b}",
    "x / {a} - {b}",
    "x * {a} + x * {b}",
    "(x + {a}) * {b} + x",
]
CONSTANTS = ["0.1", "0.2", "0.3", "0.7", "1.1", "0.15", "0.05", "2.5"]
# `edge` is the formula's exact value on one of the inputs.
ANSWERS = {
    "float": "float(value)",
    "difference": "float(value - {edge})",
    "rounded": "float(round(value, 1))",
    "text": "f'{{float(round(value, 2)):.2f}}'",
    "floor": "math.floor(value * 100)",
    "ceiling": "math.ceil(value * 10)",
    "at_least": "value >= {edge}",
    "word": "'high' if value > {edge} else 'low'",
}
TENTHS = range(30)
GIVEN = {"x": f"integers(0, {TENTHS[-1]}).map(lambda n: n / 10)"}


def in_fractions(expression):
    return re.sub(r"\d+\.\d+", r"Fraction('\g<0>')", expression)


def drawn_task(chance, answer):
    """A formula, and the expression that makes an answer of its value."""
    while True:
        a, b = chance.sample(CONSTANTS, 2)
        formula = chance.choice(FORMULAS).format(a=a, b=b)
        x = Fraction(chance.choice(TENTHS[5:-5]), 10)
        edge = eval(in_fractions(formula), {"Fraction": Fraction, "x": x})
        if (edge * 10_000).denominator == 1:  # so that a decimal literal states it exactly
            return formula, ANSWERS[answer].format(edge=f"{float(edge):.4f}")


def module_of(tasks, spelt=str, given="x"):
    """Has each task as a function and as a method. As a program it prints the named function's."""
    functions = "".join(
        f"def {name}(x):\n    x = {given}\n    value = {spelt(formula)}\n"
        f"    return {spelt(answer)}\n"
        for name, (formula, answer) in tasks.items()
    )
    methods = "".join(f"    def {name}(self, x): return {name}(x)\n" for name in tasks)
    main = "if __name__ == '__main__':\n    print(globals()[sys.argv[1]](float(sys.argv[2])))\n"
    return (
        f"import math, sys\nfrom fractions import Fraction\n{functions}class Task:\n{methods}{main}"
    )


def keys_of(kind, name):
    if kind == "call":
        return {"given": GIVEN, "call": f"{name}(x)"}
    if kind == "object":
        return {"given": GIVEN, "object": "Task()", "steps": [f"it.{name}(x)"], "cases": 10}
    return {"given": GIVEN, "program": "task.py", "args": f"[{name!r}, x]", "cases": 15}


@pytest.mark.parametrize("seed", DRAWS)
@pytest.mark.parametrize(
    "kind", ["call", "object", pytest.param("program", marks=pytest.mark.slow)]
)
@pytest.mark.slow
def test_exact_arithmetic_passes_against_floats(tmp_path, kind, seed):
    chance, size = chance_and_size(seed)
    tasks = {
        f"{answer}_{number}": drawn_task(chance, answer)
        for answer, number in itertools.product(ANSWERS, range(size))
    }
    submissions = {
        "exact": module_of(tasks, in_fractions, "Fraction(str(x))"),
        "wrong": module_of(tasks, in_fractions, "-7 - Fraction(str(x))"),
    }
    checks = {name: keys_of(kind, name) for name in tasks}

    graded = course_of(tmp_path, checks, module_of(tasks)).batch(submissions)

    lost = reports(graded["exact"], checks)
    assert not lost, "\n".join(f"{tasks[name]}: {report}" for name, report in lost.items())
    assert graded["wrong"].failed == list(checks)  # so leaving inputs out has emptied no check
