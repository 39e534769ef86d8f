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
    "roster": "everyone enrolled: ID, Name, Email and optionally Team",
    "extensions": "later due dates: ID, and Due, Days or Hours",
    "submitted": "times of handing in, which override any others: ID and Submitted",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the options of `grader batch`."""
    options.add_assignment(parser, or_zip=True)
    parser.add_argument(
        "source",
        metavar="CLASS",
        type=options.existing_path,
        help="a download of Gradescope, Canvas, Moodle, Blackboard or Brightspace, "
        "or a submission for each student; a folder or a zip",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=True, help="where the results go"
    )
    options.add_jobs(parser)
    parser.add_argument("--layout", choices=LAYOUTS, help="default: told by the names in CLASS")
    parser.add_argument(
        "--canvas-column",
        metavar="HEADING",
        help="the gradebook column that canvas.csv fills; default: the one with the spec's title",
    )
    for name, text in _SHEETS.items():
        parser.add_argument(f"--{name}", metavar="SHEET", type=options.existing_path, help=text)
    parser.add_argument(
        "--marks",
        metavar="SHEET",
        type=options.existing_path,
        action="append",
        default=[],
        help="staff's marks: ID, Item, Points or Change, Reason, Comment; repeat it for each sheet",
    )
    parser.add_argument(
        "--due",
        metavar="TIME",
        help='for the late policy: "2026-03-01 23:59 Europe/Paris", or none',
    )
    parser.add_argument(
        "--forget",
        choices=(*REMEMBERED, "scores"),
        action="append",
        default=[],
        help="go without an option, or the scores, that DIR remembers from the last run",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="show who would gain and lose, and write nothing"
    )
    parser.add_argument(
        "--keep-higher", action="store_true", help="let only the staff's marks lower a total"
    )
    parser.add_argument("--fresh", action="store_true", help="reuse no result of an earlier run")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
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
