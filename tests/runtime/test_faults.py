"""Trouble that isn't the student's gives a refusal or a fault, and never a low grade."""

import os
import site
import subprocess
import sys
import venv
import zipfile

import pytest
from harness import REPOSITORY, Course, Results, write
from staff.package.shipped import Container, check, script

NEEDS_A_PACKAGE = """
    title: Scaled
    submit: [task.py]
    packages: [scales>=1]
    checks:
      - {name: Scaled, points: 1, call: scaled(2), visibility: visible}
"""
USES_IT = "import scales\ndef scaled(n): return n * scales.FACTOR"


class Machine:
    """A Python of its own, in which the package `scales` can come and go."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.python = folder / "bin/python"
        (self.packages,) = folder.glob("lib/python*/site-packages")
        write(self.packages, {"ours.pth": "\n".join([str(REPOSITORY), *site.getsitepackages()])})

    def install(self, version, factor):
        metadata = f"Name: scales\nVersion: {version}\n"
        files = {"scales.py": f"FACTOR = {factor}", "scales-0.dist-info/METADATA": metadata}
        write(self.packages, files)

    def uninstall(self):
        (self.packages / "scales.py").unlink()
        (self.packages / "scales-0.dist-info/METADATA").unlink()
        (self.packages / "scales-0.dist-info").rmdir()

    def run(self, course, *arguments, status=0):
        command = [self.python, "-m", "grader", *arguments]
        done = subprocess.run(command, cwd=course.folder, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, done
        return done.stdout + done.stderr


@pytest.mark.slow
def test_grading_follows_the_installed_packages(tmp_path):
    course, machine = Course(tmp_path, NEEDS_A_PACKAGE, USES_IT), Machine(tmp_path / "python")
    right = write(tmp_path / "class/one", {"task.py": f"{USES_IT}  # mine"})
    machine.install("1.0", factor=10)
    machine.run(course, "gradescope", "task")
    machine.run(course, "kit", "task", "-o", "kit")
    assert "Score: 1/1" in machine.run(course, "grade", "autograder.zip", right)

    machine.install("2.0", factor=200)
    assert "Score: 1/1" in machine.run(course, "grade", "task", right)
    refusal = machine.run(course, "grade", "autograder.zip", right, status=2)
    assert 'its own reference fails "Scaled"' in refusal

    machine.install("0.5", factor=10)
    machine.run(course, "gradescope", "task", "-o", "other.zip")  # builds, whatever is installed
    assert "scales is at version 0.5" in machine.run(course, "grade", "task", right, status=2)

    machine.uninstall()
    mend = f'{machine.python} -m pip install "scales>=1"'
    for command in (
        ("grade", "task", right),
        ("batch", "autograder.zip", "class", "-o", "out"),
        ("rehearse", "autograder.zip", right),
        ("verify", "task"),
    ):
        assert mend in machine.run(course, *command, status=2)
    assert not (tmp_path / "out").exists()
    assert mend in check(tmp_path / "kit", python=[machine.python], status=2)
    container = Container(tmp_path / "autograder.zip", tmp_path / "autograder")
    script(container.root / "python/bin/python", f'exec {machine.python} "$@"')
    results = container.run({"task.py": USES_IT})
    assert results["extra_data"]["fault"] and mend in results.output("Fault")


def test_an_older_python_takes_only_the_points_that_a_newer_one_would(tmp_path):
    spec = """
        title: Later
        submit: [task.py]
        python: "3.99"
        checks:
          - {name: One, points: 1, call: one()}
    """
    in_doubt = {
        "syntax": "def one(): return 1 unless False",
        "module": "import futurelib\ndef one(): return 1",
        "function": "import math\ndef one(): return math.one()",
        "method": "def one(): return (1).itself()",
        "argument": "def one(): return abs(1, exact=True)",
    }
    wrong = {
        "value": "def one(): return 2",
        "misspelt": "def one(): return onee",
        "nothing": "def one(): return None.real",
        "mixed": "def one(): return one + 1",
    }
    right = "def one(): return 1"
    graded = Course(tmp_path, spec, right).batch({"right": right} | in_doubt | wrong, status=3)
    assert {name for name in graded if "Fault" in graded[name].tests} == set(in_doubt)
    assert "is for Python 3.99" in graded["syntax"].output("Fault")
    assert [graded[name].score for name in ("right", *wrong)] == [1, 0, 0, 0, 0]


PLAIN = """
    title: Plain
    submit: [task.py]
    checks:
      - {name: Number, points: 1, call: number()}
"""
NUMBER = "def number(): return 424242"


@pytest.mark.slow
def test_a_damaged_cache_is_built_anew(tmp_path):
    course, env = Course(tmp_path, PLAIN, NUMBER), {"GRADER_CACHE": str(tmp_path / "cache")}
    course.grade(NUMBER, env=env)
    (cached,) = (tmp_path / "cache").glob("*.suite")
    intact = cached.read_bytes()
    assert b"424242" in intact
    for damaged in (intact.replace(b"424242", b"424243"), b'{"format": 1}\n[]'):
        cached.write_bytes(damaged)
        assert course.grade(NUMBER, env=env).score == 1
        assert cached.read_bytes() == intact


@pytest.mark.slow
def test_a_damaged_zip_gets_a_message(tmp_path):
    course = Course(tmp_path, PLAIN, NUMBER)
    course.run("gradescope", "task")
    intact = (tmp_path / "autograder.zip").read_bytes()
    middle = len(intact) // 2
    flipped = intact[:middle] + bytes(100) + intact[middle + 100 :]
    write(tmp_path, {"cut.zip": intact[:middle], "flipped.zip": flipped})
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        suite = archive.read("suite.json")
    for name, text in {"list": b'{"format": 1}\n[]', "key": suite.replace(b"title", b"t")}.items():
        with zipfile.ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr("suite.json", text)
    for name in ("cut", "flipped", "list"):
        refusal = course.run("rehearse", f"{name}.zip", "reference/task", status=2).stderr
        assert refusal.startswith(f"{name}.zip ") and "Make the zip anew" in refusal
    refusal = course.run("rehearse", "key.zip", "reference/task", status=2).stderr
    assert "damaged" in refusal and "a field `t`" in refusal and "Upgrade grader" in refusal


@pytest.mark.slow
def test_staffs_data_and_modules_lie_beside_their_code(tmp_path):
    spec = """
        title: Data
        submit: [task.py]
        checks:
          - {name: Open, points: 1, call: guess(), holds: 'is_near(result, "open")',
             visibility: visible}
          - {name: Held out, points: 2, call: guess(), holds: is_near_held_out(result)}
    """
    staff = {
        "public.py": """
            from pathlib import Path
            from distances import distance
            def is_near(result, name):
                path = Path(__file__).parent / "data" / f"{name}.txt"
                return distance(result, int(path.read_text())) < 3
        """,
        "helpers.py": """
            from pathlib import Path
            from public import is_near
            def is_near_held_out(result):
                if result == 9:
                    Path(__file__).with_name("forgotten.txt").read_text()
                return is_near(result, "held_out")
        """,
        "distances.py": "def distance(a, b): return abs(a - b)",
        "unused.py": "",
        "data/open.txt": "10",
        "data/held_out.txt": "13",
    }
    course = Course(tmp_path, spec, "def guess(): return 11", staff)
    course.run("gradescope", "task")
    container = Container(tmp_path / "autograder.zip", tmp_path / "autograder")
    assert container.run({"task.py": "def guess(): return 12"}).score == 3
    assert "forgotten.txt" in container.run({"task.py": "def guess(): return 9"}).output("Fault")

    course.run("kit", "task", "-o", "kit")
    kit = write(tmp_path / "kit", {"task.py": "def guess(): return 8"})
    assert "1/1" in check(kit, status=0)
    with zipfile.ZipFile(kit / "check.pyz") as archive:
        shipped = {name for name in staff if f"assignment/{name}" in archive.namelist()}
    assert shipped == {"public.py", "distances.py", "data/open.txt"}


@pytest.mark.slow
def test_a_check_that_is_cut_off_leaves_time_and_gets_what_is_left(tmp_path):
    spec = """
        title: Shares
        submit: [task.py]
        limits: {total_seconds: 6}
        checks:
          - {name: Slow, points: 1, call: slow(), timeout: 1.5}
          - {name: A, points: 2, call: quick()}
          - {name: B, points: 2, call: quick()}
          - {name: C, points: 2, call: quick()}
          - {name: Asleep, points: 10, call: asleep(), timeout: 30}
          - {name: D, points: 2, call: quick()}
    """
    right = "import time\ndef slow(): return 1\ndef quick(): return 2\ndef asleep(): return 3\n"
    slow = right + "def slow(): return time.sleep(1.7) or 1"
    asleep = right + "def asleep(): time.sleep(20)"
    graded = Course(tmp_path, spec, right).batch({"slow": slow, "asleep": asleep}, "-j", "2")
    assert graded["slow"].failed == []
    assert graded["asleep"].failed == ["Asleep"]
    assert "share of the 6 s" in graded["asleep"].output("Asleep")


@pytest.mark.skipif(sys.platform != "linux", reason="needs to choose a core")
@pytest.mark.slow
def test_time_that_a_busy_machine_took_costs_no_points(tmp_path):
    spec = PLAIN.replace("checks:", "limits: {total_seconds: 2}\n    checks:")
    course = Course(tmp_path, spec, NUMBER)
    course.grade(NUMBER)
    core = {min(os.sched_getaffinity(0))}
    on_one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, core)}
    spin = [sys.executable, "-c", "import time\nwhile time.process_time() < 20: pass"]
    # Linux may share a core among sessions first, and the job has one of its own.
    load = [subprocess.Popen(spin, start_new_session=True, **on_one_core) for _ in range(2)]
    needs_a_second = f"import time\nwhile time.process_time() < 1.2: pass\n{NUMBER}"
    try:
        arguments = ("task", course.submission(needs_a_second), "-o", "results.json")
        course.run("grade", *arguments, status=3, **on_one_core)
    finally:
        for process in load:
            process.kill()
            process.wait()
    assert "the machine was busy" in Results(tmp_path / "results.json").output("Fault")


@pytest.mark.slow
def test_a_predicate_stuck_in_a_builtin_does_not_stall_grade(tmp_path):
    spec = """
        title: Sums
        submit: [task.py]
        checks:
          - {name: Sum, points: 1, timeout: 1, call: count(), holds: sum(range(result)) == 3}
    """
    course = Course(tmp_path, spec, "def count(): return 3")
    results = course.grade("def count(): return 6 * 10**9", status=3)
    assert "Is a predicate stuck" in results.output("Fault")


def test_a_bug_in_the_graders_judging_is_a_fault(tmp_path):
    spec = PLAIN.replace("call: number()", "call: number(), holds: is_big(result)")
    plants_a_bug = """
        from grader.runtime.session.failures import Explainer
        def is_big(result):
            if result == 1:
                Explainer.observed = None
            return result > 1
    """
    course = Course(tmp_path, spec, NUMBER, {"helpers.py": plants_a_bug})
    results = course.grade("def number(): return 1", status=3)
    assert "TypeError" in results.output("Fault") and "interfered" not in results.printed


def test_no_damaged_reply_causes_a_fault():
    command = [sys.executable, REPOSITORY / "tests/fuzz_replies.py", "--runs=500", "--hosts=1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout == "501 runs, 0 kinds of fault\n", done.stderr
