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
from grader.runtime.submission.cell_map import has_cells
from grader.runtime.submission.usage import asked_files
from grader.wire.cells import SET_ASIDE, is_marker

_MAX_KB = 300
_SHOWN = 20
_UNREADABLE = "invalid-syntax"  # the code of what Ruff can't parse; it then skips most rules
_NOT_FOR_CELLS = {
    *("B015", "B018", "E703"),  # a cell shows its last value
    *("D100", "E402", "I001", "F704", "PLE1142"),  # it is no module
    *("E302", "E303", "E305", "W391"),  # and has no blank lines around it
}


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
            for file, source in reference.materials.starter_code.items()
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
                return self.verdict([Failure(summary, detail=_listed([finding], session))])
        own = _without_starters(found, prepared.in_starter)
        if not own:
            return self.verdict([])
        summary = f"Your code has {counted(len(own), 'problem')} of style."
        failure = Failure(summary, "Your code has problems of style.", detail=_listed(own, session))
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
    imported = read_answer(session).files
    asked = asked_files(session.submission.files, session.materials)
    own = {*asked, *imported} - session.materials.provided.keys()
    files = sorted(file for file in own if file.endswith(".py"))
    if sum(len(session.files[file]) for file in files) > _MAX_KB * 1000:
        raise Failed(Failure(f"Your code is over {_MAX_KB} KB, too much to check its style."))
    return files


def _findings_in(file: str, source: bytes, options: list[str], session: Session) -> list[Finding]:
    try:
        found = ruff.findings_in(file, source, options, session.deadline, session.files)
    except Stopped as stop:
        failure = session.explain.stopped(stop, 0)
        if stop.why != "deadline":
            summary = f"Ruff gave up on {file}. Is some of it very long or deeply nested?"
            failure = replace(failure, summary=summary)
        raise Failed(failure) from None
    return list(filter(_applies_to_cells, found)) if has_cells(source) else found


def _applies_to_cells(finding: Finding) -> bool:
    """Whether a finding in a notebook is about what the student wrote there."""
    line = finding.source
    is_translated = is_marker(line) or line.startswith(SET_ASIDE) or "get_ipython()" in line
    is_predefined = finding.code == "F821" and finding.flagged == "display"
    return not (is_translated or is_predefined or finding.code in _NOT_FOR_CELLS)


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


def _listed(findings: list[Finding], session: Session) -> str:
    rows = []
    for finding in findings[:_SHOWN]:
        (place,) = session.explain.frames([[finding.file, finding.line, "<module>"]])
        rows.append(f"{place.file}, line {place.line}: {finding.message} ({finding.code})")
        if place.source:
            rows.append(f"    {place.source}")
    if len(findings) > _SHOWN:
        rows.append(f"... and {len(findings) - _SHOWN} more")
    return "\n".join(rows)
