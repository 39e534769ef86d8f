"""Classes, checked by series of steps."""

import re
import textwrap
import zipfile

import pytest
from harness import Course, write
from staff.package.shipped import Container, check

from grader.runtime.kit.contents import Contents

TREE_SPEC = """
title: Trees
submit: [task.py]
checks:
  - name: tree
    points: 10
    visibility: visible
    object: Tree()
    steps: [it.insert(key), it.delete(gone), key in it]
    observe: [len(it)]
    given:
      key: integers()
      gone: integers()
"""
TREE = """
class Node:
    def __init__(self, key):
        self.key, self.left, self.right = key, None, None

def inserted(node, key):
    if node is None:
        return Node(key)
    if key < node.key:
        node.left = inserted(node.left, key)
    elif key > node.key:
        node.right = inserted(node.right, key)
    return node

def deleted(node, key):
    if node is None:
        raise KeyError(key)
    if key < node.key:
        node.left = deleted(node.left, key)
    elif key > node.key:
        node.right = deleted(node.right, key)
    elif node.left is None or node.right is None:
        return node.left or node.right
    else:
        parent, heir = node, node.right
        while heir.left:
            parent, heir = heir, heir.left
        node.key = heir.key
        if parent is node:
            parent.right = heir.right
        else:
            parent.left = heir.right
    return node

def secret_walk(node):
    return [*secret_walk(node.left), node.key, *secret_walk(node.right)] if node else []

class Tree:
    def __init__(self):
        self.root = None
    def insert(self, key):
        self.root = inserted(self.root, key)
    def delete(self, key):
        self.root = deleted(self.root, key)
    def __contains__(self, key):
        return key in secret_walk(self.root)
    def __len__(self):
        return len(secret_walk(self.root))
"""
BY_SET = """
class Absent(KeyError):
    pass

class Tree:
    def __init__(self):
        self.keys = set()
    def insert(self, key):
        print("inserting", key)
        self.keys.add(key)
        return self
    def delete(self, key):
        if key not in self.keys:
            raise Absent
        self.keys.remove(key)
        return True
    def __contains__(self, key):
        return key in self.keys
    def __len__(self):
        return len(self.keys)
"""
LOSES_SUBTREE = TREE.replace("parent.left = heir.right", "parent.left = None")
SHARES = BY_SET.replace("def __init__(self):\n        self.keys", "keys")
TREES = {
    "by_set": BY_SET,
    "loses_subtree": LOSES_SUBTREE,
    "shares": SHARES,
    "default": BY_SET.replace(
        "(self):\n        self.keys = set()", "(self, k=set()): self.keys = k"
    ),
    "resets": TREE.replace("self.root", "Tree.root"),
    "other_error": TREE.replace("KeyError", "ValueError"),
    "no_error": BY_SET.replace("raise Absent", "return"),
    "spoilt_by_error": BY_SET.replace("raise Absent", "self.insert = len; raise Absent"),
    "spoilt_by_len": BY_SET
    + "    def __len__(self):\n        n = len(self.keys); self.keys = set(); return n",
    "late": BY_SET.replace("self.keys.add(key)", "len(self.keys) < 9 and self.keys.add(key)"),
}


@pytest.fixture(scope="module")
def tree_course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("tree"), TREE_SPEC, TREE)


@pytest.fixture(scope="module")
def trees(tree_course):
    return {name: found.output("tree") for name, found in tree_course.batch(TREES).items()}


def transcript(output):
    """The lines under "Call:", as a student would paste them."""
    block = re.search(r"^( *)Call: {5}(.*\n?(?:\1 {10}.*\n?|\n)*)", output, re.M)
    return textwrap.dedent(block[1] + " " * 10 + block[2]).strip().splitlines()


def outcome(source, lines):
    """What the last line gives or raises, when the lines are pasted after the source."""
    scope = {}
    exec(source, scope)
    exec("\n".join(lines[:-1]), scope)
    try:
        return eval(lines[-1], scope)
    except Exception as error:
        return "KeyError" if isinstance(error, KeyError) else type(error).__name__


def test_right_code_may_print_return_and_raise_its_own_kind(trees):
    assert trees["by_set"] == ""


@pytest.mark.parametrize("name", sorted(TREES.keys() - {"by_set"}))
def test_the_transcript_fails_when_run_alone(trees, name):
    lines = transcript(trees[name])
    assert outcome(TREES[name], lines) != outcome(TREE, lines)


def test_the_series_is_the_shortest(trees):
    steps = {name: len(transcript(trees[name])) - 1 for name in TREES.keys() - {"by_set"}}
    assert steps["loses_subtree"] == 7  # five keys, one deletion, and the look that shows it
    assert steps["other_error"] == steps["no_error"] == 1
    assert steps["late"] == 11
    assert steps["shares"] == steps["default"] == 3


def test_shared_state_is_named(trees):
    told = [name for name, output in trees.items() if "your objects share something" in output]
    assert told == ["shares", "default", "resets"]


def test_exceptions_go_by_name(trees):
    assert "It should raise KeyError." in trees["other_error"]
    assert "raise ValueError(key)" in trees["other_error"]
    assert "should raise KeyError, but it returned" in trees["no_error"]


@pytest.mark.slow
def test_the_kit_and_the_zip_show_the_same_shortest_series(tree_course, trees, tmp_path):
    tree_course.run("kit", "task", "-o", tmp_path / "kit")
    tree_course.run("gradescope", "task", "-o", tmp_path / "autograder.zip")
    container = Container(tmp_path / "autograder.zip", tmp_path / "container")
    assert container.run({"task.py": LOSES_SUBTREE}).output("tree") == trees["loses_subtree"]
    for name in ("loses_subtree", "shares", "late"):
        printed = check(write(tmp_path / "kit", {"task.py": TREES[name]}), status=1)
        assert len(transcript(printed)) == len(transcript(trees[name]))
        lines = transcript(printed)
        assert outcome(TREES[name], lines) != outcome(TREE, lines)
    check(write(tmp_path / "kit", {"task.py": BY_SET}), status=0)

    kit = tmp_path / "kit/check.pyz"
    in_kit = Contents.read(kit)
    assert in_kit.sampled == ["tree"] and not in_kit.suite.prepared["tree"].reference
    with zipfile.ZipFile(kit) as archive:
        assert not any(b"secret_walk" in archive.read(name) for name in archive.namelist())


MANY_SPEC = """
title: Many classes
submit: [task.py]
checks:
  - name: sized
    points: 1
    cases: 30
    object: Row(size)
    steps:
      - it[index] = item
      - it[index]
      - it.show()
      - it.fill(target)
      - it.save("row.txt")
    given:
      size: integers(1, 4)
      index: integers(0, size - 1)
      item: integers()
      target: lists(integers(), max_size=2)
  - name: rounded
    points: 1
    cases: 30
    object: Total()
    steps: [it.add(amount), it.add(-amount)]
    observe: [it.value()]
    given: {amount: 'sampled_from([0.1, 0.2, 0.7, 7.3])'}
  - name: chance
    points: 1
    cases: 30
    object: Bag()
    steps:
      - it.add(item)
      - {call: it.pick(), holds: 'result in before[0]'}
    observe: [sorted(it.items)]
    given: {item: integers()}
  - name: invariant
    points: 1
    cases: 30
    object: Bag()
    steps: [it.add(item), it.take()]
    observe: [len(it.items)]
    holds:
      - observed[0] == before[0] + (step == "it.add(item)") - (result is not None)
      - result is None or result in [done.given.get("item") for done in history]
    given: {item: integers()}
  - name: numbered
    points: 1
    cases: 10
    object: Ticket()
    steps: [it.number, Ticket.count]
  - name: shared credit
    points: 10
    cases: 20
    credit: share
    object: Row(size)
    steps: ['it[0]']
    given: {size: 'integers(0, 3)'}
"""
MANY = """
import random

class Row:
    def __init__(self, size):
        if size < 1:
            raise ValueError("too small")
        self.items = [0] * size
    def __setitem__(self, index, item):
        self.items[index] = item
    def __getitem__(self, index):
        return self.items[index]
    def show(self):
        print(*self.items)
    def fill(self, target):
        target.extend(self.items)
    def save(self, name):
        with open(name, "w") as file:
            file.write(str(self.items))

class Total:
    def __init__(self):
        self.total = 0.0
    def add(self, amount):
        self.total += amount
    def value(self):
        return self.total

class Bag:
    def __init__(self):
        self.items = []
    def add(self, item):
        self.items.append(item)
    def pick(self):
        return random.choice(self.items)
    def take(self):
        return self.items.pop(random.randrange(len(self.items))) if self.items else None

class Ticket:
    count = 0
    def __init__(self):
        Ticket.count += 1
        self.number = Ticket.count
"""
OTHERWISE = """
import math
class Total:
    def __init__(self):
        self.amounts = []
    def add(self, amount):
        self.amounts.append(amount)
    def value(self):
        return math.fsum(self.amounts)
Bag.pick = lambda self: self.items[-1]
Bag.take = lambda self: self.items.pop(0) if self.items else None
"""
ANSWERS = {
    "right": (MANY + OTHERWISE, []),
    "silent": (MANY + "Row.show = lambda self: print(self.items)", ["sized"]),
    "unfilled": (MANY + "Row.fill = lambda self, target: None", ["sized"]),
    "unsaved": (MANY + "Row.save = lambda self, name: None", ["sized"]),
    "coarse": (MANY + "Total.value = lambda self: round(self.total)", ["rounded"]),
    "invents": (MANY + "Bag.pick = lambda self: self.items[0] + 1", ["chance"]),
    "keeps": (MANY + "Bag.take = lambda self: (self.items or [None])[0]", ["invariant"]),
    "uncounted": (MANY.replace("Ticket.count += 1", "Ticket.count = 1"), ["numbered"]),
    "unchecked": (MANY.replace("size < 1", "False"), ["shared credit"]),
}


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("many"), MANY_SPEC, MANY)
    return course.batch({name: source for name, (source, _) in ANSWERS.items()})


@pytest.mark.parametrize("name", ANSWERS)
def test_each_answer_fails_only_what_it_has_wrong(many, name):
    assert many[name].failed == ANSWERS[name][1]


def test_credit_goes_by_the_share_of_series(many):
    test = many["unchecked"].tests["shared credit"]
    passed = int(re.search(r"(\d+) of 20 series passed", test["output"])[1])
    assert 0 < passed < 20 and test["score"] == passed / 2
    assert transcript(test["output"]) == ["it = Row(0)"]


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("[it.add(1), it.pick()]", "depends on chance"),
        ("[it.ad(1)]", "The nearest that exists is `add`."),
        ("[it.add(1), it]", "Name its `fields`"),
        ("[bag.add(1)]", "No step uses the object."),
    ],
)
def test_a_faulty_check_is_refused(tmp_path, steps, words):
    spec = f"""
    title: Faulty
    submit: [task.py]
    checks:
      - {{name: bag, points: 1, cases: 10, object: Bag(), steps: {steps}}}
    """
    reference = MANY.replace("choice(self.items)", "choice([*self.items, 7, 8])")
    assert words in Course(tmp_path, spec, reference).refusal()


@pytest.mark.slow
def test_many_objects_are_tried_though_the_steps_values_depend_on_the_object(tmp_path):
    spec = """
    title: Shelves
    submit: [task.py]
    checks:
      - name: shelf
        points: 1
        object: Shelf(size)
        steps: [it.has(place)]
        given: {size: "integers(1, 20)", place: "integers(0, size)"}
    """
    shelf = """
    class Shelf:
        def __init__(self, size):
            self.size = size

        def has(self, place):
            return place < self.size
    """
    answers = {
        f"size{n}": shelf.replace("< self.size", f"< self.size != {n}") for n in range(1, 21)
    }
    results = Course(tmp_path, spec, shelf).batch(answers)
    assert sum(result.failed == ["shelf"] for result in results.values()) >= 15
