"""Runs a kit as a student does, and an autograder zip as Gradescope does."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from harness import REPOSITORY, Course, Results, write

EVERY_KIND = REPOSITORY / "tests/data/every_kind"
REFERENCE = {path.name: path.read_bytes() for path in EVERY_KIND.glob("reference/task/*.py")}
WRONG = REFERENCE | {
    "task.py": REFERENCE["task.py"]
    .replace(b"2 * n", b"eval('n + 2')")
    .replace(b"a * b", b"a + b")
    .replace(b"n % 2", b"False")
    .replace(b"+= n", b"= n")
    .replace(b"secret", b"own")
}


def copy_every_kind(parent):
    folder = shutil.copytree(EVERY_KIND, parent / "course")
    return Course(folder, (folder / "assignments/task/assignment.yaml").read_bytes(), {})


def script(path, text):
    write(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)
    return path


def check(kit, *arguments, python=(sys.executable,), env=None, status=None):
    done = subprocess.run(
        [*python, str(kit / "check.pyz"), *arguments],
        cwd=kit.parent,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert status in (None, done.returncode) and "Traceback (most" not in done.stderr, done
    return done.stdout + done.stderr


def bare_python(folder):
    """Its `-S` takes away the installed packages too."""
    python, bare = shlex.quote(sys.executable), Path(__file__).with_name("bare_python.py")
    start = f'exec {python} $flags -X utf8 {shlex.quote(str(bare))} "$0" "$@"'
    return script(folder / "python", f'case $1 in -I) flags="-I -S";; -S) flags=-S;; esac\n{start}')


def assert_same_verdicts(printed, results):
    """`printed` is what `check.pyz --all` gave. Returns the names of the tests in it."""
    shown = []
    for name, test in results.tests.items():
        headline = f"{test['score']:g}/{test['max_score']:g}  {name}\n"
        if f"  {name}\n" in printed:
            assert test["visibility"] == "visible"
            words = "".join(f"    {line}" for line in steady(test)["output"].splitlines(True))
            assert _unspaced(headline + words) in _unspaced(printed)
            shown.append(name)
    return shown


def steady(test):
    """Which line of an endless loop was running when it was stopped is a matter of chance."""
    output = re.sub(r"(?s)(of CPU time.*?\nWhere:).*", r"\1", test["output"])
    return test | {"output": output}


def _unspaced(text):
    return "\n".join(line.rstrip() for line in text.splitlines())


class Container:
    """An unpacked zip. The Python of the tests stands where `setup.sh` would put one."""

    def __init__(self, archive, root):
        self.root = root
        zipfile.ZipFile(archive).extractall(root / "source")
        script(root / "python/bin/python", f'exec {shlex.quote(sys.executable)} "$@"')

    def run(self, submission, metadata=None, env=None):
        for folder in ("submission", "results"):
            shutil.rmtree(self.root / folder, ignore_errors=True)
        if submission is not None:
            write(self.root / "submission", submission).mkdir(exist_ok=True)
        path = self.root / "submission_metadata.json"
        path.unlink(missing_ok=True)
        if metadata is not None:
            path.write_text(metadata if isinstance(metadata, str) else json.dumps(metadata))
        subprocess.run(
            ["bash", self.root / "source/run_autograder"],
            env={**os.environ, "AUTOGRADER_ROOT": str(self.root), **(env or {})},
            check=True,
            timeout=600,
        )
        return Results(self.root / "results/results.json")
