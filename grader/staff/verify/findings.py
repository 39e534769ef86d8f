"""What verifying found, as plain data.

Each part of `grader verify` returns a `Claim`, such as "The reference gets full marks", with a
`Finding` for each problem. The command prints them.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from grader.model.errors import Mistake


@dataclass(frozen=True)
class Finding:
    """Something to tell staff. Unless it `fails`, it is only advice."""

    summary: str
    detail: str = ""
    fix: str = ""
    fails: bool = True
    new_input: tuple[str, str] | None = None  # a check's name, and a case that would mend it

    @staticmethod
    def of(mistake: Mistake) -> Finding:
        """A Mistake as a finding, so that verifying can go on."""
        return Finding(": ".join(filter(None, [mistake.place, mistake.cause])), fix=mistake.fix)


@dataclass(frozen=True)
class Claim:
    """One claim about the assignment. It holds unless a finding fails."""

    text: str
    findings: list[Finding] = field(default_factory=list)

    @property
    def holds(self) -> bool:
        """Whether no finding fails."""
        return not any(finding.fails for finding in self.findings)


def with_one_fix(findings: list[Finding], fix: str) -> list[Finding]:
    """The findings, with the fix that they share shown once, after the last."""
    return findings[:-1] + [replace(last, fix=fix) for last in findings[-1:]]
