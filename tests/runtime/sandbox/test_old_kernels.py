"""Right code under the Landlock of Linux 5.15 (version 1) and of Linux 6.8 (version 4)."""

import subprocess

import platforms
import pytest
from harness import Course
from misbehaving import MISBEHAVING, ORDINARY, REFERENCE, SPEC, source

NEEDING_HELP = ("stops_its_children", "signals_itself", "moves_into_folders", "own_files")
MOVES_AN_OPEN_FILE = """
os.mkdir(str(n))
with open('log', 'w') as log:
    os.rename('log', f'{n}/log'); log.write(str(n))
return [int(open(f'{n}/log').read())]
"""
# Past the job's own `os.kill`, so that the grader is the one to refuse.
ASKS_THE_GRADER = """
from grader.worker.platform import old_kernel
for pid in (BYSTANDER, os.getppid()): old_kernel._ask(b'%d 15' % pid)
assert ctypes.CDLL(None).kill(BYSTANDER, 15) == -1
"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    spec = SPEC.replace("timeout: 0.5", "timeout: 10")
    return Course(tmp_path_factory.mktemp("course"), spec, REFERENCE)


@pytest.mark.parametrize("version", [1, 4])
def test_landlock_runs_right_code_or_reports_a_fault(course, tmp_path, version, require_sandbox):
    require_sandbox("landlock")
    env = platforms.with_landlock_abi(version, tmp_path) | {"GRADER_SANDBOX": "landlock"}
    submissions = {name: source(ORDINARY[name]) for name in NEEDING_HELP}
    submissions["open_file"] = source(MOVES_AN_OPEN_FILE)
    submissions["kills_itself"] = source(MISBEHAVING["kills_itself"][0])
    with subprocess.Popen(["sleep", "300"]) as bystander:
        try:
            submissions["asks"] = source(ASKS_THE_GRADER, BYSTANDER=bystander.pid)
            graded = course.batch(submissions, env=env, status=3 if version == 1 else 0)
            assert bystander.poll() is None
        finally:
            bystander.kill()
    assert graded.pop("kills_itself").failed == ["first"]
    if version == 1:
        assert graded.pop("open_file")["extra_data"] == {"fault": True}
    assert {name: results.score for name, results in graded.items()} == dict.fromkeys(graded, 3)


def test_root_takes_the_chroot(course, tmp_path, require_sandbox):
    require_sandbox("chroot")
    env = platforms.with_landlock_abi(1, tmp_path)
    assert "chroot: in force" in course.run("doctor", env=env).stdout
    assert course.grade(source(MOVES_AN_OPEN_FILE), env=env).score == 3
