"""What holds for a run as a whole: deadlines, imports, load, faults, and having no confinement."""

import glob
import json
import os
import subprocess
import sys
import time

import pytest
from harness import Course, Results
from misbehaving import ENDINGS, MISBEHAVING, REFERENCE, SECOND, SPEC, source

from grader.runtime.sandbox.confine import users

pytestmark = pytest.mark.slow

SYS_PTRACE = 19
UNCONFINED = {"GRADER_SANDBOX": "none"}
SPIN = "import time\nEND = time.monotonic() + 20\nwhile time.monotonic() < END: pass\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("course"), SPEC, REFERENCE)


def test_a_module_that_hangs_on_import_is_waited_for_once(course, tmp_path):
    tally = tmp_path / "imports"  # which only unconfined code can keep
    counted = f"open({str(tally)!r}, 'a').write('x')\n{SPIN}{REFERENCE}"
    results = course.grade(counted, "--unconfined", env=UNCONFINED)
    assert results.failed == ["first", "second"]
    assert tally.read_text() == "x"


@pytest.mark.parametrize("env", [{}, UNCONFINED])
def test_top_level_code_is_pointed_at_the_guard(course, env):
    submissions = {
        "input": f"age = input('Age? ')\n{REFERENCE}",
        "exit": f"import sys\nsys.exit()\n{REFERENCE}",
        "loop": SPIN + REFERENCE,
        "guarded": f"{REFERENCE}if __name__ == '__main__':\n    input()\n",
    }
    graded = course.batch(submissions, "--unconfined", env=env)
    assert graded.pop("guarded").score == 3
    for results in graded.values():
        assert results.score == 0
        assert '__name__ == "__main__"' in results.output("second")
        assert "task.py, line" in results.output("second")
    assert "age = input('Age? ')" in graded["input"].output("first")


def test_the_whole_run_has_a_deadline(tmp_path):
    spec = SPEC.replace("import_seconds: 1", "total_seconds: 3").replace("0.5", "15")
    results = Course(tmp_path, spec, REFERENCE).grade(source("time.sleep(20)"))
    assert results.failed == ["first"]
    assert "share of the 3 s for the whole submission ran out" in results.output("first")


def test_files_without_a_name_count_against_the_disk(tmp_path, require_sandbox):
    require_sandbox("landlock")
    if os.geteuid() == 0 and not users.can_switch_user(SYS_PTRACE):
        pytest.skip("root can't see a job's open files here")
    hoard = """
    import tempfile
    files = [tempfile.TemporaryFile() for _ in range(6)]
    for file in files: file.truncate(30_000_000)
    time.sleep(1)
    """
    results = Course(tmp_path, SPEC, REFERENCE).grade(source(hoard))
    assert "too much to disk" in results.output("first")


def test_a_grader_that_is_killed_leaves_no_folder(tmp_path):
    spec = SPEC.replace("timeout: 0.5", "timeout: 20\n    holds: is_list(result)")
    helpers = {"helpers.py": "def is_list(value): return type(value) is list"}
    course = Course(tmp_path, spec, REFERENCE, helpers)
    waits = source("if n > 1: open('running', 'w').close(); time.sleep(20)\nreturn [0]")
    (temporary := tmp_path / "temporary").mkdir()
    command = [sys.executable, "-m", "grader", "grade", "task", course.submission(waits)]
    environment = {**os.environ, "TMPDIR": str(temporary)}

    def comes_true(condition):
        return any(condition() or time.sleep(0.05) for _ in range(600))

    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        try:
            assert comes_true(lambda: glob.glob(f"{temporary}/*/job/running"))
            assert comes_true(lambda: glob.glob(f"{temporary}/*/helpers.py"))
        finally:
            process.kill()
    assert comes_true(lambda: not os.listdir(temporary))


def test_the_spawn_launcher_stops_runaways_too(course):
    names = ["loop", "loop_in_c", "sleeps", "flood", "junk", *ENDINGS]
    submissions = {name: source(MISBEHAVING[name][0]) for name in names}
    for name, results in course.batch(submissions, "--unconfined", "-j", 3, env=UNCONFINED).items():
        assert results.failed == ["first"], name


def test_without_confinement_only_the_users_own_code_runs(course):
    stranger = course.submission(REFERENCE + "# theirs\n")
    for command in (["grade", "task", stranger], ["batch", "task", stranger, "-o", "out"]):
        refusal = course.run(*command, env=UNCONFINED, status=2).stderr
        assert "--unconfined" in refusal
        assert "container" in refusal
    assert course.grade(stranger, "--unconfined", env=UNCONFINED).score == 3
    assert "Score: 3/3" in course.run("grade", "task", "reference/task", env=UNCONFINED).stdout
    assert "can't be confined" in course.run("doctor", env=UNCONFINED, status=1).stdout


def test_the_flag_does_not_switch_confinement_off_where_there_is_some(course):
    results = course.grade(source("socket.socket()"), "--unconfined")
    assert "PermissionError" in results.output("first")


def _grade_patched(course, patch, submission):
    """The real command, after one change that stands for another machine."""
    script = f"import sys, grader.cli\n{patch}\nsys.exit(grader.cli.main())"
    output = course.folder / "patched.json"
    command = [sys.executable, "-c", script, "grade", "task", course.submission(submission)]
    done = subprocess.run([*command, "-o", output], cwd=course.folder, capture_output=True)
    return done.returncode, Results(output)


def test_a_sandbox_that_cannot_start_is_a_fault_and_not_a_zero(course):
    assert course.grade(REFERENCE).score == 3  # builds the suite
    patch = "import grader.runtime.sandbox.interpreter as module; "
    patch += "module.COMMAND = (module.COMMAND[0], '-S', '-c', 'exit')"
    status, results = _grade_patched(course, patch, REFERENCE + "# theirs\n")
    assert status == 3
    assert results["extra_data"] == {"fault": True}
    assert "This is not a grade" in results["output"]


def test_scores_are_the_same_again_and_with_every_core_busy(course):
    submissions = {
        "slow": source(
            "start = time.process_time()\nwhile time.process_time() < start + 0.1: pass"
        ),
        "too_slow": source(MISBEHAVING["loop"][0]),
        "by_chance": source("import random\nreturn [n + random.Random().randrange(1000)]"),
        "on_import": source("return [LUCK]").replace(
            "END =", "import random; LUCK = random.random()\nEND ="
        ),
        "by_the_system": source("import secrets\nreturn [secrets.randbits(60)]"),
        "by_hash": source("return [hash('text')]"),
        "wrong": "def first(n):\n    return [1]\n" + SECOND,
    }
    quiet = course.batch(submissions)
    spinners = [subprocess.Popen([sys.executable, "-c", SPIN]) for _ in range(4 * os.cpu_count())]
    try:
        busy = course.batch(submissions)
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    assert [results.score for results in quiet.values()] == [3, 2, 2, 2, 2, 2, 2]
    assert [results.score for results in busy.values()] == [3, 2, 2, 2, 2, 2, 2]
    assert all(busy[name] == quiet[name] for name in set(submissions) - {"slow", "too_slow"})


def test_a_value_that_traps_the_staffs_predicate_fails_its_check(tmp_path):
    spec = """
    title: Chains
    submit: [task.py]
    provided: [links.py]
    checks:
      - {name: chain, points: 1, timeout: 1, call: chain(), holds: length(result) == 2}
      - {name: other, points: 2, call: other()}
    """
    links = "class Link:\n    def __init__(self, next): self.next = next\n"
    helpers = """
    import time
    def length(link):
        count, end = 0, time.monotonic() + 20
        while link and time.monotonic() < end:
            count, link = count + 1, link.next
        return count
    """
    right = "from links import Link\ndef other(): return 1\ndef chain(): return Link(Link(None))\n"
    course = Course(tmp_path, spec, {"task.py": right, "links.py": links}, {"helpers.py": helpers})
    results = course.grade(right + "def chain():\n    a = Link(None); a.next = a; return a\n")
    assert results.score == 2
    assert "does it loop back" in results.output("chain")


def test_a_predicate_that_cannot_be_interrupted_does_not_stall_a_batch(tmp_path):
    spec = """
    title: Sums
    submit: [task.py]
    limits: {total_seconds: 2}
    checks:
      - {name: sum, points: 1, call: count(), holds: sum(range(result)) == 3}
    """
    course = Course(tmp_path, spec, "def count(): return 3")
    submissions = {"huge": "def count(): return 6 * 10**9", "right": "def count(): return 1 + 2"}
    graded = course.batch(submissions, status=3)
    assert graded["right"].score == 1
    assert "This is not a grade" in graded["huge"]["output"]


def test_a_job_that_ends_before_it_starts_leaves_nothing_to_the_next(tmp_path):
    """A check whose file is missing ends its job at once."""
    checks = [
        {"name": f"{call} {n}", "points": 1, "call": f"{call}()"}
        for n in range(20)
        for call in ("absent", "present")
    ]
    spec = json.dumps({"title": "T", "submit": ["task.py", "other.py"], "checks": checks})
    files = {"task.py": "def present(): return 1", "other.py": "def absent(): return 2"}
    assert Course(tmp_path, spec, files).grade({"task.py": files["task.py"]}).score == 20
