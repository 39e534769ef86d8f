import os
import zipfile

import pytest
from harness import Results, write
from staff.batch.classes import (
    KEEPS_SIGN,
    RIGHT,
    SQUARES,
    Run,
    gradescope_export,
    obey_permissions,
    refusal,
    table,
    zipped,
)

WHEN = "2026-03-01 10:00:00"


def test_gradescope_gives_each_member_of_a_group_a_row(course, download):
    export = gradescope_export(
        [
            (RIGHT, WHEN, ("Student One", "0017"), ("Student Two", "'0020'")),
            (SQUARES, WHEN, ("Student Three", "")),
            (None, WHEN, ("Student Four", "../4")),
        ]
    )
    run = Run(course, download(export))
    assert run.totals == {"0017": "10", "0020": "10", "student.three@example.com": "4", ".._4": "0"}
    assert run.rows["0020"]["Name"] == "Student Two"
    assert run.rows["0020"]["Submission"] == "submission_101"
    assert Results(run.out / "results/0020.json").score == 10
    assert "3 submissions from Gradescope" in run.printed


def test_canvas_joins_files_and_writes_its_import(course, download, tmp_path):
    files = {
        "onestudent_501_9001_task-2.py": "from extra import *\n",
        "onestudent_501_9002_extra.py": RIGHT,
        "two_student_LATE_502_9003_task.py": SQUARES,
        "学生三_503_9004_hw_1_2_work.zip": zipped(
            tmp_path / "z", {"a/task.py": RIGHT}
        ).read_bytes(),
        "fourstudent_504_text.html": "<p>I forgot.</p>",
        "by_email.py": KEEPS_SIGN,
    }
    run = Run(course, download(files))
    assert run.totals == {"501": "10", "502": "4", "503": "10", "504": "0", "by_email": "6"}
    assert run.rows["502"]["Notes"] == "Canvas marks it late."
    assert table(run.out / "canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Doubling"],
        ["Points Possible", "", "", "", "", "10"],
        ["fourstudent", "504", "", "", "", "0"],
        ["onestudent", "501", "", "", "", "10"],
        ["two_student", "502", "", "", "", "4"],
        ["学生三", "503", "", "", "", "10"],
    ]


def test_moodle_in_each_of_its_forms(course, download):
    files = {
        "Student One_11_assignsubmission_file_/task.py": RIGHT,
        "Student One_11_assignsubmission_onlinetext_/onlinetext.html": "Hello",
        "Student One_12_assignsubmission_file/task.py": SQUARES,
        "Stüdent Three_13_assignsubmission_file_my_task.py": KEEPS_SIGN,
    }
    run = Run(course, download(files))
    assert run.totals == {"Participant 11": "10", "Participant 12": "4", "Participant 13": "6"}
    assert run.rows["Participant 13"]["Name"] == "Stüdent Three"


def test_zipped_folder_of_clones(course, tmp_path):
    files = {
        "clones/hw-one/task.py": RIGHT,
        "clones/hw-one/.git/hooks/task.py": SQUARES,
        "clones/hw-two.b/src/task.py": SQUARES,
        "clones/README.md": "Cloned on Monday.",
        "__MACOSX/clones/._hw-one": "",
    }
    run = Run(course, zipped(tmp_path / "class.zip", files))
    assert run.totals == {"hw-one": "10", "hw-two.b": "4"}
    assert not (run.out / "canvas.csv").exists()
    assert run.left_out == ["__MACOSX", "clones/README.md"]


def test_zip_that_does_not_say_its_names_are_utf8(course, tmp_path):
    path = zipped(tmp_path / "class.zip", {"stXXdent_501_9001_task.py": RIGHT})
    path.write_bytes(path.read_bytes().replace(b"XX", "ü".encode()))
    assert Run(course, path).column("Name") == {"501": "stüdent"}


def test_unreadable_submissions_are_listed_and_the_rest_go_on(course, tmp_path):
    source = write(tmp_path / "class", {"good.py": RIGHT, "bad.zip": b"PK", "essay.pdf": b"%PDF"})
    (source / "empty").mkdir()
    (source / "link").symlink_to(course.folder / "reference/task")
    (source / "link2.py").symlink_to(course.folder / "reference/task/task.py")
    os.mkfifo(source / "pipe.py")
    run = Run(course, source, out=source / "out")
    unread = ["bad", "empty", "essay", "link", "link2", "pipe"]
    assert run.totals == {"good": "10", **dict.fromkeys(unread, "0")}
    assert [name for name, status in run.column("Status").items() if status == "not run"] == unread
    assert "link: link is a link" in run.printed
    assert "empty: The submission is empty." in run.printed
    assert Run(course, source, out=source / "out").totals == run.totals


def test_damage_in_the_download_is_a_fault_and_a_students_own_is_not(course, tmp_path):
    path = tmp_path / "class.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("damaged.py", RIGHT + "# intact")
        archive.writestr("half/task.py", RIGHT)
        archive.writestr("half/data.txt", "intact")
        archive.writestr("bzip2.py", RIGHT, zipfile.ZIP_BZIP2)
        archive.writestr("lzma.py", SQUARES, zipfile.ZIP_LZMA)
        archive.writestr("own.zip", b"PK")
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"intact", b"broken"))
    run = Run(course, path, status=3)
    assert run.totals == {"damaged": "", "half": "", "bzip2": "10", "lzma": "4", "own": "0"}
    assert "damaged.py can't be read from the class's download" in run.printed
    path.write_bytes(whole)
    assert Run(course, path).totals == run.totals | {"damaged": "10", "half": "10"}


def test_folder_that_an_export_has_lost_is_a_fault(course, tmp_path):
    files = gradescope_export([(None, WHEN, ("Student One", "1"))])
    files = {name: text.replace(":score: 0.0", ":score: 7.0") for name, text in files.items()}
    assert Run(course, zipped(tmp_path / "class.zip", files), status=3).totals == {"1": ""}


def test_unreadable_file_is_a_fault(course, tmp_path):
    source = write(tmp_path / "class", {"a.py": RIGHT, "b.py": RIGHT, "c/task.py": RIGHT})
    (source / "d.py").symlink_to(tmp_path / "gone.py")
    (source / "b.py").chmod(0)
    (source / "c").chmod(0)
    try:
        run = Run(course, source, status=3, preexec_fn=obey_permissions)
    finally:
        (source / "c").chmod(0o700)
    assert run.totals == {"a": "10", "b": "", "c": "", "d": ""}


def test_ids_that_collide_get_a_file_each(course, tmp_path):
    source = write(tmp_path / "class", {"a.py": RIGHT, "B.py": RIGHT, "b.py": KEEPS_SIGN})
    zipped(source / "a.zip", {"task.py": SQUARES})
    run = Run(course, source)
    assert run.totals == {"a.py": "10", "a.zip": "4", "B": "10", "b~2": "6"}
    for student, total in run.totals.items():
        assert Results(run.out / f"results/{student}.json").score == float(total)


def test_no_name_becomes_a_formula_or_steers_the_terminal(course, tmp_path):
    names = ["=1+1", "+1", "-1", "@A1", " =2", "a;=3", 'é,"b"', "\x1b[2Jx", "\t=4"]
    source = write(tmp_path / "class", {f"{name}.txt": "" for name in names})
    (source / os.fsdecode(b"\xff.py")).write_text(RIGHT)
    run = Run(course, source)
    guarded = ["'=1+1", "'+1", "'-1", "'@A1", "' =2", "a;'=3", 'é,"b"', "\\x1b[2Jx", "' =4"]
    assert set(run.totals) == {*guarded, "\\udcff"}
    cells = [cell for row in table(run.out / "grades.csv") for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert (run.out / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbfID,Name,Email,Total,")
    assert "\x1b" not in run.printed


@pytest.mark.parametrize(
    ("files", "source", "words"),
    [
        ({"class.zip": "half"}, "class.zip", "neither a folder nor a whole zip"),
        ({"class/.DS_Store": ""}, "class", "There is no submission"),
        ({"class/submission_metadata.yml": "a: ["}, "class", "can't be read"),
        ({"class/submission_metadata.yml": "a: b"}, "class", "not as Gradescope writes it"),
        ({"out/a.py": RIGHT}, "out", "folder of its own"),
    ],
)
def test_what_is_no_class_is_refused(course, tmp_path, files, source, words):
    assert words in refusal(course, write(tmp_path, files) / source)
