"""Tests that run the student's file as a program, with or without a shell's syntax."""

import pytest
from harness import Course, grader, write

pytestmark = pytest.mark.slow

PROGRAM = """\
\"""Doubles a number, or the number in a file.\"""
from __future__ import annotations
import sys
word = sys.argv[1] if sys.argv[1:] else input()
if word == "stored":
    word = open("store/" + "seven".upper()).read()
print(2 * int(open(word).read() if "/" in word else word))
"""
FORMS = """
    import glob, os, subprocess, sys
    from subprocess import PIPE, Popen, check_output, getoutput, getstatusoutput, run

    def expect(printed, wanted):
        assert int(printed) == wanted

    def test_exists(): assert os.path.isfile("./task.py")
    def test_status(): assert getstatusoutput("./task.py 1") == (0, "2")
    def test_quotes(): assert getoutput("./task.py ' 2' 2>&1") == "4"
    def test_popen(): assert os.popen('python3.9 task.py "3"').read() == "6\\n"
    def test_system():
        assert os.system("python task.py 4 > out.txt") == 0
        assert os.system("./task.py four 2>/dev/null >>out.txt") == 1 << 8
        assert open("out.txt").read() == "8\\n"
    def test_redirected():
        expect(check_output("python3 ../task.py < 5.in", shell=True, cwd="in"), 10)
    def test_input():
        expect(run([sys.executable, "task.py"], input=b"6", stdout=PIPE).stdout, 12)
    def test_own_data(): assert check_output(["python", "task.py", "stored"]) == b"14\\n"
    def test_module():
        with Popen(["python3", "-m", "task", "8"], stdout=PIPE, env={}) as child:
            assert child.stdout.read() == b"16\\n"
    def test_pattern(): assert getoutput("./task.py in/5*") == "10"
    def test_each_file():
        for path in glob.glob("cases/*"):
            assert getoutput(f"./task.py {path}") == "18"
    def test_pipe(): assert os.system("echo 1 | ./task.py") == 0
    def test_tool(): assert getoutput("cat in/5.in") == "5"
"""
DATA = {"in/5.in": "5", "store/SEVEN": "7", "cases/nine": "9"}
# Each goes before the program's last line, and spoils one test.
SLIPS = """
import time
if word == "1":
    while time.process_time() < 20: pass
if word == "3":
    kept = b"x" * (700 << 20)
    time.sleep(2)
if word == "cases/nine":
    word = "0"
"""
# This is right only while it can neither read nor write outside its folder.
CURIOUS = """
for path, mode in ({secret!r}, "r"), ({secret!r} + ".new", "w"):
    try:
        open(path, mode)
        word = "0"
    except OSError:
        pass
"""


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    write(folder / "mine", {"task.py": PROGRAM, "test_task.py": FORMS, **DATA})
    said = grader("new", "task", "--from", "mine", cwd=folder).stdout
    spec = folder / "assignments/task/assignment.yaml"
    # The tests read secret files, so the draft asks before it runs them inside. Accept that risk.
    accepted = spec.read_text().replace("# inside:", "inside:")
    spec.write_text(accepted.replace("    pytest:", "    timeout: 2\n    pytest:"))
    return Course.existing(folder), said


def test_only_commands_that_need_a_shell_or_a_tool_are_set_aside(drafted):
    aside = [line for line in drafted[1].splitlines() if "was set aside" in line]
    assert [line.split()[0] for line in aside] == ["test_pipe", "test_tool"]
    assert "no shell, which a command needs for '|'" in aside[0]
    assert "only Python, and not `cat`" in aside[1]


@pytest.mark.parametrize("method", ["landlock", "chroot"])
def test_the_program_is_confined_and_loses_only_its_own_tests(drafted, method, require_sandbox):
    require_sandbox(method)
    course, _ = drafted
    secret = course.folder / "secret.txt"
    secret.write_text("hidden")
    answer = PROGRAM.replace("print(", SLIPS + CURIOUS.format(secret=str(secret)) + "print(")
    results = course.grade(answer, env={"GRADER_SANDBOX": method})
    assert len(results.tests) == 11
    assert results.failed == ["test_status", "test_popen", "test_each_file"]
    assert "memory" in results.output("test_popen")


def test_no_points_are_left_to_tests_that_the_starter_passes(tmp_path):
    head = """
        import os
        from gradescope_utils.autograder_utils.decorators import weight
        @weight(3)
    """
    files = {
        "run_autograder": "cp /autograder/submission/task.py /autograder/source/",
        "task.py": PROGRAM,
        "test_free.py": head + "    def test_exists(): assert os.path.isfile('task.py')",
        "test_work.py": head
        + "    def test_own(): assert int(os.popen('./task.py stored').read())",
        **DATA,
    }
    said = grader("new", "task", "--from", write(tmp_path / "mine", files), cwd=tmp_path).stdout
    assert '"test_free" has no points: the starter passes it.' in said
    results = Course.existing(tmp_path).grade("print(14)")
    assert [test.get("max_score", 0) for test in results["tests"]] == [0, 3]
