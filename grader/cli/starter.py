"""`grader starter`: writes starters from the references."""

from __future__ import annotations

import argparse

from grader.cli import options
from grader.staff.build.builder import unprepared
from grader.staff.build.starter.stored import set_aside, write_starter
from grader.staff.spec.reading import Spec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_assignments(parser)
    parser.add_argument(
        "--replace",
        action="store_true",
        help="also replace files that the grader has no record of writing, and keep a copy of each",
    )


def run(arguments: argparse.Namespace) -> int:
    """Writes the starter of each chosen assignment, unless it is the staff's own."""
    for assignment in options.chosen_assignments(arguments):
        suite = unprepared(assignment, Spec(assignment))
        folder = assignment.starter_folder
        if suite.settings.starter == "own":
            print(f"Left {folder} alone, since the spec says `starter: own`.")
            continue
        if arguments.replace and (copies := set_aside(assignment, suite)):
            print(f"Set aside in {folder}: {', '.join(copies)}")
        files = write_starter(assignment, suite)
        print(f"Wrote {folder}: {', '.join(files)}")
        present = (path.relative_to(folder).as_posix() for path in folder.rglob("*.py"))
        if stale := sorted(set(present) - files.keys()):
            print(f"  Not part of the starter, and left alone: {', '.join(stale)}")
    return 0
