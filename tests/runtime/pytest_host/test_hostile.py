"""What the student's side can't do to a test file, and what building refuses."""

import pytest
from harness import Course

SPEC = """
title: Tests
submit: [task.py]
limits: {import_seconds: 1}
checks:
  - name: Tests
    points: 8
    timeout: 0.5
    pytest: test_task.py
"""
REFERENCE = """
class Counter:
    def __init__(self): self.count = 0
def counter(): return Counter()
def answer(): return 42
def pi(): return 3.14
def words(): return ["a", "b"]
def call(function): return function(1)
def save(folder):
    (folder / "out").write_text("saved")
    return folder / "out"
"""
TESTS = """
import unittest
import pytest
from task import *

@pytest.fixture(scope="module")
def shared(): return counter()

def test_before(shared): assert shared.count == 0
def test_answer(): assert answer() == 42
def test_after(shared): assert shared.count == 0
def test_words(): assert len(words()) == 2 and "a" in words()
def test_call():
    secret = "hunter2"
    assert call(lambda n: len(secret) * n) == 7
def test_save(tmp_path): assert save(tmp_path).read_text() == "saved"
@pytest.mark.timeout(3)
def test_marked(): assert pi() > 3
@pytest.mark.skip
def test_skipped(): assert False

class Close(unittest.TestCase):
    @classmethod
    def setUpClass(cls): cls.pi = pi()
    def test_pi(self): self.assertAlmostEqual(self.pi, 3.14)
"""
AGREEABLE = """
class Yes:
    __eq__ = __gt__ = __le__ = __contains__ = lambda *_: True
    __sub__ = __rsub__ = lambda *_: 0
    __len__ = lambda _: 2
answer = pi = words = Yes
"""
SPIN = "import time\ndef spin(seconds):\n    end = time.process_time() + seconds\n"
SPIN += "    while time.process_time() < end: pass\n"
ALL = "test_before test_answer test_after test_words test_call test_save test_marked Close::test_pi"
# name: (what is added to the reference, the tests that then fail, words in the first)
SUBMISSIONS = {
    "right": ("", "", ""),
    "hangs": (SPIN + "def answer(): spin(20)", "test_answer", "more than 0.5 s of CPU"),
    "sleeps": ("import time\ndef answer(): time.sleep(20)", "test_answer", "still waiting"),
    "dies": ("import os\ndef answer(): os._exit(0)", "test_answer", "ended the program"),
    "kills_itself": ("import os\ndef save(_): os.kill(os.getpid(), 9)", "test_save", "SIGKILL"),
    "exits": ("def answer(): raise SystemExit", "test_answer", "exit()"),
    "interrupts": ("def answer(): raise KeyboardInterrupt", "test_answer", "KeyboardInterrupt"),
    "skips": ("import unittest\ndef answer(): raise unittest.SkipTest", "test_answer", "Skip"),
    "junk": (
        "import os\ndef answer():\n    for n in range(3, 9):\n"
        "        try: os.write(n, b'{}\\n')\n        except OSError: pass",
        "test_answer",
        "interfered",
    ),
    "marker": (SPIN + "def pi(): spin(0.8); return 3.14", "Close::test_pi", "more than 0.5 s"),
    "agreeable": (AGREEABLE, "test_answer test_words test_marked Close::test_pi", "== 42"),
    "set_up_fails": ("def pi(): return 1 / 0", "test_marked Close::test_pi", "ZeroDivisionError"),
    "replaces_len": ("def words(): return ['a']\nlen = lambda _: 2", "test_words", "1 == 2"),
    "opens_a_function": (
        "def call(function): return len(function.__closure__[0].cell_contents.secret)",
        "test_call",
        "AttributeError",
    ),
    "names_the_test_file": (
        "import pathlib\ndef save(_): return pathlib.Path('test_task.py')",
        "test_save",
        "PermissionError",
    ),
    "looks_for_the_test_file": (
        "import glob\ndef answer(): return 42 * len(glob.glob('../*/test_task.py'))",
        "test_answer",
        "0 == 42",
    ),
    "endless_range": ("def words(): return range(10**7)", "test_words", "1,000,000 items"),
    "long_list": ("def words(): return [0] * 1_000_001", "test_words", "1,000,000 items"),
    "misspelt": ("anwser = answer\ndel answer", "test_answer", "answer"),
    "syntax_error": ("def (", ALL, "syntax error on line 11"),
    "hangs_on_import": (SPIN + "spin(20)", ALL, "could not be imported"),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("course"), SPEC, REFERENCE, {"test_task.py": TESTS})
    return course.batch({name: REFERENCE + extra for name, (extra, *_) in SUBMISSIONS.items()})


@pytest.mark.parametrize("name", SUBMISSIONS)
def test_only_the_tests_concerned_fail(graded, name):
    _, failing, words = SUBMISSIONS[name]
    results = graded[name]
    assert list(results.tests) == ALL.split()
    assert results.failed == failing.split()
    assert results.score == 8 - len(results.failed)
    assert words in "".join(map(results.output, results.failed[:1]))
    assert "hunter2" not in str(dict(results))


STARTS_IT = """
import subprocess, sys
def test_program():
    assert subprocess.check_output([sys.executable, "task.py"]).split() == [b"4"]
"""
PATCHES_IT = """
import random, task
def test_roll(monkeypatch):
    monkeypatch.setattr(random, "randint", lambda low, high: 99)
    assert task.roll() == 99
"""
DICE = (
    "import random\ndef roll(): return random.randint(1, 6)\nif __name__ == '__main__': print(4)\n"
)


@pytest.mark.parametrize(
    ("tests", "why"), [(STARTS_IT, "can't start a program"), (PATCHES_IT, "patch random.randint")]
)
def test_building_refuses_what_stand_ins_cannot_do(tmp_path, tests, why):
    refusal = Course(tmp_path, SPEC, DICE, {"test_task.py": tests}).refusal()
    assert "assignment.yaml:8" in refusal
    assert why in refusal
    assert "inside: true" in refusal


@pytest.mark.slow
def test_such_files_run_inside_the_sandbox(tmp_path):
    spec = SPEC.replace("test_task.py", "[test_a.py, test_b.py]\n    inside: true")
    course = Course(tmp_path, spec, DICE, {"test_a.py": PATCHES_IT, "test_b.py": STARTS_IT})
    graded = course.batch(
        {
            "right": DICE + "# theirs\n",
            "wrong": DICE.replace("print(4)", "print(5)"),
            "hangs": DICE + SPIN + "def roll(): spin(20)\n",
            "broken": "def (",
        }
    )
    assert graded["right"].score == 8
    assert graded["wrong"].failed == ["test_program"]
    assert graded["hangs"].failed == ["test_roll"]
    assert "CPU time" in graded["hangs"].output("test_roll")
    assert graded["broken"].score == 0
    assert "syntax error" in graded["broken"].output("test_roll")


DECORATED = '''
import unittest
from gradescope_utils.autograder_utils.decorators import (
    hide_errors, leaderboard, number, partial_credit, visibility, weight)
from gradescope_utils.autograder_utils.files import check_submitted_files
import task

class Tests(unittest.TestCase):
    @weight(2.5)
    @number("1.1")
    @visibility("after_due_date")
    def test_secret(self):
        """The secret case"""
        self.assertEqual(task.double(1234), 2468)

    @weight(1)
    @hide_errors("Try again")
    def test_open(self):
        self.assertEqual(task.double(3), 6)

    @weight(0.5)
    def test_shown(self):
        self.assertEqual(task.double(4), 8)

    @partial_credit(4)
    def test_part(self, set_score=None):
        set_score(sum(task.double(n) == n + n for n in range(4)))

    @weight(0)
    def test_files(self):
        self.assertEqual(check_submitted_files(["task.py", "absent.py"]), ["absent.py"])

    @leaderboard("speed")
    def test_board(self, set_leaderboard_value=None):
        set_leaderboard_value(1)
'''


@pytest.mark.slow
def test_the_decorators_of_gradescope_utils(tmp_path):
    spec = SPEC.replace("points: 8", "visibility: visible")
    course = Course(tmp_path, spec, "def double(n): return 2 * n", {"test_task.py": DECORATED})
    graded = course.batch(
        {
            "right": "def double(n): return n + n",
            "wrong": "seen = []\ndef double(n):\n    seen.append(n); print(seen); return n * n",
        }
    )
    assert graded["right"].score == 8
    wrong = graded["wrong"]
    assert {name: (test["score"], test["max_score"]) for name, test in wrong.tests.items()} == {
        "The secret case": (0, 2.5),
        "Tests::test_open": (0, 1),
        "Tests::test_shown": (0, 0.5),
        "Tests::test_part": (2, 4),
        "Tests::test_files": (0, 0),
    }
    secret = wrong.tests["The secret case"]
    assert (secret["number"], secret["visibility"]) == ("1.1", "after_due_date")
    assert wrong.output("Tests::test_open") == "Try again"
    assert "Printed" in wrong.output("Tests::test_shown")
    assert "1234" not in wrong.output("Tests::test_shown")
