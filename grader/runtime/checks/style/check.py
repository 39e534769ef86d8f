"""The `style` check: lints a student's code with the rules of Ruff's that the spec names.

With `style: [E, F]` and `per_finding: 0.5`, each *finding* (one complaint of Ruff's) costs half a
point. Findings that were already in the starter code may be *excused*, and then cost nothing.
`record/style.py` chooses those, and stores them with Ruff's options as a `Linter`.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import ClassVar

from grader.model.records import Files, stored
from grader.model.results import Failed, Failure, Outcome, total
from grader.model.wording import counted
from grader.runtime.checks.base import Check
from grader.runtime.checks.forbid.reading import read_answer
from grader.runtime.checks.style import ruff
from grader.runtime.checks.style.ruff import Finding
from grader.runtime.sandbox.job import Stopped
from grader.runtime.session.session import Session
from grader.runtime.submission.usage import asked_files
from grader.wire.cells import SET_ASIDE, has_cells, is_marker

_MAX_KB = 300
# How many findings a report lists.
_SHOWN = 20
_UNREADABLE = "invalid-syntax"  # the code of what Ruff can't parse; it then skips most rules
# Rules that are ignored in a notebook.
_NOT_FOR_CELLS = {
    *("B015", "B018", "E703"),  # a cell shows its last value
    *("D100", "E402", "I001", "F704", "PLE1142"),  # a cell is not a module
    *("E302", "E303", "E305", "W391"),  # a cell has no blank lines around it
}


@stored("linter")
@dataclass(frozen=True)
class Linter:
    """How Ruff was run when building, and which findings of the starter cost nothing."""

    version: str
    options: list[str]
    in_starter: list[Finding]


@stored("check:style")
@dataclass(frozen=True, kw_only=True)
class Style(Check):
    """A check that Ruff finds nothing in the answer, other than the starter's excused findings."""

    runs_submitted_code: ClassVar[bool] = False
    only_reads_code: ClassVar[bool] = True
    nonempty_keys: ClassVar[tuple[str, ...]] = ("style",)
    packages: ClassVar[tuple[str, ...]] = ("ruff",)
    recorder: ClassVar[str] = "grader.record.style"

    style: list[str]
    """The Ruff rules that the student's code must follow. Give each as a code (`D103`) or as a
    group (`E`, `N`)."""
    per_finding: float | None = field(default=None, metadata={"gt": 0, "le": 1_000_000})
    """The points that each of Ruff's findings costs. Without this key, one finding costs all the
    check's points."""
    line_length: int = field(default=88, metadata={"ge": 1, "le": 320})
    """The longest line that the rule `E501` allows, in characters."""
    fix_starter: bool | None = None
    """With `true`, a style problem that came with the starter costs points if the reference has
    fixed that problem."""

    def pinned_packages(self, prepared: Linter) -> dict[str, str]:
        return {"ruff": prepared.version}

    def run(self, prepared: Linter, session: Session) -> list[Outcome]:
        found = findings_in(files_to_check(session), prepared.options, session)
        for finding in found:
            if finding.code == _UNREADABLE:
                summary = f"{finding.file} has a syntax error, so its style can't be checked."
                return self.verdict([Failure(summary, detail=_listed([finding], session))])
        own = without(found, prepared.in_starter)
        if not own:
            return self.verdict([])
        summary = f"Your code has {counted(len(own), 'problem')} of style."
        failure = Failure(summary, "Your code has problems of style.", detail=_listed(own, session))
        points = self.points or 0
        earned = total([points, -len(own) * (self.per_finding or points)])
        return self.verdict([failure], max(earned, 0))


def files_to_check(session: Session) -> Files:
    """The modules that are asked for, and the student's own that those import."""
    imported = read_answer(session).files
    asked = asked_files(session.submission.files, session.materials)
    own = {*asked, *imported} - session.materials.provided.keys()
    files = sorted(file for file in own if file.endswith(".py"))
    if sum(len(session.files[file]) for file in files) > _MAX_KB * 1000:
        raise Failed(Failure(f"Your code is over {_MAX_KB} KB, too much to check its style."))
    return {file: session.files[file] for file in files}


def findings_in(files: Files, options: list[str], session: Session) -> list[Finding]:
    """Ruff's findings in some files. Fails for a file that is too much for Ruff."""
    findings: list[Finding] = []
    for file, source in files.items():
        try:
            found = ruff.findings_in(file, source, options, session.deadline, session.files)
        except Stopped as stop:
            failure = session.explain.stopped(stop, 0)
            if stop.why != "deadline":
                summary = f"Ruff gave up on {file}. Is some of it very long or deeply nested?"
                failure = replace(failure, summary=summary)
            raise Failed(failure) from None
        findings += filter(_applies_to_cells, found) if has_cells(source) else found
    return findings


def _applies_to_cells(finding: Finding) -> bool:
    """Whether a finding in a notebook is about what the student wrote there."""
    line = finding.source
    # These lines come from turning the notebook into a module, and are not the student's.
    is_translated = is_marker(line) or line.startswith(SET_ASIDE) or "get_ipython()" in line
    # These rules are about undefined and unused names. Jupyter defines `display`, `In` and `Out`,
    # and translation removes most lines that import or use `selfcheck`.
    is_predefined = finding.code == "F821" and finding.flagged in ("display", "In", "Out")
    is_predefined |= finding.code in ("F401", "F811", "F821") and finding.flagged == "selfcheck"
    return not (is_translated or is_predefined or finding.code in _NOT_FOR_CELLS)


def without(found: list[Finding], excused: list[Finding]) -> list[Finding]:
    """The findings that are left when each excused finding cancels one that is like it.

    Two findings are alike if their lines have the same text. Failing that, because the line was
    edited, they are alike if they flag the same text, such as a function's name.
    """
    for part in ("source", "flagged"):
        found, excused = _unmatched(found, excused, part), _unmatched(excused, found, part)
    return found


def _unmatched(findings: list[Finding], others: list[Finding], part: str) -> list[Finding]:
    """The findings that have no partner in `others` with the same file, code and `part`."""
    partners = Counter((each.file, each.code, getattr(each, part)) for each in others)
    left = []
    for finding in findings:
        key = finding.file, finding.code, getattr(finding, part)
        partners[key] -= 1
        if partners[key] < 0:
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
