"""Finds the methods whose effect on an object staff's tests don't confirm.

classes.py leaves such methods out of a drafted `object` check. For example, if no test uses a
stack after `clear()`, the reference's state at that point may not be what the handout asks.

`owner` is a class's name, and `seen` holds the calls that the tests made. A call's `before` and
`after` map each attribute to a pair: its size (or number) and its text. A call `is_followed` if
the test used the object again.
"""

from __future__ import annotations

from grader.staff.draft.interface import Interface
from grader.staff.draft.observation.calls import Call, Observations
from grader.staff.draft.strategies.values import Undraftable


def require_evidence(owner: str, method: str, interface: Interface, seen: Observations) -> None:
    """Raises Undraftable if drawn series would ask more of a method than the tests have seen."""
    calls = seen.calls.get(f"{owner}.{method}", [])
    if any(call.raises and call.changed and not call.is_followed for call in calls):
        raise Undraftable("it changes the object before it raises, and no test goes on from there")
    own = [call for call in calls if not call.raises]
    changing = [call for call in own if call.changed]
    if changing and not any(call.is_followed for call in changing):
        raise Undraftable("it changes the object, and no test looks at the object after that")
    # Look for a partial reset. Say `add` changes `items` and `total` together, while this method
    # empties `items` and never mentions `total`. If `total` was the same at every tested call, the
    # tests don't show whether ignoring `total` is intended.
    makings = seen.calls.get(f"{owner}.__init__", [])
    undone = {name for call in changing for name in call.changed if _undoes(call, name, makings)}
    handled = interface.reached_from(owner, method)
    for name in sorted(_changed_with(undone, owner, seen) - handled):
        if len({call.before.get(name) for call in own}) == 1:
            raise Undraftable(f"it ignores `{name}`, which is the same whenever a test calls it")


def lowers_a_count(owner: str, method: str, seen: Observations) -> bool:
    """Whether the method makes an attribute smaller that is never below 0 in the tests."""
    states = [call.after for call in _calls_on(owner, seen)]
    signed = {name for state in states for name, (size, _) in state.items() if size < 0}
    calls = seen.calls.get(f"{owner}.{method}", [])
    return any(_shrinks(call, name) for call in calls for name in call.changed - signed)


def _calls_on(owner: str, seen: Observations) -> list[Call]:
    labels = [label for label in seen.calls if label.startswith(f"{owner}.")]
    return [call for label in labels for call in seen.calls[label]]


def _shrinks(call: Call, name: str) -> bool:
    return call.after[name][0] < call.before[name][0]


def _undoes(call: Call, name: str, makings: list[Call]) -> bool:
    """Whether the call shrinks the attribute, or resets it to what a constructor call left."""
    return _shrinks(call, name) or any(call.after[name] == new.after.get(name) for new in makings)


def _changed_with(names: set[str], owner: str, seen: Observations) -> set[str]:
    """The attributes that some call changes together with one of these."""
    together = [call.changed for call in _calls_on(owner, seen) if call.changed & names]
    return set().union(*together)
