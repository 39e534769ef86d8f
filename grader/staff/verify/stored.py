"""Checks that the lock, the starter and the kit still match the spec and the reference.

`grader verify` calls each function here for a `Claim`: a statement, with a `Finding` for each
problem. The *lock* is cases.lock, which stores the drawn inputs. The *starter* is the blank code
in starter/NAME/, generated from the reference unless the spec says `starter: own`. The *kit* is
what students download: the starter with the visible checks.
"""

from __future__ import annotations

import os
import shlex
from pathlib import Path

from grader.model.errors import Mistake
from grader.runtime.suite import Suite
from grader.staff import template
from grader.staff.build.inputs.lock import Lock
from grader.staff.build.starter.stored import differing_files, require_no_staff_work, stray_code
from grader.staff.package.kit import Kit
from grader.staff.spec.course import Assignment
from grader.staff.verify.findings import Claim, Finding


def lock_claim(assignment: Assignment, suite: Suite) -> Claim:
    """Reports whether cases.lock has the inputs that the spec now asks for.

    Building then brings the file up to date. Nobody can commit what a CI service writes, so missing
    inputs are a failure there.
    """
    lock = Lock(assignment, suite)
    claim = f"{lock.path.name} is up to date"
    if lock.is_up_to_date():
        return Claim(claim)
    if not lock.path.exists():
        return Claim(f"Wrote {lock.path.name}. Commit the file.")
    if not lock.missing():
        return Claim(f"Removed unused inputs from {lock.path.name}. Commit the file.")
    if not os.environ.get("CI"):
        names = ", ".join(f'"{name}"' for name in lock.missing())
        return Claim(f"Added inputs for {names} to {lock.path.name}. Commit the file.")
    finding = Finding(
        f"{lock.path} doesn't match the spec, so another machine would draw other inputs.",
        "The checks that need those inputs were not run.",
        f"Run `{command('cases', assignment)}`, commit the file, and verify again.",
    )
    return Claim(claim, [finding])


def starter_claim(assignment: Assignment, suite: Suite) -> Claim:
    """Whether starter/NAME/ holds what students should get, and no more."""
    folder = assignment.starter_folder
    if not folder.exists():
        return Claim("The starter is made afresh, so it is up to date")
    findings = []
    try:
        require_no_staff_work(assignment, suite)
    except Mistake as mistake:
        findings.append(Finding.of(mistake))
    if suite.settings.starter == "own":
        return Claim("Your own starter agrees with the provided files", findings)
    files = suite.starter | suite.provided
    stale = differing_files(assignment, files) + [n for n in files if not (folder / n).is_file()]
    if stale and not findings:
        summary = f"{folder} is not what the reference gives: {', '.join(stale)}."
        findings.append(Finding(summary, fix=f"Run `{command('starter', assignment)}`."))
    if extra := stray_code(assignment, suite):
        fix = "Delete it, or list it under `provided`. For your own starter, say `starter: own`."
        summary = f"{folder} has code that is no part of the starter: {', '.join(extra)}."
        findings.append(Finding(summary, fix=fix))
    return Claim("The stored starter is up to date", findings)


def kit_claim(assignment: Assignment, suite: Suite) -> Claim:
    """Whether the kit is free of answers and hidden tests, and whether it helps students."""
    claim = "The starter and the kit hold no answer"
    try:
        kit = Kit.of(assignment, suite)
    except Mistake as mistake:
        return Claim(claim, [Finding.of(mistake)])
    return Claim(claim, kit_warnings(assignment, suite, kit))


def kit_warnings(assignment: Assignment, suite: Suite, kit: Kit) -> list[Finding]:
    """Advice about a kit that checks nothing, or whose handout is still that of `grader new`."""
    warnings = []
    if suite.checks and not kit.contents.suite.checks:
        cause = "Checks are hidden from students by default."
        fix = "Add the line `visibility: visible` to each check that students should run."
        if any(check.visibility == "visible" for check in suite.checks):
            cause = "Its visible checks need files that students don't get."
        summary = f"Warning: The kit has no checks, so students can't test their work. {cause}"
        warnings.append(Finding(summary, fix=fix, fails=False))
    if template.is_example_handout(suite.staff.get("README.md", b"")):
        summary = (
            f"Warning: {assignment.folder / 'README.md'} is still the example that `grader new` "
            "wrote, and students get it as their handout."
        )
        warnings.append(Finding(summary, fix="Describe your own task there.", fails=False))
    return warnings


def command(verb: str, assignment: Assignment) -> str:
    """The command line that runs `grader VERB` on this assignment from here."""
    is_here = assignment.folder == Path("assignments", assignment.name)
    return shlex.join(["grader", verb, assignment.name if is_here else str(assignment.folder)])
