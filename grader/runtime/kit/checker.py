"""`python check.pyz`: the visible checks, on a student's own machine."""

from __future__ import annotations

import argparse
import importlib.util
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from grader.model.errors import Fault, Mistake, did_you_mean
from grader.model.files import write_whole
from grader.model.results import Result
from grader.model.wording import counted
from grader.runtime.checks.base import Check
from grader.runtime.engine import Grader
from grader.runtime.kit.archive import zipped
from grader.runtime.kit.contents import Contents, digest
from grader.runtime.packages import installed_version, require_installed
from grader.runtime.reports.terminal import (
    headline,
    indented,
    outcome_lines,
    prepare_streams,
    styled,
)
from grader.runtime.reports.text import (
    FAULT,
    escape_controls,
    out_of,
    outcome_text,
    staff_marks_text,
)
from grader.runtime.submission import Refused, Submission, arrange, needed_files, read_files
from grader.runtime.submission.usage import asked_files
from grader.runtime.suite import Suite

_PACKED = "submission.zip"


def main(checker: str) -> int:
    """Runs the command, and returns its exit status. `checker` is the path of `check.pyz`."""
    prepare_streams()
    parser = argparse.ArgumentParser(
        prog="python check.pyz", description="Checks your work, which lies beside check.pyz."
    )
    parser.add_argument("name", metavar="NAME", nargs="*", help="a check's name, or part of it")
    parser.add_argument("--all", action="store_true", help="explain every failure in full")
    parser.add_argument("--list", action="store_true", help="list the checks")
    parser.add_argument("--pack", action="store_true", help=f"write {_PACKED}, to hand in")
    try:
        status = _run(parser.parse_args(), Path(checker))
        sys.stdout.flush()
    except Mistake as mistake:
        return _fail(str(mistake), 2)
    except Fault as fault:
        return _fail(f"{FAULT}\n{fault}", 3)
    except KeyboardInterrupt:
        return _fail("Interrupted.", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 141
    except OSError as error:
        return _fail(str(error), 2)
    return status


def _fail(message: str, status: int) -> int:
    print(escape_controls(message), file=sys.stderr)
    return status


def _run(arguments: argparse.Namespace, checker: Path) -> int:
    kit = Contents.read(checker)
    if arguments.list:
        for check in kit.suite.checks:
            print(escape_controls(check.name))
        return 0
    submission = _work_beside(checker, kit)
    if arguments.pack:
        return _pack(submission, kit.suite, checker.with_name(_PACKED))
    chosen = _chosen(kit.suite, " ".join(arguments.name))
    require_installed(kit.suite.settings.packages)
    unrun = [check for check in chosen if _lacking(check)]
    runnable = {check.name for check in chosen if check not in unrun}
    with Grader(kit.suite, "none") as grader:
        result = grader.grade(submission, runnable)
    if result.fault:
        raise Fault(result.fault)
    is_whole = len(chosen) == len(kit.suite.checks)
    paragraphs = [
        styled(escape_controls(result.title), "bold"),
        *_verdicts(result, in_full=arguments.all or bool(arguments.name)),
        "\n".join(filter(None, _summary(result, kit, unrun, is_whole))),
    ]
    print("\n\n".join(filter(None, paragraphs)))
    if not all(outcome.passed for outcome in result.outcomes):
        return 1
    return 2 if unrun else 0


def _work_beside(checker: Path, kit: Contents) -> Submission:
    try:
        present = read_files(checker.parent)
    except Refused as refusal:
        fix = f"Keep {checker.name} and your work in a folder of their own."
        raise Mistake(f"{checker.parent} can't be checked. {refusal}", fix) from None
    not_work = (checker.name, kit.handout, _PACKED)
    work = {name: data for name, data in present.items() if name.split("/")[0] not in not_work}
    submission = arrange(work, kit.suite)
    # The kit's own reading matter isn't handed in, unless the answer uses it.
    needed = needed_files(submission.files, kit.suite)
    for name, data in list(submission.files.items()):
        is_as_given = kit.digests.get(name) == digest(data)
        if is_as_given and name not in needed and name not in kit.suite.starter:
            del submission.files[name]
    return submission


def _chosen(suite: Suite, text: str) -> list[Check]:
    """The checks that `text` names, after the gates that they depend on."""
    names = {
        check.name: [
            check.name,
            *(test.name for test in check.unscored_outcomes(suite.prepared[check.name])),
        ]
        for check in suite.checks
    }
    found = [check for check, known in names.items() if text in known] or [
        check for check, known in names.items() if text.casefold() in "\n".join(known).casefold()
    ]
    if text and not found:
        fix = did_you_mean(text, names) or "`python check.pyz --list` shows the names."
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
        yield "To see why the others fail: python check.pyz --all"


def _summary(result: Result, kit: Contents, unrun: list[Check], is_whole: bool) -> Iterator[str]:
    if result.outcomes:
        yield styled(f"Score on these checks: {out_of(result.score, result.max_score)}", "bold")
    elif not unrun:
        yield "This assignment has no check that runs before you hand in."
    yield from _advice_on_packages(kit.suite, unrun)
    if kit.later_points:
        points = counted(kit.later_points, "point")
        yield f"More checks, worth {points}, run after you hand in. Test your code further."
    if kit.sampled:
        yield "Grading runs these checks on further inputs too, so solve the general problem."
    yield staff_marks_text(result)
    if sys.version_info[:2] > tuple(map(int, kit.python.split(".")[:2])):
        yield f"Grading uses Python {kit.python}, which is older than yours. Use nothing newer."
    if is_whole and not unrun and all(outcome.passed for outcome in result.outcomes):
        yield "To make the file to hand in: python check.pyz --pack"


def _lacking(check: Check) -> list[str]:
    """The packages that the check needs and this Python lacks."""
    return [name for name in check.packages if importlib.util.find_spec(name) is None]


def _advice_on_packages(suite: Suite, unrun: list[Check]) -> Iterator[str]:
    """What to install, so that all checks run, and run as they do in grading."""
    pinned = suite.pinned_packages()
    for package in sorted({name for check in unrun for name in _lacking(check)}):
        names = "; ".join(check.name for check in unrun if package in check.packages)
        wanted = f"{package}=={pinned[package]}" if package in pinned else package
        yield escape_controls(f"Not run, because {package} isn't installed: {names}.")
        yield f"Install it with: python -m pip install {wanted}"
    for package, version in pinned.items():
        if installed_version(package) not in (None, version):
            yield f"Grading uses {package} {version}, which may find other things than yours."
            yield f"Install it with: python -m pip install {package}=={version}"


def _pack(submission: Submission, suite: Suite, path: Path) -> int:
    for note in submission.notes:
        print(escape_controls(note))
    if not asked_files(submission.files, suite):
        path.unlink(missing_ok=True)  # or older work would be handed in
        wanted = ", ".join(suite.settings.submit)
        return _fail(f"There is nothing to pack. Put {wanted} beside check.pyz.", 1)
    write_whole(path, zipped(submission.files))
    print(escape_controls(f"Wrote {path}, with {', '.join(sorted(submission.files))}."))
    missing = [name for name in suite.settings.submit if name in submission.problems]
    if missing:
        print(escape_controls(f"It lacks {', '.join(missing)}, and will lose points for that."))
    return 1 if missing else 0
