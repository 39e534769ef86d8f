"""Chooses the checks that a student asks for, runs them, and prints how they went.

This is the output of `python check.pyz`, the checker in the *kit* that students download. By
default it explains only the first failure, and lists the other checks with their scores. `in_full`
explains every failure. A check whose packages aren't installed is *unrun*: it is skipped, with
advice on what to install.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Iterator
from typing import NamedTuple

from grader.model.errors import Mistake, did_you_mean
from grader.model.results import Result
from grader.model.wording import counted
from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.runtime.kit.contents import CHECKER, RUNNER, Contents
from grader.runtime.reports.terminal import (
    headline,
    indented,
    outcome_lines,
    styled,
)
from grader.runtime.reports.text import (
    FAULT,
    escape_controls,
    out_of,
    outcome_text,
    staff_marks_text,
)
from grader.runtime.sandbox.packages import installed_version, require_installed
from grader.runtime.submission import Submission
from grader.runtime.suite import Suite

# What is printed above the error if the checker itself breaks.
BEFORE_FAULT = f"{FAULT}\n"
_IN_A_NOTEBOOK = {"--all": "selfcheck.check_saved()", "--pack": "selfcheck.pack()"}


class Report(NamedTuple):
    """How the chosen checks went."""

    result: Result
    text: str  # as it was printed
    unrun: list[str]  # the names of the checks that lack a package

    @property
    def status(self) -> int:
        """The exit status: 1 if a check failed, otherwise 2 if a check couldn't run, or else 0."""
        if not all(outcome.passed for outcome in self.result.outcomes):
            return 1
        return 2 if self.unrun else 0


def report(
    grader: Grader, submission: Submission, kit: Contents, chosen: list[Check], *, in_full: bool
) -> Report:
    """Runs the chosen checks and prints how they went."""
    require_installed(kit.suite.settings.packages)
    unrun = [check for check in chosen if _missing_packages(check)]
    runnable = {check.name for check in chosen if check not in unrun}
    result = grader.grade(submission, runnable).without_fault()
    paragraphs = [
        styled(escape_controls(result.title), "bold"),
        *_verdicts(result, in_full=in_full),
        "\n".join(filter(None, _summary(result, kit, chosen, unrun))),
    ]
    text = "\n\n".join(filter(None, paragraphs))
    print(text)
    return Report(result, text, [check.name for check in unrun])


def chosen_checks(suite: Suite, text: str) -> list[Check]:
    """The checks that `text` names, with the earlier *gates* (checks that must pass first).

    `text` may be the name of a check, of its cell or of one of its tests. If nothing has exactly
    that name, part of a name is enough, so an empty text chooses every check.
    """
    names = {
        check.name: [
            check.name,
            check.cell or check.name,
            *(test.name for test in check.unscored_outcomes(suite.prepared[check.name])),
        ]
        for check in suite.checks
    }
    found = [check for check, known in names.items() if text in known] or [
        check for check, known in names.items() if text.casefold() in "\n".join(known).casefold()
    ]
    if text and not found:
        fix = did_you_mean(text, names) or f"The names are: {'; '.join(names)}."
        raise Mistake(f'No check here has "{text}" in its name.', fix)
    last = list(names).index(found[-1]) if found else 0
    return [
        check
        for index, check in enumerate(suite.checks)
        if check.name in found or (check.gate and index < last)
    ]


def _verdicts(result: Result, *, in_full: bool) -> Iterator[str]:
    yield "\n".join(map(escape_controls, result.notes))
    failed = [outcome for outcome in result.outcomes if not outcome.passed]
    for number, outcome in enumerate(failed if in_full else failed[:1]):
        lead = f"{styled('Fix this first:', 'bold')}\n" if number == 0 else ""
        yield f"{lead}{headline(outcome)}\n{indented(outcome_text(outcome))}"
    if len(result.outcomes) > 1 or not failed:
        yield "\n".join(outcome_lines(result.outcomes, details=False))
    if len(failed) > 1 and not in_full:
        yield _hint("To see why the others fail", "--all")
    if any(failure.replay for outcome in failed for failure in outcome.failures):
        yield _hint("To debug the failing case as a script", "--replay replay.py")


def _hint(purpose: str, options: str) -> str:
    """Says how to use these options where the student is, or is empty if there is no way.

    The kit's `check.py` and `selfcheck.py` say in the environment how the checker was started.
    """
    start = os.environ.get("GRADER_STARTED_AS", CHECKER)
    command = {
        "notebook": _IN_A_NOTEBOOK.get(options),
        "editor": f'write OPTIONS = "{options}" at the top of {RUNNER}, and run it again.',
    }.get(start, f"python {start} {options}")
    return f"{purpose}: {command}" if command else ""


def _summary(
    result: Result, kit: Contents, chosen: list[Check], unrun: list[Check]
) -> Iterator[str]:
    if result.outcomes:
        yield styled(f"Score on these checks: {out_of(result.score, result.max_score)}", "bold")
    elif not unrun:
        yield "This assignment has no check that runs before you hand in."
    yield from _advice_on_packages(kit.suite, unrun)
    if kit.later_points:
        points = counted(kit.later_points, "point")
        yield f"More checks, worth {points}, run after you hand in. Test your code further."
    if any(check.name in kit.sampled for check in chosen):
        yield "Grading runs these checks on further inputs too, so solve the general problem."
    yield staff_marks_text(result)
    if sys.version_info[:2] > tuple(map(int, kit.python.split(".")[:2])):
        yield f"Grading uses Python {kit.python}, which is older than yours. Use nothing newer."
    ran_all = len(chosen) == len(kit.suite.checks) and not unrun
    if ran_all and all(outcome.passed for outcome in result.outcomes):
        packing = _hint("To make the file to hand in", "--pack")
        yield "To hand in, commit your work and push it." if kit.service else packing


def _missing_packages(check: Check) -> list[str]:
    """The packages that the check needs and this Python lacks."""
    return [name for name in check.packages if importlib.util.find_spec(name) is None]


def _advice_on_packages(suite: Suite, unrun: list[Check]) -> Iterator[str]:
    """What to install, so that all checks run, and run as they do in grading."""
    pinned = suite.pinned_packages()
    pip = "%pip" if os.environ.get("GRADER_STARTED_AS") == "notebook" else "python -m pip"
    for package in sorted({name for check in unrun for name in _missing_packages(check)}):
        names = "; ".join(check.name for check in unrun if package in check.packages)
        wanted = f"{package}=={pinned[package]}" if package in pinned else package
        yield escape_controls(f"Not run, because {package} isn't installed: {names}.")
        yield f"Install it with: {pip} install {wanted}"
    for package, version in pinned.items():
        if installed_version(package) not in (None, version):
            yield f"Grading uses {package} {version}, which may find other things than yours."
            yield f"Install it with: {pip} install {package}=={version}"
