"""A replayed script fails and passes with the check, for each kind of case."""

import subprocess
import sys

import pytest
from harness import Course, write
from staff.package.shipped import check

pytestmark = pytest.mark.slow

SPEC = """
    title: Replays
    submit: [task.py, ask.py]
    requires: [mean(xs), parse(text), tidy(xs), greet(), save(), collect(x), Stack(), spin(n)]
    checks:
      - &visible
        {name: value, points: 1, visibility: visible, cases: 5,
         given: {xs: "lists(integers(1, 9), min_size=2, max_size=4)"}, call: mean(xs)}
      - {<<: *visible, name: holds, holds: "is_between(result, xs)"}
      - {<<: *visible, name: in place, call: tidy(xs), in_place: [xs]}
      - {<<: *visible, name: state, call: "collect(xs[0])"}
      - {name: object, points: 1, visibility: visible,
         given: {x: "integers(1, 9)"}, object: Stack(),
         steps: [it.push(x), it.pop()], observe: [len(it.items)]}
      - {name: raises, points: 1, visibility: visible, call: parse("x"), raises: ValueError}
      - {name: typed, points: 1, visibility: visible, call: greet(), stdin: '["Ann"]'}
      - {name: files, points: 1, visibility: visible, call: save(), files: {in.txt: '"ab"'}}
      - {name: spins, points: 1, visibility: visible, call: spin(1), timeout: 0.3}
      - {name: examples, points: 1, visibility: visible,
         examples: ">>> s = Stack()\\n>>> s.push(4)\\n>>> s.items\\n[4]"}
      - {name: program, points: 1, visibility: visible, program: ask.py,
         runs: [{args: [kg], stdin: [3, 4]}]}
      - {name: loose, points: 1, visibility: visible, program: ask.py, match: numbers,
         runs: [{args: [kg], stdin: [3, 4]}]}
"""
RIGHT = {
    "task.py": """
import time
def mean(xs): return sum(xs) / len(xs)
def parse(text): return int(text)
def tidy(xs): xs.append(0)
def greet(): print("Hello,", input("Name? "))
def save():
    with open("out.txt", "w") as file: file.write(open("in.txt").read().upper())
def collect(x, found=()): return [*found, x]
def spin(n): return n
class Stack:
    def __init__(self): self.items = []
    def push(self, x): self.items.append(x)
    def pop(self): return self.items.pop()
""",
    "ask.py": "import sys\nprint(int(input('A? ')) + int(input('B? ')), sys.argv[1])\n",
}
PUBLIC = "def is_between(result, xs):\n    assert min(xs) <= result <= max(xs)\n"
# For each check, a text of the reference and what replaces it.
SLIPS = {
    "value": (" / len(xs)", ""),
    "holds": (" / len(xs)", ""),
    "in place": ("xs.append(0)", "xs = xs + [0]"),
    "state": ("found=()): return [*found, x]", "found=[]): found.append(x); return found"),
    "object": ("items.pop()", "items.pop(0)"),
    "raises": ("int(text)", "text"),
    "typed": ("Hello,", "Bye,"),
    "files": (".upper()", ""),
    "spins": ("return n", "\n    while time.process_time() < 20: pass"),
    "examples": ("items.append(x)", "items.append(-x)"),
    "program": (") + int", ") - int"),
    "loose": (") + int", ") - int"),
}


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("replays"), SPEC, RIGHT, {"public.py": PUBLIC})
    course.run("kit", "task", "-o", "kit")
    return course.folder / "kit"


def python(*arguments, typed=""):
    command = [sys.executable, "-S", *arguments]
    return subprocess.run(command, input=typed, capture_output=True, text=True, timeout=60)


def replayed(kit, name, script):
    write(kit, {file: code.replace(*SLIPS[name]) for file, code in RIGHT.items()})
    printed = check(kit, name, "--replay", script, status=1)
    assert "--replay replay.py" in printed and f'failing case of "{name}"' in printed, printed


@pytest.mark.parametrize("name", SLIPS)
def test_fails_until_the_code_is_mended(kit, tmp_path, name):
    replayed(kit, name, script := tmp_path / "replay.py")
    assert "grader" not in script.read_text()
    done = python(script)
    assert done.returncode == 1 and ("still fails" in done.stderr or name == "holds"), done
    # A right answer may word its prompts in its own way.
    other_prompt = ("input('A? ')", "print('First number:') or input()")
    write(kit, {file: code.replace(*other_prompt) for file, code in RIGHT.items()})
    done = python(script)
    assert done.returncode == 0, done
    assert not (kit / "out.txt").exists()


def test_pdb_stops_in_a_program_that_reads_input(kit):
    replayed(kit, "program", kit / "replay.py")
    done = python("-m", "pdb", kit / "replay.py", typed=f"b {kit}/ask.py:2\nc\np sys.argv\nc\nq\n")
    assert "ask.py', 'kg']" in done.stdout and "B? 4\n-1 kg" in done.stdout, done
    assert "replay.py" not in check(kit, "--pack")
