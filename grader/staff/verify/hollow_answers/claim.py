"""Tries each generated check on answers that do none of the work.

Such an answer is called *hollow*: an empty body, say, or a function that always returns True. A
*generated* check is a `call`, `object` or `program` check. `grader verify` calls `hollow_claim`,
which reports each check that a hollow answer passes, unless staff have listed that check under
`dismissed` in verify.yaml.
"""

from __future__ import annotations

from grader.runtime.checks.base import Check
from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.checks.programs.check import Program
from grader.runtime.suite import Suite
from grader.staff.verify.expectations import FILE, Expectations
from grader.staff.verify.findings import Claim, Finding, with_one_fix
from grader.staff.verify.solutions import hurried

_FIX = (
    "Make the check need the work, with more varied inputs or a stricter `holds`, or join it to "
    f"one that does. If it is meant so, list the check under `dismissed` in {FILE}."
)
_KINDS = (Property, ObjectCheck, Program)


def checks_to_hollow(suite: Suite) -> list[Check]:
    """The checks to try, with the hurried time limits, which are enough for the reference."""
    return [check for check in hurried(suite).checks if type(check) in _KINDS and check.points]


def hollow_claim(suite: Suite, expectations: Expectations, answers: list[str]) -> Claim:
    """Reports the checks that give full marks to an answer which does no work.

    `answers` has the `passing_answer` for each of the `checks_to_hollow`.
    """
    checks = checks_to_hollow(suite)
    weak = {check.name: answer for check, answer in zip(checks, answers, strict=True) if answer}
    dismissed = [dismissal.check for dismissal in expectations.dismissed]
    findings = [
        Finding(f'"{name}" gives full marks to {answer}.')
        for name, answer in weak.items()
        if name not in dismissed
    ]
    findings = with_one_fix(findings, _FIX)
    for index, name in enumerate(dismissed):
        if name and name not in weak:
            place = expectations.place("dismissed", index)
            summary = f"{place}: No hollow answer passes this check, so remove the entry."
            findings.append(Finding(summary, name, fails=False))
    counts_text = f"{len(checks)} tried"
    if count := len(weak.keys() & dismissed):
        counts_text += f", {count} dismissed"
    return Claim(f"No generated check passes an answer that does no work ({counts_text})", findings)
