"""`grader batch`: grades a whole class."""

from __future__ import annotations

import argparse
import contextlib
import sys
from pathlib import Path

from grader.cli import options
from grader.model.errors import Mistake
from grader.runtime.suite import Suite
from grader.staff.batch.downloads import LAYOUTS, find_class
from grader.staff.batch.downloads.files import open_download
from grader.staff.batch.downloads.hints import Hints
from grader.staff.batch.grades.canvas_import import find_column
from grader.staff.batch.grades.marks import read_marks
from grader.staff.batch.grades.moodle_import import find_worksheet
from grader.staff.batch.grades.scheme import Scheme
from grader.staff.batch.grading.runners import Local, Runner
from grader.staff.batch.run import Batch
from grader.staff.batch.students.deadlines import set_deadlines
from grader.staff.batch.students.roster import add_roster, read_roster
from grader.staff.build import load_suite
from grader.staff.build.sandboxes import grading_method

_SHEETS = {
    "roster": "everyone enrolled: ID, Name, Email and optionally Team",
    "extensions": "later due dates: ID, and Due, Days or Hours",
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
    parser.add_argument("--fresh", action="store_true", help="reuse no result of an earlier run")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    options.add_unconfined(parser)


def run(arguments: argparse.Namespace) -> int:
    """Grades a class, and returns the exit status."""
    batch = _prepared(arguments)
    try:
        with contextlib.closing(_runner(arguments, batch.suite)) as runner:
            is_whole = batch.run(runner, arguments.output, fresh=arguments.fresh)
    except KeyboardInterrupt:
        without = " without --fresh" if arguments.fresh else ""
        print(f"Interrupted. Run it again{without} to resume.", file=sys.stderr)
        return 130
    return 0 if is_whole else 3


def _prepared(arguments: argparse.Namespace) -> Batch:
    """Reads the download and the sheets, so that every mistake shows before any grading."""
    source: Path = arguments.source
    if arguments.output.resolve() == source.resolve():
        raise Mistake("The output would be taken for submissions.", "Give -o a folder of its own.")
    sheets = [path for name in _SHEETS if (path := getattr(arguments, name))] + arguments.marks
    download = open_download(source, [arguments.output, *sheets])
    suite = load_suite(arguments.assignment)
    settings = suite.settings
    roster, maxima = read_roster(arguments.roster) if arguments.roster else ({}, None)
    enrolled = {student.id for student in roster}
    hints = Hints(settings.submit, settings.submission_limit, enrolled, arguments.layout or "")
    download, cohort = find_class(download, hints)
    if not cohort.entries:
        left_out = "".join(f"\n  {name}: {why}" for name, why in [*cohort.left_out.items()][:10])
        raise Mistake(
            f"There is no submission in {source}.{left_out}", "Give the class's folder or zip."
        )
    if arguments.roster:
        add_roster(cohort, roster, arguments.roster)
    canvas = find_column(cohort, roster, maxima, settings.title, arguments.canvas_column)
    cohort.make_ids_unique()
    notices = set_deadlines(cohort, settings.late, arguments.due, arguments.extensions)
    if settings.submission_limit:
        notices.append(cohort.limit_notice)
    marks = read_marks(arguments.marks, cohort, suite)
    worksheet = find_worksheet(roster)
    notices = [*cohort.notices, *notices]
    return Batch(suite, download, cohort, Scheme(suite, marks), canvas, worksheet, notices)


def _runner(arguments: argparse.Namespace, suite: Suite) -> Runner:
    if arguments.scheduler:
        from grader.staff.batch.grading.cluster import Cluster

        return Cluster(arguments.scheduler, suite, arguments.unconfined)
    return Local(suite, grading_method(suite, trusted=arguments.unconfined), arguments.jobs)
