"""What the benchmarks share: the Refactory data, a scratch course, and timing the real command."""

from __future__ import annotations

import argparse
import contextlib
import csv
import ctypes
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

QUESTIONS = {"search": 1, "birthdays": 2, "remove_extras": 3}
GRADER = [sys.executable, "-m", "grader"]
_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Program:
    name: str
    source: bytes
    label: str  # right, wrong or unclear
    passed_course_tests: bool
    hangs: bool


class Cost(NamedTuple):
    """Seconds by the clock, and CPU seconds of all processes."""

    clock: float
    cpu: float


def refactory_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="Refactory's unpacked data, with question_1/")
    parser.add_argument("course", type=Path, help="a course with its specs, and labels/")
    return parser


def programs(data: Path, course: Path, assignment: str) -> list[Program]:
    question = f"question_{QUESTIONS[assignment]}"
    code = data / question / "code"
    prelude = (code / "global.py").read_bytes() + b"\n" if (code / "global.py").exists() else b""
    with open(course / "labels" / f"{question}.tsv", encoding="utf-8") as file:
        return [
            Program(
                row["submission"],
                prelude + (code / row["course"] / f"{row['submission']}.py").read_bytes(),
                row["label"],
                row["course"] == "correct",
                row["hangs"] == "yes",
            )
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]


def course_cases(question: Path) -> list[tuple[str, str]]:
    """The source of each call that the course tested for a question, and of its expected value."""
    inputs, outputs = (
        [path.read_text("utf-8").strip() for path in sorted(question.glob(f"ans/{kind}_*"))]
        for kind in ("input", "output")
    )
    return list(zip(inputs, outputs, strict=True))


def cases_as_tests(question: Path) -> str:
    """The source of a pytest function for each of the course's cases."""
    return "".join(
        f"\n\ndef test_{number}():\n    assert {call} == {expected}\n"
        for number, (call, expected) in enumerate(course_cases(question))
    )


@contextlib.contextmanager
def scratch_course(course: Path) -> Iterator[Path]:
    """A writable copy, with an empty cache beside it."""
    # Without bytecode every start compiles anew, and under CI Hypothesis has other settings.
    for name in ("PYTHONDONTWRITEBYTECODE", "CI"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="grader-benchmark-") as folder:
        for part in ("assignments", "reference"):
            for path in (course / part).rglob("*"):
                if path.is_file():
                    copy = Path(folder, path.relative_to(course))
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
        os.environ["GRADER_CACHE"] = f"{folder}/cache"
        yield Path(folder)


def write_class(folder: Path, members: list[Program], suffix: str = ".py") -> Path:
    folder.mkdir()
    for program in members:
        (folder / f"{program.name}{suffix}").write_bytes(program.source)
    return folder


def timed(command: list[str | Path], cwd: Path) -> tuple[float, str]:
    """Seconds by the clock, and what it printed."""
    start = time.perf_counter()
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return seconds, done.stdout


def cpu_of_descendants() -> float:
    """The CPU seconds of all processes that this one started, once they have ended. Linux only."""
    # So that a process whose parent was killed comes to us, and not to init.
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "prctl failed")
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(action: Callable[..., object], *arguments: object) -> Cost:
    """What it costs to call a function whose work is done by other processes."""
    cpu, start = cpu_of_descendants(), time.perf_counter()
    action(*arguments)
    return Cost(time.perf_counter() - start, cpu_of_descendants() - cpu)


def median_cost(costs: list[Cost]) -> Cost:
    """The median of each figure."""
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def print_table(*rows: tuple[object, ...]) -> None:
    """As Markdown. The first row is the header."""
    header, *body = rows
    for row in (header, ("---",) * len(header), *body):
        print(f"| {' | '.join(f'{c:,}' if type(c) is int else str(c) for c in row)} |")
    print(flush=True)


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"
