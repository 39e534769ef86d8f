"""Finds the statements of the reference that each check reaches."""

from __future__ import annotations

import ast
import itertools
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from grader.model.records import Files
from grader.runtime.engine import Grader
from grader.runtime.sandbox import quickest_unconfined
from grader.runtime.submission.cell_map import place_for_staff
from grader.runtime.suite import Suite
from grader.staff.verify.findings import Claim, Finding
from grader.staff.verify.running import Workers, failures
from grader.staff.verify.statements import Location, ReferenceFile, blocks, reference_files

CoverageByCheck = dict[str, set[Location]]
"""The statements that each check runs, by the check's name."""

_SLOWDOWN = 10
_SHOWN_LINES = 4
# Written at once, since a job ends without clean-up. A test may have replaced `open`.
_RECORDER = """
__reached__ = set()
def __reach__(number, os=__import__({system!r})):
    __reached__.add(number)
    log = os.open({log!r}, os.O_WRONLY | os.O_APPEND)
    os.write(log, b"%d " % number)
    os.close(log)
"""


def measure_coverage(suite: Suite, jobs: int) -> CoverageByCheck:
    """Runs each check on a copy of the reference that records the statements it reaches.

    Unconfined, since the copy must write outside its folder. It is the user's own code.
    """
    checks = [check.name for check in suite.checks if not check.only_reads_code]
    with Workers(suite, jobs, quickest_unconfined()) as workers:
        return dict(zip(checks, workers.run_all("Coverage", _reached, checks), strict=True))


def coverage_claim(suite: Suite, coverage: CoverageByCheck, folder: Path) -> Claim:
    """Reports the statements of the reference that no check runs."""
    reached = set().union(*coverage.values())
    findings, count, missing = [], 0, 0
    for source in reference_files(suite):
        needed = [statement for statement in source.statements if statement.must_run]
        count += len(needed)
        missing += sum(statement.location not in reached for statement in needed)
        outermost = [s for s in needed if s.parent is None or s.parent in reached]
        for key, group in itertools.groupby(outermost, lambda s: (s.location in reached, s.parent)):
            if not key[0]:
                run = list(group)
                first, last = run[0].node.lineno, run[-1].node.end_lineno or 0
                place = place_for_staff(source.file, suite.reference[source.file], first)
                summary = f"{folder / place}: No check runs this, in {run[0].scope}."
                findings.append(Finding(summary, _excerpt(source, first, last)))
    if findings:
        fix = "Add a check or an `also` input that gets there, or mark it `# pragma: no cover`."
        findings[-1] = replace(findings[-1], fix=fix)
    claim = f"The checks run all of the reference ({count - missing}/{count} statements)"
    return Claim(claim, findings)


def _excerpt(source: ReferenceFile, first: int, last: int) -> str:
    numbers = range(first, last + 1)
    rows = [f"{number:>4} {source.lines[number - 1]}" for number in numbers[:_SHOWN_LINES]]
    if len(numbers) > _SHOWN_LINES:
        rows.append(f"     ... to line {last}")
    return "\n".join(rows)


def _reached(grader: Grader, name: str) -> set[Location]:
    suite = grader.suite
    check = next(check for check in suite.checks if check.name == name)
    with tempfile.TemporaryDirectory(prefix="grader-coverage-") as folder:
        log = Path(folder, "reached")
        log.touch()
        files, locations = _instrumented(suite, log)
        patient = replace(check, timeout=check.timeout * _SLOWDOWN)
        failures(patient, suite.prepared[name], files, grader)
        return {locations[int(number)] for number in log.read_bytes().split()}


def _instrumented(suite: Suite, log: Path) -> tuple[Files, list[Location]]:
    files = dict(suite.reference)
    locations: list[Location] = []
    for source in reference_files(suite):
        probes = {}
        for statement in source.statements:
            probe = f"{len(locations)} in __reached__ or __reach__({len(locations)})"
            probes[statement.node] = ast.parse(probe).body
            locations.append(statement.location)
        body = source.tree.body
        if first := next((node for node in body if node in probes), None):
            recorder = _RECORDER.format(log=str(log), system=os.name)
            probes[first][:0] = ast.parse(recorder).body
        for block in [block for node in ast.walk(source.tree) for block in blocks(node)]:
            block[:] = [part for node in block for part in (*probes.get(node, ()), node)]
        files[source.file] = ast.unparse(source.tree).encode()
    return files, locations
