"""`grader batch`: grades a whole class."""

from __future__ import annotations

import argparse
import contextlib
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from grader.cli import options
from grader.runtime.suite import Suite
from grader.staff.batch.downloads import LAYOUTS
from grader.staff.batch.grading.runners import Local, Runner
from grader.staff.batch.options import REMEMBERED, Options
from grader.staff.batch.run import Batch
from grader.staff.build import load_suite
from grader.staff.build.sandboxes import grading_method
from grader.staff.spec.places import folder_of

_SHEETS = {
    "roster": "A sheet of the enrolled students, with the columns ID, Name, Email and "
    "optionally Team.",
    "extensions": "A sheet of later due dates, with the column ID and one of Due, Days or Hours.",
    "submitted": "A sheet of the times of handing in, with the columns ID and Submitted. "
    "These times override any in the download.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options of `grader batch`."""
    options.add_assignment(parser, or_zip=True)
    parser.add_argument(
        "source",
        metavar="CLASS",
        type=options.existing_path,
        help="A folder or zip with the class's work. It is either a download from Gradescope, "
        "Canvas, Moodle, Blackboard or Brightspace, or holds one submission for each "
        "student.",
    )
    options.add_output_folder(
        parser,
        "The folder for the grades, the report and the feedback. Use the same folder to regrade.",
    )
    options.add_jobs(parser)
    parser.add_argument(
        "--layout",
        choices=LAYOUTS,
        help="How the files in CLASS are arranged. By default, the layout is recognised from the "
        "files' names.",
    )
    parser.add_argument(
        "--canvas-column",
        metavar="HEADING",
        help="The gradebook column that canvas.csv fills. By default, it is the column with the "
        "assignment's title.",
    )
    for name, text in _SHEETS.items():
        parser.add_argument(f"--{name}", metavar="SHEET", type=options.existing_path, help=text)
    parser.add_argument(
        "--marks",
        metavar="SHEET",
        type=options.existing_path,
        action="append",
        default=[],
        help="A sheet of marks from staff, with the columns ID, Item, Points or Change, Reason "
        "and Comment. Repeat the option for each sheet.",
    )
    parser.add_argument(
        "--due",
        metavar="TIME",
        help="The due date for the late penalty, such as '2026-03-01 23:59 Europe/Paris'. Give "
        "`none` for no due date.",
    )
    parser.add_argument(
        "--forget",
        choices=(*REMEMBERED, "scores"),
        action="append",
        default=[],
        help="Drop an option, or the scores, that the output folder remembers from the last run.",
    )
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="Show who would gain or lose points, and write nothing.",
    )
    parser.add_argument(
        "--keep-higher",
        action="store_true",
        help="Keep a student's earlier score if the new score is lower. Marks from staff can "
        "still lower a total.",
    )
    parser.add_argument(
        "--fresh",
        action="store_true",
        help="Grade every submission again, and reuse no result of an earlier run.",
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="Grade on the Dask cluster whose scheduler has this address.",
    )
    options.add_unconfined(parser)


def run(arguments: argparse.Namespace) -> int:
    """Grades a class, and returns the exit status."""
    batch = _prepared(arguments)
    try:
        with contextlib.closing(_runner(arguments, batch.suite)) as runner:
            grade = batch.preview if arguments.dry_run else batch.run
            is_whole = grade(runner, fresh=arguments.fresh)
    except KeyboardInterrupt:
        without = " without --fresh" if arguments.fresh else ""
        print(f"Interrupted. Run it again{without} to resume.", file=sys.stderr)
        return 130
    return 0 if is_whole else 3


def _prepared(arguments: argparse.Namespace) -> Batch:
    """The batch for these arguments and for those that the output folder remembers."""
    suite = load_suite(arguments.assignment)
    given: dict[str, Any] = {
        each.name: getattr(arguments, each.name, None) for each in fields(Options)
    }
    place = folder_of(arguments.assignment) or Path(arguments.assignment)
    given |= {"name": suite.name, "assignment": place}
    chosen, in_use = Options(**given).completed(arguments.output, arguments.forget)
    return Batch(chosen, suite, arguments.output, in_use, "scores" in arguments.forget)


def _runner(arguments: argparse.Namespace, suite: Suite) -> Runner:
    if arguments.scheduler:
        from grader.staff.batch.grading.cluster import Cluster

        return Cluster(arguments.scheduler, suite, arguments.unconfined)
    return Local(suite, grading_method(suite, trusted=arguments.unconfined), arguments.jobs)
