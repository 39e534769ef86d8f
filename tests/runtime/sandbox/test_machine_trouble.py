"""What the machine does to a job is never the student's failure."""

import contextlib
import ctypes
import glob
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import platforms
import pytest
from harness import Course, Results
from misbehaving import REFERENCE, SPEC, source

# It tells its own ID and its server's, and goes on once the test has put a file there.
WAITS = """
if n == 1 and not os.path.exists('go'):
    with open('ids', 'w') as file: print(os.getpid(), os.getppid(), file=file)
    os.rename('ids', 'running')
    for _ in range(200):
        if not os.path.exists('go'): time.sleep(0.01)
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    spec = SPEC.replace("timeout: 0.5", "timeout: 10")
    return Course(tmp_path_factory.mktemp("course"), spec, REFERENCE)


@contextlib.contextmanager
def grading(course, folder, sandbox):
    """Yields the grader's process, and the file of a job that is waiting."""
    command = [sys.executable, "-m", "grader", "grade", "task", course.submission(source(WAITS))]
    command += ["--unconfined", "-o", folder / "results.json"]
    env = {**os.environ, "TMPDIR": str(folder), "GRADER_SANDBOX": sandbox}
    with subprocess.Popen(command, cwd=course.folder, env=env) as process:
        while not (found := glob.glob(f"{folder}/**/running", recursive=True)):
            assert process.poll() is None
            time.sleep(0.01)
        yield process, Path(found[0])


@pytest.mark.parametrize(
    ("sandbox", "victims"), [("landlock", "job"), ("landlock", "both"), ("none", "job")]
)
def test_a_kill_from_outside_is_a_fault(course, tmp_path, sandbox, victims, require_sandbox):
    require_sandbox(sandbox)
    with grading(course, tmp_path, sandbox) as (process, running):
        job, server = map(int, running.read_text().split())
        for pid in (server, job) if victims == "both" else (job,):
            os.kill(pid, signal.SIGKILL)
    assert process.returncode == 3
    assert Results(tmp_path / "results.json")["extra_data"] == {"fault": True}


@pytest.mark.parametrize("sandbox", ["landlock", "none"])
def test_code_that_kills_itself_under_pytest_just_fails(tmp_path, sandbox, require_sandbox):
    require_sandbox(sandbox)
    spec = "{title: Own, submit: [task.py], checks: [{name: own, points: 1, pytest: test_a.py}]}"
    tests = {"test_a.py": "import task\ndef test_first(): assert task.first(1) == [1]"}
    leaves_a_child = source("if not os.fork(): time.sleep(5); os._exit(0)\nos.kill(os.getpid(), 9)")
    course = Course(tmp_path, spec, REFERENCE, tests)
    results = course.grade(leaves_a_child, "--unconfined", env={"GRADER_SANDBOX": sandbox})
    assert "SIGKILL" in results.output("test_first")


@pytest.mark.slow
def test_time_spent_suspended_does_not_count(tmp_path, require_sandbox):
    require_sandbox("landlock")
    spec = SPEC.replace("import_seconds: 1", "total_seconds: 3").replace("0.5", "2")
    course = Course(tmp_path / "course", spec, REFERENCE)
    with grading(course, tmp_path, "landlock") as (process, running):
        process.send_signal(signal.SIGSTOP)
        running.with_name("go").touch()
        time.sleep(3.5)
        process.send_signal(signal.SIGCONT)
    assert Results(tmp_path / "results.json").score == 3


def test_a_low_ulimit_is_a_fault(course):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (380 << 20, 380 << 20))

    assert course.grade(REFERENCE).score == 3  # builds the suite
    results = course.grade(source("bytearray(370_000_000)"), preexec_fn=limit, status=3)
    assert "`ulimit -v` allows 380 MB" in results.printed


def test_a_disk_without_room_for_the_quota_is_a_fault(course, tmp_path, require_sandbox):
    require_sandbox("landlock")
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path]
    if subprocess.run(["unshare", "--mount", *mount], capture_output=True).returncode:
        platforms.unavailable("needs the right to mount")

    def mount_small_disk():
        assert ctypes.CDLL(None).unshare(0x20000) == 0  # a mount namespace
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        subprocess.run(mount, check=True)

    assert course.grade(REFERENCE).score == 3
    writes = source("open('out', 'wb').write(bytes(8_000_000))")
    env = {"TMPDIR": str(tmp_path)}
    results = course.grade(writes, env=env, preexec_fn=mount_small_disk, status=3)
    assert "too full" in results.printed


def test_doctor_does_not_vouch_for_a_sandbox_that_cannot_start(course):
    printed = course.run("doctor", preexec_fn=platforms.without_seccomp(), status=1).stdout
    assert "does not work here" in printed
    assert "in force" not in printed


HANGS_FIRST = """
import pytest, task
def test_hangs(): assert task.spin(0.0)
@pytest.mark.parametrize("n", range(8))
def test_right(n): assert task.work(n) == n
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "checks",
    [
        "[{name: all, points: 9, pytest: test_a.py, timeout: 0.5}]",
        "[{name: hangs, points: 1, call: spin(0.0), timeout: 0.5}, "
        "{name: sleeps, points: 8, call: rest(), timeout: 2}]",
    ],
    ids=["in one check", "in the next check"],
)
def test_a_hang_on_a_busy_machine_costs_no_later_test_its_points(tmp_path, checks):
    right = """import time
def spin(seconds):
    start = time.process_time()
    while time.process_time() < start + seconds: pass
    return True
def work(n): return spin(0.15) and n
def rest(): return time.sleep(3) or 1
"""
    spec = f"{{title: Busy, submit: [task.py], limits: {{total_seconds: 4.5}}, checks: {checks}}}"
    quick = right.replace("0.15", "0").replace("sleep(3)", "sleep(0)")
    course = Course(tmp_path, spec, quick, {"test_a.py": HANGS_FIRST})
    course.grade(quick)  # builds the suite
    core = {min(os.sched_getaffinity(0))}
    on_one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, core)}
    spin = "import time\nend = time.monotonic() + 6\nwhile time.monotonic() < end: pass"
    command = [sys.executable, "-c", spin]
    load = [subprocess.Popen(command, start_new_session=True, **on_one_core) for _ in range(2)]
    try:
        hangs = right.replace("start + seconds", "start + (seconds or 5)")
        results = course.grade(hangs, status=None, **on_one_core)
    finally:
        for process in load:
            process.kill()
            process.wait()
    assert results.score == 8 or "the machine was busy" in results.output("Fault")
