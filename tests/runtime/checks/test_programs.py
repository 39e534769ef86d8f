"""Programs that read and print."""

import json
import zipfile

import pytest
from harness import Course, write
from staff.package.shipped import check

SPEC = """
title: Totals
submit: [task.py]
checks:
  - name: Fixed
    points: 1
    timeout: 0.5
    program: task.py
    runs:
      - args: [2]
        stdin: |
          3
          4
      - args: []
  - name: Generated
    points: 2
    timeout: 0.5
    cases: 12
    program: task.py
    given:
      numbers: lists(integers(), max_size=4)
    args: [len(numbers)]
    stdin: numbers
"""
REFERENCE = """
import sys
if len(sys.argv) < 2:
    sys.exit(2)
numbers = [int(input(f"Number {n + 1}: ")) for n in range(int(sys.argv[1]))]
print("Count:", len(numbers))
print("Total:", sum(numbers))
"""
READS = '[int(input(f"Number {n + 1}: ")) for n in range(int(sys.argv[1]))]'
RIGHT = {
    "other_prompts": REFERENCE.replace("Number {n + 1}: ", "7 or 8?\\n> "),
    "printed_prompts": REFERENCE.replace(
        'int(input(f"Number {n + 1}: "))', 'print("1st: ", end="") or int(input())'
    ),
    "standard_input": REFERENCE.replace(READS, "[int(line) for line in sys.stdin]"),
    "descriptor": REFERENCE.replace(READS, "[*map(int, open(0))]"),
    "line_ends": REFERENCE.replace("len(numbers))", "len(numbers), end=' \\r\\n')") + "print()",
    "debugging": REFERENCE + "print(numbers, file=sys.stderr); exit()",
    "leaves_a_file": REFERENCE + "open('seen', 'x')",
}
BOUNDED = "import time\nend = time.monotonic() + 20\nwhile time.monotonic() < end: "
# name: (the program, its score, words in its first failure)
WRONG = {
    "total": (REFERENCE.replace("sum(numbers)", "sum(numbers) + 1"), 0, "- Total: 7"),
    "negatives": (REFERENCE.replace("sum(numbers)", "sum(map(abs, numbers))"), 1, "< -"),
    "status": (REFERENCE.replace("exit(2)", "exit()"), 2, "exit status is 0, and should be 2"),
    "answer_in_a_prompt": (REFERENCE.replace('print("Total:", sum', "input(str"), 0, "more input"),
    "crash": (REFERENCE + "1 / 0", 0, "task.py, line 7"),
    "silent": ("pass", 0, "Nothing was printed"),
    "syntax": ("print('a'", 0, "syntax error on line 1"),
    "endless": (BOUNDED + "pass", 0, "CPU time"),
    "flood": ("print('x' * 2_000_000)", 0, "more than 1 MB"),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("course"), SPEC, REFERENCE)


@pytest.fixture(scope="module")
def graded(course):
    return course.batch(RIGHT | {name: source for name, (source, *_) in WRONG.items()})


@pytest.mark.parametrize("name", RIGHT)
def test_right_programs_pass(graded, name):
    assert graded[name].score == 3


@pytest.mark.parametrize("name", WRONG)
def test_wrong_programs_are_told_why(graded, name):
    _, score, words = WRONG[name]
    results = graded[name]
    assert results.score == score
    assert words in results.output(results.failed[0])


def test_a_difference_shows_the_command_the_input_and_the_lines(graded):
    lines = [line.strip() for line in graded["total"].output("Fixed").splitlines()]
    assert lines[0] == "The output differs at line 2."
    assert "python task.py 2" in lines[1]
    assert lines[2:4] == ["< 3", "< 4"]
    assert {"Count: 2", "- Total: 7", "+ Total: 8"} <= set(lines)


def test_the_spawn_launcher_uses_the_same_words(course, graded):
    spawned = course.grade(WRONG["total"][0], "--unconfined", env={"GRADER_SANDBOX": "none"})
    assert spawned.output("Fixed") == graded["total"].output("Fixed")


def test_grade_shrinks_a_programs_input(course):
    assert "< -1\n" in course.grade(WRONG["negatives"][0]).output("Generated")


@pytest.mark.slow
def test_a_table_of_the_kits_runs_fails_on_those_held_back(tmp_path):
    spec = """
        title: Squares
        submit: [task.py]
        checks:
          - name: Squares
            points: 1
            visibility: visible
            program: task.py
            given: {n: "integers(100, 999)"}
            cases: 9
            stdin: [n]
            runs: [{stdin: "7\\n"}]
    """
    course = Course(tmp_path, spec, "print(int(input()) ** 2)")
    course.run("kit", "task", "-o", "kit")
    with zipfile.ZipFile(tmp_path / "kit/check.pyz") as archive:
        runs = json.loads(archive.read("kit.json"))["suite"]["prepared"]["Squares"]["runs"]
    table = {int(recorded["run"]["stdin"]): int(recorded["output"]["closing"]) for recorded in runs}
    assert table[7] == 49 and len(table) == 8
    copied = f"print({table}.get(int(input())))"
    check(write(tmp_path / "kit", {"task.py": copied}), status=0)
    assert course.grade(copied, "--no-shrink").score == 0


ONE_LINE = """
title: Doubles
submit: [task.py]
checks:
  - name: Doubles
    points: 1
    program: task.py
    runs: [{stdin: "1\\n2\\n3\\n"}]
"""


@pytest.mark.slow
def test_output_between_reads_is_no_prompt(tmp_path):
    reference = "print('Numbers ', end='')\nfor _ in 'abc': print(int(input()) * 2, end=' ')"
    graded = Course(tmp_path, ONE_LINE, reference).batch(
        {
            "reads_first": "print(*[int(input('n? ')) * 2 for _ in 'abc']); exit()",
            "as_it_goes": "for _ in 'abc': print(2 * int(input()), end=' ')",
            "wrong": "for n in (0, 0, 6): input(); print(n, end=' ')",
        }
    )
    assert [results.score for results in graded.values()] == [1, 1, 0]
    assert "+ 0 0 6" in graded["wrong"].output("Doubles")


def test_staff_are_asked_whether_a_prompt_that_depends_on_the_input_counts(tmp_path):
    refusal = Course(tmp_path, ONE_LINE, "n = int(input())\ninput(f'{2 * n}? ')").refusal()
    assert "it is '2?' on one input and '4?' on another" in refusal
    assert "prompts: true" in refusal and "prompts: false" in refusal


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("import random\nprint(random.random())", "depends on chance"),
        ("import secrets\ninput()\nprint(secrets.randbelow(10**9))", "depends on chance"),
        ("import time\nopen('log', 'w').write(time.strftime('%Y'))", "depends on today's date"),
        ("print(*{input(), input(), input()})", "depends on the order of a set"),
    ],
)
def test_a_reference_that_depends_on_an_accident_is_refused(tmp_path, reference, cause):
    assert cause in Course(tmp_path, ONE_LINE, reference).refusal()


def test_rounding_that_decides_a_programs_answer_costs_nothing(tmp_path):
    spec = """
        title: Percent
        submit: [task.py]
        checks:
          - {name: drawn, points: 1, program: task.py, given: {n: "integers(55, 60)"}, stdin: [n]}
          - {name: fixed, points: 1, program: task.py, runs: [{stdin: "58"}]}
    """
    reference = "print(int(int(input()) / 100 * 100))"  # which gives 57 for 58
    graded = Course(tmp_path, spec, reference).batch(
        {"same": reference, "exact": "print(input())", "wrong": "print(int(input()) + 1)"}
    )
    assert [graded[name].score for name in ("same", "exact", "wrong")] == [2, 2, 0]
