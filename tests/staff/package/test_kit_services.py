"""`check.py`, and the files that run a kit on each push."""

import json
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import yaml
from harness import Course, write
from staff.package.shipped import check, script

SPEC = """
    title: A <small> task
    submit: [task.py]
    requires: [f(x)]
    checks:
      - {name: Zero, points: 1, visibility: visible, call: f(0)}
      - {name: One & more, points: 1.5, visibility: visible, call: f(1)}
      - {name: Secret, points: 1, forbid: [subprocess]}
"""
RIGHT = "def f(x): return x"
HALF_RIGHT = r"def f(x): return x and print('```\0\uffff</failure>')"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("services"), SPEC, RIGHT)


def kit_for(course, folder, *flags):
    course.run("kit", "task", "-o", folder, *flags)
    return write(folder, {"task.py": HALF_RIGHT})


def run(*command, cwd, **env):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 120}
    return subprocess.run(command, cwd=cwd, env={**os.environ, **env}, **options)


def run_job(commands, kit, **env):
    python = script(kit.parent / "bin/python", f'exec "{sys.executable}" "$@"')
    return run("sh", "-ec", commands, cwd=kit, PATH=f"{python.parent}:{os.defpath}", **env)


def test_check_py_runs_from_any_folder_and_is_no_part_of_the_work(course, tmp_path):
    kit = kit_for(course, tmp_path / "my kit é")
    write(kit, {"select.py": "raise ImportError('not the standard one')"})
    done = run(sys.executable, kit / "check.py", "One", cwd=tmp_path)
    direct = check(kit, "One")
    assert "python check.pyz --replay" in direct
    hinted = direct.replace("check.pyz", f'"{kit / "check.py"}"')
    assert (done.returncode, done.stdout) == (1, hinted)
    # An editor's shell replaces `sys.stdout`.
    in_editor = (
        "import codecs, runpy, sys; sys.stdout = codecs.getwriter('utf-8')(sys.stdout.buffer)"
    )
    in_editor += "; runpy.run_path('check.py')"
    assert 'OPTIONS = "--replay replay.py"' in run(sys.executable, "-Ic", in_editor, cwd=kit).stdout
    assert "--pack" in (kit / "HOW_TO_CHECK.md").read_text()
    (kit / "select.py").unlink()
    (kit / "task.py").unlink()
    write(kit, {"mine.py": RIGHT})
    assert "Wrote" in (packed := check(kit, "--pack")) and packed.endswith("with task.py.\n")
    assert "Give another name" in check(kit, "Zero", "--junit", kit / "mine.py", status=2)
    assert (kit / "mine.py").read_text() == RIGHT


def test_gitlab_gets_junit_xml(course, tmp_path):
    kit = kit_for(course, tmp_path / "kit", "--for", "gitlab")
    job = yaml.safe_load((kit / ".gitlab-ci.yml").read_text())["check"]
    assert run_job("".join(job["script"]), kit).returncode == 1
    (suite,) = ElementTree.parse(kit / job["artifacts"]["reports"]["junit"]).getroot()
    assert [suite.get(key) for key in ("name", "tests", "failures")] == ["A <small> task", "2", "1"]
    zero, one = suite.findall("testcase")
    assert (len(zero), one.get("name")) == (0, "One & more")
    assert "Call:     f(1)" in one.findtext("failure")
    assert "--pack" not in (kit / "HOW_TO_CHECK.md").read_text()


@pytest.mark.slow
def test_github_gets_a_summary(course, tmp_path):
    kit = kit_for(course, tmp_path / "kit", "--for", "github")
    workflow = yaml.safe_load((kit / ".github/workflows/check.yml").read_text())
    summary = write(tmp_path, {"summary": ""}) / "summary"
    commands = workflow["jobs"]["check"]["steps"][-1]["run"]
    assert run_job(commands, kit, GITHUB_STEP_SUMMARY=str(summary)).returncode == 1
    assert summary.read_text().startswith("## Score on these checks: 1/2.5\n\n````text\n")


@pytest.mark.slow
def test_classroom_50_gets_whole_points_or_an_error(course, tmp_path):
    bundle = kit_for(course, tmp_path / "bundle", "--for", "classroom50")
    checkout = shutil.copytree(bundle, tmp_path / "checkout")
    write(bundle, {"task.py": RIGHT})
    write(checkout, {"result.json": '{"score": 250}'})
    command = (sys.executable, bundle / "autograder.py")
    assert run(*command, cwd=checkout).returncode == 2 and not (checkout / "result.json").exists()
    names = ("CLASSROOM", "ASSIGNMENT", "OWNER", "SUBMISSION_TAG", "COMMIT_URL", "RELEASE_URL")
    assert run(*command, cwd=checkout, **dict.fromkeys(names, "submit/1")).returncode == 0
    result = json.loads((checkout / "result.json").read_text())
    assert (result["score"], result["max-score"]) == (100, 250)
    assert [(test["passed"], test["score"]) for test in result["tests"]] == [
        (True, 100),
        (False, 0),
    ]
    assert "Call:     f(1)" in (checkout / "release-body.md").read_text()
