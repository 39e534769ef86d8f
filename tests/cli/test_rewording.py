"""No behaviour depends on the words of a message."""

import ast
import csv
import itertools
import re
import shutil

import pytest
from harness import REPOSITORY, Course

SPEC = """
    title: T
    submit: [task.py]
    optional: [notes.txt]
    requires: [double(n), flip(xs)]
    checks:
      - {name: gate, points: 1, gate: true, call: double(0)}
      - {name: holds, points: 1, given: {n: 'integers(0, 5)'}, call: double(n), holds: result >= n}
      - {name: kept, points: 1, given: {xs: 'just([1, 2])'}, call: flip(xs), unchanged: true}
"""
REFERENCE = "def double(n): return 2 * n\ndef flip(xs): return xs[::-1]\n"
ANSWERS = {
    "right": REFERENCE,
    "signature": REFERENCE + "def double(n, m): pass",
    "untrue": REFERENCE + "def double(n): return -n",
    "changes": REFERENCE + "def flip(xs): xs.reverse(); return xs",
    "name1": REFERENCE + "def flip(xs): return one",
    "name2": REFERENCE + "\n\ndef flip(xs): return two",
    "syntax1": "def double(:",
    "syntax2": "\n\ndef flip(:",
    "missing": {"other.txt": ""},
}
SENTENCE = re.compile(r"[A-Z][a-z]+ [a-z`].*|.*[a-z`] [a-z]+[.?]", re.S)
MARK = re.compile(r"~\d+~")


def reword(folder):
    """Puts a mark of its own after the first word of each sentence in the source."""
    numbers = itertools.count()
    for path in folder.rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree):
            if isinstance(getattr(node, "value", 0), str) and SENTENCE.fullmatch(node.value):
                node.value = node.value.replace(" ", f"~{next(numbers)}~ ", 1)
        path.write_text(ast.unparse(tree), "utf-8")


def graded(folder, **options):
    """All that a batch writes about the students, and the sizes of its groups of mistakes."""
    results = Course(folder, SPEC, REFERENCE).batch(ANSWERS, **options)
    (page,) = folder.glob("out*/report.html")
    with page.with_name("grades.csv").open(encoding="utf-8-sig") as sheet:
        rows = list(csv.reader(sheet))
    return repr((results, rows, len(re.findall(r'id="group-\d+"', page.read_text("utf-8")))))


@pytest.mark.slow
def test_a_batch_comes_out_the_same_but_for_the_words(tmp_path):
    shutil.copytree(REPOSITORY / "grader", tmp_path / "copy/grader")
    reword(tmp_path / "copy")
    reworded = graded(tmp_path / "reworded", env={"PYTHONPATH": str(tmp_path / "copy")})
    assert len(set(MARK.findall(reworded))) > 5
    assert MARK.sub("", reworded) == graded(tmp_path / "plain")
