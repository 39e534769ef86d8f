"""An example for each of the largest groups: a smallest failing input, and a member's code."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass, replace

from grader.model.errors import Fault
from grader.model.results import Failure, Outcome, Result
from grader.runtime.suite import Suite
from grader.staff.batch.collected import Tally
from grader.staff.batch.grading.runners import Runner
from grader.staff.batch.report.excerpts import Excerpt, called, excerpt
from grader.staff.batch.report.grouping import Group
from grader.staff.batch.steps import Steps, ToShrink
from grader.staff.batch.store import digest
from grader.staff.build.inputs.shrinking import can_shrink

_SHOWN = 30
_SECONDS_FOR_EACH = 1.0
_SHARE_OF_GRADING = 0.1
_MOST_SHRUNK = 10
_ALWAYS_SHRUNK, _CROWD = 3, 5  # the first few groups are, however quick the class, if crowded
_TINY_INPUT = 32  # characters, encoded: a few short values, which a reader takes in at a glance


@dataclass
class Exhibit:
    members: list[int]
    sample: int
    headline: str
    outcome: Outcome
    failure: Failure
    also_fails: list[str]
    code: Excerpt
    within: tuple[int, int] | None = None  # a larger group with most of this one, and how many
    is_echo: bool = False  # that group is about the same function, so likely the same mistake


def exhibits(groups: list[Group], tally: Tally, steps: Steps, runner: Runner) -> list[Exhibit]:
    steps.store.refresh()
    shown = [_exhibit(group, tally, steps) for group in groups[:_SHOWN]]
    _relate(shown)
    affordable = min(int(tally.seconds * _SHARE_OF_GRADING / _SECONDS_FOR_EACH), _MOST_SHRUNK)
    waiting: dict[str, tuple[ToShrink, Exhibit]] = {}
    for rank, exhibit in enumerate(shown):
        size = len(exhibit.members)
        is_worth_it = size > 1 if rank < affordable else rank < _ALWAYS_SHRUNK and size >= _CROWD
        if not is_worth_it or not _may_be_smaller(exhibit.outcome, steps.suite):
            continue
        about = f"{tally.kept[exhibit.sample].key} {exhibit.failure.condition!a} "
        key = digest(about.encode(), exhibit.outcome.name.encode())
        if smaller := steps.store.recall(key):
            _replace_failure(exhibit, smaller)
        else:
            task = ToShrink(key, exhibit.sample, exhibit.outcome, _SECONDS_FOR_EACH)
            waiting[key] = task, exhibit
    with contextlib.closing(runner.map(steps.shrink, [t for t, _ in waiting.values()])) as answers:
        for task, answer in answers:
            if not isinstance(answer, Fault):  # the stored input serves too
                _replace_failure(waiting[task.key][1], answer)
    return shown


def _exhibit(group: Group, tally: Tally, steps: Steps) -> Exhibit:
    assert group.sample is not None
    _, sample, symptom = group.sample
    result: Result = steps.store.recall(tally.kept[sample].key)[0]
    whole = result.outcomes[symptom.outcome]
    failure = whole.failures[symptom.failure]
    outcome = replace(whole, failures=[failure])
    others = [result.outcomes[at].name for at in sorted(group.outcomes - {symptom.outcome})]
    check = next(check for check in steps.suite.checks if check.name == outcome.check)
    names = [w for w in re.findall(r"\w+", repr(check)) if w in steps.suite.required_names]
    code = excerpt(steps.submission(sample).files, failure, names)
    headline = failure.headline
    return Exhibit(group.members, sample, headline, outcome, failure, others, code)


def commonest(shown: list[Exhibit]) -> list[tuple[int, Exhibit]]:
    """The three to explain, each with its number among all."""
    return [(number, each) for number, each in enumerate(shown, 1) if not each.is_echo][:3]


def _relate(shown: list[Exhibit]) -> None:
    members = [set(exhibit.members) for exhibit in shown]
    for at, exhibit in enumerate(shown[1:], 1):
        counts = [len(members[at] & larger) for larger in members[:at]]
        if (shared := max(counts)) * 2 > len(exhibit.members):
            other = counts.index(shared)
            exhibit.within = other + 1, shared
            function = called(exhibit.failure)[:1]
            exhibit.is_echo = bool(function) and function == called(shown[other].failure)[:1]


def _may_be_smaller(outcome: Outcome, suite: Suite) -> bool:
    return (
        can_shrink(outcome, suite)
        and len(suite.prepared[outcome.check].inputs[outcome.failures[0].case]) > _TINY_INPUT
    )


def _replace_failure(exhibit: Exhibit, smaller: Outcome) -> None:
    exhibit.failure = smaller.failures[0]
    exhibit.headline = exhibit.failure.headline
