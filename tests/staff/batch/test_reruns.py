import contextlib
import json
import os
import shutil
import signal
import time

import psutil
import pytest
from harness import REPOSITORY, Results, write
from staff.batch.classes import (
    KEEPS_SIGN,
    RIGHT,
    SPEC,
    SQUARES,
    Run,
    contents,
    is_alive,
    new_course,
    refusal,
    slow_class,
    started,
    table,
    wait_until,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "class", {"one.py": RIGHT, "two.py": SQUARES, "three.py": KEEPS_SIGN})


def test_rerun_grades_only_what_changed_in_content(course, source):
    assert "last run" not in Run(course, source).printed
    assert "No score changed" in Run(course, source).printed

    before = (source / "two.py").stat()
    write(source, {"two.py": RIGHT.replace("2 * n", "n + n")})
    os.utime(source / "two.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    (source / "three.py").unlink()
    run = Run(course, source)
    assert "2 submissions (1 kept from an earlier run)" in run.printed
    assert table(run.out / "changes.csv")[1:] == [
        ["two", "", "4", "10"],
        ["three", "", "6", "not listed"],
    ]
    assert sorted(os.listdir(run.out / "results")) == ["one.json", "two.json"]
    assert sorted(os.listdir(run.out / "feedback")) == ["one.html", "two.html"]

    assert "kept" not in Run(course, source, "--fresh").printed
    assert not (run.out / "changes.csv").exists()


def test_result_serves_only_the_sandbox_and_setting_that_graded_it(course, tmp_path):
    code = f"{RIGHT}import sys\nif sys.platform == 'wasi': negate = abs"
    source = write(tmp_path / "class", {"one.py": code})
    assert Run(course, source, env={"GRADER_SANDBOX": "wasm"}).totals == {"one": "6"}
    native = Run(course, source)
    assert native.totals == {"one": "10"}
    assert "kept" not in native.printed
    assert "kept" not in Run(course, source, env={"LD_LIBRARY_PATH": str(tmp_path / "x")}).printed


def test_identical_submissions_are_graded_once(course, tmp_path):
    files = {"a.py": SQUARES, "b.py": RIGHT, "c.py": SQUARES, "d.py": RIGHT}
    run = Run(course, write(tmp_path / "class", files), "-j", "1")
    assert "kept" not in run.printed
    results = contents(run.out / "results")
    assert results["a.json"] == results["c.json"] != results["b.json"] == results["d.json"]
    (log,) = (run.out / ".grader-batch").glob("*.log")
    assert log.read_bytes().count(b'"/":"result"') == 2


@pytest.mark.parametrize("stop", ["Ctrl-C", "kill", "kill the group"])
def test_interrupted_regrade_resumes_and_still_says_what_changed(course, tmp_path, stop):
    source, out = write(tmp_path / "class", slow_class(12)), tmp_path / "out"
    Run(course, source, "-j", "6")
    old_results, old_grades = contents(out / "results"), (out / "grades.csv").read_bytes()
    changed = new_course(tmp_path / "changed", SPEC.replace("points: 4", "points: 5"))

    def finished():
        return [
            name for name, data in contents(out / "results").items() if data != old_results[name]
        ]

    with started(changed, source, out, "-j", "2") as batch:
        wait_until(lambda: len(finished()) >= 2)
        children = psutil.Process(batch.pid).children(recursive=True)
        if stop == "kill":
            batch.kill()
        else:
            os.killpg(batch.pid, signal.SIGINT if stop == "Ctrl-C" else signal.SIGKILL)
        said = batch.communicate()[1]
    assert said == "Interrupted. Run it again to resume.\n" * (stop == "Ctrl-C")
    assert children
    wait_until(lambda: not any(map(is_alive, children)))
    assert (out / "grades.csv").read_bytes() == old_grades
    assert {Results(path).score for path in (out / "results").iterdir()} <= {4, 5, 10, 11}

    done = len(finished())
    run = Run(changed, source, "-j", "6")
    kept = int(run.printed.partition("(")[2].split()[0])
    assert done <= kept < 12
    assert run.totals == {f"s{n:02}": "11" if n % 3 else "5" for n in range(12)}
    assert "Scores changed since the last run (12):\n  s00: 4 -> 5" in run.printed


def test_batch_that_is_suspended_beyond_its_time_limit_gives_right_grades(tmp_path):
    course = new_course(tmp_path / "course", SPEC + "limits: {total_seconds: 5}\n")
    source, out = write(tmp_path / "class", slow_class(6)), tmp_path / "out"
    with started(course, source, out, "-j", "2") as batch:
        wait_until(lambda: any(out.glob("results/*")))
        parent = psutil.Process(batch.pid)
        family = [parent, *parent.children(recursive=True)]
        for stop_or_go, pause in ((signal.SIGSTOP, 6), (signal.SIGCONT, 0)):
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.send_signal(stop_or_go)
            time.sleep(pause)
        batch.communicate()
    assert batch.returncode == 0
    assert [row[3] for row in table(out / "grades.csv")[1:]] == ["4", "10", "10"] * 2


def test_stored_line_that_was_cut_short_or_changed_is_graded_again(course, source):
    first = Run(course, source, "-j", "1")
    (log,) = first.out.glob(".grader-batch/*.log")
    results = [line for line in log.read_bytes().splitlines() if b'"/":"result"' in line]
    log.write_bytes(b"\n".join(results)[:-20].replace(b'"score":6', b'"score":5', 1))
    run = Run(course, source)
    assert "(1 kept" in run.printed
    assert run.totals == first.totals

    state = first.out / ".grader-batch/state.json"
    saved = json.loads(state.read_text())
    for damage in ({"scores": [1]}, {"scores": {"one": "x"}}, {"written": 7}):
        state.write_text(json.dumps(saved | damage))
        assert "state.json is damaged" in refusal(course, source)


@pytest.mark.parametrize(
    "name", ["grades.csv", "report.html", "results/two.json", "feedback/two.html"]
)
def test_files_of_others_are_never_overwritten(course, source, tmp_path, name):
    out = write(tmp_path / "out", {name: "mine", "notes.txt": "mine", "results/x.json": "mine"})
    assert f"{name} was written or changed by someone else" in refusal(course, source)
    assert (out / name).read_text() == "mine"
    (out / name).unlink()
    Run(course, source)
    assert (out / "notes.txt").read_text() == (out / "results/x.json").read_text() == "mine"

    edited = (out / name).read_bytes() + b"\n"
    write(out, {name: edited})
    assert name in refusal(course, source)
    assert (out / name).read_bytes() == edited


def test_two_batches_do_not_share_a_folder(course, source, tmp_path):
    fcntl = pytest.importorskip("fcntl")
    with open(write(tmp_path / "out", {".grader-batch/lock": ""}) / ".grader-batch/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "Another batch" in refusal(course, source)


@pytest.mark.parametrize("how", ["raise", "die"])
def test_fault_leaves_an_empty_cell_and_is_tried_again(course, source, how):
    run = Run(course, source, "-j", "1", env={"BREAK": how}, status=3)
    assert run.totals == {"one": "10", "three": "6", "two": ""}
    assert (run.rows["two"]["Doubles"], run.rows["two"]["Status"]) == ("", "fault")
    assert Results(run.out / "results/two.json")["extra_data"] == {"fault": True}
    assert "Graded 2 of 3" in run.printed
    page = (run.out / "feedback/two.html").read_text("utf-8")
    assert "This is not a grade" in page
    assert run.rows["two"]["Notes"][:20] not in page
    assert "two: no grade -> 4" in Run(course, source).printed


def test_output_folder_of_format_1_still_opens(course, source, tmp_path):
    """The folder is as commit 2ddb3d9 wrote it."""
    out = shutil.copytree(REPOSITORY / "tests/staff/batch/data/format_1", tmp_path / "out")
    run = Run(course, source)
    assert "(2):\n  two: 10 -> 4\n  gone: 4 -> not listed" in run.printed
    assert run.totals == {"one": "10", "three": "6", "two": "4"}
    assert sorted(os.listdir(out / "results")) == ["one.json", "three.json", "two.json"]
    assert Results(out / "results/two.json").score == 4
    assert "double(1) gave 1, not 2" in (out / "report.html").read_text("utf-8")

    state = out / ".grader-batch/state.json"
    state.write_text(json.dumps({"format": 1000}))
    assert "Upgrade grader" in refusal(course, source)


def test_output_folder_of_format_1_with_feedback_still_opens(course, source, tmp_path):
    """The folder is as commit 517f125 wrote it, when `two` was right and `gone` was enrolled."""
    stored = REPOSITORY / "tests/staff/batch/data/format_1_with_feedback"
    out = shutil.copytree(stored, tmp_path / "out")
    run = Run(course, source)
    assert "(2):\n  two: 10 -> 4\n  gone: 4 -> not listed" in run.printed
    assert sorted(os.listdir(out / "feedback")) == ["one.html", "three.html", "two.html"]
    assert sorted(os.listdir(out / "results")) == ["one.json", "three.json", "two.json"]
    header, _, one, three, _ = table(stored / "grades.csv")
    assert table(out / "grades.csv")[:3] == [header, one, three]
    assert Results(out / "results/two.json").score == 4
