"""`grader cases`: lists an assignment's drawn inputs, or draws them anew."""

from __future__ import annotations

import argparse
import contextlib

from grader.cli import options
from grader.model.errors import Mistake, did_you_mean
from grader.model.wording import counted
from grader.runtime.checks.base import Generated
from grader.runtime.reports.text import escape_controls
from grader.runtime.session.staff_code import StaffCode
from grader.staff.build import built
from grader.staff.build.builder import unprepared, whole_spec
from grader.staff.build.inputs.lock import Lock
from grader.staff.spec.course import Assignment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_assignment(parser)
    parser.add_argument(
        "check",
        metavar="CHECK",
        nargs="?",
        help="The name of a check whose inputs are listed in full.",
    )
    parser.add_argument(
        "--redraw",
        action="store_true",
        help="Generate different inputs, and store them in cases.lock.",
    )


def run(arguments: argparse.Namespace) -> int:
    """Prints the inputs, after drawing others if asked."""
    assignment = Assignment.find(arguments.assignment)
    spec = whole_spec(assignment)
    suite = unprepared(assignment, spec)
    drawn = {c.name: c for c in suite.checks if isinstance(c, Generated) and c.draws_inputs()}
    if arguments.check and arguments.check not in drawn:
        fix = did_you_mean(arguments.check, drawn) or "Leave the name out to list those that do."
        raise Mistake(f'No check named "{arguments.check}" draws inputs.', fix)
    chosen = [drawn[arguments.check]] if arguments.check else list(drawn.values())
    if arguments.redraw:  # before building, which the old inputs may not survive
        lock = Lock(assignment, suite)
        for check in chosen:
            with spec.noting(spec.keys[check.name]):
                lock.redraw(check)
        spec.refusals.raise_all()
        lock.save()
    built(Assignment.find(arguments.assignment))
    lock = Lock(Assignment.find(arguments.assignment), suite)
    if not chosen:
        print(f"No check draws inputs, so {lock.path.name} needs none.")
    for check in chosen:
        cases = lock.inputs(check)
        print(f"{check.name}: {counted(len(cases), 'input')}")
        with contextlib.closing(StaffCode(suite)) as staff:
            for case in cases if arguments.check else dict.fromkeys(cases[:1] + cases[-1:]):
                room = 1500 if arguments.check else 70
                print(escape_controls(f"    {check.shown_input(case, staff, room)}"))
    return 0
