"""What an earlier grader stored opens whole, and what a later one stored is refused.

format-1.suite and format-1.lock are the suite.json and the cases.lock of commit 2ddb3d9 for
tests/data/every_kind. They must never be made anew.
"""

import json
import zipfile

import pytest
from harness import REPOSITORY, Results, grader, write
from staff.package.shipped import REFERENCE, WRONG, copy_every_kind

from grader.runtime.suite import Suite

OLD_SUITE = (REPOSITORY / "tests/data/format-1.suite").read_text("utf-8")
OLD_LOCK = (REPOSITORY / "tests/data/format-1.lock").read_bytes()


def zip_with(suite_text, path):
    with zipfile.ZipFile(path, "w") as made:
        made.writestr("suite.json", suite_text)
    return path


def records_of(suite_text):
    return json.loads(suite_text.partition("\n")[2])


def leaves(value, path=()):
    """Each plain value in some JSON with its path, but for the tags."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key != "/":
                yield from leaves(inner, (*path, key))
    else:
        yield path, value


def test_a_suite_of_format_1_loses_no_value():
    old = records_of(OLD_SUITE)
    old["module_of"] = old.pop("homes")
    suite = Suite.loads(OLD_SUITE.encode())
    stored_again = dict(leaves(records_of(suite.dumps())))
    assert {path: stored_again.get(path, "lost") for path, _ in leaves(old)} == dict(leaves(old))
    assert (len(suite.checks), suite.student_test_files) == (12, ["test_mine.py"])


def test_a_zip_of_format_1_still_grades(tmp_path):
    write(tmp_path / "class/right", REFERENCE)
    write(tmp_path / "class/wrong", WRONG)
    grader("batch", zip_with(OLD_SUITE, tmp_path / "old.zip"), "class", "-o", "out", cwd=tmp_path)
    right, wrong = (Results(tmp_path / f"out/results/{name}.json") for name in ("right", "wrong"))
    assert (right.score, len(right.tests)) == (19, 12)
    assert (wrong.score, len(wrong.failed)) == (5, 10)


def test_a_lock_of_format_1_keeps_its_inputs_and_grades(tmp_path):
    course = copy_every_kind(tmp_path)
    lock = course.folder / "assignments/task/cases.lock"
    lock.write_bytes(OLD_LOCK)
    course.run("gradescope", "task", "-o", "new.zip")
    assert lock.read_bytes() == OLD_LOCK

    with zipfile.ZipFile(course.folder / "new.zip") as archive:
        new = records_of(archive.read("suite.json").decode())["prepared"]
    old = records_of(OLD_SUITE)["prepared"]
    locked = json.loads(OLD_LOCK)["checks"]
    assert locked
    for name in locked:
        assert new[name]["inputs"] == old[name]["inputs"]
    assert course.grade(WRONG, "--no-shrink").score == 5


@pytest.mark.parametrize(
    ("now", "later"),
    [
        ('{"format": 2}', '{"format": 99}'),
        ('"/":"check:forbid"', '"/":"check:telepathy"'),
        ('"/":"limits"', '"/":"limits","gpus":1'),
    ],
    ids=["format", "tag", "field"],
)
def test_a_zip_of_a_later_grader_is_refused(tmp_path, now, later):
    text = Suite.loads(OLD_SUITE.encode()).dumps()
    assert now in text
    archive = zip_with(text.replace(now, later), tmp_path / "later.zip")
    assert "Upgrade grader" in grader("grade", archive, tmp_path, status=2).stderr
