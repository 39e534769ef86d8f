"""No mark is lost or changed without a word."""

import pytest
from harness import write
from staff.batch.classes import KEEPS_SIGN, RIGHT, SQUARES, Run, new_course, refusal, sheet, table

HEADER = "ID,Item,Points,Change,Reason\n"


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "class", {"one.py": RIGHT, "two.py": SQUARES, "three.py": KEEPS_SIGN})


def marks_flags(folder, **sheets):
    write(folder, {f"{name}.csv": HEADER + rows for name, rows in sheets.items()})
    return [part for name in sheets for part in ("--marks", folder / f"{name}.csv")]


@pytest.mark.slow
def test_sheets_are_merged_and_must_agree(strict_course, source, tmp_path):
    flags = marks_flags(
        tmp_path,
        a="one,Style,5,,Tidy\ntwo,Style,,-1,Long lines",
        b='two,Style,3,,\nthree,Total,,+2,"Found\na mistake"',
        c="one,Style,5,,Clear\nthree,Total,,-0.5,Wrong name",
    )
    run = Run(strict_course, source, *flags)
    assert run.totals == {"one": "15", "two": "6", "three": "7.5"}
    assert "c.csv changes `Total` too" in run.printed
    page = (run.out / "feedback/one.html").read_text("utf-8")
    assert "Tidy" in page
    assert "Clear" in page

    # The sheet that the run offers repeats every row, and none of them counts twice.
    offered = ("--marks", run.out / "marks.csv")
    assert Run(strict_course, source, *offered).totals == run.totals
    assert Run(strict_course, source, *flags, *offered).totals == run.totals

    said = refusal(strict_course, source, *flags, *marks_flags(tmp_path, d="two,Style,4,,"))
    assert "d.csv:2: two has two marks for `Style`: 4 here, and 3 at" in said
    assert "b.csv:2" in said


def test_change_adds_to_what_is_earned(course, source, tmp_path):
    rows = "one,Total,2,Bonus\ntwo,Doubles,+50%,Close\nthree,Total,-1,Name\nthree,Total,-1,Name"
    run = Run(course, source, "--marks", sheet(tmp_path, "ID,Item,Change,Reason\n" + rows))
    assert run.totals == {"one": "12", "two": "7", "three": "4"}
    assert "again (1):\n  one: The marks take `Total` to 12/10." in run.printed
    assert "Doubles: +3. Close" in run.rows["two"]["Notes"]
    assert "+3 by staff" in (run.out / "feedback/two.html").read_text("utf-8")


@pytest.mark.parametrize("option", ["--roster", "--extensions", "--due", "--canvas-column", "-o"])
def test_any_other_option_is_refused_if_given_twice(course, source, option):
    said = refusal(course, source, option, source / "one.py", option, source / "two.py")
    assert "is given twice" in said


@pytest.mark.slow
def test_override_that_holds_a_student_back_after_a_regrade_is_named(tmp_path):
    course = new_course(tmp_path / "course")
    held = {f"s{n:02}": "Total,7" if n else "Doubles,3" for n in range(12)}
    source = write(tmp_path / "class", {f"{name}.py": SQUARES for name in [*held, "free"]})
    rows = "".join(f"{name},{mark},,Unclear handout\n" for name, mark in held.items())
    flags = marks_flags(tmp_path, a=rows + "free,Total,,-1,Wrong name")
    assert "An override" not in Run(course, source, *flags).printed

    write(course.folder, {"reference/task/task.py": SQUARES})
    run = Run(course, source, *flags)
    assert run.totals == dict.fromkeys(held, "7") | {"free": "9"}
    header, free, *rows = table(run.out / "changes.csv")
    assert (header[-1], free) == ("Warning", ["free", "", "3", "9", ""])
    assert [row[0] for row in rows] == list(held)
    assert rows[0][-1].endswith("`Doubles` at 3, but without the override it would be 6.")
    assert rows[-1][-1].endswith("`Total` at 7, but without the override it would be 10.")
    assert all(f"  {row[0]}: {row[-1]}" in run.printed for row in rows)


@pytest.mark.parametrize(
    ("maximum", "points", "words"),
    [
        ("100.00", ["100", "100", "40"], "scaled from 10 points to the column's maximum of 100"),
        ('"2,50"', ["2.5", "2.5", "1"], "maximum of 2.5"),
        ("0.00", ["10", "10", "4"], "canvas.csv has the totals out of 10"),
    ],
)
def test_canvas_gets_totals_scaled_to_its_column(course, tmp_path, maximum, points, words):
    files = {"one_501_9001_task.py": RIGHT, "two_502_9002_task.py": SQUARES}
    roster = f"Student,ID,Quiz (76),Doubling (77)\n,,,Manual Posting\n Points Possible,,5,{maximum}"
    roster += "\nOne,501,,\nTwo,502,,\n"
    run = Run(course, write(tmp_path / "class", files), "--roster", sheet(tmp_path, roster))
    assert [row[-1] for row in table(run.out / "canvas.csv")[1:]] == points
    assert words in run.printed


@pytest.mark.slow
def test_staff_learn_whom_canvas_lacks_and_students_what_lateness_costs(strict_course, tmp_path):
    files = {"one_501_9001_task.py": RIGHT}
    roster = "Student,ID\nOne,501\n" + "".join(f"Gone {n},60{n}\n" for n in range(7))
    write(tmp_path, {"times.csv": "ID,Submitted\n501,2026-03-03 09:00\n"})
    flags = "--due", "2026-03-01 23:59 UTC", "--submitted", tmp_path / "times.csv"
    source = write(tmp_path / "class", files)
    run = Run(strict_course, source, "--roster", sheet(tmp_path, roster), *flags)
    assert "canvas.csv has no row for Gone 0 (600); Gone 1 (601);" in run.printed
    assert "; and 2 more. They handed in nothing" in run.printed
    page = (run.out / "feedback/501.html").read_text("utf-8")
    assert "20% of the 10 points earned in the checks, which is 2 points. Points that" in page


def test_a_file_that_is_named_after_its_student_gets_no_note(course, tmp_path):
    files = {"ann.py": RIGHT, "bob/homework one.py": RIGHT}
    pages = Run(course, write(tmp_path / "class", files)).out / "feedback"
    assert "was graded as" not in (pages / "ann.html").read_text("utf-8")
    assert "homework one.py was graded as task.py." in (pages / "bob.html").read_text("utf-8")
