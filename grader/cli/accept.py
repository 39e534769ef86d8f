"""`grader accept`: takes a submission as a further right solution."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path

from grader.cli import options
from grader.model.files import write_folder
from grader.staff.accepting import propose
from grader.staff.spec.course import Assignment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_assignment(parser)
    parser.add_argument(
        "submission",
        metavar="SUBMISSION",
        type=options.existing_path,
        help="The submission to accept, as a file, a folder or a zip.",
    )
    parser.add_argument(
        "--yes", action="store_true", help="Accept the submission without asking for confirmation."
    )
    options.add_unconfined(parser)


def run(arguments: argparse.Namespace) -> int:
    """Shows what would change, and stores the copy if staff agree. The status is 1 if not."""
    assignment = Assignment.find(arguments.assignment)
    proposal = propose(assignment, Path(arguments.submission), unconfined=arguments.unconfined)
    print(proposal.differences)
    answer = "yes" if arguments.yes else ""
    with contextlib.suppress(EOFError):
        answer = answer or input("Is this answer right too? [y/N] ")
    if answer.strip().lower() not in ("y", "yes"):
        print("\nNothing was changed. To accept the answer without being asked, add --yes.")
        return 1
    write_folder(proposal.folder, proposal.files)
    print(f"Accepted. To undo this, delete {proposal.folder}.")
    print("Grade the class again, and make the kit and the zip anew.")
    return 0
