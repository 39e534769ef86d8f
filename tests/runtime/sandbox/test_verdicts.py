"""Habits that must cost nothing, and replies that must neither earn points nor trap the grader."""

import pytest
from harness import Course
from misbehaving import source

SPEC = """
title: Habits
submit: [task.py]
requires: [echo(n), roll(), total(items)]
checks:
  - {name: prints, points: 1, given: {n: 'integers(1, 3)'}, call: echo(n), prints: true}
  - name: transcript
    points: 1
    examples: |
      >>> echo(1)
      1
      >>> echo(2)
      2
  - {name: dice, points: 1, call: roll(), repeat: 20, varies: true, holds: 1 <= result <= 6}
  - {name: long, points: 1, given: {items: 'just([1] * 100_000)'}, cases: 1, call: total(items)}
"""
RIGHT = """
import codecs, io, os, random, sys
def echo(n): print(n)
def roll(): return random.randint(1, 6)
def total(items): return sum(items)
"""
HABITS = {
    "wraps": "sys.stdout = io.TextIOWrapper(sys.stdout.buffer)",
    "detaches": "sys.stdout = io.TextIOWrapper(sys.stdout.detach())",
    "encodes": "sys.stdout = codecs.getwriter('utf-8')(sys.stdout.detach())",
    "reopens": "sys.stdout = os.fdopen(sys.stdout.fileno(), 'w', 1)",
    "restores": "def echo(n): sys.stdout = io.StringIO(); sys.stdout = sys.__stdout__; print(n)",
    "prepares_input": "sys.stdin.reconfigure(encoding='utf-8'); input = sys.stdin.buffer.readline",
    "draws_otherwise": "def roll(): return random.sample(range(1, 7), 6)[-1]",
    "has_an_inputs_name": "n = items = 0\ndef echo(k): print(k + n + items)",
}
FORGES_VARIETY = """
def roll():
    for line in [b'{"value":4,"after":[]}\\n', b'{"value":4}\\n'] * 10:
        for descriptor in range(3, 20):
            try: os.write(descriptor, line)
            except OSError: pass
"""
WRONG = {
    "nameless": ("def echo(n): raise type('', (Exception,), {})()", ["prints", "transcript"]),
    "forges_variety": (FORGES_VARIETY, ["dice"]),
    "reads_bytes": ("def echo(n): sys.stdin.buffer.read()", ["prints", "transcript"]),
    "miscounts": ("def total(items): return items", ["long"]),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    changes = HABITS | {name: code for name, (code, _) in WRONG.items()}
    course = Course(tmp_path_factory.mktemp("habits"), SPEC, RIGHT)
    return course.batch({name: RIGHT + code for name, code in changes.items()})


@pytest.mark.parametrize("name", HABITS)
def test_a_habit_costs_nothing(graded, name):
    assert graded[name].score == 4, graded[name]["tests"]


@pytest.mark.parametrize("name", WRONG)
def test_wrong_code_loses_its_checks(graded, name):
    assert graded[name].failed == WRONG[name][1]


def test_the_words_fit(graded):
    assert "asked for input" in graded["reads_bytes"].output("prints")
    assert "same answer" in graded["forges_variety"].output("dice")
    assert len(graded["miscounts"].output("long")) < 2500


@pytest.mark.slow
def test_a_small_reply_cannot_trap_the_grader(tmp_path):
    spec = """
    title: Traps
    submit: [task.py]
    provided: [nodes.py]
    checks:
      - {name: transcript, points: 1, examples: ">>> first(1)\\n[1]"}
      - {name: memory, points: 1, call: first(2), holds: 'len(bytes(result[0])) > 1'}
      - {name: time, points: 1, timeout: 1, call: first(3), holds: '7 ** result[0] > 1'}
    """
    reference = {"task.py": "def first(n): return [n]", "nodes.py": "class Node: pass"}
    traps = """
    import nodes
    node = nodes.Node(); node.edges = {node: 1}
    return [node, [700_000_000], [40_000_000]][n - 1]
    """
    results = Course(tmp_path, spec, reference).batch({"traps": source(traps)})["traps"]
    assert "Node(edges={...: 1})" in results.output("transcript")
    assert "MemoryError" in results.output("memory")
    assert "could not be checked in time" in results.output("time")


def test_no_file_of_the_students_displaces_the_drivers(tmp_path):
    spec = """
    title: Drivers
    submit: [task.py]
    support: ["*.txt"]
    checks: [{name: driven, points: 1, call: drive(one)}]
    """
    right = "def one(): return 1\n"
    course = Course(tmp_path, spec, right, {"drivers.py": "def drive(f): return f()"})
    impostor = {
        "task.py": "def one(): return 0\ndef unused(): import _drivers",
        "_drivers/__init__.py": "def drive(f): return 1",
    }
    graded = course.batch({"clash": {"task.py": right, "_drivers.py/a.txt": ""}, "hide": impostor})
    assert (graded["clash"].score, graded["hide"].score) == (1, 0)


@pytest.mark.parametrize("attribute", ["nope", "set_later", "declared", "shared"])
def test_the_reference_must_have_a_required_attribute(tmp_path, attribute):
    spec = f"""
    title: Attributes
    submit: [task.py]
    requires: [V.{attribute}]
    checks: [{{name: shared, points: 1, call: V.shared}}]
    """
    reference = """
    class Base:
        def __init__(self): self.set_later = 1
    class V(Base):
        declared: int
        shared = 1
    """
    course = Course(tmp_path, spec, reference)
    if attribute == "nope":
        assert "`V.nope`, which your class doesn't have" in course.refusal()
    else:
        assert "1/1" in course.run("grade", "task", "reference/task").stdout
