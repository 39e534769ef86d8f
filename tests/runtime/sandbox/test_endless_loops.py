"""After one time-out, a loop that can't end isn't waited for. One that can end is."""

from harness import Course

# Waiting for `again` in full would pass `total_seconds`, which the report words differently.
SPEC = """
title: Loops
submit: [task.py]
limits: {total_seconds: 60}
checks:
  - {name: first, points: 1, timeout: 0.2, call: stuck()}
  - {name: again, points: 1, timeout: 500, call: find(3)}
"""
STUCK = "def stuck():\n    while True: pass\n"
ENDLESS = {
    "spins": "def find(x):\n    while True: pass",
    "halves": """
def find(x):
    items, low, high, steps = [1, 2, 4], 0, 2, 0
    while low < high:
        steps += 1
        middle = (low + high) // 2
        if items[middle] == x: return middle
        if items[middle] < x: low = middle
        else: high = min(middle, len(items))
""",
    "stays_at_a_node": """
class Node:
    def __init__(self, value, rest): self.value, self.rest, self.visits = value, rest, 0
def find(x):
    node, seen, text = Node(1, Node(x, None)), [], {"so far": ""}
    while node is not None and node.value != x:
        node.visits += 1
        text["so far"] = str(node.value)
        if node.rest is None: seen.append(node.value)
""",
    "gathers": """
def find(x):
    found, place = [], 0
    while place < x: found.append(x ** 9000 % 2)
""",
}
ENDING = {
    "counts_in_an_attribute": """
class Box: n = 0
def find(x):
    box = Box()
    while box.n < 5_000_000: box.n += 1
    return x
""",
    "counts_in_a_slot": """
class Box: __slots__ = ("n", "__dict__")
def find(x):
    box = Box()
    box.n = 0
    while box.n < 5_000_000: box.n += 1
    return x
""",
    "counts_in_its_class": """
class Box: n = [0]
def find(x):
    box = Box()
    while box.n[0] < 5_000_000: box.n[0] += 1
    return x
""",
    "appends_under_another_name": """
def find(x):
    one = other = []
    while len(one) < 5_000_000: other.append(0)
    return x
""",
    "asks_a_property": """
import time
class Clock:
    def __getattr__(self, name): return time.process_time() < 0.3
def find(x):
    clock = Clock()
    while clock.is_early: pass
    return x
""",
    "counts": "def find(x):\n    n = 0\n    while n < 6_000_000: n += 1\n    return x",
    "asks_an_object": """
import time
class Busy:
    def __bool__(self): return time.process_time() < 0.3
def find(x):
    busy = Busy()
    while busy: pass
    return x
""",
    "waits_for_a_thread": """
import threading
done = False
def find(x):
    threading.Timer(0.8, lambda: globals().update(done=True)).start()
    while not done: pass
    return x
""",
    "waits_for_an_alarm": """
import signal
done = False
def find(x):
    signal.signal(signal.SIGALRM, lambda *_: globals().update(done=True))
    signal.setitimer(signal.ITIMER_REAL, 0.8)
    while not done: pass
    return x
""",
}


def test_only_a_loop_that_cannot_end_is_cut_short(tmp_path):
    course = Course(tmp_path, SPEC, "def stuck(): return 0\ndef find(x): return x")
    graded = course.batch({name: STUCK + code for name, code in (ENDLESS | ENDING).items()})
    for name in ENDLESS:
        assert "a loop that never ends" in graded[name].output("again"), name
    for name in ENDING:
        assert graded[name].failed == ["first"], name


TESTS = """
import pytest, task
@pytest.mark.timeout(0.2)
def test_first(): assert task.find(0) == 0
@pytest.mark.parametrize("n", range(1, 4))
def test_again(n): assert task.find(n) == n
"""


def test_later_tests_of_a_pytest_file_do_not_wait_either(tmp_path):
    spec = """
    title: Loops
    submit: [task.py]
    limits: {total_seconds: 60}
    checks:
      - {name: Tests, points: 4, pytest: test_task.py, timeout: 500}
    """
    course = Course(tmp_path, spec, "def find(x): return x", {"test_task.py": TESTS})
    results = course.grade("def find(x):\n    while x < 3: x = x * 1\n    return x")
    assert results.failed == ["test_first", "test_again[1]", "test_again[2]"]
    assert "a loop that never ends" in results.output("test_again[2]")
