"""Grades the same submissions with this checkout and an earlier commit, and prints what differs.

It compares the exit status of `grader batch`, the score of each check, and `cases.lock`.
The exit status is 1 if anything differs.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import GRADER

REPOSITORY = Path(__file__).resolve().parent.parent
_SUBMISSIONS = ("submission[0-9]*", "class[0-9]*/*", "right/*", "wrong/*")

# The earlier commit runs this, so a change to the checkout's mutants leaves the class as it is.
_WRITE_SOLUTIONS = """
import re, sys
from pathlib import Path
from grader.model.edits import right_solutions
from grader.staff.build import load_suite
from grader.staff.spec.course import Assignment
from grader.staff.verify.expectations import Expectations
from grader.staff.verify.mutation.mutants import mutants

name, folder, every = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
suite = load_suite(name)
solutions = {"reference": suite.reference, "starter": suite.starter}
for title, files in right_solutions(suite.staff, suite.reference).items():
    solutions[f"right {title}"] = files
for wrong, files in Expectations(Assignment.find(name), suite).wrong:
    solutions[f"wrong {wrong.name}"] = files
for number, mutant in enumerate(mutants(suite), 1):
    if every and number % every == 0:
        solutions[f"mutant {number} {mutant.name}"] = mutant.applied(suite.reference)
for title, files in solutions.items():
    for file, content in files.items():
        path = folder / re.sub(r"\\W+", "-", title, flags=re.ASCII)[:80].strip("-") / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
"""


@dataclass(frozen=True)
class Version:
    """A copy of the repository, and the folder in which its grader caches suites."""

    tree: Path
    cache: Path

    def run(self, command: list[str], course: Path) -> subprocess.CompletedProcess[str]:
        environment = os.environ | {"PYTHONPATH": str(self.tree), "GRADER_CACHE": str(self.cache)}
        return subprocess.run(
            command,
            cwd=course,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )


@dataclass(frozen=True)
class Task:
    """One assignment, and the submissions to grade with it."""

    label: str
    assignment: str
    submissions: dict[str, Path]
    course: Path | None = None
    """None for an assignment of the repository, of which each version has its own copy."""


def main() -> int:
    arguments = _arguments()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Without bytecode every start compiles anew.
    earlier = _unpacked(arguments.commit, arguments.cache.resolve())
    tasks = _tasks_in(arguments.courses) if arguments.courses else _own_tasks(earlier, arguments)
    assignments = submissions = differences = 0
    with tempfile.TemporaryDirectory(prefix="grader-compare-") as cache:
        checkout = Version(arguments.checkout.resolve(), Path(cache))
        for task in tasks:
            if not re.search(arguments.only, task.label):
                continue
            before = _cached_grades(task, earlier, arguments.jobs)
            assignments += 1
            submissions += len(before["scores"])
            if not arguments.fill:
                for line in _differences(before, _grades(task, checkout, arguments.jobs)):
                    differences += 1
                    print(f"{task.label}: {line}", flush=True)
    outcome = "are in the cache" if arguments.fill else f"gave {differences} differences"
    print(f"{assignments} assignments and {submissions} graded submissions {outcome}.")
    return int(differences > 0 or not assignments)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="the earlier commit")
    parser.add_argument("cache", type=Path, help="a folder that keeps that commit's results")
    parser.add_argument(
        "courses",
        nargs="*",
        type=Path,
        help=f"folders to search for courses, whose submissions are {', '.join(_SUBMISSIONS)}; "
        "default: the repository's assignments, with their right, wrong and mutant solutions",
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="every Nth mutant, or 0")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the matching assignments")
    parser.add_argument("--fill", action="store_true", help="only fill the cache")
    parser.add_argument("--checkout", type=Path, default=REPOSITORY, help="default: this one")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count(), help="default: all cores")
    return parser.parse_intermixed_args()


def _unpacked(commit: str, cache: Path) -> Version:
    """The commit's files, in a folder of the cache that is named after its full hash."""
    git = ["git", "-C", str(REPOSITORY)]
    full_hash = subprocess.check_output([*git, "rev-parse", f"{commit}^{{commit}}"], text=True)
    folder = cache / full_hash.strip()
    if not (folder / "tree").exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run([*git, "archive", "-o", folder / "tree.tar", commit], check=True)
        shutil.unpack_archive(folder / "tree.tar", folder / "unpacking")
        (folder / "unpacking").rename(folder / "tree")
    return Version(folder / "tree", folder / "suites")


def _own_tasks(earlier: Version, arguments: argparse.Namespace) -> Iterator[Task]:
    for spec in sorted(earlier.tree.glob("assignments/*/assignment.yaml")):
        name = spec.parent.name
        if not re.search(arguments.only, name):
            continue
        folder = earlier.tree.with_name(f"{name}-every-{arguments.every}")
        if not folder.exists():
            unfinished = tempfile.mkdtemp(dir=folder.parent)
            command = [sys.executable, "-c", _WRITE_SOLUTIONS, name, unfinished]
            done = earlier.run([*command, str(arguments.every)], earlier.tree)
            if done.returncode:
                sys.exit(f"The solutions of {name} could not be written:\n{done.stderr}")
            Path(unfinished).rename(folder)
        yield Task(name, name, {path.name: path for path in sorted(folder.iterdir())})


def _tasks_in(folders: list[Path]) -> Iterator[Task]:
    for folder in folders:
        for spec in sorted(folder.resolve().rglob("assignments/*/assignment.yaml")):
            course, name = spec.parents[2], spec.parent.name
            submissions = {
                "-".join(path.relative_to(course).parts): path
                for pattern in (f"reference/{name}", *_SUBMISSIONS)
                for path in sorted(course.glob(pattern))
            }
            label = course.relative_to(folder.resolve().parent) / name
            yield Task(label.as_posix(), name, submissions, course)


def _inputs(task: Task, version: Version) -> dict[str, bytes]:
    """The files of a scratch course that has the assignment, and the submissions under class/."""
    course = task.course or version.tree
    sources = {part: course / part for part in ("assignments", "reference")}
    sources |= {f"class/{name}": path for name, path in task.submissions.items()}
    files = {
        Path(place, path.relative_to(source)).as_posix(): path.read_bytes()
        for place, source in sources.items()
        for path in [source, *sorted(source.rglob("*"))]
        if path.is_file() and not path.is_symlink() and "__pycache__" not in path.parts
    }
    if task.course:  # Either version may have written this lock, so each draws its own.
        files.pop(f"assignments/{task.assignment}/cases.lock", None)
    return files


def _cached_grades(task: Task, version: Version, jobs: int) -> dict[str, Any]:
    """The cache goes by content, so a course that was moved or made again is still found."""
    content = repr((task.assignment, sys.version, _inputs(task, version)))
    path = version.tree.with_name("results") / hashlib.sha256(content.encode()).hexdigest()
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(_grades(task, version, jobs)), "utf-8")
    grades: dict[str, Any] = json.loads(path.read_text("utf-8"))
    return grades


def _grades(task: Task, version: Version, jobs: int) -> dict[str, Any]:
    """Runs one batch in a scratch course, and returns all that is compared."""
    with tempfile.TemporaryDirectory(prefix="grader-compare-") as folder:
        course = Path(folder)
        for name, content in _inputs(task, version).items():
            (course / name).parent.mkdir(parents=True, exist_ok=True)
            (course / name).write_bytes(content)
        options = ["-o", "out", "--layout", "plain", "--jobs", str(jobs)]
        done = version.run([*GRADER, "batch", task.assignment, "class", *options], course)
        lock = course / "assignments" / task.assignment / "cases.lock"
        return {
            "status": done.returncode,
            "error": " ".join(done.stderr.split())[-300:] if done.returncode else "",
            "lock": lock.read_text("utf-8") if lock.exists() else "",
            "scores": {path.stem: _scores(path) for path in course.glob("out/results/*.json")},
        }


def _scores(path: Path) -> dict[str, str]:
    results = json.loads(path.read_text("utf-8"))
    if results.get("extra_data", {}).get("fault"):
        return {"grading": "a fault"}
    scores = {test["name"]: f"{test['score']:g}/{test['max_score']:g}" for test in results["tests"]}
    return scores or {"total": f"{results['score']:g}"}


def _differences(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    if before["status"] != after["status"]:
        error = after["error"] or before["error"]
        yield f"exit status {before['status']} -> {after['status']}: {error}"
        if not before["scores"] or not after["scores"]:
            return
    if before["lock"] != after["lock"]:
        old, new = (
            json.loads(grades["lock"] or "{}").get("checks", {}) for grades in (before, after)
        )
        checks = [check for check in old | new if old.get(check) != new.get(check)]
        yield f"cases.lock differs in {checks or 'its text, but in no check'}"
    for submission in sorted(before["scores"] | after["scores"]):
        old, new = (grades["scores"].get(submission, {}) for grades in (before, after))
        for check in old | new:
            if old.get(check) != new.get(check):
                change = f"{old.get(check, 'absent')} -> {new.get(check, 'absent')}"
                yield f"{submission}: {check!r}: {change}"


if __name__ == "__main__":
    sys.exit(main())
