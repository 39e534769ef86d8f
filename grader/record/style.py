"""Prepares a `style` check, which lints a student's files with Ruff. Building calls `record`.

A *finding* is one complaint of Ruff's, such as an unused import. The *starter* is the code that
students are handed. A finding that is already in the starter is *excused*, and costs no points,
unless fixing it is part of the task (the spec's `fix_starter` key).
"""

from __future__ import annotations

import json
import sys
from typing import Any

from grader.model.errors import Mistake, Question
from grader.runtime.checks.style import ruff
from grader.runtime.checks.style.check import Linter, Style, files_to_check, findings_in, without
from grader.runtime.checks.style.ruff import Finding
from grader.runtime.session.session import Session


def record(check: Style, inputs: list[str], reference: Session) -> Linter:
    """Returns Ruff's version, its options and the excused findings. Refuses unknown rules."""
    options = _options(check, reference)
    try:
        # Lint an empty file, only to learn whether Ruff accepts the options.
        ruff.findings_in("empty.py", b"", options, reference.deadline)
    except ruff.BadOptions as refusal:
        fix = "`ruff linter` lists the groups of rules, and `ruff rule --all` their codes."
        raise Mistake(str(refusal), fix, key=("style",)) from None
    version = _ask_ruff(["version"], reference)["version"]
    return Linter(version, options, _excused(check, options, reference))


def _excused(check: Style, options: list[str], reference: Session) -> list[Finding]:
    """The starter's findings that cost a student nothing.

    With `fix_starter: true`, the findings that the reference has fixed are not excused. With
    `false`, all are excused. If the key is missing, and the reference has fixed a finding in a
    starter that staff wrote, building stops to ask staff which they mean.
    """
    materials = reference.materials
    in_starter = findings_in(materials.starter_code, options, reference)
    # "own" means that staff wrote the starter, so they may have left findings there on purpose.
    may_be_the_task = check.fix_starter is None and materials.settings.starter == "own"
    if not (in_starter and (check.fix_starter or may_be_the_task)):
        return in_starter
    checked = files_to_check(reference)
    in_reference = findings_in(checked, options, reference)
    fixed = [each for each in without(in_starter, in_reference) if each.file in checked]
    if fixed and may_be_the_task:
        first = fixed[0]
        cause = (
            "The starter has a finding that the reference has fixed. Must students fix it too?\n"
            f"{first.file}, line {first.line}: {first.message} ({first.code})"
        )
        answers: list[tuple[object, str]] = [
            (True, "only the findings that the reference has too are free"),
            (False, "all of the starter's findings are free"),
        ]
        raise Question.of(cause, "fix_starter", answers)
    return without(in_starter, fixed)


def _options(check: Style, reference: Session) -> list[str]:
    """Ruff's command-line options. They name a Python version, so all machines get the same
    findings.
    """
    python = reference.materials.settings.python or "{}.{}".format(*sys.version_info)
    previewed = _preview_codes(check.style, reference)
    options = [
        f"--select={','.join(check.style + previewed)}",
        f"--line-length={check.line_length}",
        f"--target-version=py{''.join(python.split('.')[:2])}",
    ]
    # Turn on only the preview rules that are selected by their full codes.
    if previewed:
        options += ["--preview", "--config=lint.explicit-preview-rules=true"]
    return options


def _preview_codes(selectors: list[str], reference: Session) -> list[str]:
    """The full codes of the rules under each selector that has only preview (unstable) rules.

    A selector is a prefix of codes, as `E2` is of `E225`. Ruff skips preview rules by default, so
    such a selector would otherwise check nothing.
    """
    rules = _ask_ruff(["rule", "--all"], reference)
    codes = []
    for selector in selectors:
        selected = [rule for rule in rules if (rule["code"] or "").startswith(selector)]
        if all(rule["preview"] for rule in selected):
            codes += [rule["code"] for rule in selected]
    return codes


def _ask_ruff(arguments: list[str], reference: Session) -> Any:
    """Runs a Ruff command that reads no source, and returns its parsed JSON output."""
    return json.loads(ruff.run([*arguments, "--output-format=json"], b"", reference.deadline))
