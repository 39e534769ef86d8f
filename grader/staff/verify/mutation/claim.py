"""Tries every mutant, and reports the mutants that no check caught.

A *mutant* is the reference with one small change, such as `<` to `<=`. `grader verify` calls
`mutation_claim`, which puts each mutant in one of four groups:

    caught      A check fails the mutant on the stored inputs.
    dismissed   Staff have listed the mutant in verify.yaml as not mattering.
    wrong       A check fails the mutant only on a new input, so the stored inputs have a gap.
    survived    No input was found that fails the mutant. The change may be harmless.
"""

from __future__ import annotations

from pathlib import Path

from grader.runtime.reports.text import failure_text
from grader.runtime.submission.cell_map import place_for_staff
from grader.runtime.suite import Suite
from grader.staff.pool import Pool
from grader.staff.spec.course import Assignment
from grader.staff.verify.coverage import CoverageByCheck
from grader.staff.verify.expectations import FILE, Expectations
from grader.staff.verify.findings import Claim, Finding, with_one_fix
from grader.staff.verify.mutation import counterexamples, run_mutants
from grader.staff.verify.mutation.counterexamples import Counterexample
from grader.staff.verify.mutation.mutants import Mutant, mutants
from grader.staff.verify.timing import CheckTiming


def mutation_claim(
    assignment: Assignment,
    suite: Suite,
    coverage: CoverageByCheck,
    timings: list[CheckTiming],
    expectations: Expectations,
    pool: Pool,
) -> Claim:
    """Reports the mutants that get full marks. Those shown to be wrong fail the claim."""
    reached = set().union(*coverage.values())
    tried = [mutant for mutant in mutants(suite) if mutant.location in reached]
    alive = run_mutants.survivors(tried, timings, coverage, pool)
    dismissed = [dismissal.mutant.strip() for dismissal in expectations.dismissed]
    suspects = [mutant for mutant in alive if mutant.name not in dismissed]
    # The search for new inputs may also find inputs on which the reference itself fails.
    wrong, against_reference = counterexamples.search(
        assignment, suite, suspects, timings, coverage, pool
    )
    unrefuted = [mutant for mutant in suspects if mutant not in wrong]

    folder = assignment.reference_folder
    findings = [
        _uncaught(mutant, counterexample, folder, suite) for mutant, counterexample in wrong.items()
    ]
    fix = f"Add these inputs. If a change doesn't matter, list it under `dismissed` in {FILE}."
    findings = with_one_fix(findings, fix)
    findings += map(_against_reference, against_reference)
    findings += [_survived(unrefuted, folder, suite)] if unrefuted else []
    for index, name in enumerate(dismissed):
        if name and not any(mutant.name == name for mutant in alive):
            exists = any(mutant.name == name for mutant in tried)
            why = "A check catches this mutant now" if exists else "There is no such mutant"
            summary = f"{expectations.place('dismissed', index)}: {why}, so remove the entry."
            findings.append(Finding(summary, name, fails=False))
    counts = {
        "caught": len(tried) - len(alive),
        "wrong": len(wrong),
        "survived": len(unrefuted),
        "dismissed": len(alive) - len(suspects),
    }
    counts_text = (
        ", ".join(f"{count} {word}" for word, count in counts.items() if count) or "none made"
    )
    return Claim(f"No mutant is wrong and uncaught ({counts_text})", findings)


def _uncaught(
    mutant: Mutant, counterexample: Counterexample, folder: Path, suite: Suite
) -> Finding:
    rows = [
        mutant.name,
        f'On a new input it fails "{counterexample.check}":',
        failure_text(counterexample.failure),
    ]
    return Finding(
        f"{_place(mutant, folder, suite)}: This change is wrong, and gets full marks.",
        "\n".join(rows),
        new_input=(counterexample.check, counterexample.case),
    )


def _against_reference(counterexample: Counterexample) -> Finding:
    return Finding(
        f'On an input that is not stored, the reference itself fails "{counterexample.check}":',
        failure_text(counterexample.failure),
        "Mend the reference, or keep `given` from yielding this. A redraw may meet it.",
        fails=False,
    )


def _survived(unrefuted: list[Mutant], folder: Path, suite: Suite) -> Finding:
    return Finding(
        "These changes get full marks, and no input was found that shows them wrong.\n"
        f"Add a check for any that is wrong, and list the others under `dismissed` in {FILE}.",
        "\n".join(f"{_place(mutant, folder, suite)}  {mutant.name}" for mutant in unrefuted),
        fails=False,
    )


def _place(mutant: Mutant, folder: Path, suite: Suite) -> str:
    file = mutant.location[0]
    return str(folder / place_for_staff(file, suite.reference[file], mutant.line))
