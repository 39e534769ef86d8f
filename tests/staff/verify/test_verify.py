"""`grader verify` passes a sound assignment, and fails for each thing that can be wrong."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import Course, grader, write

pytestmark = pytest.mark.slow

SPEC = """
title: Postage
submit: [task.py]
requires:
  - postage(grams)
checks:
  - name: The example
    points: 1
    timeout: 2
    examples: |
      >>> postage(1)
      2
  - name: Any weight
    points: 9
    timeout: 2
    given:
      grams: integers(0, 40)
    call: postage(grams)
"""
REFERENCE = '''
def postage(grams):
    """Return the price of a letter."""
    if grams > 20:
        return 5
    return 2
'''
WRONG = """
wrong:
  - name: Charges too much for heavy letters
    edits:
      - replace: return 5
        with: return 6
    loses: [Any weight]
"""
OTHER = "def postage(grams):\n    return 2 + 3 * (grams >= 21)\n"
ASSIGNMENT = "assignments/task"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    staff = {"verify.yaml": WRONG, "right/arithmetic/task.py": OTHER}
    course = Course(tmp_path_factory.mktemp("sound"), SPEC, REFERENCE, staff)
    course.run("cases", "task")
    course.run("starter")
    return course


@pytest.fixture
def course(sound, tmp_path):
    shutil.copytree(sound.folder, tmp_path, dirs_exist_ok=True)
    return Course(tmp_path, SPEC, REFERENCE)


def edit(course, path, old, new):
    file = course.folder / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def failed_steps(course, *flags):
    """The text of each step that failed."""
    text = course.run("verify", *flags, status=1).stdout
    assert text.endswith("Not ready: task.\n")
    steps = text.replace("\nPASS ", "\0PASS ").replace("\nFAIL ", "\0FAIL ").split("\0")
    return [step for step in steps if step.startswith("FAIL")]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_sound_assignment_passes_and_is_left_alone(sound):
    before = contents(sound.folder)
    text = sound.run("verify").stdout
    assert text.count("PASS") == 10 and text.endswith("Verified.\n")
    assert "(4/4 statements)" in text and "(10 caught)" in text
    assert contents(sound.folder) == before


def test_a_reference_that_fails(course):
    edit(course, "reference/task/task.py", "return 2", "return 3")
    (step,) = failed_steps(course, "--quick")
    assert 'The reference fails "The example"' in step and "assignment.yaml:6" in step


def test_a_reference_that_answers_otherwise_on_a_later_run(course):
    unsteady = "import os\n    return 5 + int.from_bytes(os.urandom(8), 'big')"
    edit(course, "reference/task/task.py", "return 5", unsteady.replace("\n", "\n    "))
    done = course.run("verify", "--quick", status=2)
    assert "assignment.yaml:17: The reference's answer depends on chance" in done.stderr
    assert done.stdout.endswith("Not ready: task.\n")


def test_two_runs_of_a_built_reference_that_differ(course):
    switch = course.folder / "switch"
    write(course.folder, {f"{ASSIGNMENT}/helpers.py": "from os.path import exists"})
    holds = f"    holds: not exists({str(switch)!r})\n"
    edit(course, f"{ASSIGNMENT}/assignment.yaml", "    call:", f"{holds}    call:")
    noisy = "print(__import__('os').urandom(8))\n    if grams"
    edit(course, "reference/task/task.py", "if grams", noisy)
    course.run("cases", "task")
    switch.touch()
    (step,) = failed_steps(course, "--quick")
    assert "Two runs of the reference differ" in step and "Any weight" in step


def test_the_first_use_writes_the_lock(course):
    lock = course.folder / ASSIGNMENT / "cases.lock"
    lock.unlink()
    assert "Wrote cases.lock." in course.run("verify", "--quick").stdout
    assert lock.exists()


def test_a_stale_lock_is_renewed_for_its_author(course):
    lock = course.folder / ASSIGNMENT / "cases.lock"
    before = lock.read_text()
    edit(course, f"{ASSIGNMENT}/assignment.yaml", "(0, 40)", "(0, 41)")
    printed = course.run("verify", "--quick", env={"CI": ""}).stdout
    assert 'Added inputs for "Any weight" to cases.lock. Commit the file.' in printed
    renewed = json.loads(lock.read_text())
    assert renewed != json.loads(before)

    unused = {"Gone": {"strategies": "", "inputs": ""}}
    lock.write_text(json.dumps(renewed | {"checks": renewed["checks"] | unused}))
    printed = course.run("verify", "--quick", env={"CI": "true"}).stdout
    assert "Removed unused inputs from cases.lock. Commit the file.\n" in printed
    assert json.loads(lock.read_text()) == renewed


def test_in_ci_a_stale_lock_fails_until_staff_renew_it(course, monkeypatch):
    monkeypatch.setenv("CI", "true")
    edit(course, f"{ASSIGNMENT}/assignment.yaml", "(0, 40)", "(0, 41)")
    before = contents(course.folder)
    (step,) = failed_steps(course)
    assert "cases.lock doesn't match" in step and "`grader cases task`" in step
    assert contents(course.folder) == before
    course.run("cases", "task")
    assert course.run("verify", "--quick").stdout.endswith("Verified, without mutants.\n")


def test_a_stale_starter_and_a_solution_left_in_it(course):
    edit(course, "reference/task/task.py", "a letter", "a parcel")
    write(course.folder, {"starter/task/answers.py": OTHER})
    (step,) = failed_steps(course, "--quick")
    assert "is not what the reference gives: task.py" in step and "`grader starter task`" in step
    assert "no part of the starter: answers.py" in step


def test_a_starter_that_earns_points(course):
    free = "  - name: Free\n    points: 2\n    call: callable(postage)\n"
    edit(course, f"{ASSIGNMENT}/assignment.yaml", "checks:\n", f"checks:\n{free}")
    (step,) = failed_steps(course, "--quick")
    assert "The starter gets next to nothing (2/12)" in step and "2/2  Free" in step


def test_right_solutions_that_are_failed_or_near_a_limit(course):
    slow = """
        import time

        def postage(grams):
            while time.process_time() < 0.8 and grams == 40:
                pass
            return 5 if grams > 20 else 2
    """
    right = course.folder / ASSIGNMENT / "right"
    write(right, {"slow/task.py": slow, "text/task.py": OTHER.replace("21", "22")})
    (step,) = failed_steps(course, "--quick")
    assert "right/slow needs more than a fifth of a time limit" in step
    assert "right/text gets 1/10" in step and "postage(21)" in step
    assert "arithmetic" not in step


def test_a_wrong_solution_that_loses_other_checks_than_expected(course):
    edit(course, f"{ASSIGNMENT}/verify.yaml", "[Any weight]", "[The example]")
    (step,) = failed_steps(course, "--quick")
    kept, extra = step.split("also fails")
    assert "verify.yaml:2" in kept and "passes what it should fail:\n        The example" in kept
    assert "0/9  Any weight" in extra


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[Any weight]", "[Any wieght]", ':6: No check is named "Any wieght".\n  Fix: Did you'),
        ("replace: return 5", "replace: return", ":4: 'return' occurs 2 times"),
        ("loses:", "lose:", ":6: `lose` is not a key here"),
        ("[Any weight]", "[]", ":6: `loses` is empty"),
        ("wrong:", "dismissed:\n  - mutant: x\nwrong:", ":2: `reason` is missing"),
    ],
)
def test_a_mistake_in_verify_yaml_is_placed(course, old, new, message):
    edit(course, f"{ASSIGNMENT}/verify.yaml", old, new)
    assert f"verify.yaml{message}" in course.run("verify", status=2).stderr


def test_one_faulty_assignment_does_not_stop_the_others(course):
    write(course.folder, {"assignments/a/assignment.yaml": "title: A", "reference/a/a.py": ""})
    done = course.run("verify", "--quick", status=2)
    assert "`submit` is missing" in done.stderr
    assert done.stdout.count("PASS") == 9 and done.stdout.endswith("Not ready: a.\n")


def test_code_that_no_check_runs_unless_it_is_excluded(course):
    unreached = """
        from __future__ import annotations

        def postage(grams):
            "Return the price of a letter."
            if grams < 0:
                print("negative")
                raise ValueError(grams)
            if grams > 1000:  # pragma: no cover
                return 50
            elif grams > 500:
                return 25
            elif grams > 20:
                return 2 + 3
            elif grams >= 0:
                try:
                    return 2
                except TypeError:  # pragma: no cover
                    return 0
            else:  # pragma: no cover
                return 1

        def _unused():
            return "# pragma: no cover"

        def _excluded():  # pragma: no cover
            return 1

        if __name__ == "__main__":
            print(postage(3))
    """
    write(course.folder, {"reference/task/task.py": unreached, f"{ASSIGNMENT}/verify.yaml": ""})
    shutil.rmtree(course.folder / "starter")
    (step,) = failed_steps(course, "--quick")
    places = [line.split(": ")[0].strip() for line in step.splitlines() if "No check runs" in line]
    assert places == [f"{os.path.join('reference', 'task', 'task.py')}:{n}" for n in (6, 11, 23)]
    assert "7         raise ValueError(grams)" in step and "# pragma: no cover`" in step


@pytest.fixture
def weak(course):
    """Its few inputs run every line, but miss the threshold."""
    few = "    cases: 1\n    also: [{grams: 0}, {grams: 40}]\n    call:"
    edit(course, f"{ASSIGNMENT}/assignment.yaml", "    call:", few)
    course.run("cases", "task")
    return course


def added_inputs(course):
    lock = json.loads((course.folder / ASSIGNMENT / "cases.lock").read_text())
    return lock["checks"]["Any weight"].get("added", [])


def test_a_wrong_mutant_fails_until_its_input_is_added(weak):
    (step,) = failed_steps(weak)
    assert "task.postage: grams > 20 -> grams >= 20" in step and "postage(20)" in step
    assert "task.postage: grams > 20 -> grams > 21" in step and "postage(21)" in step
    assert "`grader verify task --add-inputs`" in step and not added_inputs(weak)
    assert "Added 2 inputs" in weak.run("verify", "--add-inputs", status=1).stdout
    assert added_inputs(weak) == ["[20]", "[21]"]
    assert "(10 caught)" in weak.run("verify").stdout
    assert weak.grade(REFERENCE.replace(">", ">=")).failed == ["Any weight"]


def on_a_terminal(course, *arguments, typed=b""):
    """A command's exit status, all that it wrote, and the lines that stay on the screen."""
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "grader", *arguments],
        cwd=course.folder,
        env={**os.environ, "NO_COLOR": "1", "GRADER_CACHE": str(course.folder / "cache")},
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    ) as process:
        os.close(theirs)
        os.write(ours, typed)
        written = b""
        with contextlib.suppress(OSError):  # which is how Linux reports the end
            while chunk := os.read(ours, 4096):
                written += chunk
    os.close(ours)
    screen = [
        functools.reduce(lambda under, over: over + under[len(over) :], line.split("\r")).rstrip()
        for line in written.decode().split("\n")
    ]
    return process.returncode, written.decode(), screen


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_is_asked(weak):
    status, written, screen = on_a_terminal(weak, "verify", typed=b"y\n")
    assert status == 1 and "Mutants 10/10" in written and "[y/N]" in written
    assert "Mutants" not in "".join(screen) and "Check 1/" not in written
    assert added_inputs(weak) == ["[20]", "[21]"]
    status, written, screen = on_a_terminal(weak, "grade", "task", "reference/task")
    assert status == 0 and re.search("Recording ./.: Any weight.*Check ./.: Any weight", written)
    quiet = weak.run("grade", "task", "reference/task")
    assert (screen, quiet.stderr) == (quiet.stdout.split("\n"), "")
    # An error in the middle of the work leaves only its own message.
    edit(weak, "reference/task/task.py", "    if grams", "    1 / 0\n    if grams")
    status, written, screen = on_a_terminal(weak, "grade", "task", "reference/task")
    assert status == 2 and "Recording 1/" in written and screen == weak.refusal().split("\n")


def test_dismissals_outlast_other_edits_and_stale_ones_are_reported(weak):
    changes = ["grams >= 20", "grams > 21", "grams > 19", "grams < 20", "grams > 99"]
    entries = [
        f"  - mutant: 'task.postage: grams > 20 -> {c}'\n    reason: Free\n" for c in changes
    ]
    write(weak.folder, {f"{ASSIGNMENT}/verify.yaml": f"dismissed:\n{''.join(entries)}"})
    edit(
        weak,
        "reference/task/task.py",
        "    if grams",
        "    # é\n    grams = int(grams)\n    if grams",
    )
    text = weak.run("verify").stdout
    assert "(7 caught, 3 dismissed)" in text
    assert "verify.yaml:8: A check catches this mutant now" in text
    assert "verify.yaml:10: There is no such mutant" in text


def test_a_mutant_with_another_right_answer_survives_and_an_endless_one_is_caught(tmp_path):
    spec = """
        title: Least
        submit: [task.py]
        requires:
          - least(items)
        checks:
          - name: The place of a least item
            points: 1
            timeout: 60
            cases: 40
            given:
              items: lists(integers(), min_size=1, max_size=4)
            call: least(items)
            holds: result >= 0 and items[result] == min(items)
    """
    reference = """
        def least(items):
            best = place = 0
            while place < len(items):
                if items[place] < items[best]:
                    best = place
                place += 1
            return best
    """
    course = Course(tmp_path, spec, reference)
    course.run("cases", "task")
    survivors = course.run("verify").stdout.partition("These changes get full marks")[2]
    assert "items[place] < items[best] -> items[place] <= items[best]" in survivors
    assert "place += 1" not in survivors


def test_a_reference_that_fails_a_new_input_is_reported(weak):
    edit(weak, "reference/task/task.py", "    if grams", "    1 / (grams - 30)\n    if grams")
    (step,) = failed_steps(weak)
    assert 'the reference itself fails "Any weight"' in step and "postage(30)" in step
    assert "postage(21)" in step


def test_programs_pytest_files_and_model_tests_take_part(tmp_path):
    spec = """
        title: Kinds
        submit: [task.py, test_task.py]
        requires:
          - double(n)
        checks:
          - name: Staff's tests
            points: 1
            pytest: test_staff.py
          - name: The program
            points: 1
            program: task.py
            cases: 1
            given:
              n: integers(0, 3)
            also: [{n: 3}]
            stdin: "[n]"
          - name: Own tests
            points: 1
            student_tests: test_task.py
            faults: [{name: Squares, replace: n + n, with: n * n}]
    """
    tests = "from task import double\n\ndef test_double():\n    assert double(3) == 6\n"
    task = """
        def double(n):
            return n + n

        if __name__ == "__main__":
            print(int(input()) > 1)
    """
    reference = {"task.py": task, "test_task.py": tests}
    course = Course(tmp_path, spec, reference, {"test_staff.py": tests})
    course.run("cases", "task")
    (step,) = failed_steps(course)
    assert step.startswith("FAIL No mutant is wrong and uncaught (3 caught, 3 wrong)")
    assert "int(input()) > 1 -> int(input()) > 2" in step and "< 2" in step


def test_a_new_assignment_passes(tmp_path):
    grader("new", "first", cwd=tmp_path)
    assert grader("verify", cwd=tmp_path).stdout.endswith("Verified.\n")


def test_the_number_of_processes_changes_no_finding(course):
    alone = course.run("verify", "--quick", "-j", "1").stdout
    assert alone.endswith("Verified, without mutants.\n")
    assert course.run("verify", "--quick", "--jobs", "3").stdout == alone
    assert "0 is not a number from 1 up" in course.run("verify", "-j", "0", status=2).stderr
