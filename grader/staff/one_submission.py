"""Grades one submission, with as little waiting as can be.

`grader grade` calls `result_of`. Most imports are inside the functions, so that the sandbox can
start while they load. With `shrink`, a failing input is replaced by a smaller input that fails too.
With `unconfined`, the user allows the submission to run without a confining sandbox. A *predicate*
is staff's code that judges a student's value.
"""

from __future__ import annotations

import contextlib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from grader.model.errors import Fault
from grader.runtime.sandbox import best_method, open_sandbox
from grader.runtime.sandbox.job import Sandbox

if TYPE_CHECKING:
    from grader.model.results import Result
    from grader.runtime.engine import Grader
    from grader.runtime.submission import Submission
    from grader.runtime.suite import Suite


def result_of(assignment: str, path: Path, *, unconfined: bool, shrink: bool) -> Result:
    """The result of the submission at this path. A fault is a result too."""
    try:
        with contextlib.closing(open_sandbox(best_method())) as sandbox:
            return _grade(assignment, path, sandbox, unconfined=unconfined, shrink=shrink)
    except Fault as fault:
        from grader.model.results import Result

        return Result(assignment, fault=str(fault))


def _grade(
    assignment: str, path: Path, sandbox: Sandbox, *, unconfined: bool, shrink: bool
) -> Result:
    sandbox.warm_up()  # it starts on another core while these are imported
    from grader.runtime.engine import Grader
    from grader.runtime.submission import is_reference, read_submission
    from grader.staff.build import load_suite
    from grader.staff.build.sandboxes import grading_method

    suite = load_suite(assignment)
    submission = read_submission(path, suite)
    # The reference is the user's own, and building has run it.
    method = grading_method(suite, trusted=unconfined or is_reference(submission, suite))
    work = partial(_result, shrink=shrink)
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
    grader.reader = "student"  # so that the report is the one that Gradescope gives
    result = grader.grade(submission)
    if not shrink or all(outcome.passed for outcome in result.outcomes):
        return result
    from grader.staff.build.inputs.shrinking import shrunk

    return shrunk(result, submission, grader)
