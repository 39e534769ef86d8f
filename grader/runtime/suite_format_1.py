"""Converts a suite of format 1, whose tags were module paths and which left defaults out."""

from __future__ import annotations

import json
from typing import Any

from grader.model.records import TAG

_CHECK = {
    "points": None,
    "visibility": "after_published",
    "timeout": 5,
    "hint": "",
    "gate": False,
    "part": "",
}
_PROPERTY = {
    **dict.fromkeys(("call", "holds", "raises", "error_holds", "picture"), ""),
    **dict.fromkeys(("unchanged", "prints", "varies"), False),
    "cases": 300,
    "repeat": 1,
    "tolerance": None,
}
# By the class's name: the tag that it has now, and the defaults that it had then.
_RECORDS: dict[str, tuple[str, dict[str, Any]]] = {
    "Suite": ("suite", {}),
    "Settings": ("settings", {"seed": 0, "python": "", "late": None, "submission_limit": None}),
    "Limits": ("limits", {"memory_mb": 512, "import_seconds": 5, "total_seconds": 480}),
    "LatePolicy": ("late policy", {"per": "day", "grace_minutes": 0, "at_most": 100}),
    "SubmissionLimit": ("submission limit", {"hours": 24}),
    "StaffMark": ("staff mark", {"bonus": False}),
    "Tolerance": ("tolerance", {"relative": 1e-9, "absolute": 0}),
    "Examples": ("check:examples", {**_CHECK, "tolerance": None}),
    "Transcript": ("transcript", {}),
    "Example": ("example", {"raises": "", "value": "null", "text": "", "prints": ""}),
    "Property": ("check:call", {**_CHECK, **_PROPERTY}),
    "Condition": ("condition", {}),
    "Cases": ("cases", {}),
    "Program": ("check:program", {**_CHECK, "cases": 50, "args": "", "stdin": ""}),
    "Run": ("run", {"stdin": ""}),
    "Recorded": ("recorded run", {"writes_between_reads": False}),
    "Recordings": ("recorded runs", {}),
    "Forbid": ("check:forbid", _CHECK),
    "PytestFile": ("check:pytest", {**_CHECK, "inside": False}),
    "Test": ("test", {"number": "", "hide_errors": ""}),
    "Tests": ("tests", {}),
    "StudentTests": ("check:student_tests", _CHECK),
    "StudentProperty": ("check:student_property", {**_CHECK, "cases": 300}),
    "PlantedFault": ("planted bug", {"file": ""}),
    "Implementations": ("implementations", {}),
}


def converted(body: bytes) -> bytes:
    """The suite's JSON in the present format."""
    suite = json.loads(body, object_hook=_converted_record)
    checks = suite["checks"]
    suite["module_of"] = suite.pop("homes")
    suite["scripts"] = [check["program"] for check in checks if "program" in check]
    suite["student_test_files"] = [c["student_tests"] for c in checks if "student_tests" in c]
    return json.dumps(suite, separators=(",", ":")).encode()


def _converted_record(fields: dict[str, Any]) -> dict[str, Any]:
    old_tag = fields.get(TAG)
    if not isinstance(old_tag, str) or old_tag == "bytes":
        return fields
    tag, defaults = _RECORDS[old_tag.rpartition(".")[2]]
    return {**defaults, **fields, TAG: tag}
