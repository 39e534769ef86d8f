"""Grades Refactory's submissions, and exits 1 unless exactly the right ones get full marks."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from common import (
    GRADER,
    QUESTIONS,
    print_table,
    programs,
    refactory_parser,
    scratch_course,
    timed,
    write_class,
)


def has_full_marks(path: Path) -> bool:
    return all(
        test["score"] == test["max_score"] for test in json.loads(path.read_bytes())["tests"]
    )


def report(arguments: argparse.Namespace, course: Path) -> int:
    """Grades each question with the course's assignment, and prints who got the right verdict."""
    counts: dict[str, list[tuple[int, int]]] = {}
    misses = []
    for name in arguments.only or QUESTIONS:
        members = programs(arguments.data, arguments.course, name)[:: arguments.every]
        source, out = write_class(course / f"{name}-class", members), course / f"{name}-out"
        timed([*GRADER, "batch", name, source, "-o", out], course)
        wrong = [program for program in members if program.label == "wrong"]
        right = [program for program in members if program.label == "right"]
        missed = {
            program
            for program in wrong + right
            if has_full_marks(out / f"results/{program.name}.json") != (program.label == "right")
        }
        unnoticed = [program for program in wrong if program.passed_course_tests]
        counts[name] = [(len(set(s) - missed), len(s)) for s in (wrong, unnoticed, right)]
        misses += missed
    counts["All"] = [
        (sum(met for met, _ in column), sum(size for _, size in column))
        for column in zip(*counts.values(), strict=True)
    ]
    print_table(
        (
            "Assignment",
            "Wrong, and lost points",
            "Of the wrong that the course's tests passed",
            "Right, with full marks",
        ),
        *((name, *(f"{met:,} of {size:,}" for met, size in row)) for name, row in counts.items()),
    )
    for program in sorted(misses, key=lambda program: program.name):
        print(f"MISSED: {program.name} is labelled {program.label}.")
    return bool(misses)


def main() -> int:
    parser = refactory_parser(__doc__)
    parser.add_argument("--only", choices=QUESTIONS, action="append", help="default: all")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth")
    arguments = parser.parse_args()
    with scratch_course(arguments.course) as course:
        return report(arguments, course)


if __name__ == "__main__":
    sys.exit(main())
