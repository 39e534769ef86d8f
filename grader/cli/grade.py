"""`grader grade`: grades one submission."""

from __future__ import annotations

import argparse
import contextlib

from grader.cli import options
from grader.staff.spec.places import SPEC, folder_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_submission(parser)
    parser.add_argument(
        "--no-shrink",
        action="store_true",
        help="Don't search for smaller failing inputs to show. The score is the same either way.",
    )
    options.add_unconfined(parser)


def run(arguments: argparse.Namespace) -> int:
    """Prints the report. The status is 3 if grading broke."""
    with _early_host(arguments.assignment):
        from grader.staff.one_submission import result_of

        result = result_of(
            arguments.assignment,
            arguments.submission,
            unconfined=arguments.unconfined,
            shrink=not arguments.no_shrink,
        )
    from grader.runtime.reports import terminal

    if arguments.output:
        from grader.runtime.reports import gradescope

        options.write_output(arguments.output, gradescope.results_json(result))
    print(terminal.report(result))
    return 3 if result.fault else 0


def _early_host(assignment: str) -> contextlib.AbstractContextManager[None]:
    """Starts a pytest host now if the spec seems to need one, as that is most of the wait.

    Parsing the spec would take longer than is gained, and a wrong guess costs only time.
    """
    folder = folder_of(assignment)
    if folder and b"pytest:" in (folder / SPEC).read_bytes():
        from grader.runtime.pytest_host.starting import started_early

        return started_early()
    return contextlib.nullcontext()
