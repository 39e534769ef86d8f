"""Finds inputs on which most of the class disagrees with the reference, which may then be wrong.

For example, if 40 of 50 otherwise competent students return 0 for `mean([])` and the reference
returns None, the handout is probably unclear. `grader batch` shows staff each such `Doubt`, with
`ADVICE`. No score changes.
"""

from __future__ import annotations

from typing import NamedTuple

from grader.runtime.checks.base import Generated
from grader.runtime.checks.examples.check import Examples
from grader.runtime.suite import Suite
from grader.staff.batch.grading.collected import ClassResults

_FEWEST = 3  # submissions; fewer may agree by chance


class Doubt(NamedTuple):
    """A failure that is shared by most of the students who seem to have understood the task.

    `among` is the number of those students' submissions.
    """

    check: str
    # The shared failure in one line, such as `mean([]) gave 0, not None`.
    line: str
    members: list[int]  # the indices of the submissions
    among: int
    # Whether the spec has `examples` checks. Without any, every attempt counts as competent.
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


def find_doubts(suite: Suite, collected: ClassResults) -> list[Doubt]:
    """Finds generated checks that most competent submissions fail in the same way.

    A submission counts as competent if it passes every `examples` check.
    """
    fixed = [at for at, check in enumerate(suite.checks) if isinstance(check, Examples)]
    verdicts = {
        entry: summary.verdicts
        for entry, summary in collected.summaries.items()
        if all(summary.verdicts[at] == "passed" for at in fixed)
    }
    doubts = []
    for at, check in enumerate(suite.checks):
        # Only a check with drawn inputs (`given`) can hit an input that staff never thought of.
        if not isinstance(check, Generated) or not check.given:
            continue
        trusted = {entry for entry, own in verdicts.items() if own[at] != "not attempted"}
        for line, everyone in collected.grouper.on_one_input(check.name):
            members = sorted(trusted.intersection(everyone))
            if len(members) >= _FEWEST and 2 * len(members) > len(trusted):
                doubts.append(Doubt(check.name, line, members, len(trusted), bool(fixed)))
                break
    return doubts
