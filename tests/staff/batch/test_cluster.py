"""A real Dask scheduler and workers, on loopback."""

import json
import os
import subprocess
import sys

import psutil
import pytest
from harness import write
from staff.batch.classes import (
    RIGHT,
    Run,
    contents,
    is_alive,
    refusal,
    slow_class,
    started,
    wait_until,
)

pytestmark = pytest.mark.slow


class Dask:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, role, *flags, env=None):
        log = self.folder / f"{role}{len(self.processes)}.log"
        with open(log, "w") as output:
            process = subprocess.Popen(
                [
                    *(sys.executable, "-m", f"distributed.cli.dask_{role}", *flags),
                    *("--host", "127.0.0.1", "--no-dashboard"),
                    *("--dashboard-address", "127.0.0.1:0"),
                ],
                cwd=self.folder,
                env={**os.environ, "DASK_TEMPORARY_DIRECTORY": str(self.folder), **(env or {})},
                stdout=output,
                stderr=output,
            )
        self.processes.append(process)
        return process, log

    def start_scheduler(self):
        file = self.folder / "scheduler.json"
        self.start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().strip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def workers(self, count, env=None):
        flags = (self.address, "--no-nanny", "--nthreads", "2")
        begun = [self.start("worker", *flags, env=env) for _ in range(count)]
        wait_until(lambda: all("Registered to" in log.read_text() for _, log in begun))
        return [process for process, _ in begun]


@pytest.fixture
def dask(tmp_path_factory):
    cluster = Dask(tmp_path_factory.mktemp("dask"))
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


def test_results_equal_the_local_ones_though_a_worker_is_killed(course, dask, tmp_path):
    reference = course.folder / "reference/task/task.py"
    files = {**slow_class(10), "reads.py": f"exec(open({str(reference)!r}).read())"}
    source, out = write(tmp_path / "class", files), tmp_path / "remote"
    local = Run(course, source, "-j", "4")
    assert (local.totals["reads"], local.totals["s01"]) == ("0", "10")

    doomed, survivor = dask.workers(2)
    with started(course, source, out, "--scheduler", dask.address) as batch:
        wait_until(lambda: list(out.glob("results/*")))
        children = wait_until(lambda: psutil.Process(doomed.pid).children(recursive=True))
        doomed.kill()
        printed, errors = batch.communicate()
    assert batch.returncode == 0, printed + errors
    assert contents(out / "results") == contents(local.out / "results")
    assert (out / "grades.csv").read_bytes() == (local.out / "grades.csv").read_bytes()
    # The page's data is stored in the order in which it arrived.
    pages = [(o / "report.html").read_text("utf-8").partition("<script") for o in (out, local.out)]
    assert pages[0][0] == pages[1][0]
    wait_until(lambda: not any(map(is_alive, children)))
    assert psutil.Process(survivor.pid).children() == []


def test_results_of_a_cluster_are_kept_for_its_workers_setting(course, dask, tmp_path):
    source = write(tmp_path / "class", {"a.py": RIGHT})
    dask.workers(1, env={"TZ": "Pacific/Chatham"})
    Run(course, source, "--scheduler", dask.address)
    assert "1 kept" in Run(course, source, "--scheduler", dask.address).printed
    assert "kept" not in Run(course, source).printed


def test_worker_that_cannot_confine_refuses(course, dask, tmp_path):
    source = write(tmp_path / "class", {"a.py": RIGHT})
    assert "has no workers" in refusal(course, source, "--scheduler", dask.address)
    dask.workers(1, env={"GRADER_SANDBOX": "none"})
    assert "Nothing here can confine" in refusal(course, source, "--scheduler", dask.address)
    assert not (tmp_path / "out/grades.csv").exists()
