"""What runs in Gradescope's container: at the upload, and then for each submission."""

from __future__ import annotations

import argparse
import json
import sys
import time
import traceback
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.model.errors import Fault, Mistake
from grader.model.files import write_whole
from grader.model.results import VISIBILITIES, Outcome, Result
from grader.runtime.engine import Grader
from grader.runtime.gradescope.attempts import Attempts, version_of
from grader.runtime.gradescope.metadata import Metadata, moment
from grader.runtime.grading.lateness import with_penalty
from grader.runtime.reports import gradescope, terminal
from grader.runtime.reports.command import prepare_streams
from grader.runtime.sandbox import METHODS, obstacle
from grader.runtime.sandbox.packages import require_packages
from grader.runtime.submission import Submission, read_submission
from grader.runtime.suite import Suite

UNFINISHED = "Grading did not finish. The autograder's own output says why."
_NO_METADATA = "The time of this submission isn't known, so no late penalty or limit was applied."
_TEST_KEYS = ("name", "score", "max_score", "status", "visibility", "output", "number", "tags")

Results = dict[str, Any]


def main() -> int:
    """Runs the step that the command line names, and returns the exit status."""
    prepare_streams()
    parser = argparse.ArgumentParser()
    parser.add_argument("step", choices=("try-reference", "grade"))
    parser.add_argument("root", type=Path)
    parser.add_argument("--submission", type=Path, help="for a rehearsal")
    parser.add_argument("--unconfined", action="store_true", help="for a rehearsal")
    arguments = parser.parse_args()
    root = arguments.root
    suite = Suite.loads((root / "source" / "suite.json").read_bytes())
    if arguments.step == "try-reference":
        return _try_reference(suite, arguments.unconfined)
    _grade(suite, root, arguments.submission or root / "submission", arguments.unconfined)
    return 0


def _methods(unconfined: bool) -> list[str]:
    """The ways to confine code that work here, best first."""
    if unconfined:
        return ["none"]
    obstacles = {method: obstacle(method) for method in METHODS if method != "none"}
    usable = [method for method, why in obstacles.items() if not why]
    if not usable:
        reasons = "; ".join(f"{method}: {why}" for method, why in obstacles.items())
        raise Fault(f"Nothing here can confine a student's code ({reasons}).")
    return usable


def _try_reference(suite: Suite, unconfined: bool) -> int:
    """Grades the reference under each way to confine, since the grading machine may differ."""
    try:
        require_packages(suite.settings.packages)
        methods = _methods(unconfined)
    except (Fault, Mistake) as trouble:
        print(trouble)
        return 1
    for method in methods:
        with Grader(suite, method) as grader:
            result = grader.grade(Submission(suite.reference))
        where = f"Python {sys.version.split()[0]}, sandbox: {method}"
        failures = [failure for outcome in result.outcomes for failure in outcome.failures]
        if result.fault or any(not failure.partial for failure in failures):
            print(f"{terminal.report(result)}\n\nThe reference fails here ({where}).")
            print("Does the spec's `packages` lack something, or its `python` differ from yours?")
            return 1
        print(f"The reference passes ({where}).")
    return 0


def _grade(suite: Suite, root: Path, submission: Path, unconfined: bool) -> None:
    started = time.monotonic()
    settings = suite.settings
    metadata = Metadata.read(root / "submission_metadata.json")
    limit = settings.submission_limit
    attempts = Attempts.of(limit, metadata, version_of(suite)) if limit and metadata else None

    def save(results: Results, **record: object) -> None:
        record |= results.get("extra_data", {}) | (attempts.record() if attempts else {})
        results |= {"extra_data": record, "execution_time": round(time.monotonic() - started)}
        if attempts and record.get("fault"):
            results["output"] += " It doesn't count towards your limit on submissions."
        path = root / "results" / "results.json"
        path.parent.mkdir(exist_ok=True)
        write_whole(path, json.dumps(results, allow_nan=False).encode())

    save(gradescope.results(Result(settings.title, fault=UNFINISHED)))
    if metadata and attempts and attempts.are_used_up and not attempts.is_outdated:
        kept, graded_at = _kept(suite, metadata, attempts)
        return save(kept, refused=True, graded_at=graded_at)
    try:
        require_packages(settings.packages)
        with Grader(suite, _methods(unconfined)[0], "student") as grader:
            result = grader.grade(read_submission(submission, suite))
    except Exception as error:
        traceback.print_exc()
        result = Result(settings.title, fault=f"{type(error).__name__}: {error}")
    if metadata:
        result = _with_lateness(result, suite, metadata, metadata.submitted)
    notes = [attempts.note()] if attempts else []
    if (settings.late or limit) and not metadata:
        notes.append(_NO_METADATA)
    result = replace(result, notes=[*notes, *result.notes])
    if metadata and attempts and attempts.are_used_up and not result.fault:
        # The student was told that their earlier result stands, so this one may only raise it.
        kept, graded_at = _kept(suite, metadata, attempts)
        if kept["score"] > result.score:
            return save(kept, refused=True, graded_at=graded_at)
    graded_at = metadata.submitted.isoformat() if metadata else None
    save(gradescope.results(result), graded_at=graded_at)


def _with_lateness(result: Result, suite: Suite, metadata: Metadata, submitted: datetime) -> Result:
    if not suite.settings.late or not metadata.due:
        return result
    return with_penalty(result, suite.settings.late, metadata.due, submitted)


def _kept(suite: Suite, metadata: Metadata, attempts: Attempts) -> tuple[Results, str | None]:
    """The last valid result under a refusal, and when that work was handed in."""
    last = attempts.last_valid
    assert last is not None
    tests = [
        {key: test[key] for key in _TEST_KEYS if test.get(key) is not None}
        for test in last.results.get("tests") or []
    ]
    result = Result(suite.settings.title, notes=[attempts.refusal()])
    graded_at = last.record.get("graded_at")
    if tests and graded_at:
        # The penalty is worked out anew, since the due date may have moved.
        outcomes = [Outcome("", "", t["max_score"], t["visibility"], t["score"]) for t in tests]
        result = _with_lateness(
            replace(result, outcomes=outcomes), suite, metadata, moment(graded_at)
        )
        return gradescope.results(result) | {"tests": tests}, graded_at
    score = last.score or 0
    # With no test that is held back, Gradescope would show the student their total.
    unscored = [
        test
        for check in suite.checks
        for test in check.unscored_outcomes(suite.prepared[check.name])
    ]
    visibility = max((test.visibility for test in unscored), key=VISIBILITIES.index)
    whole = {"name": "Your last graded submission", "score": score, "visibility": visibility}
    whole |= {"max_score": Result("", unscored).max_score, "status": "passed", "output": ""}
    return gradescope.results(result) | {"score": score, "tests": tests or [whole]}, None
