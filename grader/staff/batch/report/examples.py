"""An example for each of the largest groups: a smallest failing input, and a member's code."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace

from grader.model.errors import Fault
from grader.model.results import Failure, Outcome
from grader.runtime.suite import Suite
from grader.staff.batch.feedback.code import Listing
from grader.staff.batch.feedback.definitions import failing_line, names_called
from grader.staff.batch.grading.collected import Collected
from grader.staff.batch.grading.grouping import Group
from grader.staff.batch.grading.one_line import one_line
from grader.staff.batch.grading.runners import Runner
from grader.staff.batch.grading.steps import Steps, ToShrink
from grader.staff.batch.store import digest
from grader.staff.build.inputs.shrinking import can_shrink

_SHOWN = 30
_SECONDS_FOR_EACH = 1.0
_SHARE_OF_GRADING = 0.1
_MOST_SHRUNK = 10
_ALWAYS_SHRUNK, _CROWD = 3, 5  # the first few groups are, however quick the class, if crowded
_NEARLY_ALL = 0.8
_SAME_WHEREVER = ("NameError", "UnboundLocalError", "RecursionError")
_TINY_INPUT = 32  # characters, encoded: a few short values, which a reader takes in at a glance


@dataclass
class GroupExample:
    """A group, with the failure and the code that stand for it."""

    members: list[int]
    sample: int
    outcome: Outcome
    failure: Failure
    also_fails: list[str]
    code: Listing | None
    within: tuple[int, int] | None = None  # a larger group with most of this one, and how many
    is_echo: bool = False  # a larger group is likely to teach the same lesson

    @property
    def line(self) -> str:
        """What tells this group from the others."""
        return one_line(self.failure, self.outcome.name)


def group_examples(
    groups: list[Group], collected: Collected, steps: Steps, runner: Runner
) -> list[GroupExample]:
    """An example for each of the largest groups, in their order."""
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
            example.failure = smaller.failures[0]
        else:
            task = ToShrink(key, example.sample, example.outcome, _SECONDS_FOR_EACH)
            waiting[key] = task, example
    with contextlib.closing(runner.map(steps.shrink, [t for t, _ in waiting.values()])) as answers:
        for task, answer in answers:
            if not isinstance(answer, Fault):  # the stored input serves too
                waiting[task.key][1].failure = answer.failures[0]


def _example(group: Group, collected: Collected, steps: Steps) -> GroupExample:
    _, sample, symptom = group.sample
    work = steps.recall(sample, collected.briefs[sample].key)
    result = work.result
    whole = result.outcomes[symptom.outcome]
    failure = whole.failures[symptom.failure]
    outcome = replace(whole, failures=[failure])
    others = [result.outcomes[at].name for at in sorted(group.outcomes - {symptom.outcome})]
    code = work.code.excerpt(failure, steps.pages.viewer.checked_names[outcome.check])
    return GroupExample(group.members, sample, outcome, failure, others, code)


def commonest(examples: list[GroupExample]) -> list[tuple[int, GroupExample]]:
    """The three to explain, each with its number among all."""
    return [(number, each) for number, each in enumerate(examples, 1) if not each.is_echo][:3]


def _relate(examples: list[GroupExample]) -> None:
    """Notes of each group whether most of its members are in a larger one, for the same reason."""
    members = [set(example.members) for example in examples]
    for at, example in enumerate(examples[1:], 1):
        counts = [len(members[at] & larger) for larger in members[:at]]
        if max(counts) * 2 > len(example.members):
            example.within = counts.index(max(counts)) + 1, max(counts)
        example.is_echo = any(
            _is_same_lesson(example, larger, shared)
            for larger, shared in zip(examples, counts, strict=False)
        )


def _is_same_lesson(example: GroupExample, larger: GroupExample, shared: int) -> bool:
    """Whether two groups, with so many `shared` members, are likely to have one mistake.

    That is so if they are mostly the same students, and fail in one function, or alike in two.
    """
    one, other = example.failure, larger.failure
    if one.exception in _SAME_WHEREVER and one.exception == other.exception:
        return True
    if shared * 2 <= len(example.members):
        return False
    function, its_function = (names_called(failing_line(each))[:1] for each in (one, other))
    is_alike = (one.headline, one.got, one.expected) == (other.headline, other.got, other.expected)
    is_same_students = shared >= _NEARLY_ALL * len(larger.members)
    return is_alike or is_same_students or (bool(function) and function == its_function)


def _may_be_smaller(outcome: Outcome, suite: Suite) -> bool:
    return (
        can_shrink(outcome, suite)
        and len(suite.prepared[outcome.check].inputs[outcome.failures[0].case]) > _TINY_INPUT
    )
