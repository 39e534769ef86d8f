"""Finds the statements of the reference that each check reaches.

`grader verify` reports the statements that no check runs, since a student's bug in such code
would go unnoticed. To measure, a logging call is put before each statement of a copy of the
reference, and each check is run on that copy.
"""

from __future__ import annotations

import ast
import itertools
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from grader.runtime.checks.base import Check
from grader.runtime.checks.common.rewriting import rewritten
from grader.runtime.engine import Grader
from grader.runtime.grading.stepped import cell_order
from grader.runtime.sandbox import quickest_unconfined
from grader.runtime.submission.cell_map import place_for_staff
from grader.runtime.suite import Suite
from grader.staff.attempts import unexplained_attempt
from grader.staff.verify.findings import Claim, Finding, with_one_fix
from grader.staff.verify.statements import Location, ReferenceFile, reference_files
from grader.staff.verify.timing import CheckTiming, timing_within

CoverageByCheck = dict[str, set[Location]]
"""The statements that each check runs, by the check's name."""

# Logging slows the copy down, so each check's timeout is multiplied by this.
_SLOWDOWN = 10
_SHOWN_LINES = 4
# Each number is logged at once, since a job ends without clean-up. A test may replace `open`.
_PRELUDE = """
__reached__ = set()
def __reach__(number, os=__import__({system!r})):
    __reached__.add(number)
    log = os.open({log!r}, os.O_WRONLY | os.O_APPEND)
    os.write(log, b"%d " % number)
    os.close(log)
"""


def checks_that_run_code(suite: Suite) -> list[Check]:
    """The checks that may reach a statement of the reference."""
    return [check for check in suite.checks if not check.only_reads_code]


def measure_coverage(
    suite: Suite, timings: dict[str, CheckTiming] | None = None
) -> CoverageByCheck:
    """Runs each check on a copy of the reference that records the statements it reaches.

    The copy runs unconfined, since it must write a log outside its folder. It is staff's own code.
    `timings` gains each check that even this slower copy passes within the least budget.
    """
    coverage, files, sources = {}, dict(suite.reference), reference_files(suite)
    locations = [statement.location for source in sources for statement in source.statements]
    with (
        tempfile.TemporaryDirectory(prefix="grader-coverage-") as folder,
        Grader(suite, quickest_unconfined()) as grader,
    ):
        log = Path(folder, "reached")
        prelude = _PRELUDE.format(log=str(log), system=os.name)
        for file in (source.file for source in sources):
            files[file] = rewritten(files[file], [_Probing(file, locations)], prelude)
        # A notebook's checks share one run of its cells, which may take minutes. Each of them is
        # credited with all the statements that have run by then.
        shares_a_run = grader.reference_session().loader.stepped
        for check in sorted(checks_that_run_code(suite), key=lambda each: cell_order(each, suite)):
            log.open("ab" if shares_a_run else "wb").close()
            patient = replace(check, timeout=check.timeout * _SLOWDOWN)
            if timings is not None and (timing := timing_within(patient, files, grader)):
                timings[check.name] = replace(timing, check=check)
            else:
                unexplained_attempt(patient, files, grader)
            coverage[check.name] = {locations[int(number)] for number in log.read_bytes().split()}
    return coverage


def coverage_task(grader: Grader, is_timed: bool) -> tuple[CoverageByCheck, dict[str, CheckTiming]]:
    """Measures all checks in one task, since each further sandbox would load the packages again.

    If it `is_timed`, the same runs give the timings of the quick checks.
    """
    grader.staff.close()  # the second Grader imports helpers.py again
    timings: dict[str, CheckTiming] = {}
    # The wasm sandbox has another Python, whose speed these runs don't show.
    is_timed &= grader.sandbox.method != "wasm"
    return measure_coverage(grader.suite, timings if is_timed else None), timings


def coverage_claim(suite: Suite, coverage: CoverageByCheck, folder: Path, *, fails: bool) -> Claim:
    """Reports the statements of the reference that no check runs, as advice unless it `fails`."""
    reached = set().union(*coverage.values())
    findings, count, missing = [], 0, 0
    for source in reference_files(suite):
        needed = [statement for statement in source.statements if statement.must_run]
        count += len(needed)
        missing += sum(statement.location not in reached for statement in needed)
        # Report each stretch of missed statements once, and not the statements nested inside it.
        outermost = [s for s in needed if s.parent is None or s.parent in reached]
        for (is_reached, _), group in itertools.groupby(
            outermost, lambda s: (s.location in reached, s.parent)
        ):
            if not is_reached:
                run = list(group)
                first, last = run[0].node.lineno, run[-1].node.end_lineno or 0
                place = place_for_staff(source.file, suite.reference[source.file], first)
                summary = f"{folder / place}: No check runs this, in {run[0].scope}."
                findings.append(Finding(summary, _excerpt(source, first, last), fails=fails))
    fix = "Add a check or an `also` input that gets there, or mark it `# pragma: no cover`."
    extent = "part" if missing and not fails else "all"
    claim = f"The checks run {extent} of the reference ({count - missing}/{count} statements)"
    return Claim(claim, with_one_fix(findings, fix))


def _excerpt(source: ReferenceFile, first: int, last: int) -> str:
    numbers = range(first, last + 1)
    rows = [f"{number:>4} {source.lines[number - 1]}" for number in numbers[:_SHOWN_LINES]]
    if len(numbers) > _SHOWN_LINES:
        rows.append(f"     ... to line {last}")
    return "\n".join(rows)


class _Probing(ast.NodeTransformer):
    """Puts a line before each statement that logs the statement's number in `locations`."""

    def __init__(self, file: str, locations: list[Location]) -> None:
        self._numbers = {each[1:]: n for n, each in enumerate(locations) if each[0] == file}

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        if not isinstance(node, ast.stmt) or (node.lineno, node.col_offset) not in self._numbers:
            return node
        number = self._numbers[node.lineno, node.col_offset]
        return [*ast.parse(f"{number} in __reached__ or __reach__({number})").body, node]
