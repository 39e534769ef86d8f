"""Opens the suite of an autograder.zip that an earlier grader made.

Such a suite has the reference, the checks and their inputs. What building had prepared from
those is not converted: each check is recorded again.

`suite_built_elsewhere` calls `unrecorded` to read the old JSON, and then `recorded` to run the
reference. Each stored record names its class under the key `TAG`.
"""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from grader.model import progress
from grader.model.errors import Question
from grader.model.records import TAG
from grader.runtime.checks.base import Check, FixedInput, Generated
from grader.runtime.engine import Grader
from grader.runtime.sandbox import best_method
from grader.runtime.suite import Suite, records_with_checks
from grader.staff.build.builder import prepared_check
from grader.staff.build.inputs.kinds import written_inputs
from grader.staff.build.names import unfair_names

# The defaults that format 1 had for every check, and then for a `call` check.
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
# Format 1 tagged a record by its class, and left out default values. This has, by the class's name,
# the tag that it has now and the defaults that it had then.
_RECORDS: dict[str, tuple[str, dict[str, Any]]] = {
    "Suite": ("suite", {}),
    "Settings": ("settings", {"seed": 0, "python": "", "late": None, "submission_limit": None}),
    "Limits": ("limits", {"memory_mb": 512, "import_seconds": 5, "total_seconds": 480}),
    "LatePolicy": ("late policy", {"per": "day", "grace_minutes": 0, "at_most": 100}),
    "SubmissionLimit": ("submission limit", {"hours": 24}),
    "StaffMark": ("staff mark", {"bonus": False}),
    "Tolerance": ("tolerance", {"relative": 1e-9, "absolute": 0}),
    "Examples": ("check:examples", {**_CHECK, "tolerance": None}),
    "Property": ("check:call", {**_CHECK, **_PROPERTY}),
    "Condition": ("condition", {}),
    "Program": ("check:program", {**_CHECK, "cases": 50, "args": "", "stdin": ""}),
    "Run": ("run", {"stdin": ""}),
    "Forbid": ("check:forbid", _CHECK),
    "PytestFile": ("check:pytest", {**_CHECK, "inside": False}),
    "StudentTests": ("check:student_tests", _CHECK),
    "StudentProperty": ("check:student_property", {**_CHECK, "cases": 300}),
    "PlantedFault": ("planted bug", {"file": ""}),
}


def unrecorded(data: bytes) -> tuple[Suite, dict[str, list[str]]]:
    """A suite of an earlier format with nothing prepared, and the inputs of each of its checks."""
    header, _, body = data.partition(b"\n")
    plain = json.loads(body)
    prepared, inputs = plain.pop("prepared"), {}
    for check in plain["checks"]:
        old = prepared[check["name"]] if isinstance(prepared[check["name"]], dict) else {}
        inputs[check["name"]] = old.get("inputs", [])
        check.update(_guessed_then(old))
    if json.loads(header)["format"] == 1:
        plain = json.loads(json.dumps(plain), object_hook=_converted_record)
        checks = plain["checks"]
        plain["module_of"] = plain.pop("homes")
        plain["scripts"] = [check["program"] for check in checks if "program" in check]
        plain["student_test_files"] = [c["student_tests"] for c in checks if "student_tests" in c]
    return records_with_checks(json.dumps(plain, separators=(",", ":")).encode()), inputs


def recorded(suite: Suite, inputs: dict[str, list[str]]) -> Suite:
    """The suite with each check prepared again from its inputs.

    Building may raise a Question that the earlier grader never asked staff. The check then takes
    the answer that asks least of students.
    """

    def prepared(check: Check) -> Check:
        cases = [FixedInput(c) if c in fixed.get(check.name, ()) else c for c in inputs[check.name]]
        try:
            suite.prepared[check.name] = prepared_check(check, cases, grader, unfair)
        except Question as question:
            return prepared(replace(check, **question.lenient_answer))  # type: ignore[arg-type]
        return check

    # A stored input doesn't say whether staff wrote it under `also`, so that it may not be dropped.
    with_also = [check for check in suite.checks if isinstance(check, Generated) and check.also]
    fixed = {check.name: written_inputs(check, suite) for check in with_also}
    unfair = unfair_names(suite)
    with Grader(suite, best_method()) as grader:
        return replace(suite, checks=[*map(prepared, progress.in_turn("Recording", suite.checks))])


def _guessed_then(old: dict[str, Any]) -> dict[str, Any]:
    """The spec's keys for what the earlier grader had decided to judge without asking staff.

    That grader stored such keys under `implied`. For a program, it stored what the prompts must
    say under `tellings`, which corresponds to the key `prompts`.
    """
    keys = {key: value for key, value in old.get("implied", {}).items() if value and key != TAG}
    tellings = (telling for run in old.get("runs", []) for telling in run.get("tellings", []))
    return keys | ({"prompts": True} if any(telling["says"] for telling in tellings) else {})


def _converted_record(fields: dict[str, Any]) -> dict[str, Any]:
    """A JSON object of format 1, with its current tag and with its omitted defaults filled in."""
    old_tag = fields.get(TAG)
    if not isinstance(old_tag, str) or old_tag == "bytes":
        return fields
    tag, defaults = _RECORDS[old_tag.rpartition(".")[2]]
    return {**defaults, **fields, TAG: tag}
