"""The `forbid` and `must_use` checks, which read a student's code without running it.

`forbid: [sorted, .sort]` fails code that uses either, and `must_use: [recursion]` fails code with
no recursion. Each entry is a *rule*. `read_answer` has the sandbox parse the code, and returns
where rules are used (`uses`) and which rules are certainly not used (`lacks`).
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failure, Outcome, fingerprint
from grader.runtime.checks.base import Check
from grader.runtime.checks.forbid.reading import ReferenceTraits, read_answer, read_reference
from grader.runtime.checks.forbid.rules import standard_rules, worded
from grader.runtime.session.session import Session

_SHOWN = 5
_WHAT_COUNTS = "Only code that can run counts, and not a helper that is never called."


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class _RuleCheck(Check):
    """What `forbid` and `must_use` share: both read the code that the required names reach."""

    runs_submitted_code: ClassVar[bool] = False
    only_reads_code: ClassVar[bool] = True

    def prepare(self, inputs: list[str], reference: Session) -> ReferenceTraits:
        return read_reference(reference)


@stored("check:forbid")
@dataclass(frozen=True, kw_only=True)
class Forbid(_RuleCheck):
    """A check that the answer does without certain names and constructs."""

    forbid: list[str]
    """What the student's code must not use: builtins (`sorted`), methods (`.sort`), imports
    (`import heapq`) or constructs (`while`)."""
    within: list[str] = field(default_factory=list)
    """The functions or classes to which the rule applies, together with the code that they use."""

    def validate(self) -> None:
        super().validate()
        if not self.forbid:
            raise Mistake("Nothing is forbidden.", "List a name or a construct.", key=("forbid",))
        object.__setattr__(self, "forbid", standard_rules(self.forbid, "forbid"))

    def run(self, prepared: ReferenceTraits, session: Session) -> list[Outcome]:
        uses = read_answer(session, prepared, self.forbid, self.within, self.cell).uses
        if not uses:
            return self.verdict([])
        used = dict.fromkeys(worded(rule) for _, _, rule in uses)
        frames = [[file, line, "<module>"] for file, line, _ in uses[:_SHOWN]]
        summary = f"Your code uses {' and '.join(used)}, which is not allowed here."
        shown = session.explain.frames(frames)
        lines = fingerprint([frame.source.strip() for frame in shown], len(uses))
        return self.verdict([Failure(summary, frames=shown, whole_result=lines)])


@stored("check:must_use")
@dataclass(frozen=True, kw_only=True)
class MustUse(_RuleCheck):
    """A check that the answer uses certain names and constructs."""

    nonempty_keys: ClassVar[tuple[str, ...]] = ("must_use",)

    must_use: list[str]
    """What the student's code must use: builtins (`zip`), methods (`.join`), imports (`import
    heapq`) or constructs (`recursion`)."""
    within: list[str] = field(default_factory=list)
    """The functions or classes to which the rule applies. Each must meet the rule, either in its
    own code or in code that it calls."""

    def validate(self) -> None:
        super().validate()
        object.__setattr__(self, "must_use", standard_rules(self.must_use, "must_use"))

    def run(self, prepared: ReferenceTraits, session: Session) -> list[Outcome]:
        lacks = read_answer(session, prepared, self.must_use, self.within, self.cell).lacks
        failures = []
        for name in self.within or [""]:
            if rules := [worded(rule) for subject, rule in lacks if subject == name]:
                subject = f"`{name}`" if name else "Your code"
                summary = f"{subject} has to use {' and '.join(rules)}, but doesn't."
                failures.append(Failure(summary, detail=_WHAT_COUNTS))
        return self.verdict(failures)
