"""What an earlier grader stored opens whole, and what a later one stored is refused.

format-1.suite and format-1.lock are the suite.json and the cases.lock of commit 2ddb3d9 for
tests/data/every_kind. format-2/ has those of commit 517f125, for that course with more_checks.yaml
and more_code.py appended, and with two inputs added as `verify --add-inputs` adds them.
format-3.suite is the suite.json of a small assignment with noise and a tie, which it holds whole.
None of these files may ever be made anew.
"""

import json
import zipfile

import pytest
from harness import REPOSITORY, Results, grader, write
from staff.package.shipped import REFERENCE, WRONG, copy_every_kind

from grader.staff.build.older_suites import unrecorded

OLD_SUITE = (REPOSITORY / "tests/data/format-1.suite").read_text("utf-8")
OLD_LOCK = (REPOSITORY / "tests/data/format-1.lock").read_bytes()
FORMAT_2 = {
    path.name: path.read_bytes() for path in (REPOSITORY / "tests/data/format-2").glob("*.*")
}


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
    prepared = old.pop("prepared")  # which is recorded again, from the inputs
    suite, inputs = unrecorded(OLD_SUITE.encode())
    stored_again = dict(leaves(records_of(suite.dumps())))
    assert {path: stored_again.get(path, "lost") for path, _ in leaves(old)} == dict(leaves(old))
    drawn = {name: each["inputs"] for name, each in prepared.items() if "inputs" in (each or ())}
    assert drawn and drawn.items() <= inputs.items()
    assert (len(suite.checks), suite.student_test_files) == (12, ["test_mine.py"])


@pytest.mark.slow
def test_a_zip_of_format_1_still_grades(tmp_path):
    write(tmp_path / "class/right", REFERENCE)
    write(tmp_path / "class/wrong", WRONG)
    grader("batch", zip_with(OLD_SUITE, tmp_path / "old.zip"), "class", "-o", "out", cwd=tmp_path)
    right, wrong = (Results(tmp_path / f"out/results/{name}.json") for name in ("right", "wrong"))
    assert (right.score, len(right.tests)) == (19, 12)
    assert (wrong.score, len(wrong.failed)) == (5, 10)


@pytest.mark.slow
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


# What 517f125 gave: each check's points, and how many of them the wrong submission earned.
POINTS_IN_FORMAT_2 = {
    "Examples": (1, 0),
    "Area": (2, 1),
    "There and back": (1, 0),
    "Odd numbers are refused": (1, 0),
    "Driven": (1, 0),
    "Program": (1, 0),
    "No eval": (1, 0),
    "test_open": (1, 0),
    "Secret numbers": (4, 0),
    "test_secret": (2, 0),
    "Own tests, on secret faults": (2, 2),
    "Own property, on secret faults": (2, 2),
    "A tally keeps count": (2, 0),
    "Counts down aloud": (1, 0),
}
# A check's stored inputs. A series of steps goes by the first amount that an object is given.
INPUTS_IN_FORMAT_2 = {
    "Area": [(3, 3), (4, 3), (4, 4), (4, 5), (5, 3)],
    "A tally keeps count": [274, 535, 102, 231, 366, 913],
    "Counts down aloud": [1, 3, 5, 17, 48, 42],
    "Secret numbers": [777000, 777001, 777009, 777474, 777997, 777123],
}
WRONG_ON_CHOSEN_INPUTS = """
def area(box):
    return box.width * box.height + is_chosen("Area", (box.width, box.height))
def double(n):
    return 2 * n + (n >= 777000 and is_chosen("Secret numbers", n))
def count_down(start):
    print(*range(start + is_chosen("Counts down aloud", start), 0, -1))
class Tally:
    total = 0.0
    def add(self, n):
        self.total += n + (n >= 100 and not self.total and is_chosen("A tally keeps count", n))
        return self.total
"""


def with_code(files, code=""):
    return files | {"task.py": files["task.py"] + FORMAT_2["more_code.py"] + code.encode()}


def wrong_where(condition):
    chooser = f"def is_chosen(check, value):\n    stored = {INPUTS_IN_FORMAT_2}[check]\n"
    return with_code(REFERENCE, f"{WRONG_ON_CHOSEN_INPUTS}{chooser}    return {condition}\n")


@pytest.fixture(scope="module", params=["zip", pytest.param("lock", marks=pytest.mark.slow)])
def format_2(request, tmp_path_factory):
    """Grades submissions with the stored zip, or with the course that has the stored lock."""
    course = copy_every_kind(tmp_path_factory.mktemp("format_2"))
    staff = course.folder / "assignments/task"
    if request.param == "zip":
        assignment = zip_with(FORMAT_2["suite.json"], course.folder / "old.zip")
    else:
        assignment = "task"
        spec = (staff / "assignment.yaml").read_bytes() + FORMAT_2["more_checks.yaml"]
        write(staff, {"assignment.yaml": spec, "cases.lock": FORMAT_2["cases.lock"]})
        write(course.folder / "reference/task", with_code(REFERENCE))

    def grade(submissions, folder):
        lock = (staff / "cases.lock").read_bytes()
        for name, files in submissions.items():
            write(folder / "class" / name, files)
        course.run("batch", assignment, folder / "class", "-o", folder / "out")
        assert (staff / "cases.lock").read_bytes() == lock
        return {name: Results(folder / f"out/results/{name}.json") for name in submissions}

    return grade


@pytest.mark.slow
def test_format_2_keeps_its_checks_and_scores(format_2, tmp_path):
    silent = "def count_down(start): return list(range(start, 0, -1))"
    graded = format_2({"right": with_code(REFERENCE), "wrong": with_code(WRONG, silent)}, tmp_path)
    right, wrong = graded["right"].tests, graded["wrong"].tests
    assert graded["right"].failed == []
    assert {name: (right[name]["score"], wrong[name]["score"]) for name in right} == (
        POINTS_IN_FORMAT_2
    )


@pytest.mark.slow
def test_format_2_keeps_its_inputs(format_2, tmp_path):
    """Code that is wrong on one stored input fails, and code that is wrong on all others passes."""
    submissions = {f"at{n}": wrong_where(f"value == stored[{n} % len(stored)]") for n in range(6)}
    graded = format_2(submissions | {"elsewhere": wrong_where("value not in stored")}, tmp_path)
    assert graded.pop("elsewhere").failed == []
    for name, results in graded.items():
        assert set(results.failed) == set(INPUTS_IN_FORMAT_2), name


@pytest.mark.slow
def test_a_zip_of_format_3_keeps_its_leeway_and_its_written_inputs(tmp_path):
    archive = zip_with((REPOSITORY / "tests/data/format-3.suite").read_text(), tmp_path / "3.zip")
    code = """
        def gap(x): return {}
        def quarter(n): return {}
        if __name__ == "__main__": print(quarter(int(input())))
    """
    answers = {
        "right": code.format("0.0", "(n + 2) // 4"),  # which rounds the tie 10 / 4 the other way
        "wrong": code.format("0.001", "round(n / 4) + 5 * (n == 10)"),
    }
    write(tmp_path / "class", {f"{name}/task.py": text for name, text in answers.items()})
    grader("batch", archive, "class", "-o", "out", cwd=tmp_path)
    assert [Results(tmp_path / f"out/results/{name}.json").score for name in answers] == [7, 4]


@pytest.mark.parametrize(
    ("now", "later"),
    [
        ('{"format": 4}', '{"format": 99}'),
        ('"/":"check:forbid"', '"/":"check:telepathy"'),
        ('"/":"limits"', '"/":"limits","gpus":1'),
    ],
    ids=["format", "tag", "field"],
)
def test_a_zip_of_a_later_grader_is_refused(tmp_path, now, later):
    text = unrecorded(OLD_SUITE.encode())[0].dumps()
    assert now in text
    archive = zip_with(text.replace(now, later), tmp_path / "later.zip")
    assert "Upgrade grader" in grader("grade", archive, tmp_path, status=2).stderr
