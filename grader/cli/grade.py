"""`grader grade`: grades one submission."""

from __future__ import annotations

import argparse
import contextlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from grader.cli import options
from grader.model.errors import Fault
from grader.model.files import write_whole
from grader.model.results import Result
from grader.runtime.pytest_host import starting
from grader.runtime.reports import gradescope, terminal
from grader.runtime.sandbox import best_method, open_sandbox
from grader.runtime.sandbox.job import Sandbox

if TYPE_CHECKING:
    from grader.runtime.engine import Grader
    from grader.runtime.submission import Submission
    from grader.runtime.suite import Suite


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_assignment(parser, or_zip=True)
    parser.add_argument(
        "submission", metavar="SUBMISSION", type=options.existing_path, help="a file, folder or zip"
    )
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="write Gradescope's JSON")
    parser.add_argument(
        "--no-shrink", action="store_true", help="don't search for smaller failing inputs"
    )
    options.add_unconfined(parser)


def run(arguments: argparse.Namespace) -> int:
    """Prints the report. The status is 3 if grading broke."""
    try:
        with (
            _early_host(arguments.assignment),
            contextlib.closing(open_sandbox(best_method())) as sandbox,
        ):
            result = _grade(arguments, sandbox)
    except Fault as fault:
        result = Result(arguments.assignment, fault=str(fault))
    if arguments.output:
        arguments.output.parent.mkdir(parents=True, exist_ok=True)
        write_whole(arguments.output, gradescope.results_json(result))
    print(terminal.report(result))
    return 3 if result.fault else 0


def _early_host(assignment: str) -> contextlib.AbstractContextManager[None]:
    """Starts a pytest host now if the spec seems to need one, as that is most of the wait."""
    for folder in (Path("assignments", assignment), Path(assignment)):
        with contextlib.suppress(OSError):
            if b"pytest:" in (folder / "assignment.yaml").read_bytes():
                return starting.started_early()
    return contextlib.nullcontext()


def _grade(arguments: argparse.Namespace, sandbox: Sandbox) -> Result:
    sandbox.warm_up()  # it starts on another core while these are imported
    from grader.runtime.engine import Grader
    from grader.runtime.submission import is_reference, read_submission
    from grader.staff.build import load_suite
    from grader.staff.build.sandboxes import grading_method

    suite = load_suite(arguments.assignment)
    submission = read_submission(arguments.submission, suite)
    # The reference is the user's own, and building has run it.
    method = grading_method(suite, trusted=arguments.unconfined or is_reference(submission, suite))
    work = partial(_result, shrink=not arguments.no_shrink)
    if not _has_predicates(suite):
        with Grader(suite, sandbox if sandbox.method == method else method) as grader:
            return work(grader, submission)
    # In a process of its own, which can be ended if a predicate is stuck inside a builtin.
    from grader.staff.pool import parallel_map

    sandbox.close()
    ((_, answer),) = parallel_map(work, [submission], suite, method, processes=1)
    if isinstance(answer, Fault):
        raise answer
    return answer


def _has_predicates(suite: Suite) -> bool:
    """Whether staff's code gets a student's value in the process that grades."""
    return any(check.has_predicates() for check in suite.checks) or bool(suite.settings.pictures)


def _result(grader: Grader, submission: Submission, *, shrink: bool) -> Result:
    result = grader.grade(submission)
    if not shrink or all(outcome.passed for outcome in result.outcomes):
        return result
    from grader.staff.build.inputs.shrinking import shrunk

    return shrunk(result, submission, grader)
