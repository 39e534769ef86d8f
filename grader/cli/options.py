"""Arguments that several commands share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from grader.model.errors import Mistake

if TYPE_CHECKING:
    from grader.staff.spec.course import Assignment


def add_assignment(parser: argparse.ArgumentParser, *, or_zip: bool = False) -> None:
    text = "a name under ./assignments, or an assignment's folder"
    if or_zip:
        text += ", or autograder.zip"
    parser.add_argument("assignment", metavar="ASSIGNMENT", help=text)


def add_assignments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignments", metavar="ASSIGNMENT", nargs="*", help="default: all")


def chosen_assignments(arguments: argparse.Namespace) -> list[Assignment]:
    from grader.staff.spec.course import Assignment, assignment_names

    if not (names := arguments.assignments or assignment_names()):
        raise Mistake("There is no ./assignments here.", "Run this in the course's folder.")
    return [Assignment.find(name) for name in names]


def add_unconfined(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--unconfined",
        action="store_true",
        help="where nothing can confine the code, run it all the same; only for code you trust",
    )


def existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} doesn't exist")
    return Path(text)
