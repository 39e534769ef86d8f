"""Finds the methods that reveal how an object's content is arranged, as a tree's height does.

Two right search trees may hold the same items after `remove`, and yet differ in `height()`. So
classes.py, which drafts the `object` check, leaves out the methods that `showing_layout` names.
The evidence is that the reference itself gives two heights for the same `items()`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from grader.runtime.checks.objects.series import series_of
from grader.runtime.checks.trials.records import FIRST, Recording, reply_of
from grader.staff.draft.observation.calls import Call

_COLLECTIONS = {"list", "tuple", "set", "dict", "generator"}

# A recording numbers its actions: `FIRST` is the constructor, and the check's steps follow.
Moment = dict[int, str]
"""What an object was made of, and what it replied between two changes, by the action's number."""


def showing_layout(steps: dict[str, list[Call]], recorded: Recording) -> list[str]:
    """The members whose result varies for the same content, where staff's tests leave that open.

    A member is left open if there is a changing method after which no test calls the member.
    `steps` maps each method or attribute to the tests' calls of it, in the order of the check's
    steps. `recorded` has the reference's replies to the drawn series.
    """
    numbers = {member: number for number, member in enumerate(steps, FIRST + 1)}
    changing = {member for member, calls in steps.items() if any(map(_may_change, calls))}
    # Maps each member that only reads, without arguments, to the changing methods after which no
    # test calls that member.
    looking = {
        member: changing - {earlier for call in calls for earlier in call.earlier}
        for member, calls in steps.items()
        if calls and member not in changing and not (calls[0].arguments or calls[0].keywords)
    }
    # The members that show the content: they return a collection, and are tested after every kind
    # of change.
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
    """Whether the call changed an attribute, or looks like a command such as `add(x)`."""
    return bool(call.changed) or (call.gives == "NoneType" and bool(call.arguments))


def _moments(recorded: Recording, changing: set[int]) -> Iterator[Moment]:
    """Cuts each object's history at the `changing` actions, and yields the replies of each part."""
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
    """Whether `action` got different replies for equal constructor arguments and equal content."""
    answers = defaultdict(set)
    for moment in moments:
        if action in moment and content in moment:
            answers[moment[FIRST], moment[content]].add(moment[action])
    return any(len(found) > 1 for found in answers.values())
