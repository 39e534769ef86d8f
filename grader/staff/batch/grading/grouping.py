"""Groups the submissions that fail in the same way: on the same input, with the same result.

The class report uses the groups to show staff the commonest mistakes. If twelve students'
`double(2)` gives 5, they form one `Group`, and one of them is its `Sample`. Each failure is first
reduced to a `Symptom`, which is small enough to keep in memory. A *member* is a submission's index
in the class, and a submission may be in several groups.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.model.results import Failure, Result
from grader.runtime.reports.one_line import likeness_key, mistake_key, one_line


class Symptom(NamedTuple):
    """One failure of one submission.

    `behaviour` is a text that is equal for equal mistakes. `outcome` and `failure` are indices into
    the result, and `line` describes the failure in one line.
    """

    behaviour: str
    outcome: int
    failure: int
    clarity: tuple[bool, bool]  # a sort key: failures with a picture or a call come first
    check: str
    line: str
    is_on_an_input: bool
    mistake: tuple[str, str]  # the check's name and the `mistake_key`, by which staff mark it


class Sample(NamedTuple):
    """A submission that could be its group's example. The smallest `rank` is the best."""

    # The negated score and the size of the code, so the best and shortest submission sorts first.
    rank: tuple[float, int]
    member: int
    symptom: Symptom


@dataclass(slots=True)
class Group:
    """The submissions that fail in one way."""

    sample: Sample
    members: list[int] = field(default_factory=list)  # the indices of the submissions
    # The indices of the outcomes (lines of the report) in which the members fail this way.
    outcomes: set[int] = field(default_factory=set)


def symptoms(
    result: Result, random_checks: Collection[str], unattempted: Collection[int]
) -> Iterator[Symptom]:
    """Yields a symptom for each failure, except in the outcomes whose indices are `unattempted`.

    For the `random_checks`, the report's groups ignore the returned value, since it varies even
    for the same mistake.
    """
    failures = [failure for outcome in result.outcomes for failure in outcome.failures]
    repeats = Counter(map(repr, filter(_precedes_any_call, failures)))
    for at, outcome in enumerate(result.outcomes):
        for index, failure in enumerate(outcome.failures):
            # A "gated" check never ran, because an earlier check that it requires has failed.
            if failure.kind == "gated" or at in unattempted:
                continue
            line = one_line(failure, outcome.name)
            has_chance = outcome.check in random_checks
            key = likeness_key(failure, outcome.name, has_chance)
            # A failure such as a syntax error repeats in many checks, and is grouped by its
            # headline alone. Any other failure must also agree in its outcome, input and result.
            is_repeated = _precedes_any_call(failure) and repeats[repr(failure)] > 1
            behaviour = failure.headline if is_repeated else key
            clarity = (not failure.picture, not failure.call)
            is_on_an_input = failure.case is not None
            yield Symptom(
                behaviour,
                at,
                index,
                clarity,
                outcome.name,
                line,
                is_on_an_input,
                (outcome.check, mistake_key(failure, outcome, has_chance)),
            )


def _precedes_any_call(failure: Failure) -> bool:
    """Whether a failure came before any call, like a syntax error, and so may fail many checks."""
    return failure.case is None and not failure.call


class Grouper:
    """Sorts submissions into groups as their results arrive."""

    def __init__(self) -> None:
        self._groups: dict[str, Group] = {}

    def add(self, member: int, found: list[Symptom], score: float, size: int) -> None:
        """Adds a submission to the group of each of its symptoms.

        A group's sample is its member with the highest score, and among those the shortest code.
        """
        for symptom in found:
            sample = Sample((-score, size), member, symptom)
            group = self._groups.get(symptom.behaviour) or Group(sample)
            self._groups[symptom.behaviour] = group
            if group.members[-1:] != [member]:
                group.members.append(member)
            group.outcomes.add(symptom.outcome)
            group.sample = min(group.sample, sample)

    def on_one_input(self, check: str) -> Iterator[tuple[str, list[int]]]:
        """Yields the description and members of each group that fails on an input of this check."""
        for group in self._groups.values():
            if group.sample.symptom.check == check and group.sample.symptom.is_on_an_input:
                yield group.sample.symptom.line, group.members

    def groups(self) -> list[Group]:
        """The groups, largest first. Groups with exactly the same members are merged.

        A merged group is represented by its clearest failure. In a tie, the earlier check wins,
        since its failure probably causes the other.
        """
        merged: dict[tuple[int, ...], Group] = {}
        for group in sorted(self._groups.values(), key=_clarity):
            group.members.sort()
            merged.setdefault(tuple(group.members), group).outcomes |= group.outcomes
        return sorted(merged.values(), key=lambda g: (-len(g.members), _clarity(g), g.members))


def _clarity(group: Group) -> tuple[object, ...]:
    """A sort key that puts groups with a clearer failure first, and then earlier checks."""
    symptom = group.sample.symptom
    return symptom.clarity, symptom.outcome, symptom.failure
