"""Style, by those of Ruff's rules that the spec names."""

from __future__ import annotations

import sys
from collections import Counter
from dataclasses import dataclass, replace
from typing import ClassVar

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failed, Failure, Outcome, total
from grader.model.wording import counted
from grader.runtime.checks.base import Check
from grader.runtime.checks.forbid.reading import read_answer
from grader.runtime.checks.style import ruff
from grader.runtime.checks.style.ruff import Finding
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.session import Session
from grader.runtime.submission.usage import asked_files

_MAX_KB = 500
_SHOWN = 20
_UNREADABLE = "invalid-syntax"  # the code of what Ruff can't parse; it then skips most rules


@stored("linter")
@dataclass(frozen=True)
class Linter:
    """How Ruff was run when building, and what it found in the starter."""

    version: str
    options: list[str]
    in_starter: list[Finding]


@stored("check:style")
@dataclass(frozen=True, kw_only=True)
class Style(Check):
    """A check that Ruff finds nothing in the answer that it didn't find in the starter."""

    runs_submitted_code: ClassVar[bool] = False
    only_reads_code: ClassVar[bool] = True
    nonempty_keys: ClassVar[tuple[str, ...]] = ("style",)
    packages: ClassVar[tuple[str, ...]] = ("ruff",)

    style: list[str]
    """Ruff's rules, by code (D103) or by the start of one (E, N)."""
    per_finding: float | None = None
    """The points that each finding costs. Without it, one costs them all."""
    line_length: int = 88

    def validate(self) -> None:
        super().validate()
        if self.per_finding is not None and not 0 < self.per_finding < 1e6:
            fix = "Use a number above 0, or leave it out."
            raise Mistake("`per_finding` is out of range.", fix, key=("per_finding",))
        if not 0 < self.line_length <= 320:
            raise Mistake("`line_length` is out of range.", "Use 1 to 320.", key=("line_length",))

    def prepare(self, inputs: list[str], reference: Session) -> Linter:
        options = self._options(reference)
        try:
            ruff.findings_in("empty.py", b"", options, reference.deadline)
        except ruff.BadOptions as refusal:
            fix = "`ruff linter` lists the groups of rules, and `ruff rule --all` their codes."
            raise Mistake(str(refusal), fix, key=("style",)) from None
        in_starter = [
            finding
            for file, source in reference.materials.starter.items()
            if file.endswith(".py")
            for finding in _findings_in(file, source, options, reference)
        ]
        return Linter(ruff.version(reference.deadline), options, in_starter)

    def pinned_packages(self, prepared: Linter) -> dict[str, str]:
        return {"ruff": prepared.version}

    def run(self, prepared: Linter, session: Session) -> list[Outcome]:
        found = [
            finding
            for file in _files_to_check(session)
            for finding in _findings_in(file, session.files[file], prepared.options, session)
        ]
        for finding in found:
            if finding.code == _UNREADABLE:
                summary = f"{finding.file} has a syntax error, so its style can't be checked."
                return self.verdict([Failure(summary, detail=_listed([finding]))])
        own = _without_starters(found, prepared.in_starter)
        if not own:
            return self.verdict([])
        summary = f"Your code has {counted(len(own), 'problem')} of style."
        failure = Failure(summary, general="Your code has problems of style.", detail=_listed(own))
        points = self.points or 0
        earned = total([points, -len(own) * (self.per_finding or points)])
        return self.verdict([failure], max(earned, 0))

    def _options(self, reference: Session) -> list[str]:
        """Ruff's options. They name the Python, so that the kit's own changes no finding."""
        python = reference.materials.settings.python or "{}.{}".format(*sys.version_info)
        previewed = ruff.preview_codes(self.style, reference.deadline)
        options = [
            f"--select={','.join(self.style + previewed)}",
            f"--line-length={self.line_length}",
            f"--target-version=py{''.join(python.split('.')[:2])}",
        ]
        if previewed:
            options += ["--preview", "--config=lint.explicit-preview-rules=true"]
        return options


def _files_to_check(session: Session) -> list[str]:
    """The modules that are asked for, and the student's own that those import."""
    imported = read_answer("answer_text.files", {"files": [str]}, session, [])["files"]
    asked = asked_files(session.submission.files, session.materials)
    own = {*asked, *imported} - session.materials.provided.keys()
    files = sorted(file for file in own if file.endswith(".py"))
    if sum(len(session.files[file]) for file in files) > _MAX_KB * 1000:
        raise Failed(Failure(f"Your code is over {_MAX_KB} KB, too much to check its style."))
    return files


def _findings_in(file: str, source: bytes, options: list[str], session: Session) -> list[Finding]:
    try:
        return ruff.findings_in(file, source, options, session.deadline)
    except Stopped as stop:
        failure = session.explain.stopped(stop, 0)
    if failure.limit != "deadline":
        ruff.findings_in(file, b"", options, session.deadline)  # a Fault, if the text isn't why
        summary = f"Ruff could not read {file}. Is it saved as UTF-8, and not nested very deeply?"
        failure = replace(failure, summary=summary)
    raise Failed(failure)


def _without_starters(found: list[Finding], in_starter: list[Finding]) -> list[Finding]:
    """The findings, less one for each of the starter's.

    Those are known by their line, or where that was edited by the part that is flagged, such as a
    function's name.
    """
    for part in ("source", "flagged"):
        found, in_starter = _unmatched(found, in_starter, part), _unmatched(in_starter, found, part)
    return found


def _unmatched(findings: list[Finding], others: list[Finding], part: str) -> list[Finding]:
    """The findings that are left when each of the others cancels one with the same such part."""

    def key(finding: Finding) -> tuple[str, str, str]:
        return finding.file, finding.code, getattr(finding, part)

    to_cancel = Counter(map(key, others))
    left = []
    for finding in findings:
        to_cancel[key(finding)] -= 1
        if to_cancel[key(finding)] < 0:
            left.append(finding)
    return left


def _listed(findings: list[Finding]) -> str:
    rows = []
    for finding in findings[:_SHOWN]:
        rows.append(f"{finding.file}, line {finding.line}: {finding.message} ({finding.code})")
        if finding.source:
            rows.append(f"    {finding.source}")
    if len(findings) > _SHOWN:
        rows.append(f"... and {len(findings) - _SHOWN} more")
    return "\n".join(rows)
