"""Runs an autograder zip as Gradescope does, and compares its scores with `grader grade`'s.

As root, it makes a clean Debian with debootstrap, unpacks the zip to /autograder/source in there,
and runs the zip's own setup.sh and run_autograder. With --light it needs no root: it uses a
temporary folder, and a virtual environment of the Python that runs this script.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import jsonschema

REPOSITORY = Path(__file__).resolve().parent.parent
SCHEMA = json.loads((REPOSITORY / "tests/data/gradescope_results.schema.json").read_text())
MAZES = ("reference/mazes", "samples/mazes/first_route", "samples/mazes/hangs")
MOST_MB = 768


@dataclass(frozen=True)
class Machine:
    """Where the autograder is unpacked and run."""

    autograder: Path
    root: Path | None  # of the file system, unless it is this machine's
    environment: dict[str, str]

    def run(self, script: str, **variables: str) -> str:
        """Runs a script and says what it took. Exits if it fails or takes too much memory."""
        command = ["bash", str(self.autograder / script)]
        if self.root:
            # The mount and every process end with these namespaces.
            command = ["unshare", "--mount", "--pid", "--kill-child", f"--root={self.root}"]
            command += ["--mount-proc", "--wd=/autograder", "bash", f"/autograder/{script}"]
        started, peak = time.monotonic(), 0
        with subprocess.Popen(command, env=self.environment | variables) as process:
            while process.poll() is None:
                peak = max(peak, resident_bytes(process.pid) >> 20)
                time.sleep(0.01)
        if process.returncode or peak > MOST_MB:
            sys.exit(f"{script} ended with status {process.returncode}, and took {peak} MB.")
        return f"{time.monotonic() - started:.0f} s, {peak} MB"


def resident_bytes(pid: int) -> int:
    """The memory of a process and all below it. Shared pages count in each."""
    size = 0
    with contextlib.suppress(OSError):  # it has just ended
        size = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            size += sum(resident_bytes(int(child)) for child in children.read_text().split())
    return size


def light_machine(folder: Path) -> Machine:
    """A folder on this machine, with this Python."""
    settings = {"AUTOGRADER_ROOT": str(folder / "autograder"), "AUTOGRADER_PYTHON": sys.executable}
    return Machine(folder / "autograder", None, {**os.environ, **settings})


def clean_machine(folder: Path, arguments: argparse.Namespace) -> Machine:
    """A new Debian root file system in the folder."""
    root = folder / "root"
    if arguments.base:
        subprocess.run(["cp", "--archive", arguments.base, root], check=True)
    else:
        debootstrap = ["debootstrap", "--variant=minbase", "--include=python3,ca-certificates"]
        subprocess.run([*debootstrap, arguments.release, root], check=True)
    for path in arguments.copy:
        inside = root / path.absolute().relative_to("/")
        inside.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, inside)
    environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root"}
    environment |= {name: os.environ[name] for name in arguments.env}
    return Machine(root / "autograder", root, environment)


def grader(*arguments: object) -> None:
    """Runs the command, which must succeed."""
    command = [sys.executable, "-m", "grader", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def scores(path: Path) -> tuple[float, dict[str, float]]:
    """The total and each test's score in a results.json, which must be valid."""
    results = json.loads(path.read_bytes())
    jsonschema.validate(results, SCHEMA)
    return results["score"], {test["name"]: test["score"] for test in results["tests"]}


def compare(machine: Machine, folder: Path, assignment: str, submissions: list[Path]) -> bool:
    """Whether the zip on that machine scores each submission as `grader grade` does here."""
    grader("gradescope", assignment, "-o", folder / "autograder.zip")
    zipfile.ZipFile(folder / "autograder.zip").extractall(machine.autograder / "source")
    shutil.copy(machine.autograder / "source/run_autograder", machine.autograder)
    print(f"setup.sh: {machine.run('source/setup.sh')}", flush=True)
    metadata = {"created_at": "2030-01-01T12:00:00.000000-08:00", "previous_submissions": []}
    (machine.autograder / "submission_metadata.json").write_text(json.dumps(metadata))
    (folder / "empty").mkdir()
    agreed = True
    for submission in [*submissions, folder / "empty"]:
        grader("grade", assignment, submission, "--no-shrink", "-o", folder / "here.json")
        here = scores(folder / "here.json")
        shutil.rmtree(machine.autograder / "submission", ignore_errors=True)
        shutil.copytree(submission, machine.autograder / "submission")
        # Gradescope's kernel may lack Landlock.
        for sandbox in ("", "chroot") if os.geteuid() == 0 else ("",):
            shutil.rmtree(machine.autograder / "results", ignore_errors=True)
            took = machine.run("run_autograder", GRADER_SANDBOX=sandbox)
            there = scores(machine.autograder / "results/results.json")
            verdict = "agrees" if there == here else f"DIFFERS: {there} against {here}"
            label = f"{submission.name} ({sandbox or 'any sandbox'})"
            print(f"{label}: {there[0]:g} points, {took}, {verdict}", flush=True)
            agreed &= there == here
    return agreed


def main() -> int:
    """Runs the comparison, and returns the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("assignment", nargs="?", default="mazes")
    add("submissions", nargs="*", type=Path, help="folders; an empty one is always tried too")
    add("--light", action="store_true")
    add("--release", default="bookworm", help="for debootstrap")
    add("--base", type=Path, help="copy this root file system instead of running debootstrap")
    add("--copy", action="append", default=[], type=Path, help="a file that the network needs")
    add("--env", action="append", default=[], help="a variable that the network needs")
    arguments = parser.parse_args()
    usual = MAZES if arguments.assignment == "mazes" else [f"reference/{arguments.assignment}"]
    with tempfile.TemporaryDirectory(prefix="try-gradescope-") as name:
        folder = Path(name)
        machine = light_machine(folder) if arguments.light else clean_machine(folder, arguments)
        submissions = arguments.submissions or list(map(Path, usual))
        return 0 if compare(machine, folder, arguments.assignment, submissions) else 1


if __name__ == "__main__":
    sys.exit(main())
