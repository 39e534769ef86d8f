"""What a property's report shows beyond the difference, and credit by share."""

import pytest
from harness import Course

SPEC = """
    title: T
    submit: [task.py]
    checks:
      - name: evens
        points: 1
        given: {xs: 'sampled_from([[], [1], [2], [3, 4], [1, 2, 3]])'}
        call: evens(xs)
      - name: letter
        points: 4
        timeout: 0.3
        given: {score: 'integers(0, 9)'}
        call: letter(score)
        credit: share
      - name: halves
        given: {n: 'integers(1, 4)'}
        call: halves(n)
        credit: share
        holds:
          - {name: First, points: 2, holds: 'result[0] == n // 2'}
          - {name: Sum, points: 1, holds: sum(result) == n}
"""
REFERENCE = """
def evens(xs): return [x for x in xs if x % 2 == 0]
def letter(score): return "A" if score >= 8 else "B"
def halves(n): return n // 2, n - n // 2
"""
ADDED = {
    "remembers": "def evens(xs, out=[]):\n    out += [x for x in xs if x % 2 == 0]\n    return out",
    "early": "def evens(xs):\n    out = []\n    for x in xs:\n        if x % 2 == 0:\n"
    "            out.append(x)\n        return out\n    return out",
    "threshold": 'def letter(score): return "A" if score > 8 else "B"',
    "raises": 'def letter(score): return "A" if 8 / score <= 1 else "B"',
    "hangs": 'def letter(score):\n    while score == 3: pass\n    return "BA"[score >= 8]',
    "always_hangs": "def letter(score):\n    while True: pass",
    "drops": "def halves(n): return n // 2, n // 2",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("feedback"), SPEC, REFERENCE)
    return course.batch({name: REFERENCE + added for name, added in ADDED.items()})


def test_a_call_that_needs_an_earlier_one_is_shown_after_it(results):
    output = results["remembers"].output("evens")
    assert (
        "Call:     evens([2])\n          evens([3, 4])\nExpected: [4]\nGot:      [2, 4]" in output
    )
    assert "goes wrong after the earlier one" in output


def test_a_wrong_result_comes_with_the_steps_that_led_to_it(results):
    steps = results["early"].output("evens").partition("Steps:")[2].splitlines()
    assert [" ".join(step.split()) for step in steps] == [
        "4 def evens(xs): # xs = [3, 4]",
        "5 out = [] # out = []",
        "6 for x in xs: # x = 3",
        "7 if x % 2 == 0: # 1 == 0 is False",
        "9 return out # gives []",
    ]


@pytest.mark.parametrize(
    ("name", "check", "score", "words"),
    [
        ("threshold", "letter", 3.6, "9 of 10 inputs passed."),
        ("raises", "letter", 3.6, "ZeroDivisionError"),
        ("hangs", "letter", 3.6, "letter(3)"),
        ("always_hangs", "letter", 0, "0 of 10 inputs passed."),
        ("drops", "halves", 2.5, 'Not met: "Sum"'),
    ],
)
def test_credit_by_share(results, name, check, score, words):
    assert results[name].failed == [check]
    assert results[name].tests[check]["score"] == score
    assert words in results[name].output(check)
