"""Runs an autograder zip on the staff's machine, and shows its results as a student gets them.

This lets staff try the zip before they upload it to Gradescope. `rehearse` lays out a temporary
folder as Gradescope does, and runs the zip's own code there. `student_views` then shows the
resulting `results.json` once for each *stage*, since Gradescope reveals some tests only after the
due date or after grades are published.
"""

from __future__ import annotations

import io
import json
import subprocess
import sys
import tempfile
import zipfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from grader.model.errors import Fault
from grader.model.results import VISIBILITIES, Failure, Outcome, Visibility, total
from grader.runtime.reports.terminal import headline, indented, styled
from grader.runtime.reports.text import escape_controls, out_of

_STAGES: dict[Visibility, str] = {
    "visible": "On handing in",
    "after_due_date": "After the due date",
    "after_published": "After grades are published",
}


def made_up_metadata(hours_late: float) -> bytes:
    """A submission_metadata.json for work that is handed in now, that long after it was due."""
    now = datetime.now().astimezone()
    assignment = {"due_date": (now - timedelta(hours=hours_late)).isoformat()}
    return json.dumps({"created_at": now.isoformat(), "assignment": assignment}).encode()


def rehearse(autograder: bytes, submission: Path, metadata: bytes, unconfined: bool) -> bytes:
    """Sets up and grades with the zip's own code, on this Python. Returns `results.json`."""
    with tempfile.TemporaryDirectory(prefix="grader-rehearsal-") as folder:
        root = Path(folder)
        zipfile.ZipFile(io.BytesIO(autograder)).extractall(root / "source")
        (root / "submission_metadata.json").write_bytes(metadata)
        flags = ["--submission", str(submission.absolute())]
        if unconfined:
            flags.append("--unconfined")
        for step in ("try-reference", "grade"):
            if subprocess.run([sys.executable, root / "source", step, root, *flags]).returncode:
                raise Fault(f"the autograder failed at its step `{step}`, as shown above.")
        return (root / "results" / "results.json").read_bytes()


def student_views(results: dict[str, Any]) -> str:
    """What a student sees of a results.json at each stage, as text for a terminal."""
    tests = results["tests"]
    has_due_date_tests = any(test["visibility"] == "after_due_date" for test in tests)
    stages = [stage for stage in _STAGES if stage != "after_due_date" or has_due_date_tests]
    paragraphs = [paragraph for stage in stages for paragraph in _view(results, stage)]
    if hidden := [test for test in tests if test["visibility"] == "hidden"]:
        paragraphs += [_title("Only staff see"), _listed(hidden), _total(results)]
    return "\n\n".join(filter(None, paragraphs))


def _view(results: dict[str, Any], stage: Visibility) -> list[str]:
    # `VISIBILITIES` is in order of release, so a stage also shows the tests of all earlier stages.
    released = VISIBILITIES[: VISIBILITIES.index(stage) + 1]
    shown = [test for test in results["tests"] if test["visibility"] in released]
    is_all = len(shown) == len(results["tests"])
    return [
        _title(f"{_STAGES[stage]}, the student sees"),
        escape_controls(results["output"]),
        _listed(shown),
        _total(results) if is_all else "No total is shown.",
    ]


def _title(text: str) -> str:
    return styled(f"==== {text} ====", "bold")


def _total(results: dict[str, Any]) -> str:
    most = total(test.get("max_score", 0) for test in results["tests"])
    return styled(f"Score: {out_of(results['score'], most)}", "bold")


def _listed(tests: list[dict[str, Any]]) -> str:
    lines = []
    for test in tests:
        # Rebuild just enough of an Outcome to reuse the terminal's headline for a passed or failed
        # test.
        failures = [Failure("")] if test["status"] == "failed" else []
        outcome = Outcome(test["name"], "", test["max_score"], "visible", test["score"], failures)
        lines += [headline(outcome), indented(escape_controls(test["output"]))]
    return "\n".join(filter(None, lines))
