"""Functions and methods that prompt and read, under `stdin` and `player`."""

import pytest
from harness import Course

SPEC = """
title: Asking
submit: [task.py]
checks:
  - name: returns
    points: 1
    timeout: 1
    given: {bad: 'lists(sampled_from(["-1", "0"]), max_size=2)', good: "integers(1, 9)"}
    stdin: bad + [good, "never read"]
    call: ask_size()
    cases: 8
  - name: prints
    points: 1
    timeout: 1
    given: {bad: 'lists(just(0), max_size=2)'}
    stdin: bad + [3]
    call: show_area()
  - name: holds
    points: 1
    timeout: 1
    stdin: [4]
    call: show_area()
    holds: printed.split() == ["Area:", "16"]
  - name: transcript
    points: 1
    timeout: 1
    stdin: [2, 0, 3]
    examples: |
      >>> ask_size()
      2
      >>> show_area()
      Too small
      Area: 9
  - name: object
    points: 1
    timeout: 1
    stdin: [5]
    object: Pile()
    steps: [it.grow()]
    observe: [it.height]
    cases: 5
  - name: plays
    points: 1
    call: guess_digit()
    player: counting
    repeat: 6
    varies: true
    holds: result in range(1, 11)
"""
HELPERS = """
def counting(program):
    for digit in range(10):
        if "right" in program.type(digit).lower():
            return digit
    assert False, "No digit was right."
"""
REFERENCE = """
import random, sys
def ask_size():
    while (size := int(input("Size: "))) < 1:
        print("Too small")
    return size
def show_area():
    print("Area:", ask_size() ** 2)
class Pile:
    height = 0
    def grow(self):
        self.height += ask_size()
def guess_digit():
    secret, tries = random.randrange(10), 1
    while int(input("Digit: ")) != secret:
        tries += 1
    print("Right")
    return tries
"""
READ = 'input("Size: ")'
RIGHT = {
    "other_prompt": REFERENCE.replace("Size: ", "How large?\\n> "),
    "printed_prompt": REFERENCE.replace(READ, 'print("Give a size:") or input()'),
    "readline": REFERENCE.replace(READ, "sys.stdin.readline()"),
    "imported_stream": "from sys import stdin" + REFERENCE.replace(READ, "next(stdin)"),
    "descriptor": REFERENCE.replace(READ, "open(0).readline()"),
}
RETRIES = """
def ask_size():
    for _ in range(100_000):
        try: input("Size: ")
        except EOFError: pass
"""
# name: (the code, the checks that it fails, words of the first failure)
WRONG = {
    "takes_zero": (REFERENCE.replace("< 1", "< 0"), "returns prints transcript", "< 0"),
    "quiet": (REFERENCE.replace('print("Too small")', "pass"), "prints transcript", "- Too small"),
    "retries": (REFERENCE + RETRIES, "returns prints holds transcript object", "more input than"),
    "resets": (REFERENCE.replace("+= ask", "= ask"), "object", "Each step gets this input: '5"),
    "never_right": (REFERENCE.replace('"Right"', '""'), "plays", "ended when it should have read"),
    "fixed_secret": (REFERENCE.replace("random.randrange(10)", "3"), "plays", "should vary"),
    "no_result": (REFERENCE.replace("return tries", ""), "plays", "result in range(1, 11)"),
    "crash": (REFERENCE.replace("tries += 1", "tries += '1'"), "plays", "TypeError"),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"), SPEC, REFERENCE, {"helpers.py": HELPERS})
    return course.batch(RIGHT | {name: source for name, (source, *_) in WRONG.items()})


@pytest.mark.parametrize("name", RIGHT)
def test_any_way_to_prompt_and_read_passes(graded, name):
    assert graded[name].failed == []


@pytest.mark.parametrize("name", WRONG)
def test_wrong_code_is_told_why(graded, name):
    _, checks, words = WRONG[name]
    assert graded[name].failed == checks.split()
    assert words in graded[name].output(checks.split()[0])


def test_a_failure_shows_the_terminal(graded):
    lines = [line.strip() for line in graded["quiet"].output("prints").splitlines()]
    start = lines.index("Size: 0")
    assert lines[start - 1].endswith(">>> show_area()")
    assert lines[start + 1 : start + 3] == ["Size: 3", "Area: 9"]


@pytest.mark.slow
def test_a_calls_prompt_that_depends_on_the_input_counts_if_staff_say_so(tmp_path):
    spec = """
    title: Asking
    submit: [task.py]
    checks:
      - {name: asks, points: 1, given: {n: "integers(1, 3)"}, stdin: [n], call: ask(n)}
    """
    reference = "def ask(n): return input(f'{n} squared is {n * n}. Next: ')"
    assert "prompts: true" in Course(tmp_path / "open", spec, reference).refusal()
    course = Course(tmp_path / "said", spec.replace("ask(n)}", "ask(n), prompts: true}"), reference)
    assert "- 2 squared is 4. Next:" in course.grade(reference.replace("n * n", "n")).output("asks")
