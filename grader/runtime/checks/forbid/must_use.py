"""Names and constructs that an answer has to use."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from grader.model.records import stored
from grader.model.results import Failure, Outcome
from grader.runtime.checks.base import Check
from grader.runtime.checks.forbid.probing import MARK_PREFIX, probes_hit
from grader.runtime.checks.forbid.reading import read_answer
from grader.runtime.checks.forbid.rules import standard_rules, worded
from grader.runtime.session.session import Session

# Each lack is an entry of `within`, or "" without one, and a rule.
_LACKS = {"lacks": [(str, str)], "probed": [(str, str)]}
_WHAT_COUNTS = "Only code that can run counts, and not a helper that is never called."


@stored("check:must_use")
@dataclass(frozen=True, kw_only=True)
class MustUse(Check):
    """A check that the answer uses certain names and constructs."""

    runs_submitted_code: ClassVar[bool] = False
    only_reads_code: ClassVar[bool] = True
    nonempty_keys: ClassVar[tuple[str, ...]] = ("must_use",)

    must_use: list[str]
    """Builtins (zip), methods (.join), imports (import heapq) and constructs (recursion)."""
    within: list[str] = field(default_factory=list)
    """Each of these functions or classes must, in itself or in what it calls."""

    def validate(self) -> None:
        super().validate()
        object.__setattr__(self, "must_use", standard_rules(self.must_use, "must_use"))

    def run(self, prepared: None, session: Session) -> list[Outcome]:
        arguments = {"rules": self.must_use, "mark_prefix": MARK_PREFIX}
        reply = read_answer("analysis.lacks.find", _LACKS, session, self.within, **arguments)
        recursive = probes_hit(reply["probed"], len(self.within) or 1, self.visibility, session)
        failures = []
        for number, name in enumerate(self.within or [""]):
            rules = [rule for subject, rule in reply["lacks"] if subject == name]
            if number in recursive:
                rules = [rule for rule in rules if rule != "recursion"]
            if rules:
                subject = f"`{name}`" if name else "Your code"
                summary = f"{subject} has to use {' and '.join(map(worded, rules))}, but doesn't."
                failures.append(Failure(summary, detail=_WHAT_COUNTS))
        return self.verdict(failures)
