"""Whose files are whose, where a download's names could mislead."""

import pytest
from harness import write
from staff.batch.classes import (
    KEEPS_SIGN,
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
    zipped,
)

DUE = "2025-10-10 12:00 America/New_York"


@pytest.fixture(scope="module")
def limited_course(tmp_path_factory):
    spec = SPEC + LATE + "submission_limit: {count: 2, hours: 24}\n"
    return new_course(tmp_path_factory.mktemp("course"), spec)


def test_moodle_groups_go_by_name_and_never_by_number(course, tmp_path):
    files = {
        "Red_2_assignsubmission_file/task.py": RIGHT,
        "Blue 1_1_assignsubmission_file/task.py": SQUARES,
        "Default group_assignsubmission_file/task.py": KEEPS_SIGN,
    }
    source = write(tmp_path / "class", files)
    groups = ["Red", "Blue_1", "Red", "Default group", "Green"]
    rows = "".join(f"Participant {n},Student {n},{group}\n" for n, group in enumerate(groups, 1))
    run = Run(course, source, "--roster", sheet(tmp_path, f"Identifier,Full name,Group\n{rows}"))
    totals = ["10", "4", "10", "6", "0"]
    assert run.totals == {f"Participant {n}": total for n, total in enumerate(totals, 1)}
    without_groups = sheet(tmp_path, f"Identifier,Full name,Status\n{rows}")
    assert "in a column Group" in refusal(course, source, "--roster", without_groups)


def test_tutorial_group_or_no_team_shares_no_submission(course, tmp_path):
    source = write(tmp_path / "class", {"1.py": RIGHT})
    roster = sheet(tmp_path, "ID,Group,Team\n---,,\n1,1,N/A\n2,1,N/A\n")
    assert Run(course, source, "--roster", roster).totals == {"1": "10", "2": "0"}


@pytest.mark.slow
def test_canvas_groups_and_what_its_import_must_leave_alone(course, tmp_path):
    files = {
        "team_1_501_9001_task.py": RIGHT,
        "team_2026_LATE_503_9002_task.py": SQUARES,
        "fivestudent_505_9003_task.py": KEEPS_SIGN,  # a group that is graded individually
        "sixstudent_506_9003_task.py": KEEPS_SIGN,
        "sevenstudent_507_9004_2026_1_task.py": RIGHT,
    }
    roster = "Student,ID,Section,Doubling again (76),Doubling (77)\n    Points Possible,,,5,10\n"
    roster += "".join(f"S{n},{n},A,EX,{'EX' if n in (504, 507) else ''}\n" for n in range(501, 508))
    source = write(tmp_path / "class", files)
    without_roster = Run(course, source)
    assert without_roster.totals == {"501": "10", "503": "4", "505": "6", "506": "6", "507": "10"}
    assert without_roster.rows["501"]["Name"] == "team_1"

    flags = ("--roster", sheet(tmp_path, roster))
    header, _, *rows = table(Run(course, source, *flags).out / "canvas.csv")
    assert header[-1] == "Doubling (77)"
    assert {row[1]: row[-1] for row in rows} == {"501": "10", "503": "4", "505": "6", "506": "6"}
    assert "Doubling again (76)" in refusal(course, source, *flags, "--canvas-column", "Halving")


@pytest.mark.parametrize(
    "names",
    [
        "lab_1_2026_a lab_1_2026_b",
        "lab_1_1001_a lab_1_1002_b",
        "CS_101_1001_hw CS_101_1002_hw CS_101_1003_hw",
    ],
)
def test_names_that_only_look_like_canvas_stay_apart(course, tmp_path, names):
    source = write(tmp_path / "class", {f"{name}.py": RIGHT for name in names.split()})
    assert list(Run(course, source).totals) == names.split()


@pytest.mark.parametrize(
    ("names", "layout", "rows"),
    [
        ("cs_101_1001_a.py cs_101_1002_b.py", "plain", "cs_101_1001_a cs_101_1002_b"),
        ("one_501_9001_a.py one_501_9002_b.py", "canvas", "501"),
        ("all/task.py all/one.py all/two.py", "plain", "one two"),
        ("one/task.py one/old/task.py", "one-student", "one"),
        ("a/one/task.py a/two/task.py starter/task.py", "plain", "a starter"),
    ],
)
def test_layout_in_doubt_is_asked_for(course, tmp_path, names, layout, rows):
    source = zipped(tmp_path / "class.zip", dict.fromkeys(names.split(), RIGHT))
    assert f"--layout {layout}" in refusal(course, source)
    assert list(Run(course, source, "--layout", layout).totals) == rows.split()


def test_class_that_is_still_zipped_is_no_student(course, tmp_path):
    source = write(tmp_path / "class", {"README": ""})
    zipped(source / "all.zip", {"one/task.py": RIGHT, "two/task.py": RIGHT})
    assert "give it as CLASS" in refusal(course, source)


def test_what_lies_beside_the_students_is_listed(course, tmp_path):
    files = {
        "handout.pdf": "",
        "class/task.py": "",
        "class/one/task.py": RIGHT,
        "class/two/task.py": SQUARES,
        "class/.three/task.py": KEEPS_SIGN,
        "class/node_modules/four.py": RIGHT,
    }
    run = Run(course, zipped(tmp_path / "class.zip", files))
    assert run.totals == {"one": "10", "two": "4", ".three": "6"}
    assert run.left_out == ["class/node_modules", "class/task.py", "handout.pdf"]
    assert all(name in run.printed for name in run.left_out)


def test_blackboard_has_the_latest_attempt_within_the_limit(limited_course, tmp_path):
    files = {
        "HW_1_s_one_attempt_2025-10-09-08-00-00_task.py": SQUARES,
        "HW_1_s_one_attempt_2025-10-10-12-00-01_task.py": "from extra import *",
        "HW_1_s_one_attempt_2025-10-10-12-00-01_extra.py": RIGHT,
        "HW_1_s_one_attempt_2025-10-10-12-00-01.txt": "Name: Student One (s_one)\nAssignment: HW_1",
        "HW_1_two_attempt_2025-10-10-09-00-00_task.py": SQUARES,
        "HW_1_two_attempt_2025-10-10-10-00-00_task.py": KEEPS_SIGN,
        "HW_1_two_attempt_2025-10-10-11-00-00_task.py": RIGHT,
        "HW_1_three_attempt_2025-10-10-12-00-00_task.py": RIGHT,
        "HW_1_three_attempt_2025-10-12-12-00-00.txt": "",
    }
    run = Run(limited_course, zipped(tmp_path / "class.zip", files), "--due", DUE)
    assert run.totals == {"s_one": "9", "two": "6", "three": "10"}
    assert run.rows["s_one"]["Name"] == "Student One"
    assert "over the limit" in run.rows["two"]["Notes"]
    assert run.left_out == sorted([*files][n] for n in (0, 3, 4, 6, 8))


def test_brightspace_has_the_latest_attempt_and_its_time(strict_course, download):
    files = {
        "HW/index.html": "",
        "HW/11-70 - Student One - Oct 9, 2025 1122 PM/task.py": SQUARES,
        "HW/11-70 - Student One - Oct 10, 2025 122 PM/task.py": RIGHT,
        "HW/11-70 - Student One - Oct 10, 2025 1205 AM/task.py": SQUARES,
        "HW/12-70 - Student Two-Two - 10 October 2025 1022 AM - task.py": "from extra import *",
        "HW/12-70 - Student Two-Two - 10 October 2025 1022 AM - extra.py": KEEPS_SIGN,
    }
    run = Run(strict_course, download(files), "--due", DUE)
    assert run.totals == {"11": "9", "12": "6"}
    assert run.column("Name") == {"11": "Student One", "12": "Student Two-Two"}
    assert len(run.left_out) == 3


def test_limit_that_cannot_be_applied_is_said(limited_course, tmp_path):
    files = gradescope_export([(RIGHT, "2025-10-10 10:00:00", ("Student One", "1"))])
    earlier = "".join(f"  - :created_at: 2025-10-10 0{hour}:00:00 Z\n" for hour in (8, 9))
    name = "assignment_7_export/submission_metadata.yml"
    files[name] = files[name].replace(":history:\n", f":history:\n{earlier}")
    run = Run(limited_course, write(tmp_path / "class", files), "--due", DUE)
    assert "limit on submissions is not applied" in run.printed
    assert "Over the limit on submissions" in run.rows["1"]["Notes"]
    plain = write(tmp_path / "plain", {"a.py": RIGHT})
    run = Run(limited_course, plain, "--forget", "due")
    assert "limit on submissions is not applied" in run.printed
