"""Tries each generated check on answers that do none of the work.

Such an answer is called *hollow*: an empty body, say, or a function that always returns True. A
*generated* check is a `call`, `object` or `program` check. `grader verify` calls `hollow_claim`,
which reports each check that a hollow answer passes, unless staff have listed that check under
`dismissed` in verify.yaml.
"""

from __future__ import annotations

from grader.runtime.checks.calls.check import Property
from grader.runtime.checks.objects.check import ObjectCheck
from grader.runtime.checks.programs.check import Program
from grader.runtime.suite import Suite
from grader.staff.pool import Pool
from grader.staff.verify.expectations import FILE, Expectations
from grader.staff.verify.findings import Claim, Finding, with_one_fix
from grader.staff.verify.hollow_answers.answers import passing_answer
from grader.staff.verify.solutions import hurried

_FIX = (
    "Make the check need the work, with more varied inputs or a stricter `holds`, or join it to "
    f"one that does. If it is meant so, list the check under `dismissed` in {FILE}."
)
_KINDS = (Property, ObjectCheck, Program)


def hollow_claim(suite: Suite, expectations: Expectations, pool: Pool) -> Claim:
    """Reports the checks that give full marks to an answer which does no work."""
    # The hurried time limits are enough for the reference.
    checks = [check for check in hurried(suite).checks if type(check) in _KINDS and check.points]
    answers = pool.run_all("Hollow answers", passing_answer, checks)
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
