"""An example for each of the largest groups: a smallest failing input, and a member's code."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass, replace

from grader.model.errors import Fault
from grader.model.results import Failure, Outcome, Result
from grader.runtime.suite import Suite
from grader.staff.batch.grading.collected import Collected
from grader.staff.batch.grading.grouping import Group
from grader.staff.batch.grading.runners import Runner
from grader.staff.batch.grading.steps import Steps, ToShrink
from grader.staff.batch.report.excerpts import Excerpt, called, excerpt
from grader.staff.batch.store import digest
from grader.staff.build.inputs.shrinking import can_shrink

_SHOWN = 30
_SECONDS_FOR_EACH = 1.0
_SHARE_OF_GRADING = 0.1
_MOST_SHRUNK = 10
_ALWAYS_SHRUNK, _CROWD = 3, 5  # the first few groups are, however quick the class, if crowded
_TINY_INPUT = 32  # characters, encoded: a few short values, which a reader takes in at a glance


@dataclass
class GroupExample:
    """A group, with the failure and the code that stand for it."""

    members: list[int]
    sample: int
    headline: str
    outcome: Outcome
    failure: Failure
    also_fails: list[str]
    code: Excerpt
    within: tuple[int, int] | None = None  # a larger group with most of this one, and how many
    is_echo: bool = False  # that group is about the same function, so likely the same mistake


def group_examples(
    groups: list[Group], collected: Collected, steps: Steps, runner: Runner
) -> list[GroupExample]:
    """An example for each of the largest groups, in their order."""
    steps.store.refresh()
    examples = [_example(group, collected, steps) for group in groups[:_SHOWN]]
    _relate(examples)
    _shrink_inputs(examples, collected, steps, runner)
    return examples


def _shrink_inputs(
    examples: list[GroupExample], collected: Collected, steps: Steps, runner: Runner
) -> None:
    """Gives the largest groups a smaller input, within a share of the time that grading took."""
    affordable = min(int(collected.seconds * _SHARE_OF_GRADING / _SECONDS_FOR_EACH), _MOST_SHRUNK)
    waiting: dict[str, tuple[ToShrink, GroupExample]] = {}
    for rank, example in enumerate(examples):
        size = len(example.members)
        is_worth_it = size > 1 if rank < affordable else rank < _ALWAYS_SHRUNK and size >= _CROWD
        if not is_worth_it or not _may_be_smaller(example.outcome, steps.suite):
            continue
        about = f"{collected.briefs[example.sample].key} {example.failure.condition!a} "
        key = digest(about.encode(), example.outcome.name.encode())
        smaller = steps.store.recall(key)
        if smaller:
            _replace_failure(example, smaller)
        else:
            task = ToShrink(key, example.sample, example.outcome, _SECONDS_FOR_EACH)
            waiting[key] = task, example
    with contextlib.closing(runner.map(steps.shrink, [t for t, _ in waiting.values()])) as answers:
        for task, answer in answers:
            if not isinstance(answer, Fault):  # the stored input serves too
                _replace_failure(waiting[task.key][1], answer)


def _example(group: Group, collected: Collected, steps: Steps) -> GroupExample:
    assert group.sample is not None
    _, sample, symptom = group.sample
    result: Result = steps.store.recall(collected.briefs[sample].key)[0]
    whole = result.outcomes[symptom.outcome]
    failure = whole.failures[symptom.failure]
    outcome = replace(whole, failures=[failure])
    others = [result.outcomes[at].name for at in sorted(group.outcomes - {symptom.outcome})]
    check = next(check for check in steps.suite.checks if check.name == outcome.check)
    names = [w for w in re.findall(r"\w+", repr(check)) if w in steps.suite.required_names]
    code = excerpt(steps.submission(sample).files, failure, names)
    headline = failure.headline
    return GroupExample(group.members, sample, headline, outcome, failure, others, code)


def commonest(examples: list[GroupExample]) -> list[tuple[int, GroupExample]]:
    """The three to explain, each with its number among all."""
    return [(number, each) for number, each in enumerate(examples, 1) if not each.is_echo][:3]


def _relate(examples: list[GroupExample]) -> None:
    """Notes of each group whether most of its members are in a larger one."""
    members = [set(example.members) for example in examples]
    for at, example in enumerate(examples[1:], 1):
        counts = [len(members[at] & larger) for larger in members[:at]]
        shared = max(counts)
        if shared * 2 > len(example.members):
            other = counts.index(shared)
            example.within = other + 1, shared
            function = called(example.failure)[:1]
            example.is_echo = bool(function) and function == called(examples[other].failure)[:1]


def _may_be_smaller(outcome: Outcome, suite: Suite) -> bool:
    return (
        can_shrink(outcome, suite)
        and len(suite.prepared[outcome.check].inputs[outcome.failures[0].case]) > _TINY_INPUT
    )


def _replace_failure(example: GroupExample, smaller: Outcome) -> None:
    example.failure = smaller.failures[0]
    example.headline = example.failure.headline
