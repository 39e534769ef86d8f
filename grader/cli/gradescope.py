"""`grader gradescope`: writes the autograder's zip."""

from __future__ import annotations

import argparse
from pathlib import Path

from grader.cli import options
from grader.model.errors import Mistake
from grader.model.results import points_text, total
from grader.staff.build import built
from grader.staff.package.autograder import autograder_zip, deadline, python_version
from grader.staff.package.template_files import template
from grader.staff.spec.course import Assignment

_DEFAULT_MINUTES, _MOST_MINUTES = 10, 40
_DEFAULT_MB, _GRADER_MB = 768, 256


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument(
        "assignment",
        metavar="ASSIGNMENT",
        nargs="?",
        help="The assignment's name under ./assignments, or the path of its folder.",
    )
    what.add_argument(
        "--dockerfile",
        action="store_true",
        help="Print a Dockerfile that builds an image from an autograder's zip.",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        help="The zip to write. The default is autograder.zip.",
    )


def run(arguments: argparse.Namespace) -> int:
    """Writes the zip or the Dockerfile, and says what to set on Gradescope."""
    if arguments.dockerfile:
        if arguments.output:
            options.write_output(arguments.output, template("Dockerfile").encode())
        else:
            print(template("Dockerfile"), end="")
        return 0
    suite = built(Assignment.find(arguments.assignment), runs_here=False)
    settings = suite.settings
    minutes = deadline(settings) // 60 + 1
    if minutes > _MOST_MINUTES:
        raise Mistake(
            f"Grading may take {minutes} minutes, and Gradescope allows {_MOST_MINUTES}.",
            "Lower `limits.total_seconds`.",
        )
    output = arguments.output or Path("autograder.zip")
    options.write_output(output, autograder_zip(suite))
    unscored = [
        test
        for check in suite.checks
        for test in check.unscored_outcomes(suite.prepared[check.name])
    ]
    print(f"Wrote {output}, for Python {python_version(settings)}. It holds the reference.")
    points = points_text(total(outcome.max_score for outcome in unscored))
    print(f"On Gradescope, set the autograder's points to {points}.")
    if minutes > _DEFAULT_MINUTES:
        print(f"Raise its time-out to {minutes} minutes or more.")
    megabytes = settings.limits.memory_mb + _GRADER_MB
    if megabytes > _DEFAULT_MB:
        print(f"Raise its memory to {megabytes} MB or more.")
    return 0
