"""Arguments that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from grader.model.errors import Mistake
from grader.model.files import write_whole

if TYPE_CHECKING:
    from grader.staff.spec.course import Assignment


def add_assignment(parser: argparse.ArgumentParser, *, or_zip: bool = False) -> None:
    """Adds the argument that names one assignment."""
    text = "The assignment's name under ./assignments, or the path of its folder."
    if or_zip:
        text += " The path of an autograder.zip works too."
    parser.add_argument("assignment", metavar="ASSIGNMENT", help=text)


def add_submission(parser: argparse.ArgumentParser) -> None:
    """Adds the arguments of a command that grades one submission."""
    add_assignment(parser, or_zip=True)
    parser.add_argument(
        "submission",
        metavar="SUBMISSION",
        type=existing_path,
        help="One student's work, as a file, a folder or a zip.",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=Path,
        help="Also write the result to this file, in Gradescope's JSON format.",
    )


def write_output(path: Path, data: bytes) -> None:
    """Writes the file that `-o` names, and makes its folder if need be."""
    if path.is_dir():
        raise Mistake(f"{path} is a folder.", "Give a file's name after -o.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, data)


def add_assignments(parser: argparse.ArgumentParser) -> None:
    """Adds the argument that names any number of assignments."""
    parser.add_argument(
        "assignments",
        metavar="ASSIGNMENT",
        nargs="*",
        help="The assignments' names under ./assignments, or the paths of their folders. The "
        "default is every assignment of the course.",
    )


def chosen_assignments(arguments: argparse.Namespace) -> list[Assignment]:
    """The assignments that were named, or else all of the course."""
    from grader.staff.spec.course import Assignment, assignment_names

    names = arguments.assignments or assignment_names()
    if not names:
        raise Mistake("There is no ./assignments here.", "Run this in the course's folder.")
    return [Assignment.find(name) for name in names]


def add_unconfined(parser: argparse.ArgumentParser) -> None:
    """Adds `--unconfined`, which allows grading without a sandbox."""
    parser.add_argument(
        "--unconfined",
        action="store_true",
        help="Allow code to run without a sandbox. Use this only for code that you trust.",
    )


def existing_path(text: str) -> Path:
    """Converts an argument to a path, and refuses one that doesn't exist."""
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} doesn't exist")
    return Path(text)


def add_output_folder(parser: argparse.ArgumentParser, description: str) -> None:
    """Declares `-o DIR`, the folder that a command writes to."""
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True, help=description)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    """Adds `-j`, the number of processes that grade at once."""
    from grader.staff.pool import core_count

    parser.add_argument(
        "-j",
        "--jobs",
        metavar="N",
        type=_positive,
        default=core_count(),
        help="How many processes work at once. The default is one for each core.",
    )


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a number from 1 up")
    return int(text)
