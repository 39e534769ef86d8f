"""A mark on a mistake reaches the students with that very result, and nobody else."""

import json

import pytest
from harness import Course

pytestmark = pytest.mark.slow

SPEC = """
    title: T
    submit: [task.py, main.py]
    packages: [matplotlib, pillow, pandas]
    checks:
      - {name: long value, points: 1, call: numbers()}
      - {name: printed, points: 1, call: show()}
      - {name: text file, points: 1, call: save_text()}
      - {name: binary file, points: 1, call: save_bytes()}
      - {name: chart, points: 1, call: draw()}
      - {name: image, points: 1, call: image()}
      - {name: image file, points: 1, call: 'image().save("a.png")'}
      - {name: table, points: 1, call: table()}
      - {name: condition, points: 1, call: numbers(), holds: 'result[0] == 0'}
      - {name: chance, points: 1, call: numbers(), repeat: 2, holds: 'result[0] == 0'}
      - {name: exception, points: 1, call: look_up()}
      - {name: program, points: 1, program: main.py}
      - {name: pytest, points: 1, pytest: test_task.py}
      - {name: forbid, points: 1, forbid: [abs]}
"""
# Wrong answers agree in their first difference from the reference, and differ only far behind it.
TASK = """
import matplotlib.pyplot as plt, pandas
from PIL import Image
FIRST, LAST = {}, {}
def numbers(): return [FIRST, *range(300), LAST]
def show(): print(*numbers(), sep="\\n")
def save_text():
    with open("a.txt", "w") as file: print(*numbers(), sep="\\n", file=file)
def save_bytes():
    with open("a.bin", "wb") as file: file.write(bytes([255, 0, FIRST, LAST]))
def draw(): plt.bar(["a", "b"], [FIRST + 1, LAST + 1])
def image(): return Image.frombytes("L", (2, 1), bytes([FIRST, LAST]))
def table(): return pandas.DataFrame(dict(n=numbers()))
def last(): return LAST
{}
def look_up(): return [0][0] if not FIRST else globals()["xyz"[LAST] * 5]
"""
MAIN = "print({}, *range(300), {}, sep='\\n')"
TEST = "from task import last\ndef test_last():\n    found = last()\n    assert found == 0\n"


def answer(first, last, comment=""):
    task = comment + TASK.format(first, last, f"size = abs({last})" if first else "")
    return {"task.py": task, "main.py": MAIN.format(first, last)}


def test_only_equal_results_are_marked_together(tmp_path):
    course = Course(tmp_path, SPEC, answer(0, 0), {"test_task.py": TEST})
    course.batch({"ann": answer(1, 1), "bob": answer(1, 1, "# Bob\n\n"), "cy": answer(1, 2)})
    [snapshot] = tmp_path.glob("out*/.grader-batch/marking.json")
    authors = json.loads(snapshot.read_text("utf-8"))["authors"]
    ann, bob, cy = (dict(each["mistakes"]) for each in sorted(authors, key=lambda a: a["id"]))
    assert len(ann) == SPEC.count("{name:")
    assert ann == bob
    assert [check for check in ann if ann[check] == cy[check]] == []
