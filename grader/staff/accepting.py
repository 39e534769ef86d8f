"""Works out what accepting a submission as right would change, for `grader accept`.

`propose` builds the assignment with a copy of the submission in `accepted/`, and writes nothing.
`record/accepted.py` is what leaves out the *disputed* inputs, on which that copy differs from the
reference.
"""

from __future__ import annotations

import ast
import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.model import progress
from grader.model.edits import ACCEPTED
from grader.model.errors import Mistake
from grader.model.records import Files
from grader.model.wording import counted
from grader.record.accepted import disputed_cases, disputed_steps
from grader.runtime.checks.base import Check, Generated
from grader.runtime.checks.programs.keys import ProgramKeys
from grader.runtime.checks.trials.drawn import DrawnTrials
from grader.runtime.checks.trials.running import Runner
from grader.runtime.engine import Grader
from grader.runtime.reports.terminal import indented
from grader.runtime.reports.text import escape_controls, failure_text, outcome_text
from grader.runtime.sandbox import best_method, open_sandbox
from grader.runtime.submission import Submission, read_submission
from grader.runtime.submission.usage import asked_files, used_files
from grader.runtime.suite import Suite
from grader.staff.attempts import all_failures
from grader.staff.build import built
from grader.staff.build.builder import build
from grader.staff.build.notebooks import translated_files
from grader.staff.build.sandboxes import grading_method
from grader.staff.spec.course import Assignment
from grader.staff.verify.solutions import lost_on_results
from grader.wire.cells import Marker

# Of each check's disputed inputs, how many are shown with both answers, and how many are listed.
_EXPLAINED, _LISTED = 3, 20
_SIGNATURES = ("__author__", "__authors__", "__email__", "__credits__", "__copyright__")


class Proposal(NamedTuple):
    """What staff are asked to confirm. Writing `files` into `folder` accepts the submission."""

    folder: Path
    files: Files
    differences: str


def propose(assignment: Assignment, path: Path, *, unconfined: bool = False) -> Proposal:
    """Raises a Mistake that says what to loosen, unless leaving out drawn inputs is enough."""
    suite = built(assignment)
    submission = read_submission(path, suite)
    if problem := submission.refusal:
        raise Mistake(f"{path} can't be graded. {problem}", "Give another submission.")
    method = grading_method(suite, trusted=unconfined)
    files = _anonymous_copy(submission, suite)
    # The folder is named after the code, so accepting the same answer twice changes nothing.
    folder = f"{ACCEPTED}/{hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:8]}"
    with Grader(suite, method) as grader:
        rows = [
            row
            for check in progress.in_turn("Comparing", suite.checks, lambda check: check.name)
            for row in _differences(check, submission, grader)
        ]
    differences = escape_controls("\n".join(rows)) or "It differs on no drawn input."
    with_copy = assignment.files | {f"{folder}/{name}": data for name, data in files.items()}
    try:
        with contextlib.closing(open_sandbox(best_method())) as sandbox:
            loosened = build(assignment._replace(files=with_copy), sandbox)
    except Mistake as mistake:
        cause = mistake.cause.replace(f"The solution in {folder}", "This answer")
        raise Mistake(f"{cause}\n{differences}", mistake.fix, place=mistake.place) from None
    with Grader(loosened, method) as grader:
        lost = lost_on_results(grader, submission)
    if lost:
        failures = "\n".join(f"{each.name}\n{indented(outcome_text(each))}" for each in lost)
        raise Mistake(
            f"Leaving out drawn inputs is not enough, since this answer still fails:\n{failures}",
            "If it is right, loosen or remove those tests, examples or inputs of yours, or raise "
            "the limit that stops it. Then accept it again.",
        )
    return Proposal(assignment.folder / folder, files, differences)


def _differences(check: Check, submission: Submission, grader: Grader) -> Iterator[str]:
    """Lines that show a check's disputed inputs."""
    if not (isinstance(check, Generated) and check.draws_inputs() and check.runs_submitted_code):
        return
    prepared = grader.suite.prepared[check.name]
    session, cases = grader.session(submission, check), []
    if isinstance(check, DrawnTrials):
        trials = check.trials(prepared)
        ends = disputed_steps(Runner(check, prepared, session), trials)
        cases = sorted({trials[number].case for number in ends})
    elif isinstance(check, ProgramKeys):
        cases = sorted(disputed_cases(check, prepared, session))
    if cases:
        inputs = check.inputs(prepared)
        yield f"{check.name}: differs on {len(cases)} of {counted(len(inputs), 'input')}"
        # The examples are evenly spaced, since the smallest inputs tend to differ in the same way.
        for case in cases[:: -(len(cases) // -_EXPLAINED)]:
            if isinstance(check, DrawnTrials):
                alone = check.with_cases(prepared, [case])
            else:
                alone = prepared.with_cases([case])
            failures = all_failures(replace(check, credit="all"), submission, grader, alone)
            yield from (indented(failure_text(failure)) + "\n" for failure in failures[:1])
        yield from (f"  {check.shown_input(inputs[n], grader.staff, 80)}" for n in cases[:_LISTED])
        yield f"  and {len(cases) - _LISTED} more\n" if cases[_LISTED:] else ""


def _anonymous_copy(submission: Submission, suite: Suite) -> Files:
    """The code and the data files that it names. A notebook becomes a Python file."""
    files = translated_files(submission, suite)
    files = {name: data for name, data in files.items() if name not in suite.provided}
    for name in [name for name in files if name.endswith(".py")]:
        try:
            tree = _Anonymising(suite.notebooks.get(name, "")).visit(ast.parse(files[name]))
            files[name] = f"{ast.unparse(tree)}\n".encode()
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            del files[name]  # If a check needs this file, the submission fails that check.
    code = [name for name in asked_files(files, suite) if name.endswith(".py")]
    return {name: files[name] for name in sorted(used_files(files, code))}


class _Anonymising(ast.NodeTransformer):
    """Empties docstrings and `__author__`, where students sign. Parsing has dropped comments."""

    def __init__(self, notebook: str) -> None:
        self._notebook = notebook

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if not (isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)):
            return node
        # A notebook's cell markers must stay, but the first has the name of the student's file.
        marker, text = Marker.read(node.value.value), ""
        if marker:
            facts = {
                key: [self._notebook] if key == "file" else v for key, v in marker.facts.items()
            }
            text = replace(marker, facts=facts).written().strip('"\n')
        return ast.Expr(ast.Constant(text))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if ast.unparse(node.targets[0]) in _SIGNATURES:
            node.value = ast.Constant("")
        return node
