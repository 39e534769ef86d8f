"""What a beginner reads after each common slip."""

import pytest
from harness import Course

SPEC = """
    title: Slips
    submit: [task.py, ask.py]
    requires: [total(numbers), Box()]
    checks:
      - {name: call, points: 1, call: "total([1, 2])"}
      - {name: example, points: 1, examples: ">>> total([4, 5])\\n9"}
      - {name: object, points: 1, object: Box(), steps: [it.size()], cases: 2}
      - {name: lines, points: 1, program: ask.py, runs: [{stdin: [3, "4"]}]}
      - {name: unended, points: 1, timeout: 0.3, program: ask.py, runs: [{stdin: "3\\n4"}]}
      - {name: no input, points: 1, program: ask.py, runs: [{stdin: []}]}
"""
TASK = """
def total(numbers):
    found = 0
    for number in numbers:
        found += number
    return found
class Box:
    def size(self):
        return 0
"""
ASK = """
try:
    print(int(input("A? ")) * int(input("B? ")))
except EOFError:
    print("Bye")
"""
RIGHT = {"task.py": TASK, "ask.py": ASK}
SPINS = "import time\nprint('Done')\nwhile time.process_time() < 20: pass\n"
# Each slip: a text of the reference, what replaces it, a check, and what its report must have.
SLIPS = {
    "early": ("    return found", "        return found", "call", "  5          return found"),
    "prints": ("return found", "print('Total:', found)", "call", "printed the answer"),
    "prints2": ("return found", "print(found)", "example", "printed the answer"),
    "prints3": ("return 0", "print(0)", "object", "printed the answer"),
    "debugs": ("return found", "print(found + 10)", "call", "ends without `return` after line 5"),
    "bare": ("return found", "return", "call", "The `return` on line 5 has nothing after it"),
    "method": ("return found", "return numbers.sort()", "call", "`sort` or `append` gives None"),
    "rounds": ("in numbers", "in numbers[2:]", "call", "# the loop ran 0 times"),
    "short": ("found = 0", "for _ in []:\n        pass\ndef rest():", "call", "ran 0 times"),
    "inner": ("found += number", "for _ in 'ab':\n            pass", "call", "loop ran 2 times"),
    "extends": ("found = 0", "found = []", "call", "`items.append(value)`"),
    "parameter": ("(numbers)", "(values)", "call", "never uses its parameter `values`"),
    "spelling": ("return found", "return fuond", "call", "Did you mean `found`?"),
    "falls off": ("    return found", "", "call", "the function ends without `return`"),
    "index": ("return found", "return numbers[2]", "call", "from 0 to its length minus 1"),
    "unbound": ("found = 0", "pass", "call", "No line has given this variable a value"),
    "typo": ("def total", "def totla", "call", "It has `totla`. If that is a misspelling"),
    "empty": (TASK, "\n", "call", "task.py is empty."),
    "pauses": ("found = 0", "breakpoint()", "call", "Remove the call of `breakpoint()`"),
    "pauses2": ("try:", "breakpoint()\ntry:", "lines", "ask.py, line 1"),
    "raises": ("return 0", "return [][0]", "object", "No exception was expected at this step."),
    "text": ('int(input("A? ")) *', 'input("A? ") /', "lines", "`input()` gives text"),
    "ended": ("Bye", "No", "no input", "The input had ended"),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("slips"), SPEC, RIGHT)


@pytest.fixture(scope="module")
def results(course):
    return course.batch(
        {
            name: {file: code.replace(old, new) for file, code in RIGHT.items()}
            for name, (old, new, _, _) in SLIPS.items()
        }
    )


@pytest.mark.parametrize("name", SLIPS)
def test_the_report_says_what_to_change(results, name):
    _, _, check, wanted = SLIPS[name]
    assert wanted in results[name].output(check)


def test_a_loop_that_starts_again_counts_from_0(results):
    assert "4 times" not in results["inner"].output("call")


@pytest.mark.slow
def test_one_student_gets_steps_for_crashes_and_examples(course, results):
    graded = course.grade(RIGHT | {"task.py": TASK.replace("return found", "return numbers[2]")})
    for check in ("call", "example"):
        assert "# raises IndexError" in graded.output(check)
        assert "Steps:" not in results["index"].output(check)


def test_input_that_is_left_unread_has_not_ended(results):
    assert "< 3\n          < 4" in results["text"].output("lines")
    assert "had ended" not in results["text"].output("lines")


@pytest.mark.slow
def test_a_stopped_run_shows_its_last_line_of_input_whole(course):
    output = course.grade(RIGHT | {"ask.py": f"input()\ninput('B? ')\n{SPINS}"}).output("unended")
    assert "B? 4\n          Done" in output


@pytest.mark.slow
def test_work_beside_the_untouched_starter_is_named(course):
    course.run("starter", "task")
    starter = (course.folder / "starter/task/task.py").read_bytes()
    results = course.grade(RIGHT | {"task.py": starter, "my homework.py": TASK})
    assert "If your work is in my homework.py, save it as task.py." in results["output"]
