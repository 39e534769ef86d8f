"""Forbidden names and constructs. The code is read, and is run where that leaves doubt."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar

from grader.model.errors import Mistake
from grader.model.records import stored
from grader.model.results import Failure, Outcome
from grader.runtime.checks.base import Check
from grader.runtime.checks.forbid.probing import MARK_PREFIX, probes_hit
from grader.runtime.checks.forbid.reading import read_answer
from grader.runtime.checks.forbid.rules import standard_rules, worded
from grader.runtime.session.replies import OneOf, Where
from grader.runtime.session.session import Session

_SHOWN = 5
_BREACH = (str, str, int)  # the rule, the file and the line
_FINDINGS = OneOf(
    {"breaches": Where([_BREACH], len)},
    {"doubts": [_BREACH], "probed": [(str, str)]},
)


@stored("check:forbid")
@dataclass(frozen=True, kw_only=True)
class Forbid(Check):
    """A check that the answer does without certain names and constructs."""

    runs_submitted_code: ClassVar[bool] = False
    only_reads_code: ClassVar[bool] = True

    forbid: list[str]
    """Builtins (sorted), methods (.sort), imports (import heapq) and constructs (while)."""
    within: list[str] = field(default_factory=list)
    """Only these functions or classes, and what they use."""

    def validate(self) -> None:
        super().validate()
        if not self.forbid:
            raise Mistake("Nothing is forbidden.", "List a name or a construct.", key=("forbid",))
        object.__setattr__(self, "forbid", standard_rules(self.forbid, "forbid"))

    def run(self, prepared: None, session: Session) -> list[Outcome]:
        reply = read_answer(
            "analysis.scan.scan",
            _FINDINGS,
            session,
            self.within,
            rules=self.forbid,
            mark_prefix=MARK_PREFIX,
        )
        breaches = reply.get("breaches") or self._confirmed(reply, session)
        if not breaches:
            return self.verdict([])
        used = dict.fromkeys(worded(rule) for rule, _, _ in breaches)
        frames = [[file, line, "<module>"] for _, file, line in breaches[:_SHOWN]]
        summary = f"Your code uses {' and '.join(used)}, which is not allowed here."
        return self.verdict([Failure(summary, frames=session.explain.frames(frames))])

    def _confirmed(self, reply: dict[str, Any], session: Session) -> list[Any]:
        """Those of the doubts that running the code shows to be breaches."""
        hit = probes_hit(reply["probed"], len(reply["doubts"]), self.visibility, session)
        return [reply["doubts"][number] for number in sorted(hit)]
