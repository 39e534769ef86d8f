"""`grader rehearse`: runs the autograder's zip on this machine."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from grader.cli import options
from grader.runtime.submission import is_reference, read_submission
from grader.staff.build import load_suite
from grader.staff.build.sandboxes import grading_method
from grader.staff.package.autograder import autograder_zip
from grader.staff.package.rehearsal import made_up_metadata, rehearse, student_views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_submission(parser)
    when = parser.add_mutually_exclusive_group()
    when.add_argument(
        "--late",
        metavar="HOURS",
        type=_hours,
        default=0,
        help="Pretend that the work was handed in this many hours after the due date.",
    )
    when.add_argument(
        "--metadata",
        metavar="FILE",
        type=options.existing_path,
        help="Use this submission_metadata.json from Gradescope, for example to try the limit on "
        "submissions.",
    )
    options.add_unconfined(parser)


def run(arguments: argparse.Namespace) -> int:
    """Prints what a student sees at each stage. The status is 3 if grading broke."""
    suite = load_suite(arguments.assignment)
    given = Path(arguments.assignment)
    is_zip = given.suffix.lower() == ".zip" and given.is_file()
    autograder = given.read_bytes() if is_zip else autograder_zip(suite)
    is_own = is_reference(read_submission(arguments.submission, suite), suite)
    unconfined = grading_method(suite, trusted=arguments.unconfined or is_own) == "none"
    metadata = (
        arguments.metadata.read_bytes() if arguments.metadata else made_up_metadata(arguments.late)
    )
    written = rehearse(autograder, arguments.submission, metadata, unconfined)
    if arguments.output:
        options.write_output(arguments.output, written)
    results = json.loads(written)
    print(f"\n{student_views(results)}")
    return 3 if results["extra_data"].get("fault") else 0


def _hours(text: str) -> float:
    try:
        hours = float(text)
        if abs(hours) < 1e6:
            return hours
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text} is not a number of hours")
