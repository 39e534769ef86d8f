"""What each key of a check means, and what a student reads when it fails."""

import subprocess
import sys
import textwrap

import pytest
from harness import REPOSITORY, Course

from grader.staff.build import load_suite

SPEC = """
    title: Meaning
    submit: [task.py]
    provided: [tools.py]
    requires:
      - double(n)
      - Stack.push(item)
    checks:
      - name: plain
        points: 1
        given:
          n: integers(0, 3)
        call: double(n)
        hint: Twice, not squared.
      - name: raises
        points: 1
        given:
          text: sampled_from(["1", "x"])
        call: number(text)
        raises: ValueError
        error_holds: error.args == (text,)
      - name: unchanged
        points: 1
        given:
          xs: permutations([1, 2])
        call: ordered(xs)
        unchanged: true
        holds: all(ascends(pair) for pair in zip(result, result[1:])) and len(result) == len(xs)
      - name: in_place
        points: 1
        given:
          xs: permutations([1, 2])
        call: flip(xs)
        in_place: [xs]
      - name: prints
        points: 1
        call: greet("you")
        prints: true
      - name: varies
        points: 1
        call: roll()
        repeat: 20
        varies: true
        holds: 1 <= result <= 6
      - name: tolerance
        points: 1
        call: pi() / math.pi
        tolerance: 0.01
      - name: conditions
        call: pair()
        holds:
          - {name: First, points: 0.1, holds: "result[0] == 1"}
          - {name: Second, points: 0.2, holds: "result[1] == 2"}
      - name: roundtrip
        points: 1
        given:
          after: sampled_from([0, 10])
        roundtrip: [encode, decode]
      - name: driver
        points: 1
        call: pushed(Stack, [4, 5])
      - name: names
        points: 1
        given:
          first: just(tools.first() and "given")
        call: (first, second(), third(), len("a"), Queue())
      - name: transcript
        points: 1
        examples: |
          >>> stack = Stack()
          >>> half(3)
          1.5
          >>> stack.push(1)
          >>> stack
          <Stack 1>
          >>> announce(2)
          one
          <BLANKLINE>
          two
          'done'
          >>> for n in range(2):
          ...     print(half(n))
          0.0
          0.5
          >>> half("x")
          Traceback (most recent call last):
            ...
          TypeError: any words
          >>> half()  # doctest: +SKIP
          >>> remember(7)
          >>> recall()
          7
"""
REFERENCE = textwrap.dedent("""
    import math
    import random
    def double(n): return 2 * n
    def number(text):
        if not text.isdigit():
            raise ValueError(text)
        return int(text)
    def ordered(xs): return sorted(xs)
    def flip(xs): xs.reverse()
    def greet(name): print("Hello,", name)
    def roll(): return random.randint(1, 6)
    def pi(): return math.pi
    def pair(): return 1, 2
    def encode(n): return str(n)
    def decode(text): return int(text)
    def Queue(): return "student"
    def half(n): return n / 2
    def announce(n):
        print("one\\n\\ntwo")
        return "done"
    def remember(n): recall.n = n
    def recall(): return recall.n
    class Stack(list):
        def push(self, item): self.append(item)
        def __repr__(self): return f"<Stack {len(self)}>"
""").lstrip()
NEXT_LINE = REFERENCE.count("\n") + 1
TOOLS = """
    from queue import Queue
    if __debug__ is None:
        from task import Stack, half
    def first(): return "provided"
    def second(): return "provided"
    def third(): return "provided"
"""
STAFF = {
    "helpers.py": """
        def ascends(pair):
            in_order(*pair)

        def in_order(a, b):
            def key(n):
                return n
            assert key(a) <= key(b), f"{a} comes before {b}."
    """,
    "drivers.py": """
        import asyncio
        import tools
        from grader import show

        def first(): return "driver"
        def second(): return "driver"

        async def pushed(stack_class, items):
            show("stack = Stack()")
            stack = stack_class()
            for item in items:
                await asyncio.sleep(0)
                show(f"stack.push({item})")
                stack.push(item)
                assert stack, "The stack is empty after a push."
            return list(stack)
    """,
}
# Each is added to the end of the reference.
RIGHT = {
    "debugging": "def double(n): print('n is', n); return n + n\ndef half(n):\n"
    "    if n == 3: print('odd')\n    return n / 2",
    "subclass": "class Bad(ValueError): pass\ndef number(t):\n"
    "    if t == 'x': raise Bad(t)\n    return 1",
    "in_place_returns": "def flip(xs): xs.reverse(); return Stack",
    "trailing_space": "def greet(name): print('Hello, you  \\r\\n')",
    "other_chance": "def roll(): return random.Random().choice([6, 5, 4])",
    "near": "def pi(): return 3.14\ndel math",
    "same_names": "first = second = third = None\nn = xs = 5\ndel n\n"
    "def len(x): return x.__len__() if isinstance(x, Stack) else 99",
    "no_inputs_leak": "def double(k):\n    assert 'n' not in globals()\n    return 2 * k",
    "unguarded_input": "input('Name: ')",
    "guarded_input": "if __name__ == '__main__': input()",
}
# fmt: off
WRONG = {
    "value": ("def double(n): print('n is', n); return n * n", "plain",
              "The result is not what was expected.\nCall:     double(1)\nExpected: 2\n"
              "Got:      1\nPrinted:  n is 1\nHint:     Twice, not squared."),
    "no_return": ("def double(n): print(2 * n)", "plain", "printed the answer"),
    "misnamed": ("doubel = double\ndel double", "plain", "rename it to `double`"),
    "signature": ("def double(n, m): pass", "plain", "`double(n)`, but yours takes `(n, m)`"),
    "typo": ("def double(number): return numbr", "plain", "Did you mean `number`?"),
    "trace": ("def double(n): return random.choice([])", "plain",
              f"Where:    task.py, line {NEXT_LINE}, in double\n"
              "              def double(n): return random.choice([])\nHint:"),
    "runaway": ("def double(n): return double(n)", "plain", "in double (again and again)"),
    "controls": ("def double(n): raise OSError('\\0\\x1b[2J\\ud800')", "plain",
                 "\\x00\\x1b[2J\\ud800"),
    "no_raise": ("def number(t): return 1", "raises", "should raise ValueError, but it returned"),
    "other_raise": ("def number(t): return {'1': 1}[t]", "raises", "It should raise ValueError."),
    "always_raises": ("def number(t): raise ValueError(t)", "raises", "number('1')\nExpected: 1"),
    "error_holds": ("number = int", "raises", "error.args is (\"invalid literal"),
    "changes": ("def ordered(xs): xs.sort(); return xs", "unchanged",
                "changed `xs`. It must not.\nCall:     xs = [2, 1]\n          ordered(xs)"),
    "explained": ("ordered = list", "unchanged", "2 comes before 1.\nCall:     ordered([2, 1])"),
    "second_clause": ("def ordered(xs): return []", "unchanged",
                      "isn't: len(result) == len(xs)\nCall:     xs = [1, 2]"),
    "holds_raises": ("def ordered(xs): return 3", "unchanged", "Testing it raised TypeError"),
    "copies": ("def flip(xs): return xs[::-1]", "in_place", "After the call, `xs` is not what"),
    "returns": ("def greet(name): return 'Hello, you'", "prints", "Did you return it instead?"),
    "other_words": ("def greet(name): print('Hello you')", "prints", "- Hello, you\n?      -"),
    "constant": ("def roll(): return 4", "varies", "All 20 calls gave the same answer"),
    "seldom": ("def roll(): return random.randint(1, 9)", "varies", "1 <= result <= 6"),
    "far": ("def pi(): return 3", "tolerance", "Expected: 1.0"),
    "nan": ("def pi(): return math.nan", "tolerance", "Got:      nan"),
    "one_condition": ("def pair(): return 0, 2", "conditions", 'Not met: "First"\nThis should'),
    "no_condition": ("def pair(): return 1 / 0", "conditions", "ZeroDivisionError"),
    "lossy": ("def decode(t): return int(t[0])", "roundtrip", "decode(encode(10))\nExpected: 10"),
    "shown": ("def push(s, x): s.insert(0, x)\nStack.push = push", "driver",
              "Call:     stack = Stack()\n          stack.push(4)\n          stack.push(5)\n"),
    "asserted": ("Stack.push = lambda s, x: s.append(x) if x < 4 else None", "driver",
                 "The stack is empty after a push.\nCall:     stack = Stack()"),
    "imported_by_staff": ("del Queue", "names", "task.py doesn't define `Queue`"),
    "repr": ("del Stack.__repr__", "transcript",
             "Call:     stack = Stack()\n          stack.push(1)\n          stack\n"
             "Expected: <Stack 1>\nGot:      [1]"),
    "printed_value": ("def half(n): print(n / 2)", "transcript", "`print`.\nPrinted:  1.5"),
    "silent": ("def announce(n): return 'done'", "transcript", "Nothing was printed."),
    "lenient": ("def half(n): return 0 if n == 'x' else n / 2", "transcript", "raise TypeError"),
    "forgets": ("def recall(): return 0", "transcript", "remember(7)\n          recall()"),
}
UNUSABLE = {
    "syntax": ("def broken(:", f"task.py has a syntax error on line {NEXT_LINE}"),
    "crash": ("print(1 / 0)", f"task.py, line {NEXT_LINE}\n              print(1 / 0)"),
}
# fmt: on
ADDED = RIGHT | {name: row[0] for name, row in (WRONG | UNUSABLE).items()}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    files = {"task.py": REFERENCE, "tools.py": TOOLS}
    return Course(tmp_path_factory.mktemp("meaning"), SPEC, files, STAFF)


@pytest.fixture(scope="module")
def results(course):
    return course.batch({name: REFERENCE + added for name, added in ADDED.items()})


@pytest.mark.parametrize("name", RIGHT)
def test_right_code_gets_everything(results, name):
    assert [results[name].output(check) for check in results[name].failed] == []
    assert results[name].score == 11.3


@pytest.mark.parametrize("name", WRONG)
def test_wrong_code_fails_only_its_check(results, name):
    _, check, words = WRONG[name]
    assert results[name].failed == [check]
    assert words in results[name].output(check)
    assert "drivers" not in results[name].output(check)


@pytest.mark.parametrize("name", UNUSABLE)
def test_a_file_that_cannot_be_imported(results, name):
    assert results[name].score == 0
    assert UNUSABLE[name][1] in results[name].output("plain")


def test_named_conditions_have_their_own_points(results):
    assert results["one_condition"].tests["conditions"]["score"] == 0.2
    assert results["no_condition"].tests["conditions"]["score"] == 0


@pytest.fixture
def suite(course, results):
    return load_suite(str(course.folder / "assignments/task"))


def test_names_resolve_in_order(suite):
    assert suite.prepared["names"].replies == [
        ['{"value":{"tuple":["given","driver","provided",1,"student"]}}']
    ]


FAULTY = "\n".join(ADDED[name] for name in ("trace", "changes", "shown", "returns", "seldom"))


def test_both_launchers_give_the_same_words(course):
    path = course.submission(REFERENCE + FAULTY)
    forked = course.grade(path)
    spawned = course.grade(path, "--unconfined", env={"GRADER_SANDBOX": "none"})
    assert len(forked.failed) == 5
    assert (spawned, spawned.printed) == (forked, forked.printed)


BARE = """
import sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from grader.runtime.reports.terminal import report
from grader.runtime.engine import Grader
from grader.runtime.submission import read_submission
from grader.runtime.suite import Suite
suite = Suite.loads(sys.stdin.buffer.read())
with Grader(suite, "none") as grader:
    print(report(grader.grade(read_submission(Path(sys.argv[2]), suite))))
"""


def test_a_built_suite_needs_only_the_standard_library(course, suite):
    path = course.submission(REFERENCE + FAULTY)
    command = [sys.executable, "-I", "-S", "-c", BARE, REPOSITORY, path]
    done = subprocess.run(command, input=suite.dumps(), capture_output=True, text=True)
    assert "Score: 6.3/11.3" in done.stdout, done.stderr
