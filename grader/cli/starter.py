"""`grader starter`: writes starters from the references."""

from __future__ import annotations

import argparse

from grader.cli import options
from grader.staff.build import built
from grader.staff.build.starter.stored import set_aside, stray_code, write_starter
from grader.staff.package.kit import Kit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_assignments(parser)
    parser.add_argument(
        "--replace",
        action="store_true",
        help="Also replace starter files that the grader has no record of writing. A copy of each"
        " is kept.",
    )


def run(arguments: argparse.Namespace) -> int:
    """Writes the starter of each chosen assignment, unless it is the staff's own."""
    for assignment in options.chosen_assignments(arguments):
        suite = built(assignment)
        Kit.of(assignment, suite)  # refuses a starter that holds an answer
        folder = assignment.starter_folder
        if suite.settings.starter == "own":
            print(f"Left {folder} alone, since the spec says `starter: own`.")
            continue
        if arguments.replace and (copies := set_aside(assignment, suite)):
            print(f"Set aside in {folder}: {', '.join(copies)}")
        files = write_starter(assignment, suite)
        print(f"Wrote {folder}: {', '.join(files)}")
        if stale := stray_code(assignment, suite):
            print(f"  Not part of the starter, and left alone: {', '.join(stale)}")
    return 0
