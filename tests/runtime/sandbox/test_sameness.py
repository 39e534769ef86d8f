"""Every job starts alike, whatever ran before it and whichever command runs it."""

import re
import subprocess

import platforms
import pytest
from harness import Course

SPEC = """
title: Sameness
submit: [task.py]
checks:
  - {name: look, points: 1, call: look()}
"""
LOOKS = """
import os, zlib
class Node: pass
def look():
    nodes = [Node() for _ in range(500)]
    order = [nodes.index(node) for node in set(nodes)]
    folders = [(os.stat(path).st_size, os.stat(path).st_nlink) for path in ('.', '..')]
    for number in range(400):
        open(f'{number:0100}', 'w').close()
    return f'saw {zlib.crc32(repr([order, folders]).encode()):010}'
"""


@pytest.mark.slow
def test_sets_of_objects_and_the_folder_are_alike_in_every_job(tmp_path):
    if subprocess.run("setarch --addr-no-randomize true", shell=True).returncode:
        platforms.unavailable("address randomisation can't be switched off here")
    course = Course(tmp_path, SPEC, "def look(): return ''")
    graded = course.batch({f"s{n}": f"{LOOKS}# {n}\n" for n in range(4)}, "-j", 1)
    reports = [*graded.values(), course.grade(f"{LOOKS}# 9\n")]
    assert len({re.search(r"saw \d+", results.output("look"))[0] for results in reports}) == 1


DRAWS = """
title: Draws
submit: [task.py]
checks:
  - {name: draw, points: 1, call: draw(n), given: {n: "integers(0, 5)"}}
"""


def test_a_case_draws_alike_however_and_whenever_random_is_imported(tmp_path):
    course = Course(tmp_path, DRAWS, "def draw(n): return f'drew {n}'")
    answer = "return f'drew {chance.randrange(10**9):010}'"
    graded = course.batch(
        {
            "early": f"import random as chance\ndef draw(n): {answer}",
            "late": f"def draw(n):\n    import random as chance\n    {answer}",
            "unnamed": f"chance = __import__('modnar'[::-1])\ndef draw(n): {answer}",
        }
    )
    drawn = {re.search(r"drew \d{10}", results.output("draw"))[0] for results in graded.values()}
    assert len(graded) == 3 and len(drawn) == 1
