"""What verifying found, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    """Something to tell staff. Unless it `fails`, it is only advice."""

    summary: str
    detail: str = ""
    fix: str = ""
    fails: bool = True
    new_input: tuple[str, str] | None = None  # a check's name, and a case that would mend it


@dataclass(frozen=True)
class Claim:
    """One claim about the assignment. It holds unless a finding fails."""

    text: str
    findings: list[Finding] = field(default_factory=list)

    @property
    def holds(self) -> bool:
        """Whether no finding fails."""
        return not any(finding.fails for finding in self.findings)
