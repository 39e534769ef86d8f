"""What students are sent: their pages, and the files that Moodle imports."""

import re
import zipfile

import pytest
from harness import Course, write
from playwright.sync_api import expect
from staff.batch.classes import (
    KEEPS_SIGN,
    RIGHT,
    SQUARES,
    Run,
    gradescope_export,
    overflows,
    sheet,
    table,
)

SPEC = """
    title: Doubling
    submit: [task.py]
    late: {penalty: 10, per: day}
    marked_by_staff:
      - {name: Style, points: 5}
    checks:
      - {name: Doubles, points: 6, given: {n: 'integers(0, 5)'}, call: double(n)}
      - name: Secret name
        points: 4
        visibility: hidden
        hint: Secret hint
        examples: |
          >>> negate(7654321)
          -7654321
"""
MARKUP = "</pre><b id=planted>bold</b>"
MARKS = f"""ID,Item,Points,Reason,Comment
001,Style,4,,"{MARKUP}
Second line"
001,,,,See me
002,Doubles,6,The handout was unclear,
002,Secret name,1,Half right,
"""
WORKSHEET = (
    "Identifier,Full name,Group,Grade,Maximum Grade,Online text,Last modified (grade),"
    "Feedback comments\n"
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("feedback")
    wrong = KEEPS_SIGN.replace("return 2 * n", f"raise ValueError({MARKUP!r})")
    team = ("Student One", "001"), ("Student Two", "002")
    files = gradescope_export([(wrong, "2026-03-02 05:00:00", *team)])
    files["assignment_7_export/submission_101/<i id=planted>.py"] = "# mine"
    roster = write(folder, {"roster.csv": "ID\n001\n002\n003\n"}) / "roster.csv"
    flags = "--due", "2026-03-02 00:00 UTC", "--marks", sheet(folder, MARKS), "--roster", roster
    return Run(Course(folder, SPEC, RIGHT), write(folder / "class", files), *flags)


def test_page_has_the_final_score_and_the_staffs_words(visit, run):
    assert run.totals == {"001": "4", "002": "6.3", "003": "0"}
    for student, total in run.totals.items():
        page = visit(run.out / f"feedback/{student}.html")
        expect(page.locator("#score")).to_have_text(f"{total} / 15")
    absent = (run.out / "feedback/003.html").read_text("utf-8")
    assert "Nothing was handed in." in absent and "not marked yet" not in absent
    page = visit(run.out / "feedback/002.html")
    assert page.locator(".item h3").all_text_contents() == [
        "Style not marked yet",
        "Late penalty 10%",
        "Doubles 6/6",
        "Hidden check 1/4",
    ]
    assert page.locator(".remark").all_inner_texts() == ["The handout was unclear", "Half right"]


@pytest.mark.parametrize("width", [1280, 390])
def test_failure_is_beside_the_students_code_and_text_stays_text(visit, run, width):
    page = visit(run.out / "feedback/001.html", width=width)
    assert page.locator(".remark").all_inner_texts() == [f"{MARKUP}\nSecond line", "See me"]
    expect(page.locator(".pair dd").first).to_have_text("double(0)")
    expect(page.locator(".pair mark")).to_have_text(f"raise ValueError({MARKUP!r})")
    expect(page.locator("main")).to_contain_text("Handed in: <i id=planted>.py, task.py")
    assert page.locator("#planted").count() == 0
    assert overflows(page, "#score, .item b, .whole") == []


def test_page_has_nothing_of_a_hidden_check_or_of_a_teammate(visit, run):
    text = (run.out / "feedback/001.html").read_text("utf-8")
    for secret in ("Secret", "7654321", "<mark>def negate", "Student Two", "002", "Half right"):
        assert secret not in text
    for_staff = visit(run.out / "report.html", "#student=001").locator("#tests")
    expect(for_staff).to_contain_text("negate(7654321)")
    expect(for_staff.locator(".file mark")).to_have_text([f"raise ValueError({MARKUP!r})"])


@pytest.mark.slow
def test_hidden_test_of_a_pytest_file_and_the_line_for_a_program(tmp_path):
    spec = """
        title: Echo
        submit: [task.py]
        checks:
          - {name: Tests, points: 4, pytest: test_task.py}
          - {name: Says twice, points: 1, program: task.py, stdin: '"7\\n"'}
    """
    tests = """
        from gradescope_utils.autograder_utils.decorators import visibility
        from task import double

        def test_open():
            assert double(2) == 4

        @visibility("hidden")
        def test_secret():
            assert double(7654321) == 15308642
    """
    program = RIGHT + 'if __name__ == "__main__":\n    print(double(int(input())))\n'
    course = Course(tmp_path, spec, program, {"test_task.py": tests})
    squares = program.replace("2 * n", "n * n")
    files = {
        "one.py": squares,
        "two.py": program.replace("double(int(input()))", "int(input()) ** 2"),
    }
    run = Run(course, write(tmp_path / "class", files))
    page = (run.out / "feedback/one.html").read_text("utf-8")
    assert "<span>Hidden tests</span> <b>0/2</b>" in page
    assert "secret" not in page
    assert "7654321" not in page
    assert "python task.py, with this input: 7: wrote '49', not '14'" in run.printed


@pytest.mark.slow
def test_failed_property_is_shown_beside_its_own_function(visit, tmp_path):
    spec = """
        title: Doubling
        submit: [task.py]
        checks:
          - name: Catches
            points: 1
            given: {n: 'integers(0, 5)'}
            student_property: is_doubled(n)
            about: [double]
            faults: [{name: Squares, replace: 2 * n, with: n * n}]
    """
    right = RIGHT + "# filler\n" * 50 + "def is_doubled(n):\n    return double(n) == n + n\n"
    source = write(tmp_path / "class", {"one.py": right.replace("== n + n", ">= 0")})
    page = visit(Run(Course(tmp_path, spec, right), source).out / "feedback/one.html")
    excerpt = page.locator(".pair .code")
    expect(excerpt.locator("span").first).to_have_text("def is_doubled(n):")
    expect(excerpt).not_to_contain_text("filler")


def pages_for_moodle(run):
    with zipfile.ZipFile(run.out / "moodle_feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_moodle_gets_its_worksheet_back_and_a_page_for_each_participant(course, tmp_path):
    files = {
        "Student One_11_assignsubmission_file/task.py": RIGHT,
        "Student_Two_12_assignsubmission_file/task.py": SQUARES,
    }
    rows = (
        'Participant 11,Student One,,,100.00,=1+1,-,"- Good\n- Tidy"\n'
        'Participant 12,Student Two,,70.00,100.00,,"Monday, 2 March 2026, 9:00 AM",\n'
        "Participant 13,Student Three,,55.00,100.00,,-,\n"
    )
    source, worksheet = write(tmp_path / "class", files), sheet(tmp_path, WORKSHEET + rows)
    run = Run(course, source, "--roster", worksheet)
    expected = table(worksheet)
    expected[1][3], expected[2][3], expected[1][5] = "100", "40", "'=1+1"
    assert table(run.out / "moodle.csv") == expected
    assert "scaled from 10 points to the worksheet's maximum of 100" in run.printed
    assert "grade of 0" not in run.printed
    assert re.search(r"change the grade of Student Three.*\. They handed in nothing", run.printed)
    assert pages_for_moodle(run) == {
        f"Feedback_{n}_assignsubmission_file/feedback.html": page.read_text("utf-8")
        for n in (11, 12)
        for page in [run.out / f"feedback/Participant {n}.html"]
    }


def test_moodle_delivers_to_a_group_so_its_page_has_no_members_own_marks(course, tmp_path):
    files = {
        "Red_2_assignsubmission_file_/task.py": SQUARES,
        "Blue_9_assignsubmission_file_/task.py": KEEPS_SIGN,
    }
    groups = ["Red", "Blue", "Red"]
    rows = "".join(f"Participant {n},Student {n},{g},,10,,-,\n" for n, g in enumerate(groups, 1))
    marks = "ID,Item,Points,Reason\nParticipant 1,Total,0,Copied\nParticipant 2,Total,7,Effort\n"
    write(tmp_path, {"marks.csv": marks})
    flags = "--roster", sheet(tmp_path, WORKSHEET + rows), "--marks", tmp_path / "marks.csv"
    run = Run(course, write(tmp_path / "class", files), *flags)
    assert [row[3] for row in table(run.out / "moodle.csv")[1:]] == ["0", "7", "4"]
    assert "check 1 zero: Student 1 (Participant 1)." in run.printed
    pages = pages_for_moodle(run)
    red, blue = (pages.pop(f"Feedback_{n}_assignsubmission_file_/feedback.html") for n in (2, 9))
    assert not pages
    assert "double(1)" in red
    assert "Copied" not in red
    assert "Student" not in red + blue
    assert "Effort" in blue
