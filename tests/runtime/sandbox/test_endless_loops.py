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
}
ENDING = {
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
def find(x):
    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    signal.setitimer(signal.ITIMER_REAL, 0.8)
    try:
        while True: pass
    except ZeroDivisionError: return x
""",
}


def test_only_a_loop_that_cannot_end_is_cut_short(tmp_path):
    course = Course(tmp_path, SPEC, "def stuck(): return 0\ndef find(x): return x")
    graded = course.batch({name: STUCK + code for name, code in (ENDLESS | ENDING).items()})
    for name in ENDLESS:
        assert "a loop that never ends" in graded[name].output("again"), name
    for name in ENDING:
        assert graded[name].failed == ["first"], name
