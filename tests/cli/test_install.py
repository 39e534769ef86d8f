"""The package as a user gets it, away from this checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from harness import REPOSITORY


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", folder, REPOSITORY)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_package_alone(wheel):
    tops = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"grader"}


def test_a_new_assignment_gets_full_marks_from_the_wheel(wheel, tmp_path):
    library, course = tmp_path / "library", tmp_path / "course"
    shutil.unpack_archive(wheel, library, "zip")
    course.mkdir()
    # Without `site`, the dependencies are found but the editable checkout isn't.
    path = os.pathsep.join([str(library), sysconfig.get_path("purelib")])
    options = {"cwd": course, "env": {**os.environ, "PYTHONPATH": path}}
    run(sys.executable, "-S", "-m", "grader", "new", "demo", **options)
    report = run(sys.executable, "-S", "-m", "grader", "grade", "demo", "reference/demo", **options)
    assert "Score: 10/10" in report
