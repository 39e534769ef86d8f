from datetime import datetime

import openpyxl
import pytest
from harness import Results, write
from staff.batch.classes import (
    KEEPS_SIGN,
    RIGHT,
    SQUARES,
    Run,
    gradescope_export,
    refusal,
    sheet,
    table,
)

DUE = "2026-03-01 23:59 America/New_York"  # 04:59 on the 2nd in UTC
MARKS = "ID,Item,Points,Reason\n"
CHANGES = "ID,Item,Points,Change,Reason\n"


@pytest.fixture
def export(tmp_path):
    submissions = [
        (RIGHT, "2026-03-02 04:58:00", ("Student One", "001")),
        (RIGHT, "2026-03-03 05:30:00", ("Student Two", "002"), ("Student Three", "003")),
        (SQUARES, "2026-03-02 05:00:00", ("Student Four", "004")),
    ]
    return write(tmp_path / "class", gradescope_export(submissions))


@pytest.mark.parametrize(
    "text",
    [
        "ID,Name,Email\none,Student One,\nfive,Stüdent Five,five@example.com\n",
        "\ufeffsep=;\r\nClass list;;\r\n\r\nFirst name;Last name; Student ID ;E-mail\r\n"
        "Student;One;ONE;\r\n;;;\r\nStüdent;Five;five;five@example.com\r\n",
        "Email\tFull name\tUsername\none@example.com\tStudent One\tx\n\tStüdent Five\tfive",
        "ID;Name\r\none;Student One\r\nfive;Stüdent Five\r\n".encode("cp1252"),
    ],
)
def test_roster_names_students_and_adds_the_absent(course, tmp_path, text):
    source = write(tmp_path / "class", {"hw-one/task.py": RIGHT, "hw-two/task.py": SQUARES})
    run = Run(course, source, "--roster", sheet(tmp_path, text))
    one = run.rows.keys() - {"hw-two", "five"}
    assert one in ({"one"}, {"ONE"}, {"x"})  # as the roster has it
    assert run.totals == {**dict.fromkeys(one, "10"), "hw-two": "4", "five": "0"}
    assert sorted(run.column("Name").values()) == ["", "Student One", "Stüdent Five"]
    assert run.rows["five"]["Status"] == "no submission"
    assert run.rows["hw-two"]["Notes"] == "Not on the roster."


def test_encoding_that_is_a_guess_is_named_with_a_line_that_shows_it(course, tmp_path):
    source = write(tmp_path / "class", {"one.py": RIGHT})
    text = "ID,Name\r\none,José Muñoz\r\n"
    run = Run(course, source, "--roster", sheet(tmp_path, text.encode("cp1252")))
    assert "sheet.csv is not UTF-8, so its encoding is a guess" in run.printed
    assert f"`one,{run.rows['one']['Name']}`" in run.printed
    run = Run(course, source, "--roster", sheet(tmp_path, text))
    assert run.rows["one"]["Name"] == "José Muñoz"
    assert "a guess" not in run.printed


def test_workbook_costs_no_memory_for_its_empty_cells(course, tmp_path):
    resource = pytest.importorskip("resource")
    book = openpyxl.Workbook()
    tab = book.active
    for row in (["ID", "Item", "Change", "Reason"], ["one", "Total", 2, "Effort"]):
        tab.append(row)
    tab["XFD1048576"].fill = openpyxl.styles.PatternFill("solid", "FFFF00")
    tab["XFD2"] = "A stray note"
    tab.merged_cells.add("F5:Z1000000")
    book.save(path := tmp_path / "marks.xlsx")
    source = write(tmp_path / "class", {"one.py": SQUARES})

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, resource.RLIM_INFINITY))

    assert Run(course, source, "--marks", path, preexec_fn=limit_memory).totals == {"one": "6"}


def test_sign_that_a_workbook_only_shows_is_refused_under_points(course, tmp_path):
    book = openpyxl.Workbook()
    for row in (["ID", "Item", "Points", "Reason"], ["one", "Total", 2, "Effort"]):
        book.active.append(row)
    book.active["C2"].number_format = "\\+0;\\-0"
    book.save(path := tmp_path / "marks.xlsx")
    source = write(tmp_path / "class", {"one.py": SQUARES})
    assert "Points is `+2`" in refusal(course, source, "--marks", path)


def test_canvas_gradebook_as_roster_with_teams(course, tmp_path):
    source = write(tmp_path / "class", {"red_501_9001_task.py": SQUARES})
    roster = """Student,ID,SIS User ID,SIS Login ID,Section,Team
    Points Possible,,,,,
"One, Student",501,502,one,A,Red
"Two, Student",502,501,two,A,red
"Three, Student",503,3,three,A,
"""
    run = Run(course, source, "--roster", sheet(tmp_path, roster))
    assert [(row[0], row[1], row[-1]) for row in table(run.out / "canvas.csv")[2:]] == [
        ("One, Student", "501", "4"),
        ("Two, Student", "502", "4"),
    ]
    assert run.totals["503"] == "0"


@pytest.mark.slow
def test_moodle_is_matched_by_name_and_never_by_its_number(course, tmp_path):
    files = {
        "Student One_2_assignsubmission_file/task.py": RIGHT,
        "Team Red_3_assignsubmission_file/task.py": KEEPS_SIGN,
    }
    roster = (
        'ID,Name,Team\n1,"One, Student",\n2,Student Two,\n3,S Three,Team Red\n4,S Four,Team Red'
    )
    source = write(tmp_path / "class", files)
    run = Run(course, source, "--roster", sheet(tmp_path, roster))
    assert run.totals == {"1": "10", "2": "0", "3": "6", "4": "6"}
    namesakes = sheet(tmp_path, "ID,Name\n1,Student One\n5,Student One\n")
    assert "Add a column Submission" in refusal(course, source, "--roster", namesakes)
    settled = sheet(tmp_path, "ID,Name,Submission\n1,Student One,\n5,Student One,Participant 2\n")
    assert Run(course, source, "--roster", settled).totals["5"] == "10"


@pytest.mark.slow
def test_lateness_follows_each_members_own_deadline(strict_course, export, tmp_path):
    run = Run(strict_course, export, "--due", DUE)
    assert run.totals == {"001": "10", "002": "8", "003": "8", "004": "3.6"}
    assert Results(run.out / "results/003.json").score == 8

    extensions = sheet(tmp_path, "ID,Days,Due,Reason\n2,1,,Ill\n4,,2026-03-02,Away\n1,,,\n")
    run = Run(strict_course, export, "--due", DUE, "--extensions", extensions)
    assert run.column("Late penalty %") == {"001": "0", "002": "10", "003": "20", "004": "0"}
    assert "Extension to 2026-03-02 23:59 EST: Ill" in run.rows["002"]["Notes"]
    assert "Student Two (002): 8 -> 9" in run.printed
    assert Results(run.out / "results/004.json").score == 4

    run = Run(strict_course, export, "--due", "2026-03-03T06:31+01:00", "--forget", "extensions")
    assert run.totals == {"001": "10", "002": "10", "003": "10", "004": "4"}


@pytest.mark.slow
def test_late_policy_is_never_skipped_in_silence(course, strict_course, export, tmp_path):
    assert "Add --due" in refusal(strict_course, export)
    assert "no time zone" in refusal(strict_course, export, "--due", "2026-03-01 23:59")
    assert "no late policy" in refusal(course, export, "--due", DUE)
    assert "policy is not applied" in Run(strict_course, export, "--due", "none").printed
    plain = write(tmp_path / "plain", {"a.py": RIGHT})
    assert "no submission times" in refusal(strict_course, plain, "--due", DUE)
    assert "policy is not applied" in Run(strict_course, plain, out=tmp_path / "new").printed


@pytest.mark.slow
def test_marks_and_overrides(strict_course, export, tmp_path):
    marks = """Student;Item;Points;Reason
student.one@example.com;style;4,5;=Tidy
Student Two;Late penalty;0;Server was down
3;Total;1;Copied
004;Doubles;5;Ambiguous handout
004;Style;2;Long lines
002;Style;;
"""
    run = Run(strict_course, export, "--due", DUE, "--marks", sheet(tmp_path, marks))
    assert run.totals == {"001": "14.5", "002": "10", "003": "1", "004": "10.1"}
    assert run.column("Style") == {"001": "4.5", "002": "", "003": "", "004": "2"}
    assert "Doubles: 5 (was 0). Ambiguous handout" in run.rows["004"]["Notes"]
    assert "Not marked by staff yet (2)" in run.printed


@pytest.mark.slow
def test_sheet_of_marks_is_offered_once_and_read_back(strict_course, tmp_path):
    source = write(tmp_path / "class", {"007.py": RIGHT, "=two.py": SQUARES})
    offered = Run(strict_course, source).out / "marks.csv"
    assert table(offered) == [
        ["ID", "Name", "Item", "Points", "Out of", "Reason", "Comment", "Change"],
        ["007", "", "Style", "", "5", "", "", ""],
        ["'=two", "", "Style", "", "5", "", "", ""],
    ]
    filled = offered.read_bytes().replace(b"Style,,", b"Style,3,").replace(b"007", b"7")
    offered.write_bytes(filled)
    assert Run(strict_course, source, "--marks", offered).totals == {"007": "13", "'=two": "7"}
    assert offered.read_bytes() == filled


def test_workbook_is_read_as_its_cells_show(strict_course, export, tmp_path):
    tabs = {
        "Roster": [["ID", "Name", "Team"], [1, "Student One", "Red"], [5, "Stüdent Five"]],
        "Marks": [
            ["Marks for Doubling"],
            ["ID", "Item", "Points", "Comment"],
            [3, "Late penalty", 0.05, "Halfway"],
            [1, "Style", "50%"],
        ],
        "More marks": [["ID", "Item", "Points", "Reason"], [1, "Total", 1, "Old"]],
        "Extensions": [["ID", "Due"], [2, datetime(2026, 3, 2)], [4, "3/25/2026 11:59 PM"]],
    }
    book = openpyxl.Workbook()
    for title, rows in tabs.items():
        tab = book.create_sheet(title)
        for row in rows:
            tab.append(row)
    book["Roster"].merge_cells("C2:C3")
    book["Roster"]["A3"].number_format = "000"
    book["Marks"]["C3"].number_format = "0%"
    book["Extensions"]["B2"].number_format = "mm-dd-yy"
    book.save(path := tmp_path / "sheets.xlsx")
    flags = ("--roster", path, "--marks", path, "--extensions", path)
    run = Run(strict_course, export, "--due", DUE, *flags)
    assert run.totals == {"1": "12.5", "002": "9", "003": "9.5", "004": "4", "005": "10"}
    assert "the marks are read from the tab Marks alone, not from More marks." in run.printed
    assert "Extension to 2026-03-25 23:59" in run.rows["004"]["Notes"]


@pytest.mark.parametrize(
    ("flag", "text", "words"),
    [
        ("marks", MARKS + "001,Doubles,2,", "sheet.csv:2: This mark has no reason"),
        ("marks", MARKS + "001,Style,6,x", "from 0 to 5"),
        ("marks", MARKS + "001,Total,+2,x", "in a column Change"),
        ("marks", MARKS + "001,Total,-2,x", "in a column Change"),
        ("marks", CHANGES + "001,Total,2,2,x", "both Points and Change"),
        ("marks", CHANGES + "001,Style,,-1,x", "no points for it to change"),
        ("marks", CHANGES + "001,Late penalty,,-10,x", "takes no Change"),
        ("marks", MARKS + "001,Style,nan,x", "not a number"),
        ("marks", MARKS + "001,Style,2,5,x", "more cells than the header"),
        ("marks", MARKS + "001,Stile,2,x", "Did you mean `Style`?"),
        ("marks", MARKS + "009,Style,2,x", "neither in the download nor on the roster"),
        ("marks", MARKS + "001,Style,2,x\n1,Style,3,y", "sheet.csv:3: Student One (001) has two"),
        ("marks", MARKS + '001,Style,2,"x\n002,Style,3,y', "quote is not closed"),
        ("marks", "ID,Name,Item,Points,Reason\n001,Student Two,Style,2,x", "is Student Two (002)"),
        ("marks", "ID,Name,Item,Points,Reason\n001,Nobody,Style,2,x", "is another name"),
        ("extensions", "ID,Email,Days\n1,student.two@example.com,1", "is Student Two (002)"),
        ("marks", "ID,Points\n001,2", "ID,Item,Points,Reason"),
        ("roster", b"PK\x03\x04 and no more", "can't be read as an Excel workbook"),
        ("roster", "ID\n7\n8", "IDs such as `001`"),
        ("roster", "ID\n1.23457E+11", "rounded an ID"),
        ("roster", "ID,Name\n1,A\n1,B", "on the roster twice"),
        ("extensions", "ID,Due\n001,03/04/2026", "could be 4 March 2026 or 3 April 2026"),
        ("extensions", "ID,Days,Reason\n001,,Ill", "has no length"),
        ("extensions", "ID,Due\n001,2025-03-04", "before --due"),
    ],
)
def test_faulty_sheet_is_refused_before_grading(strict_course, export, tmp_path, flag, text, words):
    assert words in refusal(strict_course, export, "--due", DUE, f"--{flag}", sheet(tmp_path, text))
    assert not (tmp_path / "out").exists()
