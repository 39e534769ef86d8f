"""Drafts an assignment from each exercise of Exercism's Python track, and grades its example.

Each draft gets only the example solution and the test files. Exits 1 unless every one builds and
gives the example full marks.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import GRADER, print_table
from refactory import has_full_marks


def write_source(exercise: Path, folder: Path) -> Path:
    """The example under the name that students hand in, beside the tests and what they use."""
    files = json.loads((exercise / ".meta/config.json").read_bytes())["files"]
    folder.mkdir(parents=True)
    for path in exercise.iterdir():
        if path.is_file():
            shutil.copy(path, folder)
    (example,) = files.get("example") or files["exemplar"]
    shutil.copy(exercise / example, folder / files["solution"][0])
    return folder


def outcome(exercise: Path, course: Path) -> str:
    """How one exercise fared."""
    name = exercise.name
    source = write_source(exercise, course / "sources" / name)
    results = course / f"{name}.json"
    for command in (["new", name, "--from", source], ["grade", name, source, "-o", results]):
        done = subprocess.run([*GRADER, *command], cwd=course, capture_output=True, text=True)
        if done.returncode:
            print(f"{name}: {done.stderr.strip()[-600:]}", file=sys.stderr)
            return "Not built"
    if not has_full_marks(results):
        print(f"{name}: the example loses points", file=sys.stderr)
        return "The example loses points"
    spec = (course / "assignments" / name / "assignment.yaml").read_text("utf-8")
    return "With a generated check" if "    given:" in spec else "With the tests alone"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("track", type=Path, help="a clone of github.com/exercism/python")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth")
    parser.add_argument("--only", action="append", metavar="NAME")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="make the course here")
    parser.add_argument("-j", type=int, default=2)
    arguments = parser.parse_args()
    configs = sorted(arguments.track.glob("exercises/*/*/.meta/config.json"))
    exercises = [config.parent.parent for config in configs][:: arguments.every]
    exercises = [e for e in exercises if not arguments.only or e.name in arguments.only]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.j) as threads:
        course = (arguments.keep or Path(scratch)).absolute()
        found = list(threads.map(lambda exercise: outcome(exercise, course), exercises))
    print_table(("Exercises", "Count"), *((kind, found.count(kind)) for kind in sorted(set(found))))
    return not all(kind.startswith("With") for kind in found)


if __name__ == "__main__":
    sys.exit(main())
