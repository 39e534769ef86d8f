"""Grades the reference, the starter and the staff's other solutions as a student's would be.

`grader verify` calls the public functions. Each gives a `Claim`: a statement about the
assignment, with a `Finding` for each problem. Right solutions come from the assignment's right/
folder, and known-wrong solutions from verify.yaml (`Expectations`).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from grader.model.edits import ACCEPTED, solutions_in
from grader.model.records import Files
from grader.model.results import Outcome, Result
from grader.runtime.engine import Grader
from grader.runtime.reports.terminal import indented
from grader.runtime.reports.text import failure_text, out_of
from grader.runtime.submission import Submission, arrange
from grader.runtime.suite import Suite
from grader.staff.attempts import only_verdicts
from grader.staff.pool import Pool
from grader.staff.verify.affected import affected_checks
from grader.staff.verify.coverage import CoverageByCheck
from grader.staff.verify.expectations import Expectations, WrongSolution
from grader.staff.verify.findings import Claim, Finding, with_one_fix

# A right solution must pass with each time limit divided by this, to allow for slower machines.
HEADROOM = 5
# A report shows the failure of only this many outcomes, and just the score of the others.
_EXPLAINED = 3
# The largest share of the points that the untouched starter may get.
_STARTER_SHARE = 0.1


def reference_claim(first: Result, second: Result, suite: Suite, pool: Pool) -> Claim:
    """Whether two runs of the reference agree, and give full marks. The second was hurried."""
    # The hurried run may only have lacked time, which `right_claim` reports.
    if first != second and _lost(second):
        (second,) = pool.submit("The reference", grade, [suite.reference])
    findings = []
    lost = _lost(first) or _lost(second)
    if first != second:
        fix = "Make it depend only on its inputs and `random`, or say in `holds` what may vary."
        findings.append(Finding("Two runs of the reference differ.", _report(lost), fix))
    elif lost:
        summary = f"The reference gets {_score(first)}."
        findings.append(Finding(summary, _report(lost), "Mend the reference or the spec."))
    return Claim(f"The reference gets full marks twice alike ({_score(first)})", findings)


def right_claim(named: dict[str, Files], results: list[Result], pool: Pool) -> Claim:
    """Whether the named solutions pass with time to spare. `results` are from `grade_hurried`."""
    findings = []
    for name, result in zip(named, results, strict=True):
        lost = _lost(result)
        if not lost:
            continue
        # Grade again with the full limits, to tell a wrong answer from a slow answer.
        (in_full,) = pool.submit(name, grade, [named[name]])
        if wrongly := _lost(in_full):
            summary = f"{name} gets {_score(in_full)}."
            fix = "If it is right, loosen the check to what the handout asks. If not, mend it."
            findings.append(Finding(summary, _report(wrongly), fix))
        else:
            summary = f"{name} needs more than a fifth of a time limit."
            fix = "Raise the check's `timeout` (or `limits`), or give it fewer or smaller inputs."
            findings.append(Finding(summary, _report(lost), fix))
    return Claim(f"Right solutions pass in a fifth of each time limit ({len(named)})", findings)


def accepted_claims(suite: Suite, pool: Pool) -> Iterator[Claim]:
    """Grades the copies that `grader accept` has stored, if there are any."""
    copies = solutions_in(ACCEPTED, suite.staff)
    if copies:
        submissions = list(map(Submission, copies.values()))
        results = pool.submit("Accepted solutions", lost_on_results, submissions)
        findings = [
            Finding(f"{ACCEPTED}/{name} loses points.", _report(lost))
            for name, lost in zip(copies, results, strict=True)
            if lost
        ]
        fix = "If it is right, loosen those tests or examples. If not, delete its folder."
        yield Claim(f"Accepted solutions pass ({len(copies)})", with_one_fix(findings, fix))


def lost_on_results(grader: Grader, submission: Submission) -> list[Outcome]:
    """What a submission fails, apart from rules that only read its code, such as `style`."""
    names = [c.name for c in grader.suite.checks if c.runs_submitted_code and not c.only_reads_code]
    result = grader.grade(submission, only=names).without_fault()
    return [o for o in result.outcomes if any(not failure.partial for failure in o.failures)]


def wrong_claim(
    suite: Suite, expectations: Expectations, coverage: CoverageByCheck, pool: Pool
) -> Claim:
    """Grades the known-wrong solutions, which must fail exactly the checks that staff expect."""
    tasks = [(w, files, affected_checks(suite, files, coverage)) for w, files in expectations.wrong]
    results = list(pool.submit("Wrong solutions", _grade_wrong, tasks))
    findings = [
        finding
        for index, ((wrong, _), result) in enumerate(zip(expectations.wrong, results, strict=True))
        for finding in _surprises(wrong, result, expectations.place("wrong", index))
    ]
    return Claim(f"Known-wrong solutions lose what they should ({len(results)})", findings)


def starter_claim(starter: Result) -> Claim:
    """Whether the starter gets no more than its allowed share of the points."""
    finding = Finding(
        f"The starter gets more than {_STARTER_SHARE:.0%} of the points.",
        _report([outcome for outcome in starter.outcomes if outcome.score]),
        "Make these checks need the student's work, or give them fewer points.",
    )
    findings = [finding] if starter.score > starter.max_score * _STARTER_SHARE else []
    return Claim(f"The starter gets next to nothing ({_score(starter)})", findings)


def _surprises(wrong: WrongSolution, result: Result, place: str) -> Iterator[Finding]:
    """Findings for each difference between what a wrong solution fails and what `loses` lists."""
    lost = _lost(result)
    subject = f'{place}: "{wrong.name}"'
    if kept := [name for name in wrong.loses if not any(name in (o.name, o.check) for o in lost)]:
        yield Finding(
            f"{subject} passes what it should fail:",
            "\n".join(kept),
            "Give the check an input that shows this fault, under `also`, or mend `loses`.",
        )
    if extra := [o for o in lost if o.name not in wrong.loses and o.check not in wrong.loses]:
        yield Finding(
            f"{subject} also fails what `loses` doesn't list:",
            _report(extra),
            "List these under `loses`, or keep the check from depending on this mistake.",
        )


def hurried(suite: Suite) -> Suite:
    """The suite with its time limits divided by HEADROOM."""
    limits = suite.settings.limits
    limits = replace(
        limits,
        import_seconds=limits.import_seconds / HEADROOM,
        total_seconds=limits.total_seconds / HEADROOM,
    )
    checks = [replace(check, timeout=check.timeout / HEADROOM) for check in suite.checks]
    return replace(suite, checks=checks, settings=replace(suite.settings, limits=limits))


def grade(grader: Grader, files: Files, only: set[str] | None = None) -> Result:
    """The result of these files on all checks, or `only` on the named checks. Raises a Fault."""
    return grader.grade(arrange(files, grader.suite), only).without_fault()


def _grade_wrong(grader: Grader, task: tuple[WrongSolution, Files, set[str] | None]) -> Result:
    """Runs the affected checks and explains no failure, unless the result is a surprise."""
    wrong, files, affected = task
    with only_verdicts(grader):
        result = grade(grader, files, affected)
    return grade(grader, files) if any(_surprises(wrong, result, "")) else result


def grade_hurried(grader: Grader, files: Files) -> Result:
    """The result of these files with each time limit divided by HEADROOM."""
    with grader.using(hurried(grader.suite)):
        return grade(grader, files)


def _lost(result: Result) -> list[Outcome]:
    """The outcomes that did not pass."""
    return [outcome for outcome in result.outcomes if not outcome.passed]


def _score(result: Result) -> str:
    return out_of(result.score, result.max_score)


def _report(outcomes: list[Outcome]) -> str:
    rows = []
    for number, outcome in enumerate(outcomes):
        rows.append(f"{out_of(outcome.score, outcome.max_score)}  {outcome.name}")
        if outcome.failures and number < _EXPLAINED:
            rows.append(indented(failure_text(outcome.failures[0])))
    return "\n".join(rows)
