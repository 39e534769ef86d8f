"""A course with CRLF and accents ships, and grades, where the locale isn't UTF-8."""

import zipfile

import pytest
from harness import write
from staff.package.shipped import REFERENCE, WRONG, Container, check, copy_every_kind

pytestmark = pytest.mark.slow

NOT_UTF8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
ACCENTED = '\n\ndef test_café():\n    assert len("é×") == 2\n'


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = copy_every_kind(tmp_path_factory.mktemp("windows"))
    with open(course.folder / "assignments/task/test_open.py", "a", encoding="utf-8") as tests:
        tests.write(ACCENTED)
    for path in course.folder.glob("*/task/*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    return course


def test_the_kit_runs_every_visible_check(course):
    course.run("kit", "task", "-o", "kit", env=NOT_UTF8)
    printed = check(write(course.folder / "kit", REFERENCE), env=NOT_UTF8, status=0)
    assert r"test_caf\xe9" in printed


def test_the_zip_has_unix_scripts_and_tells_right_from_wrong(course, tmp_path):
    course.run("gradescope", "task", env=NOT_UTF8)
    with zipfile.ZipFile(course.folder / "autograder.zip") as archive:
        assert b"\r" not in archive.read("setup.sh") + archive.read("run_autograder")
    container = Container(course.folder / "autograder.zip", tmp_path)
    right = container.run(REFERENCE, env=NOT_UTF8)
    assert right.failed == [] and any("test_café" in name for name in right.tests)
    assert "Multiply × sides." in container.run(WRONG, env=NOT_UTF8).output("Area")
