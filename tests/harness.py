"""Drives the real command in a course folder that a test has made."""

import itertools
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import jsonschema

REPOSITORY = Path(__file__).parent.parent
_SCHEMA = jsonschema.Draft202012Validator(
    json.loads((REPOSITORY / "tests/data/gradescope_results.schema.json").read_text())
)


def grader(*arguments, cwd=REPOSITORY, env=None, status=0, **options):
    """Runs the command, and asserts its exit status unless that is None."""
    done = subprocess.run(
        [sys.executable, "-m", "grader", *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        **options,
    )
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def write(folder, files):
    """Text is dedented; bytes are written as they are."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
    return Path(folder)


class Results(dict):
    """A results.json, validated against Gradescope's format."""

    def __init__(self, path):
        def refuse(constant):
            raise AssertionError(f"{constant} is not JSON")

        super().__init__(json.loads(Path(path).read_text("utf-8"), parse_constant=refuse))
        _SCHEMA.validate(dict(self))
        self.sandbox = self.get("extra_data", {}).pop("sandbox", None)  # the rest is alike in each
        self.score = self["score"]
        self.tests = {test["name"]: test for test in self["tests"]}
        self.failed = [name for name, test in self.tests.items() if test["status"] == "failed"]

    def output(self, name):
        return self.tests[name]["output"]


class Course:
    """A course with one assignment, `task`. A submission is files by name, or task.py's text."""

    def __init__(self, folder, spec, reference, staff=None):
        self.folder = Path(folder)
        self._numbers = itertools.count()
        write(self.folder / "assignments/task", {"assignment.yaml": spec, **(staff or {})})
        write(self.folder / "reference/task", _as_files(reference))

    @classmethod
    def existing(cls, folder):
        """The course whose assignment `task` is already in the folder."""
        course = cls.__new__(cls)
        course.folder, course._numbers = Path(folder), itertools.count()
        return course

    def run(self, *arguments, **options):
        return grader(*arguments, cwd=self.folder, **options)

    def submission(self, files):
        folder = self.folder / f"submission{next(self._numbers)}"
        folder.mkdir()
        return write(folder, _as_files(files))

    def grade(self, submission, *flags, **options):
        path = submission if isinstance(submission, Path) else self.submission(submission)
        output = self.folder / f"results{next(self._numbers)}.json"
        done = self.run("grade", "task", path, "-o", output, *flags, **options)
        results = Results(output)
        results.printed = done.stdout
        return results

    def batch(self, submissions, *flags, **options):
        """Grades many in one run, which is much quicker than `grade` for each."""
        number = next(self._numbers)
        for name, files in submissions.items():
            write(self.folder / f"class{number}" / name, _as_files(files))
        self.run("batch", "task", f"class{number}", "-o", f"out{number}", *flags, **options)
        results = self.folder / f"out{number}/results"
        return {name: Results(results / f"{name}.json") for name in submissions}

    def refusal(self):
        """What building says of a faulty assignment."""
        done = self.run("grade", "task", "reference/task", status=2)
        assert "Traceback (most recent call last)" not in done.stderr
        return done.stderr


def _as_files(files):
    return files if isinstance(files, dict) else {"task.py": files}
