"""Runs the docstring examples of popular libraries unconfined, under Landlock and in the chroot.

An example is all the `>>>` statements of one docstring. Groups of examples are handed in as
submissions to `grader batch`. The script lists each example that ends differently in a sandbox,
and exits 1 if there is one. It needs Linux, and root for the chroot.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import doctest
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common import GRADER, print_table

LIBRARIES = {
    "sklearn": "scikit-learn",
    "scipy": "scipy",
    "pandas": "pandas",
    "statsmodels": "statsmodels",
    "seaborn": "seaborn",
    "sympy": "sympy",
    "networkx": "networkx",
    "PIL": "pillow",
    "joblib": "joblib",
    "everyday": "numpy",  # the benchmark's own examples, which use several of the libraries
}
METHODS = ("none", "landlock", "chroot")
RUNNER = Path(__file__).parent / "work" / "docstring_runner.py"
EVERYDAY = RUNNER.with_name("everyday_examples.txt")
GROUP_SIZE = 25
DOWNLOADS = re.compile(
    r"fetch_|load_dataset|get_dataset_names|get_rdataset|webuse|download|urlopen|\w://"
    r"|scipy\.datasets|scipy import .*datasets"
)
# These would run a whole test suite, or reach the desktop of whoever runs the benchmark.
NOT_FOR_A_BENCHMARK = re.compile(r"\b(doc)?test\(|clipboard|preview\(")
SPEC = """
title: Docstring examples
submit: [examples.py]
packages: [{package}]
limits: {{import_seconds: 60, total_seconds: 1800, memory_mb: 2048}}
checks:
  - {{name: examples, points: 1, timeout: {timeout}, call: run()}}
"""
PASSED, TOO_SLOW = "ok", "slow"


class Example(NamedTuple):
    """One docstring. Each statement comes with the output that the docstring shows for it."""

    name: str
    module: str
    statements: list[tuple[str, str]]


def examples_of(library: str) -> Iterator[Example]:
    """Finds the examples in a library's Python files, without importing it."""
    if library == "everyday":
        for number, text in enumerate(EVERYDAY.read_text().split("\n\n")[1:], 1):
            yield Example(f"everyday:{number}", "builtins", statements_in(text))
        return
    root = Path(importlib.util.find_spec(library).origin).parent
    for path in sorted(root.rglob("*.py")):
        parts = path.relative_to(root.parent).with_suffix("").parts
        source = path.read_bytes()
        if b">>>" not in source or {"tests", "testing", "conftest"}.intersection(parts):
            continue
        module = ".".join(parts).removesuffix(".__init__")
        # Any string counts, since many docstrings are put together from templates.
        for node in ast.walk(ast.parse(source)):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            if is_text and (statements := statements_in(node.value)):
                yield Example(f"{module}:{node.lineno}", module, statements)


def statements_in(text: str) -> list[tuple[str, str]]:
    """The statements of a docstring, less those that its authors marked to be skipped."""
    try:
        found = doctest.DocTestParser().get_examples(text) if ">>>" in text else []
    except ValueError:  # not laid out as doctest asks
        return []
    return [(each.source, each.want) for each in found if not each.options.get(doctest.SKIP)]


def is_runnable(example: Example) -> bool:
    code = "".join(source for source, _ in example.statements)
    return not (DOWNLOADS.search(code) or NOT_FOR_A_BENCHMARK.search(code))


def write_course(folder: Path, library: str, groups: list[list[Example]], seconds: float) -> None:
    spec = SPEC.format(package=LIBRARIES[library], timeout=seconds * GROUP_SIZE + 30)
    imported = "numpy" if library == "everyday" else library  # so that it is preloaded
    files = {
        "assignments/examples/assignment.yaml": spec,
        "reference/examples/examples.py": f"import {imported}\ndef run():\n    return None\n",
    }
    for number, group in enumerate(groups):
        data = [(example.module, example.statements) for example in group]
        settings = f"EXAMPLES = {data!r}\nSECONDS = {seconds}\n"
        files[f"class/group{number}/examples.py"] = RUNNER.read_text() + settings
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def endings(folder: Path, groups: list[list[Example]], method: str) -> list[str]:
    """Grades the groups, and says how each example ended."""
    done = subprocess.run(
        [*GRADER, "batch", "examples", "class", "-o", method, "--unconfined"],
        cwd=folder,
        env={**os.environ, "GRADER_SANDBOX": method},
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, 3):
        sys.exit(done.stdout + done.stderr)
    found = []
    for number, group in enumerate(groups):
        results = json.loads((folder / method / f"results/group{number}.json").read_bytes())
        if results["extra_data"].get("sandbox", method) != method:
            sys.exit(f"The sandbox {method} can't be used here.")
        output = results["tests"][0]["output"]
        report = re.search(r"Endings: <(.*)>", output)
        found += report[1].split("|") if report else [f"no report: {output[:200]!r}"] * len(group)
    return found


def compare(folder: Path, library: str, every: int, seconds: float) -> tuple[object, ...]:
    """Prints a library's differences, and returns its row of the table."""
    found = list(examples_of(library))
    runnable = list(filter(is_runnable, found))
    chosen = runnable[::every]
    groups = [chosen[start : start + GROUP_SIZE] for start in range(0, len(chosen), GROUP_SIZE)]
    write_course(folder, library, groups, seconds)
    unconfined, *confined = (endings(folder, groups, each) if groups else [] for each in METHODS)
    counts = []
    for method, in_sandbox in zip(METHODS[1:], confined, strict=True):
        differing = [
            f"DIFFERS: {example.name}: unconfined {usual}; {method} {ending}"
            for example, usual, ending in zip(chosen, unconfined, in_sandbox, strict=True)
            if usual not in (ending, TOO_SLOW) or usual.startswith("no report")
        ]
        sys.stdout.writelines(f"{line}\n" for line in differing)
        counts.append(len(differing))
    sizes = (len(found), len(found) - len(runnable), len(chosen))
    row = (library, *sizes, unconfined.count(PASSED), unconfined.count(TOO_SLOW), *counts)
    print(*row, file=sys.stderr, flush=True)
    return row


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=LIBRARIES, action="append", help="default: all")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth example")
    parser.add_argument("--seconds", type=float, default=3, help="CPU time for each example")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the results here")
    arguments = parser.parse_args()
    with contextlib.ExitStack() as cleanup:
        folder = arguments.keep or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        rows = [
            compare(folder / library, library, arguments.every, arguments.seconds)
            for library in arguments.only or LIBRARIES
        ]
    header = ("Library", "Examples", "Skipped", "Run", "Clean unconfined", "Too slow unconfined")
    print_table((*header, "Differ under Landlock", "Differ in the chroot"), *rows)
    return 1 if any(any(row[-2:]) for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
