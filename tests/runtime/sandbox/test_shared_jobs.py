"""Checks share a job only where the code can't carry anything from one to the next."""

import pytest
from harness import Course

SPEC = """
title: State
submit: [task.py]
checks:
  - {name: examples, points: 1, examples: ">>> left = first()\\n>>> left\\n1"}
  - {name: again, points: 1, call: first(), holds: result == 1}
  - {name: loaded, points: 0, call: born(), holds: note(result)}
  - {name: once more, points: 1, call: first(), holds: result == 1}
  - {name: loaded again, points: 0, call: born(), holds: note(result)}
"""
HELPERS = """
import os
def note(value):
    with open(os.environ["NOTES"], "a") as notes: print(*value, file=notes)
    return True
"""
BORN = "import time\nBORN = time.time_ns()\ndef born(): return {name!r}, BORN\n"
STATELESS = {
    "plain": "def first(): return 1",
    "helpers": """
import math
from typing import List
STEPS, unused = (1, 2), []
def total(items: List[int], start=0):
    def go(rest): return rest[0] + go(rest[1:]) if rest else start
    print(items)
    return go(sorted(items))
def first(): return math.floor(total(list(STEPS)) / 3)
""",
}
# Each gives 1 only on its first call in a process.
STATEFUL = {
    "global": "n = 0\ndef first():\n    global n\n    n += 1\n    return n",
    "list": "seen = []\ndef first():\n    seen.append(0)\n    return len(seen)",
    "list_in_a_tuple": "t = ([],)\ndef first():\n    t[0].append(0)\n    return len(t[0])",
    "default": "def first(seen=[]):\n    seen += [0]\n    return len(seen)",
    "keyword_default": "def first(*, s={}):\n    s[len(s)] = 0\n    return len(s)",
    "attribute": "def first():\n    first.n = getattr(first, 'n', 0) + 1\n    return first.n",
    "own_list": "def first():\n    first.s.append(0)\n    return len(first.s)\nfirst.s = []",
    "closure": "first = (lambda s: lambda: s.append(0) or len(s))([])",
    "generator": "numbers = iter(range(1, 9))\ndef first(): return next(numbers)",
    "bound": "first = iter(range(1, 9)).__next__",
    "globals": "def first():\n    g = globals()\n    g['n'] = g.get('n', 0) + 1\n    return g['n']",
    "builtin": "import builtins\nbuiltins.s = []\ndef first(): return s.append(0) or len(s)",
    "inner": "s = []\ndef first(): return [(lambda: s.append(0) or len(s))() for _ in 'a'][0]",
    "file": "def first():\n    with open('n', 'a') as f: return f.write('x') and f.tell()",
    "protocol": """
from typing import Protocol
class Kept(Protocol): seen = []
def first(): return Kept.seen.append(0) or len(Kept.seen)
""",
}


@pytest.mark.parametrize("sandbox", ["", "none"])
def test_only_code_without_state_is_loaded_once(tmp_path, sandbox):
    reference = BORN.format(name="reference") + STATELESS["plain"]
    course = Course(tmp_path, SPEC, reference, {"helpers.py": HELPERS})
    samples = STATELESS | ({"list": STATEFUL["list"]} if sandbox else STATEFUL)
    env = {"NOTES": str(tmp_path / "notes"), "GRADER_SANDBOX": sandbox}
    files = {name: BORN.format(name=name) + code for name, code in samples.items()}
    graded = course.batch(files, "--unconfined", env=env)
    assert {name: each.score for name, each in graded.items()} == dict.fromkeys(samples, 3)
    loads = [line.split()[0] for line in set((tmp_path / "notes").read_text().splitlines())]
    assert [loads.count(name) for name in STATELESS] == [1, 1]
