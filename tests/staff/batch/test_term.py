"""A term without Gradescope: lateness, one row for each student, and regrades."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from harness import REPOSITORY, grader, write
from staff.batch.classes import (
    LATE,
    RIGHT,
    SPEC,
    SQUARES,
    Run,
    gradescope_export,
    new_course,
    refusal,
    sheet,
    table,
)

DUE = "2026-03-01 23:59 America/New_York"  # 04:59 on the 2nd in UTC
WORKSHEET = (
    "Identifier,Full name,ID number,Grade,Last modified (grade),Last modified (submission),"
    "Email address\n"
)


@pytest.mark.slow
def test_folder_remembers_its_sheets_and_due_date(strict_course, tmp_path):
    late = "2026-03-03 05:30:00"
    export = gradescope_export([(RIGHT, late, ("One", "1")), (SQUARES, late, ("Two", "2"))])
    term = write(
        tmp_path / "term",
        {
            "roster.csv": "ID\n1\n2\n3\n",
            "marks.csv": "ID,Item,Points,Reason\n1,Style,5,\n",
            "extensions.csv": "ID,Days\n2,2\n",
        },
    )
    flags = [f"--{name}={term}/{name}.csv" for name in ("roster", "marks", "extensions")]
    first = Run(strict_course, write(term / "class", export), "--due", DUE, *flags)
    assert first.totals == {"1": "13", "2": "4", "3": "0"}

    term = term.rename(tmp_path / "moved")
    again = Run(strict_course, term / "class")
    assert again.rows == first.rows
    assert f"Using --due {DUE}, as in the last run." in again.printed
    assert f"Using --marks {term / 'marks.csv'}, as in the last run." in again.printed

    (term / "marks.csv").unlink()
    assert "--forget marks" in refusal(strict_course, term / "class")
    without = Run(strict_course, term / "class", "--forget", "marks", "--due", "none")
    assert without.totals == {"1": "10", "2": "4", "3": "0"}
    assert "No longer using --marks" in without.printed


def git(folder, *arguments, **variables):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    env = {**os.environ, **variables}
    return subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True).stdout


def clone(folder, code, committed):
    git(write(folder, {"task.py": code}), "init", "--template=")
    git(folder, "add", "task.py")
    dates = {"GIT_AUTHOR_DATE": "2026-01-01T00:00Z", "GIT_COMMITTER_DATE": committed}
    git(folder, "commit", "-m", "Done", **dates)
    return folder


@pytest.fixture
def clones(tmp_path):
    """`one` is on time, and `two` is late by a day and a bit."""
    clone(tmp_path / "class/hw1-one", RIGHT, "2026-03-02T13:58:00+09:00")
    git(clone(tmp_path / "class/hw1-two", RIGHT, "2026-03-03T05:30:00Z"), "gc")
    return tmp_path / "class"


@pytest.mark.slow
def test_clone_is_timed_by_its_last_commit_and_runs_nothing(strict_course, clones, tmp_path):
    # Git fetches a missing commit of a partial clone, with the program that the config names.
    broken = clone(clones / "hw1-three", SQUARES, "2026-03-09T00:00:00Z")
    settings = {
        "core.repositoryformatversion": "1",
        "extensions.partialClone": "origin",
        "remote.origin.url": str(clones / "hw1-one"),
        "remote.origin.uploadpack": f"touch {tmp_path / 'ran'}; false",
    }
    for setting in settings.items():
        git(broken, "config", *setting)
    write(broken, {".git/HEAD": "1" * 40 + "\n"})

    for source in (clones, Path(shutil.make_archive(tmp_path / "class", "zip", clones))):
        run = Run(strict_course, source, "--due", DUE)
        assert run.totals == {"hw1-one": "10", "hw1-two": "8", "hw1-three": "4"}
        assert "hw1-three: Has no submission time" in run.printed
    assert not (tmp_path / "ran").exists()

    times = sheet(tmp_path, "ID,Submitted\nhw1-one,2026-03-05 00:00\nhw1-two,\n")
    run = Run(strict_course, clones, "--submitted", times)
    assert run.totals == {"hw1-one": "6", "hw1-two": "8", "hw1-three": "4"}


def test_moodle_work_is_timed_by_the_worksheet(strict_course, tmp_path):
    files = {f"Student {n}_{n}_assignsubmission_file/task.py": RIGHT for n in (1, 2, 3)}
    rows = """\
Participant 1,Student 1,101,,-,"Sunday, 1 March 2026, 11:59 PM",one@example.com
Participant 2,Student 2,102,,-,"Monday, 2 March 2026, 9:05 AM",two@example.com
Participant 3,Student 3,103,,-,"Monday, 9 March 2026, 9:05 AM",three@example.com
Participant 4,Student 4,104,,-,-,four@example.com
"""
    write(tmp_path, {"times.csv": "ID,Submitted\n103,2026-03-02T04:00:00Z\n"})
    flags = "--roster", sheet(tmp_path, WORKSHEET + rows), "--submitted", tmp_path / "times.csv"
    run = Run(strict_course, write(tmp_path / "class", files), "--due", DUE, *flags)
    assert run.totals == {"101": "10", "102": "9", "103": "10", "104": "0"}


def test_late_in_canvas_without_a_time_is_listed(strict_course, tmp_path):
    names = ("one_501_9001", "two_LATE_502_9002", "three_LATE_503_9003")
    source = write(tmp_path / "class", {f"{name}_task.py": RIGHT for name in names})
    assert "times: three (503); two (502)." in Run(strict_course, source, "--due", DUE).printed
    times = sheet(tmp_path, "ID,Submitted\n502,2026-03-02 12:00\n")
    run = Run(strict_course, source, "--submitted", times)
    assert run.totals == {"501": "10", "502": "9", "503": "10"}
    assert "their times: three (503)." in run.printed


@pytest.mark.slow
def test_clones_get_the_rosters_ids_and_its_sites_import(course, clones, tmp_path):
    export = "Student,ID,SIS User ID,SIS Login ID,Section,Doubling (77)\nPoints Possible,,,,,20\n"
    export += "S One,501,1,one,A,\nS Two,502,2,two@example.com,A,\n"
    run = Run(course, clones, "--roster", sheet(tmp_path, export))
    assert run.column("Submission") == {"501": "hw1-one", "502": "hw1-two"}
    imported = table(run.out / "canvas.csv")[2:]
    assert [(row[1], row[-1]) for row in imported] == [("501", "20"), ("502", "20")]

    rows = "Participant 7,S One,101,,-,-,one@example.com\nParticipant 8,S Two,102,,-,-,two@a.test"
    run = Run(course, clones, "--roster", sheet(tmp_path, WORKSHEET + rows), out=tmp_path / "other")
    assert run.column("Email") == {"101": "one@example.com", "102": "two@a.test"}
    assert [row[3] for row in table(run.out / "moodle.csv")[1:]] == ["10", "10"]
    with zipfile.ZipFile(run.out / "moodle_feedback.zip") as pages:
        assert [name.split("_")[1] for name in pages.namelist()] == ["7", "8"]


@pytest.mark.slow
def test_git_adds_the_course_but_no_grades(tmp_path):
    git(tmp_path, "init")
    grader("new", "task", cwd=tmp_path)
    write(tmp_path, {"submissions/one/task.py": RIGHT, "roster.csv": "ID\none\n"})
    grader("batch", "task", "submissions", "-o", "graded/week1", cwd=tmp_path)
    git(tmp_path, "add", "-A")
    added = {name.partition("/")[0] for name in git(tmp_path, "ls-files").decode().split()}
    assert added - {"starter"} == {".gitignore", "assignments", "reference"}

    write(tmp_path, {".gitignore": "mine\n"})
    grader("new", "other", cwd=tmp_path)
    assert (tmp_path / ".gitignore").read_text() == "mine\n"


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_regrade_is_previewed_explained_and_need_lower_no_score(tmp_path):
    course = new_course(tmp_path / "course", SPEC + LATE)
    source = write(tmp_path / "class", {"one.py": RIGHT, "two.py": SQUARES, "three.py": ""})
    out = Run(course, source).out
    write(course.folder, {"reference/task/task.py": SQUARES})

    before = everything_in(out)
    printed = Run(course, source, "--dry-run").printed
    assert "Would gain (1):\n  two: 4 -> 10, as the checks changed" in printed
    assert "Would lose (1):\n  one: 10 -> 4, as the checks changed" in printed
    assert everything_in(out) == before

    def page(student):
        return (out / f"feedback/{student}.html").read_text("utf-8")

    assert Run(course, source, "--keep-higher").totals == {"one": "10", "two": "10", "three": "0"}
    # The kept total outlasts a fault, and the choice to keep it is remembered.
    assert Run(course, source, "--fresh", env={"BREAK": "raise"}, status=3).totals["one"] == ""
    write(source, {"three.py": SQUARES})
    assert Run(course, source).totals == {"one": "10", "two": "10", "three": "10"}
    assert "You keep your earlier score" in page("one")
    assert "Your score changed" not in page("one")
    assert "Your score changed from 4 to 10: the checks changed." in page("two")

    write(
        tmp_path,
        {
            "marks.csv": "ID,Item,Points,Reason\ntwo,Total,0,Copied\none,Style,3,\n",
            "times.csv": "ID,Submitted\nthree,2026-03-02 08:00\n",
        },
    )
    # Marks move a kept total, and are no regrade.
    assert Run(course, source, "--marks", tmp_path / "marks.csv").totals["one"] == "13"
    assert "Your score changed" not in page("one") + page("two")
    flags = "--due", DUE, "--submitted", tmp_path / "times.csv", "--forget", "keep-higher"
    Run(course, source, *flags)
    assert [[row[1], *row[3:]] for row in table(out / "history.csv")[1:]] == [
        ["two", "4", "10", "the checks changed"],
        ["one", "10", "no grade", "grading broke"],
        ["one", "no grade", "10", "the work was graded after a fault"],
        ["three", "0", "10", "the submission changed"],
        ["one", "10", "13", "the staff's marks changed"],
        ["two", "10", "0", "the staff's marks changed"],
        ["one", "13", "7", "the earlier score is no longer kept"],
        ["three", "10", "9", "the late penalty went from 0% to 10%"],
    ]
    Run(course, source, "--forget", "scores")
    assert "Your score changed" not in page("three")
    assert len(table(out / "history.csv")) == 9


@pytest.mark.slow
def test_released_folder_keeps_its_marks_under_the_rosters_ids(strict_course, tmp_path):
    """The folder is as commit 517f125 wrote it, with this roster and its own marks.csv."""
    stored = REPOSITORY / "tests/staff/batch/data/format_1_with_marks"
    out = shutil.copytree(stored, tmp_path / "out")
    source = write(tmp_path / "class", {"hw-one/task.py": RIGHT, "hw-two/task.py": SQUARES})
    roster = "--roster", sheet(tmp_path, "ID,Login\n1,one\n2,two\n")
    assert "Give --marks once more" in refusal(strict_course, source, *roster)
    run = Run(strict_course, source, *roster, "--marks", out / "marks.csv")
    assert run.totals == {"1": "15", "2": "7"}
    assert "No score changed" in run.printed
    assert sorted(os.listdir(out / "results")) == ["1.json", "2.json"]


@pytest.mark.slow
def test_marks_move_a_total_that_is_kept_from_a_released_folder(course, tmp_path):
    shutil.copytree(REPOSITORY / "tests/staff/batch/data/format_1", tmp_path / "out")
    source = write(tmp_path / "class", {"two.py": SQUARES})
    assert Run(course, source, "--keep-higher").totals == {"two": "10"}
    marks = sheet(tmp_path, "ID,Item,Change,Reason\ntwo,Total,-1,No name\n")
    assert Run(course, source, "--marks", marks).totals == {"two": "9"}


@pytest.mark.slow
def test_kit_says_which_version_it_is(tmp_path):
    course = new_course(
        tmp_path, SPEC.replace("    points:", "    visibility: visible\n    points:")
    )

    def version():
        written = re.search(r"Version: (\w+)", course.run("kit", "task", "-o", "kit").stdout)[1]
        command = [sys.executable, tmp_path / "kit/check.pyz", "--version"]
        said = subprocess.check_output(command, text=True)
        assert said == f"Doubling: kit version {written}\n"
        return written

    first = version()
    assert version() == first
    write(tmp_path, {"reference/task/task.py": SQUARES})
    assert version() != first
