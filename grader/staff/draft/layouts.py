"""Finds the methods that tell how an object's content is laid out, as a tree's height does.

Right code may lay out the same content otherwise, for instance after a removal.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from grader.runtime.checks.objects.series import series_of
from grader.runtime.checks.trials.records import FIRST, Recording, reply_of
from grader.staff.draft.observation.calls import Call

_COLLECTIONS = {"list", "tuple", "set", "dict", "generator"}

Moment = dict[int, str]
"""What an object was made of, and what it replied between two changes, by the action's number."""


def showing_layout(steps: dict[str, list[Call]], recorded: Recording) -> list[str]:
    """The members that differ for one content, and that no test asks after some kind of change.

    `steps` has the tests' calls of each member, in the order of the check's steps.
    """
    numbers = {member: number for number, member in enumerate(steps, FIRST + 1)}
    changing = {member for member, calls in steps.items() if any(map(_may_change, calls))}
    looking = {
        member: changing - {earlier for call in calls for earlier in call.earlier}
        for member, calls in steps.items()
        if calls and member not in changing and not (calls[0].arguments or calls[0].keywords)
    }
    contents = [
        member
        for member, untested in looking.items()
        if not untested and any(call.gives in _COLLECTIONS for call in steps[member])
    ]
    moments = list(_moments(recorded, {numbers[member] for member in changing}))
    return [
        member
        for member, untested in looking.items()
        if untested and contents
        if all(_varies(numbers[member], numbers[content], moments) for content in contents)
    ]


def _may_change(call: Call) -> bool:
    return bool(call.changed) or (call.gives == "NoneType" and bool(call.arguments))


def _moments(recorded: Recording, changing: set[int]) -> Iterator[Moment]:
    for case, replies in zip(recorded.inputs, recorded.replies, strict=True):
        latest: dict[int, Moment] = {}  # of each of the series' objects
        for move, reply in zip(series_of(case), map(reply_of, replies), strict=False):
            if move.action == FIRST:
                latest[move.instance] = {FIRST: move.values}
            elif move.action in changing:
                yield latest[move.instance]
                latest[move.instance] = {FIRST: latest[move.instance][FIRST]}
            else:
                latest[move.instance][move.action] = reply
        yield from latest.values()


def _varies(action: int, content: int, moments: list[Moment]) -> bool:
    """Whether two objects that were made alike, and have one content, answer it differently."""
    answers = defaultdict(set)
    for moment in moments:
        if action in moment and content in moment:
            answers[moment[FIRST], moment[content]].add(moment[action])
    return any(len(found) > 1 for found in answers.values())
