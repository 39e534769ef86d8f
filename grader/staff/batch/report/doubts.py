"""Finds inputs on which the class disagrees with the reference, which may then be at fault."""

from __future__ import annotations

from typing import NamedTuple

from grader.runtime.checks.base import Generated
from grader.runtime.checks.examples.check import Examples
from grader.runtime.suite import Suite
from grader.staff.batch.grading.collected import Collected

_FEWEST = 3  # submissions; fewer may agree by chance


class Doubt(NamedTuple):
    """One failure that is shared by most of those who seem to have understood the task."""

    check: str
    line: str
    members: list[int]  # submissions, by their number
    among: int
    has_examples: bool

    @property
    def finding(self) -> str:
        """What was seen, as a sentence."""
        who = "pass every fixed example" if self.has_examples else "attempt it"
        return (
            f"{len(self.members):,} of the {self.among:,} submissions that {who} "
            f'fail "{self.check}" in one way: {self.line}'
        )


ADVICE = (
    "To drop that input, rule it out in the check's `given` (as with `min_size=1` or "
    "`.filter(...)`), or take it out of `also`. To mend it, correct the reference, or accept both "
    "answers with `holds`. Then run the batch again."
)


def find_doubts(suite: Suite, collected: Collected) -> list[Doubt]:
    """The generated checks that most of those who pass every fixed example fail in one way."""
    fixed = [at for at, check in enumerate(suite.checks) if isinstance(check, Examples)]
    verdicts = {
        entry: brief.verdicts
        for entry, brief in collected.briefs.items()
        if all(brief.verdicts[at] == "passed" for at in fixed)
    }
    doubts = []
    for at, check in enumerate(suite.checks):
        if not isinstance(check, Generated) or not check.given:
            continue
        trusted = {entry for entry, own in verdicts.items() if own[at] != "not attempted"}
        for line, everyone in collected.grouper.on_one_input(check.name):
            members = sorted(trusted.intersection(everyone))
            if len(members) >= _FEWEST and 2 * len(members) > len(trusted):
                doubts.append(Doubt(check.name, line, members, len(trusted), bool(fixed)))
                break
    return doubts
