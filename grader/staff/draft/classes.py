"""Drafts the `object` check of one class, for `grader new --from`.

from_solution.py calls `draft_object`. The check makes an object, named `it`, and runs random
series of steps on the student's object and on the reference's. For a stack:

    object: Stack()
    steps: [it.push(item), it.pop(), len(it)]

Staff's own tests are the only evidence of what the handout asks, and `seen` holds the calls that
those tests made. A *member* (a method or an attribute) is left out of the check if comparing the
member might fail a right answer. `Undraftable` carries the reason to staff.
"""

from __future__ import annotations

import ast
import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from grader.runtime.checks.objects.series import series_of
from grader.runtime.checks.trials.records import Recording, reply_of
from grader.staff.draft.functions import POINTS
from grader.staff.draft.interface import Function, Interface
from grader.staff.draft.observation.calls import Call, Observations
from grader.staff.draft.observation.variations import ANY_ERROR
from grader.staff.draft.results import compared, tolerance, transparent_calls, untested_forms
from grader.staff.draft.spec_text import UNTESTED, Check, Rival, Value
from grader.staff.draft.strategies.parameters import Given, Parameters, draft_parameters
from grader.staff.draft.strategies.values import Undraftable
from grader.staff.syntax import after_docstring

# The step that uses each special method. `{}` stands for the arguments.
_SPECIAL = {
    "__len__": "len(it)",
    "__str__": "str(it)",
    "__bool__": "bool(it)",
    "__iter__": "list(it)",
    "__contains__": "{} in it",
    "__getitem__": "it[{}]",
    "__setitem__": "it.__setitem__({})",
    "__call__": "it({})",
}

_Redraft = Callable[[dict[str, str]], Check]
"""Drafts the check again without some more members, each of which comes with the reason."""


@dataclass(frozen=True)
class _Step:
    """One entry under `steps`: its Python `source`, and the strategies that draw its arguments."""

    member: str  # the method or the attribute
    source: str
    given: list[Given]
    calls: list[Call]  # that the tests make
    reached: set[str]  # the names and attributes that the member's code uses

    def is_unexpected(self, reply: dict[str, Any]) -> bool:
        """Whether the reference's reply is an exception or a form of result that no test meets."""
        if "raised" in reply:
            return not {call.raises for call in self.calls}.issuperset(reply["raised"])
        given = {call.gives for call in self.calls if not call.raises}
        is_compared = not self.source.startswith("_ =")
        if reply == {"value": None}:
            return is_compared and bool(given) and "NoneType" not in given
        return bool(untested_forms(self.calls, [reply.get("value")]))


def draft_object(
    name: str, methods: list[str], interface: Interface, seen: Observations, unsafe: dict[str, str]
) -> Check:
    """Drafts a check of the class's `methods`, and of the attributes that the tests read.

    `unsafe` maps each member that is known to be unsafe to compare to the reason.
    """
    own = interface.methods[name]
    # The tests' calls of the constructor, from which its arguments' strategies are drafted.
    makings = transparent_calls(f"{name}.__init__", seen)
    members = [label.partition(".")[2] for label in seen.calls if label.startswith(f"{name}.")]
    if "__init__" in own and members and not makings:
        raise Undraftable("no test makes one by calling the class")
    if "__init__" not in own and (
        interface.classes[name].bases or interface.classes[name].decorator_list
    ):
        raise Undraftable("it has no `__init__` of its own that says how it is made")
    making = draft_parameters(own["__init__"], makings) if "__init__" in own else Parameters([], "")
    given, steps, reasons = list(making.given), [], dict(unsafe)
    attributes = _stored_attributes(interface.classes[name]).intersection(members) - own.keys()
    for member in (*methods, *sorted(attributes)):
        if member not in unsafe and (member in _SPECIAL or not member.startswith("_")):
            try:
                # All steps share one `given`, so the names of their drawn values must not clash.
                steps.append(_step(name, member, {each.name for each in given}, interface, seen))
                given += steps[-1].given
            except Undraftable as why:
                reasons[member] = str(why)
    reasons |= _unread_after_changes(steps)
    steps = [step for step in steps if step.member not in reasons]
    remark = " ".join(f"`{each}` is left to the tests: {why}." for each, why in reasons.items())
    # A lone step with no drawn value would make every series alike.
    if "__init__" in unsafe or not _shows_anything(steps) or not (given or steps[1:]):
        raise Undraftable(f"there is nothing to draw and compare. {remark}".rstrip(". "))
    keys = {"object": f"{name}({making.arguments})", **_step_keys(name, steps, seen)}
    check = Check(f"{name} in drawn series", POINTS, keys, given, remark)

    def redraft(more: dict[str, str]) -> Check:
        return draft_object(name, methods, interface, seen, unsafe | more)

    # A recording numbers its actions with the constructor as 0, and then the check's steps.
    actions = [_Step("__init__", "_ =", [], [], interface.reached_from(name, "__init__")), *steps]
    check.narrowed = partial(_narrowed, actions, redraft)
    check.yielding = partial(_yielding, actions, redraft) if any(s.calls for s in steps) else None
    return check


def _step_keys(owner: str, steps: list[_Step], seen: Observations) -> dict[str, Value]:
    """The key `steps`, and the keys that say how strictly those steps are compared."""
    labels = [f"{owner}.{step.member}" for step in steps]
    keys: dict[str, Value] = {"steps": [step.source for step in steps], **tolerance(labels, seen)}
    if set(labels).intersection(seen.free.get(ANY_ERROR, ())):
        keys["any_exception"] = "true"
    if not any(call.raises for step in steps for call in step.calls):
        keys["skip_refused"] = "true"
    return keys


def _shows_anything(steps: list[_Step]) -> bool:
    """Whether some step may give a result or print, so that empty methods fail."""
    return any(
        not step.source.startswith("_ =")
        and (not step.calls or any(call.gives != "NoneType" or call.printed for call in step.calls))
        for step in steps
    )


def _step(
    owner: str, member: str, taken: set[str], interface: Interface, seen: Observations
) -> _Step:
    """Drafts the step for a member of the class `owner`. `taken` has the names already drawn."""
    label = f"{owner}.{member}"
    calls = transparent_calls(label, seen)
    source, parameters = f"it.{member}", Parameters([], "")
    method = interface.methods[owner].get(member)
    if member not in _SPECIAL and _gives_own_object(method, calls, interface):
        raise Undraftable("it gives an object of the student's")
    if method:
        for has_raised in (False, True):
            changing = [each for each in calls if each.changed and bool(each.raises) == has_raised]
            if changing and not any(call.is_followed for call in changing):
                raise Undraftable(
                    "it changes the object, and no test looks at the object after that"
                )
        prefix = f"{member.strip('_')}_" if taken.intersection(method.parameters) else ""
        parameters = draft_parameters(method, calls, prefix)
        if member in _SPECIAL:
            source = _SPECIAL[member].format(parameters.arguments)
        elif not method.decorators & {"property", "cached_property"}:
            source = f"it.{member}({parameters.arguments})"
    is_ignored = member in seen.discarded and (not seen.gives_nothing(label) or _may_return(method))
    if is_ignored or (method and not calls and not _promises_result(method)):
        # An assignment runs the step without comparing its result.
        source = f"_ = {source}"
    elif member not in ("__len__", "__bool__", "__contains__"):  # Python converts their results
        source, _ = compared(source, label, seen)
    return _Step(member, source, parameters.given, calls, interface.reached_from(owner, member))


def _unread_after_changes(steps: list[_Step]) -> dict[str, str]:
    """The members that only read what another step changes, where no test reads it after that step.

    Right answers may differ there, as the heights of two search trees do after a removal. Each
    member comes with a clause that says so.
    """
    readers = [s for s in steps if s.calls and not s.given and not any(c.changed for c in s.calls)]
    return {
        reader.member: f"`{step.member}` changes what it reads, and no test reads it after that"
        for reader in readers
        for step in steps
        if any(reader.reached.intersection(call.changed) for call in step.calls)
        if not any(step.member in call.earlier for call in reader.calls)
    }


def _may_return(method: Function | None) -> bool:
    """Whether the method returns a value in some branch, which no test needs to have reached."""
    nodes = ast.walk(method.node) if method else ()
    return any(isinstance(node, ast.Return) and node.value for node in nodes)


def _promises_result(method: Function) -> bool:
    """Whether a method that no test calls is meant to give a result, and doesn't just happen to."""
    node = method.node
    is_getter = [type(statement) for statement in after_docstring(node)] == [ast.Return]
    is_stated = node.returns or "return" in (ast.get_docstring(node) or "").lower()
    return bool(is_getter or is_stated or method.name in _SPECIAL)


def _gives_own_object(method: Function | None, calls: list[Call], interface: Interface) -> bool:
    """Whether the type hint or the tests show that the result is of a class that students write."""
    hint = method.node.returns if method else None
    returns = ast.unparse(hint or ast.Constant(None)).strip("'\"")
    return bool({returns, *(call.gives for call in calls)} & {*interface.classes, "Self"})


def _stored_attributes(node: ast.ClassDef) -> set[str]:
    """The public attributes that the class assigns, as in `self.size = 0`."""
    return {
        inner.attr
        for inner in ast.walk(node)
        if isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store)
        if getattr(inner.value, "id", "") == "self" and not inner.attr.startswith("_")
    }


def _narrowed(actions: list[_Step], redraft: _Redraft, check: Check, recorded: Recording) -> Check:
    """The check without the members whose recorded replies no test confirms."""
    heard = {
        (move.action, reply)
        for case, replies in zip(recorded.inputs, recorded.replies, strict=True)
        for move, reply in zip(series_of(case), map(reply_of, replies), strict=False)
    }
    members = [
        actions[n].member for n, reply in heard if actions[n].is_unexpected(json.loads(reply))
    ]
    why = "some series lead it to an exception or a form of result that no test meets"
    return redraft(dict.fromkeys(sorted(members), why)) if members else check


def _yielding(actions: list[_Step], redraft: _Redraft, _: Check, rivals: list[Rival]) -> Check:
    """The check without what these rivals dispute: a member, or a branch that is untested.

    A *rival* is the solution with one arbitrary choice changed, such as how a tie is broken.
    These rivals pass staff's tests but fail this check, so the check asks too much.
    """

    def users_of(changes: list[Rival]) -> dict[str, str]:
        return {
            action.member: f"they also pass with `{rival.line}` in it"
            for action in actions
            for rival in changes
            if rival.function in action.reached
        }

    untested = [rival for rival in rivals if UNTESTED in rival.edit.with_]
    choices = [rival for rival in rivals if rival not in untested]
    if not all(users_of([rival]) for rival in choices):
        raise Undraftable(f"the tests also pass with `{choices[0].line}`, and this check doesn't")
    check = redraft(users_of(choices))
    if untested:
        check.keys["skip_disputed"] = [rival.keys for rival in untested]
        check.remark += " A series ends before it reaches a branch that no test reaches."
        # If that leaves too little of some step, building refuses the check.
        with contextlib.suppress(Undraftable):
            check.fallback = redraft(users_of(rivals)) if users_of(untested) else None
    return check
