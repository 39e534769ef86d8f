"""`grader verify`: tests assignments themselves."""

from __future__ import annotations

import argparse
import sys

from grader.cli import options
from grader.model.errors import Mistake
from grader.model.wording import counted
from grader.runtime.checks.base import Generated
from grader.runtime.reports.terminal import indented, styled
from grader.runtime.reports.text import escape_controls
from grader.runtime.sandbox import require_confinement
from grader.staff.build.builder import unprepared
from grader.staff.build.inputs.lock import Lock
from grader.staff.spec.course import Assignment
from grader.staff.spec.reading import Spec
from grader.staff.verify import verify
from grader.staff.verify.findings import Claim, Finding
from grader.staff.verify.stored import command


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    options.add_assignments(parser)
    depth = parser.add_mutually_exclusive_group()
    depth.add_argument(
        "--quick",
        action="store_true",
        help="Skip the slowest step, which tests whether the checks catch small bugs put into the"
        " reference.",
    )
    depth.add_argument(
        "--add-inputs",
        action="store_true",
        help="When an input is found that catches a bug which the checks miss, add it to "
        "cases.lock without asking.",
    )
    options.add_jobs(parser)


def run(arguments: argparse.Namespace) -> int:
    """Prints each claim. The status is 1 for a failed claim, and 2 for a mistake in the files."""
    assignments = options.chosen_assignments(arguments)
    if require_confinement(trusted=True) == "none":
        print("Your own code runs unconfined here, not in the sandbox that students will meet.\n")
    statuses = [_verify(assignment, arguments) for assignment in assignments]
    if failed := [a.name for a, status in zip(assignments, statuses, strict=True) if status]:
        print(styled(f"Not ready: {escape_controls(', '.join(failed))}.", "red"))
    else:
        print(styled("Verified, without mutants." if arguments.quick else "Verified.", "green"))
    return max(statuses)


def _verify(assignment: Assignment, arguments: argparse.Namespace) -> int:
    print(styled(escape_controls(assignment.name), "bold"), flush=True)
    claims = []
    try:
        for claim in verify(assignment, quick=arguments.quick, jobs=arguments.jobs):
            print(_claim_text(claim), flush=True)
            claims.append(claim)
    except Mistake as mistake:  # the other assignments still get their turn
        print(escape_controls(str(mistake)), file=sys.stderr, end="\n\n")
        return 2
    if inputs := {f.new_input for claim in claims for f in claim.findings if f.new_input}:
        _offer(inputs, assignment, agreed=arguments.add_inputs)
    print()
    return 0 if all(claim.holds for claim in claims) else 1


def _claim_text(claim: Claim) -> str:
    word = styled("PASS", "green") if claim.holds else styled("FAIL", "red")
    return "\n".join([f"{word} {claim.text}", *map(_finding_text, claim.findings)])


def _finding_text(finding: Finding) -> str:
    rows = [finding.summary, indented(finding.detail), finding.fix and f"Fix: {finding.fix}"]
    return indented(escape_controls("\n".join(filter(None, rows))))


def _offer(inputs: set[tuple[str, str]], assignment: Assignment, *, agreed: bool) -> None:
    suite = unprepared(assignment, Spec(assignment))
    lock = Lock(assignment, suite)
    what = f"{counted(len(inputs), 'input')} to {lock.path}"
    if not (agreed or _agrees(f"Add {what}? [y/N] ")):
        print(f"To add {what}, run `{command('verify', assignment)} --add-inputs`.")
        return
    checks = {check.name: check for check in suite.checks if isinstance(check, Generated)}
    for name, case in inputs:
        lock.add(checks[name], case)
    lock.save()
    print(f"Added {what}. Verify again, and commit the file.")


def _agrees(question: str) -> bool:
    try:
        return sys.stdin.isatty() and sys.stdout.isatty() and input(question)[:1] in ("y", "Y")
    except EOFError:
        return False
