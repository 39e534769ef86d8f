import json
import subprocess
import sys
import zipfile

import pytest
from harness import Course, Results, grader
from staff.package.shipped import WRONG, Container, script

from grader.runtime.suite import Suite

SMALL = """
    title: Small
    submit: [task.py]
    python: "3.13"
    packages: [PyTest<99, 'numpy==2.2.6; python_version < "3"']
    limits: {total_seconds: 900}
    late: {penalty: 10}
    checks:
      - {name: Open, points: 1, visibility: visible, call: f(0)}
      - {name: Due, points: 2, visibility: after_due_date, call: f(1)}
      - {name: Later, points: 3, call: f(2)}
      - {name: Never, points: 4, visibility: hidden, call: f(3)}
"""
RIGHT = {"task.py": "def f(x): return x"}
UNCONFINED = {"GRADER_SANDBOX": "none"}


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    course = Course(tmp_path_factory.mktemp("small"), SMALL, RIGHT)
    course.printed = course.run("gradescope", "task").stdout
    return course


@pytest.fixture(scope="module")
def intact(small):
    return Container(small.folder / "autograder.zip", small.folder / "autograder")


@pytest.fixture
def container(small, tmp_path):
    """For a test to break."""
    return Container(small.folder / "autograder.zip", tmp_path)


@pytest.fixture(scope="module")
def archive(every_kind):
    every_kind.run("gradescope", "task", "-o", "autograder.zip")
    return every_kind.folder / "autograder.zip"


def test_the_zip_is_the_same_after_a_cold_cache(every_kind, archive, tmp_path):
    cold = {"GRADER_CACHE": str(tmp_path / "cache"), "TZ": "Asia/Tokyo"}
    assignment = every_kind.folder / "assignments/task"
    grader("gradescope", assignment, "-o", "again.zip", cwd=tmp_path, env=cold)
    assert (tmp_path / "again.zip").read_bytes() == archive.read_bytes()


@pytest.mark.slow
def test_a_zip_grades_and_shrinks_where_no_cache_can_be_made(tmp_path):
    spec = """
        title: Shrunk
        submit: [task.py]
        checks:
          - {name: Any, points: 1, cases: 20, given: {x: "integers()"}, call: f(x)}
    """
    course = Course(tmp_path, spec, RIGHT)
    course.run("gradescope", "task")
    wrong = course.submission("def f(x): return abs(x)")  # a failing first input is not shrunk
    no_cache = {"GRADER_CACHE": str(wrong / "task.py/cache")}
    assert "Score: 0/1" in course.run("grade", "autograder.zip", wrong, env=no_cache).stdout


def test_the_scripts_are_executable_and_follow_the_spec(small):
    with zipfile.ZipFile(small.folder / "autograder.zip") as opened:
        for name in ("setup.sh", "run_autograder"):
            assert opened.getinfo(name).external_attr >> 16 & 0o111 == 0o111
            assert opened.read(name).startswith(b"#!") and b"\r" not in opened.read(name)
        assert b"\nversion=3.13\n" in opened.read("setup.sh")
        requirements = opened.read("requirements.txt").decode().splitlines()
    assert [line for line in requirements if line.lower().startswith("pytest")] == ["PyTest<99"]
    assert 'numpy==2.2.6; python_version < "3"' in requirements
    assert "points to 10." in small.printed and "time-out to 17 minutes" in small.printed


def test_nothing_held_back_shows_in_the_open(archive, tmp_path):
    results = Container(archive, tmp_path).run(WRONG)
    shown = [results["output"], *(t for t in results["tests"] if t["visibility"] == "visible")]
    assert len(shown) == 9 and "A secret hint" in results.output("Secret numbers")
    assert "secret" not in json.dumps(shown).lower()


def test_students_text_stays_text(intact):
    nasty = r"def f(x): raise ValueError('<img src=x>\x00\ud800\x1b[2J' * 100_000)"
    results = intact.run({"<b>task (1).py": nasty})
    assert "<img src=x>" in results.output("Open")
    assert {results[key] for key in results if key.endswith("_format")} == {"text"}
    assert len(json.dumps(results)) < 100_000


@pytest.mark.parametrize("metadata", [None, "", "[]", '{"created_at": "soon"}'])
def test_grades_without_usable_metadata(intact, metadata):
    results = intact.run(RIGHT, metadata)
    assert results.score == 10 and "no late penalty" in results["output"]


def test_an_empty_submission_is_told_so(intact):
    results = intact.run({})
    assert results.score == 0 and "The submission is empty." in results["output"]
    assert "fault" not in results["extra_data"]


def test_never_runs_unconfined(intact, tmp_path):
    results = intact.run({"task.py": f"open({str(tmp_path / 'ran')!r}, 'w')"}, env=UNCONFINED)
    assert results["extra_data"]["fault"] and "can confine" in results.output("Fault")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "broken", ["source/suite.json", "source/grader/runtime/suite.py", "python/bin/python"]
)
def test_a_broken_grader_is_a_fault_and_no_grade(container, broken):
    (container.root / broken).write_text("(")
    results = container.run(RIGHT)
    assert results["extra_data"]["fault"] and "This is not a grade." in results["output"]


def test_a_grader_that_hangs_is_cut_off_with_a_result(container):
    script(container.root / "python/bin/python", "exec sleep 60")
    runner = container.root / "source/run_autograder"
    assert " 960 env" in runner.read_text()
    runner.write_text(runner.read_text().replace(" 960 env", " 0.2 env"))
    assert container.run(RIGHT)["extra_data"]["fault"]


def test_the_harnesss_environment_is_not_passed_on(container):
    script(container.root / "python/bin/python", 'env > "$2/environment"')
    container.run(RIGHT, env={"UPLOAD_TOKEN": "made-up"})
    environment = (container.root / "source/environment").read_text()
    assert "GRADER_CACHE" in environment and "made-up" not in environment


def test_a_reference_that_fails_there_fails_the_upload(container):
    suite = container.root / "source/suite.json"
    loaded = Suite.loads(suite.read_bytes())
    loaded.reference["task.py"] = b"import not_installed_here"
    suite.write_text(loaded.dumps())
    command = [sys.executable, container.root / "source", "try-reference", container.root]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "not_installed_here" in done.stdout and "The reference fails here" in done.stdout


def test_a_rehearsal_shows_each_stage(small, tmp_path):
    submission = small.submission("def f(x): return x % 2")
    arguments = ("autograder.zip", submission, "--late", "25", "-o", tmp_path / "results.json")
    printed = small.run("rehearse", *arguments).stdout
    _, at_once, due, published, staff = printed.split("\n==== ")
    assert "Open" in at_once and "Due" not in at_once and "1 day 1 hour late" in at_once
    assert "Due" in due and "Later" not in due
    assert "Expected: 2" in published and "Never" not in published and "No total" in published
    assert "Never" in staff and "Score: 2.4/10" in staff
    assert Results(tmp_path / "results.json").score == 2.4


def test_the_dockerfile_needs_no_assignment(tmp_path):
    printed = grader("gradescope", "--dockerfile", cwd=tmp_path).stdout
    assert "\nFROM " in printed and "/autograder/source/setup.sh" in printed
