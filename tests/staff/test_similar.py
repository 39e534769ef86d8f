"""`grader similar`, through the real command. The answers are written for these tests."""

import csv
import html
import json
import re
import shutil

import pytest
from harness import Course, write

SPEC = """
title: Scores
submit: [task.py]
provided: [tools.py]
starter: own
checks: [{name: Imports, points: 1, examples: ">>> 1\\n1"}]
"""
STARTER = """
import tools

def banner(title):
    rule = "=" * len(title)
    return "\\n".join([rule, title.upper(), rule])
"""
TOOLS = """
def clamp(value, low, high):
    if value < low:
        return low
    return high if value > high else value
"""
PARSE = """
def parse(text):
    table = {}
    for row in text.strip().splitlines():
        who, _, rest = row.partition(":")
        if not rest or who.startswith("!"):
            continue
        table.setdefault(who.lower(), []).extend(int(n) for n in rest.split())
    return table
"""
BEST = """
def best(table):
    leader, record = None, -1
    for who in sorted(table):
        mean = sum(table[who]) / max(1, len(table[who]))
        if mean > record + 0.001:
            leader = who
            record = mean
    return f"{leader} has {record:.1f}"
"""
ORIGINAL = PARSE + BEST
DISGUISED = '''
def winner(d):
  """My own work."""
  (top, hi) = (None, -1)
  unused = [0] * 3
  for k in sorted(d):  # go through everyone
    avg = (sum(d[k]) /
           max(1, len(d[k])))
    print("debug")
    if avg > hi + 0.001: top = k; hi = avg
  return f'{top} has {hi:.1f}'

def load(s):
  d = {}
  for ln in s.strip().splitlines():
    k, sep, tail = ln.partition(':')
    spare = 17
    if not tail or k.startswith('!'): continue
    d.setdefault(
        k.lower(), [],
    ).extend(int(x) for x in tail.split())
  return d
'''
PADDING = "".join(f"def spare{n}(a):\n    return a * {n} + {n + 500}\n" for n in range(100))
# Another way to answer, with the names of the original.
INDEPENDENT = """
def parse(text):
    table = {}
    while text:
        row, text = (text + "\\n").split("\\n", 1)[0], text[text.find("\\n") + 1 or len(text):]
        who, *rest = row.replace(":", " ").split()
        table[who] = list(map(int, rest))
    return table

def best(table):
    record = {who: sum(rest) / len(rest) for who, rest in table.items()}
    leader = max(record, key=record.get)
    return "%s has %.1f" % (leader, record[leader])
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("similar")
    write(folder / "starter/task", {"task.py": STARTER})
    return Course(folder, SPEC, {"task.py": STARTER, "tools.py": TOOLS})


def write_class(folder, answers):
    for name, files in answers.items():
        write(folder / name, files if isinstance(files, dict) else {"task.py": files})
    return folder


def similar(course, folder, answers, *flags):
    """The sheet's rows by their pair of IDs, the page, and what was printed."""
    source, out = write_class(folder / "class", answers), folder / "out"
    done = course.run("similar", "task", source, "-o", out, *flags)
    with open(out / "similar.csv", encoding="utf-8-sig") as sheet:
        rows = {(row["ID"], row["Other ID"]): row for row in csv.DictReader(sheet)}
    return rows, (out / "similar.html").read_text("utf-8"), done.stdout


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source} for source in sources]
    return json.dumps({"cells": cells}).encode()


@pytest.mark.parametrize(
    "copy",
    [
        ORIGINAL,
        DISGUISED,
        PADDING + DISGUISED,
        "print(oops\n" + DISGUISED,
        {"task.ipynb": notebook("%matplotlib inline", *DISGUISED.split("\n\n"))},
        {"task.py": "from mine import parse\n" + BEST, "mine.py": PARSE},
    ],
    ids=["identical", "disguised", "padded", "syntax error", "notebook", "two files"],
)
def test_a_copy_stands_out(course, tmp_path, copy):
    rows, _, _ = similar(course, tmp_path, {"ann": ORIGINAL, "bo": INDEPENDENT, "cy": copy})
    first, second = [float(row["Similarity"]) for row in rows.values()][:2]
    assert next(iter(rows)) == ("ann", "cy")
    assert first > 0.6 and second < 0.2
    assert rows["ann", "cy"]["Note"] == ("Identical code." if copy == ORIGINAL else "")


def test_the_page_marks_only_what_both_wrote(course, tmp_path):
    _, page, _ = similar(course, tmp_path, {"ann": STARTER + ORIGINAL, "cy": STARTER + DISGUISED})
    marked = [html.unescape(line).strip() for line in re.findall("<mark>(.*?)</mark>", page)]
    assert {"leader, record = None, -1", "(top, hi) = (None, -1)", "k.lower(), [],"} <= set(marked)
    for line in ("spare = 17", "title.upper()", "My own work"):
        assert line in page and line not in "".join(marked)


def test_given_and_common_code_is_no_evidence(course, tmp_path):
    given = {"task.py": STARTER + TOOLS, "tools.py": PARSE}
    answers = {"ann": given, "bo": given, "cy": STARTER, "di": STARTER}
    answers |= {f"s{number}": BEST for number in range(5)}
    rows, _, printed = similar(course, tmp_path, answers)
    assert not rows
    assert "too much of the class has it to rank them: s0; s1; s2; s3; s4." in printed


@pytest.mark.slow
def test_a_starter_notebook_is_no_evidence(tmp_path):
    given = "%matplotlib inline", BEST
    write(tmp_path / "starter/task", {"hw.ipynb": notebook(*given)})
    spec = SPEC.replace("task.py", "hw.ipynb").replace("provided: [tools.py]", "")
    course = Course(tmp_path, spec, {"hw.ipynb": notebook(BEST)})
    written = {"ann": "", "bo": "", "cy": PARSE, "di": PARSE}
    answers = {name: {"hw.ipynb": notebook(*given, code)} for name, code in written.items()}
    rows, page, _ = similar(course, tmp_path, answers)
    assert list(rows) == [("cy", "di")]
    assert "hw.ipynb from cy" in page and "%% cell" not in page
    assert (tmp_path / "out/.gitignore").read_text() == "*\n"


def test_rare_code_counts_most(course, tmp_path):
    answers = {"a1": ORIGINAL, "a2": ORIGINAL, "a3": ORIGINAL, "a4": ORIGINAL}
    rows, _, _ = similar(course, tmp_path, answers | {"y": INDEPENDENT, "z": INDEPENDENT})
    assert next(iter(rows)) == ("y", "z")


def test_short_answers_are_too_short_to_tell(course, tmp_path):
    short = "def double(n):\n    return 2 * n\n"
    rows, page, printed = similar(course, tmp_path, {"ann": short, "bo": short, "cy": ORIGINAL})
    assert rows["ann", "bo"]["Note"] == "Identical code. Too short to tell."
    assert "Too short to tell: 2 of 3 submissions." in printed
    assert "Too short to tell: 2 of 3 submissions." in page


def test_teammates_are_no_pair_and_earlier_terms_are_searched(course, tmp_path):
    write(tmp_path, {"roster.csv": "ID,Name,Team\nann,Ann,Owls\nbo,Bo,Owls\ncy,Cy,\n"})
    past = write_class(tmp_path / "past", {"ann": DISGUISED, "old": DISGUISED})
    zipped = shutil.make_archive(past, "zip", past)
    answers = {"ann": INDEPENDENT, "bo": INDEPENDENT, "cy": ORIGINAL}
    flags = "--roster", tmp_path / "roster.csv", "--earlier", zipped
    rows, page, _ = similar(course, tmp_path, answers, *flags)
    alike = {pair: row for pair, row in rows.items() if float(row["Similarity"]) > 0.5}
    assert set(alike) == {("cy", "ann"), ("cy", "old")}
    assert all(row["Earlier class"] == zipped for row in alike.values())
    assert f"Cy (cy) and old in {zipped}" in page


def test_no_submission_is_run_or_breaks_the_outputs(course, tmp_path):
    trace = tmp_path / "ran"
    markup = f"open({str(trace)!r}, 'w')\nx = '</pre><script>alert(1)</script>'\n" + ORIGINAL
    answers = {
        "=1+1": markup,
        "markup": markup,
        "nested": "x = " + "(" * 20_000 + "-" * 20_000,
        "quotes": "'\\" * 20_000 + '\n"""',
        "bytes": b"x = 1\0\xff\xfe\x1b[2J\r\x0c\\",
        "long": ORIGINAL + "#\n" * 2000 + "#" * 600_000,
        "notebook": {"task.ipynb": b'{"cell_type": ' + b"[" * 20_000},
        "essay": {"essay.pdf": b"%PDF"},
    }
    rows, page, printed = similar(course, tmp_path, answers)
    assert next(iter(rows)) == ("'=1+1", "markup")
    assert not trace.exists()
    assert "<script" not in page and "&lt;script&gt;" in page
    assert len(page) < 200_000 and "Not shown: 2," in page
    assert "long: Only the first 500,000 characters were compared." in printed
    assert "\nessay: " in printed and "\nnotebook: " in printed
