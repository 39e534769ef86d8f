"""Packages are loaded ahead of the student's code, and large files are shared but stay whole."""

import pytest
from harness import Course

HEAVY = """
title: Heavy
submit: [task.py]
provided: [rows.csv]
packages: [pandas, matplotlib, scikit-learn]
checks:
  - {name: total, points: 1, call: total()}
  - {name: ahead, points: 1, call: ahead()}
"""
ANSWER = """
import sys
AHEAD = [name in sys.modules for name in ('pandas', 'sklearn', 'sklearn.ensemble')]
import matplotlib.pyplot as plt, pandas as pd, sklearn.ensemble
rows = pd.read_csv('rows.csv')
def total(): return int(rows.a.sum())
def ahead(): return AHEAD == [True, True, False] or sys.exit(str(AHEAD))
"""


@pytest.mark.slow
def test_heavy_packages_are_loaded_ahead_but_not_the_parts_that_the_reference_uses(tmp_path):
    rows = "a,b\n" + "".join(f"{n},{n / 7:.40f}\n" for n in range(250_000))
    course = Course(tmp_path, HEAVY, {"task.py": ANSWER, "rows.csv": rows})
    assert len(rows) > 13_000_000
    assert course.grade(ANSWER + "# mine\n").score == 2


LARGE = """
title: Large
submit: [task.py]
provided: [data.bin]
checks:
  - {name: first, points: 1, call: look()}
  - {name: second, points: 1, call: look()}
"""
LOOKS = """
import mmap, os
def look():
    with open('data.bin', 'r+b') as file, mmap.mmap(file.fileno(), 0) as memory:
        seen = (len(memory), memory[:3])
        {}
    return seen
"""


@pytest.mark.slow
def test_a_large_file_is_whole_for_each_check_whatever_the_last_did_to_it(tmp_path):
    course = Course(tmp_path, LARGE, {"task.py": LOOKS.format(""), "data.bin": b"ab" * 1_000_000})
    deeds = [
        "memory[:3] = b'new'",
        "file.write(b'new')",
        "file.truncate(5)",
        "os.remove(file.name)",
    ]
    graded = course.batch({f"s{n}": LOOKS.format(deed) for n, deed in enumerate(deeds)}, "-j", 1)
    assert [results.score for results in graded.values()] == [2] * 4


@pytest.mark.slow
def test_a_module_that_fills_most_of_its_memory_on_import_passes_every_check(tmp_path):
    spec = LARGE.replace("provided: [data.bin]", "limits: {memory_mb: 200}")
    answer = """
        import time
        table = bytearray(b"x") * 140_000_000
        def look():
            table[::4096] = b"y" * len(table[::4096])
            time.sleep(0.2)
            return 1
    """
    assert Course(tmp_path, spec, "def look(): return 1").grade(answer).score == 2
