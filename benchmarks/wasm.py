"""Grades the course's solutions and Refactory's `search` under Landlock and in the wasm sandbox.

It prints the time of each, and exits 1 unless every check of every submission scores the same.
It uses the usual cache, and needs Linux.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from common import GRADER, cpu_of_descendants, print_table, programs, refactory_parser, write_class

from grader.model.files import write_tree
from grader.model.records import Files
from grader.staff.build import built
from grader.staff.spec.course import Assignment
from grader.staff.verify.expectations import Expectations
from grader.staff.verify.solutions import right_solutions

REPOSITORY = Path(__file__).resolve().parent.parent
METHODS = ("landlock", "wasm")


class Run(NamedTuple):
    """One batch."""

    scores: dict[str, list[tuple[str, float]]]
    cpu_seconds: float
    seconds: float


def write_solutions(name: str, folder: Path) -> Path:
    """Writes an assignment's reference, starter, samples, and right and known-wrong solutions."""
    assignment = Assignment.find(str(REPOSITORY / "assignments" / name))
    suite = built(assignment)
    solutions: dict[str, Files] = {"reference": suite.reference, "starter": suite.starter}
    for label, files in right_solutions(suite.staff, suite.reference).items():
        solutions[f"right-{label}"] = files
    for number, (_, files) in enumerate(Expectations(assignment, suite).wrong):
        solutions[f"wrong-{number}"] = files
    for label, files in solutions.items():
        write_tree(folder / label, files)
    for sample in REPOSITORY.glob(f"samples/{name}/*/"):
        if sample.is_dir():
            shutil.copytree(sample, folder / f"sample-{sample.name}")
    return folder


def batch(assignment: Path, source: Path, method: str) -> Run:
    """Grades a class. A fault shows in the scores, as a test named Fault."""
    out = source.with_name(f"{source.name}-{method}")
    cpu, start = cpu_of_descendants(), time.perf_counter()
    done = subprocess.run(
        [*GRADER, "batch", assignment, source, "-o", out],
        env={**os.environ, "GRADER_SANDBOX": method},
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - start
    if done.returncode not in (0, 3):
        sys.exit(done.stdout + done.stderr)
    scores = {
        path.stem: [
            (test["name"], test["score"]) for test in json.loads(path.read_bytes())["tests"]
        ]
        for path in out.glob("results/*.json")
    }
    return Run(scores, cpu_of_descendants() - cpu, seconds)


def compare(assignment: Path, source: Path) -> tuple[tuple[object, ...], bool]:
    """A row of the table, and whether all scores agree."""
    native, wasm = (batch(assignment, source, method) for method in METHODS)
    differing = [name for name, scores in native.scores.items() if wasm.scores[name] != scores]
    for name in differing:
        changed = set(wasm.scores[name]) - set(native.scores[name])
        print(f"DIFFERS: {assignment.name}, {name}: in wasm {sorted(changed)}")
    count = len(native.scores)
    times = [f"{run.cpu_seconds:.1f} ({run.seconds:.0f})" for run in (native, wasm)]
    row = (assignment.name, f"{count - len(differing):,} of {count:,}", *times)
    print(*row, file=sys.stderr, flush=True)
    return row, not differing


def main() -> int:
    names = sorted(path.parent.name for path in REPOSITORY.glob("assignments/*/assignment.yaml"))
    parser = refactory_parser(__doc__)
    parser.add_argument("--only", choices=[*names, "search"], action="append", help="default: all")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the results here")
    arguments = parser.parse_args()
    compared = []
    with contextlib.ExitStack() as cleanup:
        folder = arguments.keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        for name in arguments.only or [*names, "search"]:
            if name == "search":
                course = shutil.copytree(arguments.course, folder / "course")
                source = write_class(folder / name, programs(arguments.data, course, name))
                built(Assignment.find(str(course / "assignments" / name)))
            else:
                course, source = REPOSITORY, write_solutions(name, folder / name)
            compared.append(compare(course / "assignments" / name, source))
    header = ("Assignment", "Same scores", "Landlock, CPU s (clock)", "wasm, CPU s (clock)")
    print_table(header, *(row for row, _ in compared))
    return 0 if all(agrees for _, agrees in compared) else 1


if __name__ == "__main__":
    sys.exit(main())
