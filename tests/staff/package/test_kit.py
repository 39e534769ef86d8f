import base64
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from harness import Course, write
from staff.package.shipped import REFERENCE, WRONG, assert_same_verdicts, bare_python, check

from grader.staff.build import load_suite

SMALL = """
    title: Small
    submit: [task.py, README.md]
    requires: [f(x)]
    checks:
      - {name: Gate, points: 1, visibility: visible, gate: true, call: f(0)}
      - {name: Second, points: 1, visibility: visible, call: f(1)}
      - {name: Second again, points: 1, visibility: visible, call: f(2)}
"""


@pytest.fixture(scope="module")
def made(every_kind):
    return every_kind.run("kit", "task", "-o", "kit").stdout


@pytest.fixture
def kit(every_kind, made, tmp_path):
    return shutil.copytree(every_kind.folder / "kit", tmp_path / "my work é")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    reference = {"task.py": "def f(x): return x", "README.md": "Mine."}
    return Course(tmp_path_factory.mktemp("small"), SMALL, reference, {"README.md": "Handout."})


def test_making_it_lists_what_goes_in(kit, made):
    names = [
        "HOW_TO_CHECK.md",
        "README.md",
        "box.svg",
        "check.py",
        "check.pyz",
        "drivers.py",
        "public.py",
        "shapes.py",
        "task.py",
        "test_mine.py",
    ]
    assert sorted(os.listdir(kit)) == names
    assert "check.pyz: public.py, drivers.py, test_open.py\n" in made
    assert "8 of 12\n  Checked only after handing in: 10 points" in made


def test_holds_nothing_secret(kit):
    with zipfile.ZipFile(kit / "check.pyz") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert not re.search("solvers|strategies|helpers|build/|verify/", " ".join(members))
    texts = [data for name, data in members.items() if not name.startswith("grader/")]
    texts += map(base64.b64decode, re.findall(rb'"base64":"([^"]*)', members["kit.json"]))
    texts += [path.read_bytes() for path in kit.iterdir() if path.name != "check.pyz"]
    assert any(b"def is_positive" in text for text in texts)
    leak = rb"(?i).{0,40}(?:secret|\b777\d\d\d\b|424242|2 \* n).{0,40}"
    assert re.findall(leak, b"\n".join(texts)) == []


@pytest.mark.slow
def test_every_kind_passes_on_a_bare_python(kit, tmp_path):
    write(kit, REFERENCE)
    printed = check(kit, python=[bare_python(tmp_path), "-I"], status=2)
    assert "Score on these checks: 8/8" in printed
    assert "Not run, because pytest isn't installed: Open tests." in printed
    assert "More checks, worth 10 points" in printed


@pytest.mark.slow
def test_every_kind_fails_in_gradescopes_words(every_kind, kit, tmp_path):
    write(kit, WRONG)
    printed = check(kit, "--all", python=[bare_python(tmp_path)], status=1)
    results = every_kind.grade(WRONG, "--no-shrink")
    shown = assert_same_verdicts(printed, results)
    assert len(shown) == 8 and set(shown) <= set(results.failed)
    assert printed.startswith("Every kind\n\nFix this first:\nFAIL     0/1  Examples\n")


@pytest.mark.parametrize("loop", ["while True: pass", "sum(range(10**11))"])
@pytest.mark.slow
def test_stops_an_endless_loop_without_signals(kit, tmp_path, loop):
    # Bounded, should the kit fail to stop it.
    start = "import faulthandler\nfaulthandler.dump_traceback_later(40, exit=True, file=2)\n"
    write(kit, {"task.py": f"{start}def half(n): pass\ndef double(n):\n    {loop}\n"})
    printed = check(kit, "examples", python=[bare_python(tmp_path), "-I"], status=1)
    assert re.search(r"Examples\n.*\btime\b", printed), printed


def test_uses_the_courses_copy_of_a_provided_file(kit):
    write(kit, REFERENCE | {"shapes.py": "raise SystemExit"})
    printed = check(kit, "Area", status=0)
    assert "Your changes to shapes.py don't count" in printed
    assert "Examples" not in printed


def test_an_unknown_name_gets_a_suggestion(kit):
    assert "Did you mean `Program`?" in check(kit, "Progam", status=2)
    assert check(kit, "--list", status=0).splitlines()[:2] == ["Examples", "Area"]


def test_prints_on_a_console_that_is_not_utf8(kit):
    printed = check(kit, "Area", env={"PYTHONIOENCODING": "ascii"}, status=1)
    assert r"Multiply \xd7 sides." in printed and "\x1b" not in printed


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_colours_a_terminal_unless_told_not_to(kit, no_color, is_coloured):
    screen, terminal = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([sys.executable, kit / "check.pyz", "No eval"], stdout=terminal, env=env)
    assert (b"\x1b[" in os.read(screen, 4096)) == is_coloured
    os.close(screen)
    os.close(terminal)


def test_an_older_python_gets_a_plain_message(kit):
    old = "import runpy, sys; sys.version_info = (3, 8); runpy.run_path(sys.argv[1])"
    printed = check(kit, python=[sys.executable, "-c", old], status=2)
    assert printed.startswith("check.pyz needs Python 3.10 or later, and this is Python 3.8.")


def test_a_newer_python_than_the_courses_is_pointed_out(kit):
    newer = "import runpy, sys; sys.version_info = (3, 99); sys.argv[:1] = []; "
    python = [sys.executable, "-c", f"{newer}runpy.run_path(sys.argv[0])"]
    assert "which is older than yours" in check(kit, "No eval", python=python, status=1)


def test_packs_the_students_files_and_not_the_kits(kit):
    work = {"task.py": "import util", "util.py": "", "notes.txt": "", "scratch.py": ""}
    write(kit, work | {".venv/x.py": "", "__pycache__/task.pyc": ""})
    for _ in range(2):  # the first zip doesn't end up in the second
        check(kit, "--pack", status=0)
    with zipfile.ZipFile(kit / "submission.zip") as archive:
        assert archive.namelist() == [
            "notes.txt",
            "scratch.py",
            "task.py",
            "test_mine.py",
            "util.py",
        ]


def test_the_handout_does_not_pass_for_a_readme_to_hand_in(small, tmp_path):
    small.run("kit", "task", "-o", tmp_path)
    assert (tmp_path / "HANDOUT.md").read_text() == "Handout."
    assert "It lacks README.md" in check(tmp_path, "--pack", status=1)


def test_one_check_runs_behind_its_gate(small, tmp_path):
    small.run("kit", "task", "-o", tmp_path)
    write(tmp_path, {"task.py": "def f(x): return 1"})
    printed = check(tmp_path, "Second", status=1)
    assert 'Not run, because "Gate" has to pass first.' in printed
    assert "Second again" not in printed


def test_replaces_an_earlier_kit_but_nobodys_work(small, kit):
    write(kit, {"notes.txt": "Mine."})
    assert "no part of the kit: notes.txt" in small.run("kit", "task", "-o", kit).stdout
    assert sorted(os.listdir(kit)) == [
        "HANDOUT.md",
        "HOW_TO_CHECK.md",
        "README.md",
        "check.py",
        "check.pyz",
        "notes.txt",
        "task.py",
    ]
    write(kit, {"task.py": "# A night's work"})
    assert "would overwrite: task.py" in small.run("kit", "task", "-o", kit, status=2).stderr
    assert (kit / "task.py").read_text() == "# A night's work"


@pytest.mark.slow
def test_a_table_copied_from_the_kit_passes_only_the_kit(tmp_path):
    spec = """
        title: Cubes
        submit: [task.py]
        requires: [f(n)]
        checks:
          - name: Cubes
            points: 1
            visibility: visible
            given: {n: "integers(100000, 999999)"}
            cases: 30
            call: f(n)
    """
    course = Course(tmp_path, spec, "def f(n): return n**3")
    assert "some inputs are held back: Cubes" in course.run("kit", "task", "-o", "kit").stdout
    with zipfile.ZipFile(tmp_path / "kit/check.pyz") as archive:
        everything = b" ".join(map(archive.read, archive.namelist())).decode()
        cases = json.loads(archive.read("kit.json"))["suite"]["prepared"]["Cubes"]
    pairs = zip(cases["inputs"], (reply for (reply,) in cases["replies"]), strict=True)
    table = {json.loads(case)[0]: json.loads(reply)["value"] for case, reply in pairs}
    copied = f"def f(n): return {table}.get(n)"
    printed = check(write(tmp_path / "kit", {"task.py": copied}), status=0)
    assert "Grading runs these checks on further inputs too" in printed
    assert course.grade(copied, "--no-shrink").score == 0

    graded = load_suite(str(tmp_path / "assignments/task")).prepared["Cubes"].inputs
    held_back = {json.loads(case)[0] for case in graded} - table.keys()
    assert held_back
    assert [n for n in held_back if re.search(rf"\b({n}|{n**3})\b", everything)] == []


def test_edits_that_quote_the_reference_leave_inputs_out_and_stay_out_of_the_kit(tmp_path):
    spec = """
        title: Halves
        submit: [task.py]
        requires: [half(n)]
        checks:
          - name: Halves
            points: 1
            visibility: visible
            given: {n: "integers(-4, 6)"}
            call: half(n)
            skip_refused: true
            skip_if: expected < 0
            skip_disputed: [{replace: "(n + 0) // 2", with: "(n + 1) // 2"}]
    """
    course = Course(tmp_path, spec, "def half(n): return (n + 0) // 2")
    course.run("kit", "task", "-o", "kit")
    with zipfile.ZipFile(tmp_path / "kit/check.pyz") as archive:
        kit = archive.read("kit.json")
    assert b"// 2" not in kit
    inputs = json.loads(kit)["suite"]["prepared"]["Halves"]["inputs"]
    assert sorted(json.loads(case)[0] for case in inputs) == [0, 2, 4, 6]
