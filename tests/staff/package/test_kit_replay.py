"""A replayed script fails and passes with the check, for each kind of case."""

import subprocess
import sys

import pytest
from harness import Course, write
from notebook_files import code, notebook
from staff.package.shipped import check

pytestmark = pytest.mark.slow

SPEC = """
    title: Replays
    submit: [task.py, ask.py, dice.py]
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
      - {<<: *visible, name: fields, call: chain(xs), fields: {Node: [value, rest]}}
      - {name: varies, points: 1, visibility: visible, call: roll(), holds: result > 0,
         repeat: 20, varies: true}
      - {name: player, points: 1, visibility: visible, call: greet(), player: is_greeted}
      - {name: played program, points: 1, visibility: visible, program: ask.py, player: adds,
         runs: [{args: [kg]}]}
      - {name: varying program, points: 1, visibility: visible, program: dice.py, runs: [{}],
         holds: int(printed) > 0, repeat: 8, varies: true}
      - {name: scaled, points: 1, visibility: visible, scaled: {xs: list(range(n))}, largest: 4096,
         call: mean(xs), grows_at_most: n^2}
      - {name: empty, points: 1, visibility: visible, call: total(xs),
         given: {xs: "sampled_from([[], [1], [1, 2]])"}}
      - {name: rule, points: 1, visibility: visible, forbid: [eval]}
"""
RIGHT = {
    "task.py": """
import random, time
def mean(xs): return sum(xs) / len(xs)
def parse(text): return int(text)
def tidy(xs): xs.append(0)
def greet(): print("Hello,", input("Name? "))
def save():
    with open("out.txt", "w") as file: file.write(open("in.txt").read().upper())
def collect(x, found=()): return [*found, x]
def total(xs): return sum(xs)
def spin(n): return n
def roll(): return random.randint(1, 6)
class Node:
    def __init__(self, value, rest): self.value, self.rest = value, rest
def chain(xs): return Node(xs[0], chain(xs[1:])) if xs else None
class Stack:
    def __init__(self): self.items = []
    def push(self, x): self.items.append(x)
    def pop(self): return self.items.pop()
""",
    "ask.py": "import sys\nprint(int(input('A? ')) + int(input('B? ')), sys.argv[1])\n",
    "dice.py": "import random\nprint(random.randrange(1, 99))\n",
}
# These are slow to load, so each has a course of its own.
DATA_SPEC = """
    title: Data
    submit: [data.py]
    packages: [numpy, pandas]
    checks:
      - {name: array, points: 1, visibility: visible, cases: 2,
         given: {a: "integers(2, 3).map(__import__('numpy').eye)"}, call: halves(a)}
      - {name: table, points: 1, visibility: visible, call: "totals([1, 2])",
         ignore: [row_order, column_order]}
"""
DATA = """
import pandas as pd
def halves(a): return a / 2
def totals(xs): return pd.DataFrame({"x": xs, "y": [None, *xs[1:]]})
"""
BOOK_SPEC = """
    title: Book
    submit: [book.ipynb]
    checks: [{name: notebook, points: 1, visibility: visible, call: scale * 2, cell: first}]
"""
BOOK = notebook("%config A.b = 1", code("scale = 3", tags=["first"]), "scale = 100").decode()
COURSES = {
    "array": (DATA_SPEC, {"data.py": DATA}),
    "table": (DATA_SPEC, {"data.py": DATA}),
    "notebook": (BOOK_SPEC, {"book.ipynb": BOOK}),
}
PUBLIC = """
def is_between(result, xs):
    assert min(xs) <= result <= max(xs)
def is_greeted(program):
    assert "Hello, Ann" in program.type("Ann")
def adds(program):
    program.type(3)
    assert "7" in program.type(4) and program.ended
"""
# Right code may word its prompts, and order what the check ignores, in its own way.
OTHER_WAYS = {
    "input('A? ')": "print('First number:') or input()",
    "*xs[1:]]})": "*xs[1:]]}).iloc[::-1, ::-1]",
    "a / 2": "a * 0.1 * 5",
}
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
    "fields": ("Node(xs[0]", "Node(-xs[0]"),
    "array": ("a / 2", "a // 2"),
    "table": ("[None,", "[0,"),
    "notebook": ("scale = 3", "scale = 4"),
    "varies": ("random.randint(1, 6)", "4"),
    "player": ("Hello,", "Bye,"),
    "played program": (") + int", ") - int"),
    "varying program": ("random.randrange(1, 99)", "4"),
    "scaled": (" / len(xs)", " + 1"),
}


@pytest.fixture(scope="module")
def kit_for(tmp_path_factory):
    """Gives the kit that has a check, and the right files for that kit."""
    kits = {}

    def built(name):
        spec, files = COURSES.get(name, (SPEC, RIGHT))
        if spec not in kits:
            course = Course(tmp_path_factory.mktemp("replays"), spec, files, {"public.py": PUBLIC})
            course.run("kit", "task", "-o", "kit")
            kits[spec] = course.folder / "kit"
        return kits[spec], files

    return built


def python(*arguments, typed=""):
    command = [sys.executable, *arguments]
    return subprocess.run(command, input=typed, capture_output=True, text=True, timeout=60)


def replayed(kit, files, name, script):
    write(kit, {file: text.replace(*SLIPS[name]) for file, text in files.items()})
    printed = check(kit, name, "--replay", script, status=1)
    assert "--replay replay.py" in printed and f'failing case of "{name}"' in printed, printed


@pytest.mark.parametrize("name", SLIPS)
def test_fails_until_the_code_is_mended(kit_for, tmp_path, name):
    kit, mended = kit_for(name)
    replayed(kit, mended, name, script := tmp_path / "replay.py")
    assert "grader" not in script.read_text()
    done = python(script)
    assert done.returncode == 1 and ("still fails" in done.stderr or name == "holds"), done
    for way in OTHER_WAYS.items():
        mended = {file: text.replace(*way) for file, text in mended.items()}
    write(kit, mended)
    done = python(script)
    assert done.returncode == 0, done
    assert not (kit / "out.txt").exists()


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ("sum(xs[:1])", "It also fails on an input that isn't empty"),
        ("xs[0] + sum(xs[1:])", "passes every input here that has nothing empty"),
    ],
)
def test_an_ordinary_input_is_tried_after_an_empty_one(kit_for, wrong, words):
    kit, files = kit_for("empty")
    write(kit, files | {"task.py": f"def total(xs): return xs[0] * 0 + {wrong}"})
    printed = check(kit, "empty", status=1)
    assert "total([])" in printed and words in printed


def test_the_kit_says_what_no_script_can_repeat(kit_for, tmp_path):
    kit, _ = kit_for("rule")
    write(kit, RIGHT | {"dice.py": "eval('1')"})
    printed = check(kit, "rule", "--replay", tmp_path / "replay.py", status=1)
    assert 'No plain script can repeat the failure of "rule"' in printed
    assert not (tmp_path / "replay.py").exists()


def test_pdb_stops_in_a_program_that_reads_input(kit_for):
    kit, files = kit_for("program")
    replayed(kit, files, "program", kit / "replay.py")
    done = python("-m", "pdb", kit / "replay.py", typed=f"b {kit}/ask.py:2\nc\np sys.argv\nc\nq\n")
    assert "ask.py', 'kg']" in done.stdout and "B? 4\n-1 kg" in done.stdout, done
    assert "replay.py" not in check(kit, "--pack")
