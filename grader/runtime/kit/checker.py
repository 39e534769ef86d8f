"""`python check.pyz`: the visible checks, on a student's own machine.

`check.pyz` is a runnable zip in the *kit*, the files that students download, and calls `main`. The
student's work lies in the same folder. The checks run without confinement, since students run only
their own code.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.model.errors import Fault, Mistake
from grader.model.results import Result
from grader.runtime.engine import Grader
from grader.runtime.kit.contents import Contents
from grader.runtime.kit.report import BEFORE_FAULT, chosen_checks, report
from grader.runtime.kit.work import PACKED, pack, work_in
from grader.runtime.reports import services
from grader.runtime.reports.command import prepare_streams, reporting_errors
from grader.runtime.reports.text import (
    escape_controls,
)
from grader.runtime.sandbox import quickest_unconfined
from grader.runtime.submission.reading import TOOL_MARK

_NO_SCRIPT = (
    "A script can't judge a figure, a speed, a test file or a test cell, or a condition on earlier "
    "steps, and can't hold a very large value. Use the call that the report shows."
)
_FORMATS = {
    "--replay": "the first failing case as a script, to step through in a debugger",
    "--junit": "the result as JUnit XML",
    "--markdown": "the report as Markdown",
    "--classroom50": "Classroom 50's result.json",
}


def main(checker: str) -> int:
    """Runs the command, and returns its exit status. `checker` is the path of `check.pyz`."""
    prepare_streams()
    return reporting_errors(lambda: _run(make_parser().parse_args(), Path(checker)), BEFORE_FAULT)


def make_parser() -> argparse.ArgumentParser:
    """The checker's command line, which the manual lists too."""
    parser = argparse.ArgumentParser(
        prog="python check.pyz", description="Run the kit's checks on the work beside check.pyz."
    )
    parser.add_argument(
        "name", metavar="NAME", nargs="*", help="Run only the checks whose names contain this text."
    )
    parser.add_argument("--all", action="store_true", help="Explain every failure in full.")
    parser.add_argument("--list", action="store_true", help="List the checks without running them.")
    parser.add_argument(
        "--version", action="store_true", help="Show which version of the kit this is."
    )
    parser.add_argument("--pack", action="store_true", help=f"Write {PACKED}, to hand in.")
    parser.add_argument("--folder", type=Path, metavar="DIR", help="Check the work in this folder.")
    for option, content in _FORMATS.items():
        parser.add_argument(option, type=Path, metavar="FILE", help=f"Also write {content}.")
    return parser


def _run(arguments: argparse.Namespace, checker: Path) -> int:
    kit = Contents.read(checker)
    if arguments.version:
        print(escape_controls(f"{kit.suite.settings.title}: kit version {kit.version()}"))
        return 0
    if arguments.list:
        print(*(escape_controls(check.name) for check in kit.suite.checks), sep="\n")
        return 0
    folder = arguments.folder or checker.parent
    submission = work_in(folder, kit)
    if arguments.pack:
        return pack(submission, kit.suite, folder / PACKED)
    chosen = chosen_checks(kit.suite, " ".join(arguments.name))
    with Grader(kit.suite, quickest_unconfined(), "kit") as grader:
        in_full = arguments.all or bool(arguments.name)
        done = report(grader, submission, kit, chosen, in_full=in_full)
    if arguments.junit:
        _write(arguments.junit, services.junit_xml(done.result, done.unrun), b"<testsuites")
    if arguments.markdown:
        _write(arguments.markdown, services.markdown(done.result, done.text), b"## Score on")
    if arguments.classroom50:
        if done.unrun:
            raise Fault("Some checks could not run, so there is no score.")
        _write(arguments.classroom50, services.classroom50_json(done.result), b"classroom50/")
    if arguments.replay:
        _replay(done.result, arguments.replay, folder)
    return done.status


def _replay(result: Result, path: Path, folder: Path) -> None:
    """Writes the first failing case that a plain script can repeat, and says so."""
    for outcome in result.outcomes:
        for failure in outcome.failures:
            if failure.replay and (failure.stopped or _fails(failure.replay, folder)):
                _write(path, _located(failure.replay, folder, path), TOOL_MARK)
                case = escape_controls(f'Wrote {path}, with the failing case of "{outcome.name}".')
                print(f"\n{case} Run it, or step through it in your debugger.")
                return
        if outcome.failures:
            print(escape_controls(f'\nNo plain script can repeat the failure of "{outcome.name}".'))
    has_failed = any(outcome.failures for outcome in result.outcomes)
    print(f"\n{path} was not written. {_NO_SCRIPT if has_failed else 'No check fails.'}")


def _located(script: str, folder: Path, path: Path) -> bytes:
    """The script as a file at `path`. Inside the work's folder, it can move with the work."""
    work, place = folder.resolve(), path.resolve().parent
    way = os.path.relpath(work, place) if place.is_relative_to(work) else str(work)
    return TOOL_MARK + b"\n" + script.replace("@folder", repr(way), 1).encode(errors="replace")


def _fails(script: str, folder: Path) -> bool:
    """Runs a script. It compares more simply than the check does, so it may miss the failure.

    The status 2 means that the script could not try the case.
    """
    with tempfile.TemporaryDirectory() as scratch, contextlib.suppress(subprocess.TimeoutExpired):
        path = Path(scratch, "replay.py")
        path.write_bytes(_located(script, folder, path))
        # No pipes, since a process that the script leaves behind would keep them open.
        null = subprocess.DEVNULL
        status = subprocess.call(
            [sys.executable, path], stdin=null, stdout=null, stderr=null, timeout=60
        )
        return status not in (0, 2)
    return True


def _write(path: Path, data: bytes, mark: bytes) -> None:
    """Writes a file, but never over a student's work. An earlier file has `mark` near its start."""
    earlier = path.read_bytes() if path.is_file() else b""
    if earlier.strip() and mark not in earlier[:200]:
        raise Mistake(f"{path} exists, and the checker didn't write it.", "Give another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
