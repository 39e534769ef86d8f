"""Picks an example for each large group of mistakes: a small failing input, and some code.

`grader batch` groups the submissions that fail in the same way, and the class report shows a
`GroupExample` for each large group. To *shrink* an input is to search for a smaller input on which
the code still fails, such as `[0, 0]` in place of a list of 40 numbers. That runs the student's
code again, so only a few groups get it, and the answers are cached in the batch's store.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace

from grader.model.errors import Fault
from grader.model.results import Failure, Outcome
from grader.runtime.reports.one_line import failing_line, one_line
from grader.runtime.suite import Suite
from grader.staff.batch.feedback.code import Listing
from grader.staff.batch.feedback.definitions import names_called
from grader.staff.batch.grading.collected import ClassResults
from grader.staff.batch.grading.grouping import Group
from grader.staff.batch.grading.pipeline import SECONDS_TO_SHRINK, Pipeline, ToShrink
from grader.staff.batch.grading.runners import Runner
from grader.staff.batch.store import digest
from grader.staff.build.inputs.shrinking import can_shrink

# How many groups get an example.
_SHOWN = 30
# Shrinking gets this share of the grading time in all, and at most this many groups.
_SHARE_OF_GRADING = 0.1
_MOST_SHRUNK = 10
# The 3 largest groups are always shrunk if they have 5 members.
_ALWAYS_SHRUNK, _MIN_MEMBERS_TO_SHRINK = 3, 5
# Two groups count as the same students if they share this part of the larger group.
_NEARLY_ALL = 0.8
_ERRORS_ALIKE_EVERYWHERE = ("NameError", "UnboundLocalError", "RecursionError")
_TINY_INPUT = 32  # an input whose encoding is this short isn't worth shrinking


@dataclass
class GroupExample:
    """A group of submissions, with the failure and the code that represent it."""

    # The indices of the group's submissions. `sample` is the index of the submission that is shown.
    members: list[int]
    sample: int
    outcome: Outcome
    failure: Failure
    # The names of the other outcomes (lines of the report) that the group fails.
    also_fails: list[str]
    code: Listing | None
    # The number of a larger group that has most of these members, and how many.
    within: tuple[int, int] | None = None
    is_duplicate: bool = False  # a larger group probably shows the same mistake

    @property
    def line(self) -> str:
        """The group's failure in one line."""
        return one_line(self.failure, self.outcome.name)


def group_examples(
    groups: list[Group], collected: ClassResults, pipeline: Pipeline, runner: Runner
) -> list[GroupExample]:
    """An example for each of the largest groups, in their order."""
    examples = [_example(group, collected, pipeline) for group in groups[:_SHOWN]]
    _relate(examples)
    _shrink_inputs(examples, collected, pipeline, runner)
    return examples


def _shrink_inputs(
    examples: list[GroupExample], collected: ClassResults, pipeline: Pipeline, runner: Runner
) -> None:
    """Shrinks the inputs of the largest groups, in about a tenth of the time that grading took."""
    seconds = sum(graded.seconds for graded in collected.summaries.values())
    affordable = min(int(seconds * _SHARE_OF_GRADING / SECONDS_TO_SHRINK), _MOST_SHRUNK)
    waiting: dict[str, tuple[ToShrink, GroupExample]] = {}
    for rank, example in enumerate(examples):
        size = len(example.members)
        # Within the time budget, any shared mistake is shrunk. Beyond it, only the largest groups
        # are.
        is_worth_it = (
            size > 1
            if rank < affordable
            else rank < _ALWAYS_SHRUNK and size >= _MIN_MEMBERS_TO_SHRINK
        )
        if not is_worth_it or not _may_be_smaller(example.outcome, pipeline.suite):
            continue
        about = f"{collected.summaries[example.sample].key} {example.failure.condition!a} "
        key = digest(about.encode(), example.outcome.name.encode())
        smaller = pipeline.store.recall(key)
        if smaller:
            example.failure = smaller.failures[0]
        else:
            waiting[key] = ToShrink(key, example.sample, example.outcome), example
    with contextlib.closing(
        runner.map(pipeline.shrink, [t for t, _ in waiting.values()])
    ) as answers:
        for task, answer in answers:
            if not isinstance(answer, Fault):  # after a fault, keep the original input
                waiting[task.key][1].failure = answer.failures[0]


def _example(group: Group, collected: ClassResults, pipeline: Pipeline) -> GroupExample:
    """Loads the stored result of the group's sample, and picks out its failure and its code."""
    _, sample, symptom = group.sample
    work = pipeline.recall(sample, collected.summaries[sample].key)
    result = work.result
    whole = result.outcomes[symptom.outcome]
    failure = whole.failures[symptom.failure]
    outcome = replace(whole, failures=[failure])
    others = [result.outcomes[at].name for at in sorted(group.outcomes - {symptom.outcome})]
    code = work.code.excerpt(failure, pipeline.viewer.checked_names[outcome.check])
    return GroupExample(group.members, sample, outcome, failure, others, code)


def commonest(examples: list[GroupExample]) -> list[tuple[int, GroupExample]]:
    """The three commonest distinct mistakes, each with its position among all the groups."""
    return [(number, each) for number, each in enumerate(examples, 1) if not each.is_duplicate][:3]


def _relate(examples: list[GroupExample]) -> None:
    """Sets `within` and `is_duplicate` of each example, by comparing it with the larger groups."""
    members = [set(example.members) for example in examples]
    for at, example in enumerate(examples[1:], 1):
        counts = [len(members[at] & larger) for larger in members[:at]]
        if max(counts) * 2 > len(example.members):
            example.within = counts.index(max(counts)) + 1, max(counts)
        example.is_duplicate = any(
            _is_same_mistake(example, larger, shared)
            for larger, shared in zip(examples, counts, strict=False)
        )


def _is_same_mistake(example: GroupExample, larger: GroupExample, shared: int) -> bool:
    """Whether two groups, which have `shared` members in common, probably show the same mistake.

    They do if both raise an error such as NameError, which fails alike everywhere. They also do if
    most of the smaller group is in the larger, and the groups are nearly the same students, fail
    with the same values, or fail in the same function.
    """
    one, other = example.failure, larger.failure
    if one.exception in _ERRORS_ALIKE_EVERYWHERE and one.exception == other.exception:
        return True
    if shared * 2 <= len(example.members):
        return False
    function, its_function = (names_called(failing_line(each))[:1] for each in (one, other))
    is_alike = (one.headline, one.got, one.expected) == (other.headline, other.got, other.expected)
    is_same_students = shared >= _NEARLY_ALL * len(larger.members)
    return is_alike or is_same_students or (bool(function) and function == its_function)


def _may_be_smaller(outcome: Outcome, suite: Suite) -> bool:
    """Whether the failing input can be shrunk, and is long enough for that to be worthwhile."""
    return (
        can_shrink(outcome, suite)
        and len(suite.prepared[outcome.check].inputs[outcome.failures[0].case]) > _TINY_INPUT
    )
