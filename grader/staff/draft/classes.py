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
import json
from dataclasses import dataclass, replace
from typing import Any

from grader.runtime.checks.objects.series import series_of
from grader.runtime.checks.trials.records import Recording, reply_of
from grader.staff.draft.functions import POINTS
from grader.staff.draft.interface import Function, Interface
from grader.staff.draft.layouts import showing_layout
from grader.staff.draft.observation.calls import Call, Observations
from grader.staff.draft.observation.variations import ANY_ERROR
from grader.staff.draft.results import compared, tolerance, transparent_calls, unseen_forms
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


@dataclass(frozen=True)
class _Step:
    """One entry under `steps`: its Python `source`, and the strategies that draw its arguments."""

    member: str  # the method or the attribute
    source: str
    given: list[Given]
    calls: list[Call]  # that the tests make

    def is_unexpected(self, reply: dict[str, Any]) -> bool:
        """Whether the reference's reply is an exception, a None or a negative as in no test."""
        if "raised" in reply:
            return not {call.raises for call in self.calls}.issuperset(reply["raised"])
        if type(reply.get("value")) in (int, float) and reply["value"] < 0:
            return "expected < 0" in unseen_forms(self.calls)
        given = {call.gives for call in self.calls if not call.raises}
        is_compared = not self.source.startswith("_ =")
        return reply == {"value": None} and is_compared and bool(given) and "NoneType" not in given


def draft_object(name: str, methods: list[str], interface: Interface, seen: Observations) -> Check:
    """Drafts a check of the class's `methods`, and of the attributes that the tests read."""
    own = interface.methods[name]
    # The tests' calls of the constructor, from which its arguments' strategies are drafted.
    makings = transparent_calls(f"{name}.__init__", seen)
    members = [label.partition(".")[2] for label in seen.calls if label.startswith(f"{name}.")]
    if "__init__" in own and members and not makings:
        raise Undraftable("no test makes one by calling the class")
    if "__init__" in own:
        making = draft_parameters(own["__init__"], makings)
    elif interface.classes[name].bases or interface.classes[name].decorator_list:
        raise Undraftable("it has no `__init__` of its own that says how it is made")
    else:
        making = Parameters([], "")
    # All steps share one `given`, so the names of their drawn values must not clash.
    taken = {given.name for given in making.given}
    steps, remarks = [], []
    attributes = _stored_attributes(interface.classes[name]).intersection(members) - own.keys()
    for member in (*methods, *sorted(attributes)):
        if member.startswith("_") and member not in _SPECIAL:
            continue
        try:
            steps.append(_step(name, member, taken, interface, seen))
            taken |= {given.name for given in steps[-1].given}
        except Undraftable as why:
            remarks.append(f"`{member}` is left to the tests: {why}.")
    # A lone step with no drawn value would make every series alike.
    if not _shows_anything(steps) or not (making.given or steps[1:] or steps[0].given):
        raise Undraftable(
            " ".join(["there is nothing to draw and compare.", *remarks]).removesuffix(".")
        )
    return _Series(name, making, steps, remarks, interface, seen).check()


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
    if not method:
        _require_tested_changes(owner, member, seen)
    else:
        if method.takes_any_number:
            raise Undraftable("it takes any number of arguments")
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
    return _Step(member, source, parameters.given, calls)


def _require_tested_changes(owner: str, attribute: str, seen: Observations) -> None:
    """Raises Undraftable if a method changes the attribute, and no test reads it after that."""
    read_after = {name for call in seen.calls[f"{owner}.{attribute}"] for name in call.earlier}
    for label, calls in seen.calls.items():
        kind, _, method = label.partition(".")
        is_untested = kind == owner and method not in {"__init__", *read_after}
        if is_untested and any(attribute in call.changed for call in calls):
            raise Undraftable(f"`{method}` changes it, and no test reads it after that")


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


@dataclass(frozen=True)
class _Series:
    """The parts of a drafted check, kept so that the check can be made again with fewer steps.

    `making` has the constructor's arguments. `remarks` become a comment in the spec.
    """

    name: str
    making: Parameters
    steps: list[_Step]
    remarks: list[str]
    interface: Interface
    seen: Observations

    def check(self) -> Check:
        """The check, with three callbacks that drafts.py calls once the check has been built.

        `doubt` gets the reference's recorded replies, and says why the check may be unfair. If
        there is a reason, `narrowed` makes the check to use instead. `yielding` makes the
        replacement when the check fails a rival (see `_yielding`). A replacement of None drops
        the check.
        """
        keys: dict[str, Value] = {
            "object": f"{self.name}({self.making.arguments})",
            "steps": [step.source for step in self.steps],
        }
        labels = [f"{self.name}.{step.member}" for step in self.steps]
        keys.update(tolerance(labels, self.seen))
        if set(labels).intersection(self.seen.free.get(ANY_ERROR, ())):
            keys["any_exception"] = "true"
        if not any(call.raises for step in self.steps for call in step.calls):
            keys["skip_refused"] = "true"
        given = [*self.making.given, *(each for step in self.steps for each in step.given)]
        check = Check(f"{self.name} in drawn series", POINTS, keys, given, " ".join(self.remarks))
        check.doubt, check.narrowed = self._doubt, self._narrowed
        check.yielding = self._yielding if any(step.calls for step in self.steps) else None
        return check

    def _doubted(self, recorded: Recording) -> tuple[list[str], str]:
        """The members whose recorded replies no test confirms, and a clause that says why."""
        # A recording numbers its actions with the constructor as 0, and then the check's steps.
        steps = [_Step("__init__", "_ =", [], []), *self.steps]
        heard = {
            (move.action, reply)
            for case, replies in zip(recorded.inputs, recorded.replies, strict=True)
            for move, reply in zip(series_of(case), map(reply_of, replies), strict=False)
        }
        done = [(steps[action], json.loads(reply)) for action, reply in heard]
        members = sorted({step.member for step, reply in done if step.is_unexpected(reply)})
        if members:
            return (
                members,
                "in some series it raises, or gives None or a number below 0, as in no test",
            )
        # These members reveal how content is arranged inside, as a tree's height does. Right
        # answers may arrange the same content differently.
        members = showing_layout({step.member: step.calls for step in self.steps}, recorded)
        return members, "it differs for the same content, and no test asks after each change"

    def _doubt(self, recorded: Recording) -> str:
        """A sentence on why the check may be unfair, or "" if there is no such sign."""
        members, why = self._doubted(recorded)
        return f"As for `{'`, `'.join(members)}`, {why}." if members else ""

    def _narrowed(self, recorded: Recording) -> Check | None:
        """The check without the members that `_doubted` names."""
        rest = self._without(*self._doubted(recorded))
        return rest.check() if rest else None

    def _yielding(self, _: Check, rivals: list[Rival]) -> Check | None:
        """The check without what these rivals dispute: a member, or a branch that is untested.

        A *rival* is the solution with one arbitrary choice changed, such as how a tie is broken.
        These rivals pass staff's tests but fail this check, so the check asks too much.
        """
        untested = [rival for rival in rivals if UNTESTED in rival.edit.with_]
        choices = [rival for rival in rivals if rival not in untested]
        rest = self._without_users(choices) if choices else self
        if not (rest and untested):
            return rest.check() if rest else None
        check = rest.check()
        check.keys["skip_disputed"] = [rival.keys for rival in untested]
        check.remark += " A series ends before it reaches a branch that no test reaches."
        # If that leaves too little of some step, building refuses the check.
        fewer = rest._without_users(untested)
        check.fallback = fewer.check() if fewer else None
        return check

    def _without_users(self, rivals: list[Rival]) -> _Series | None:
        """The parts without the members that run code which one of these rivals changes."""
        changed = {rival.function for rival in rivals}
        members = [
            member
            for member in ("__init__", *(step.member for step in self.steps))
            if changed & self.interface.reached_from(self.name, member)
        ]
        return self._without(members, f"they also pass with `{rivals[0].line}` in it")

    def _without(self, members: list[str], why: str) -> _Series | None:
        """The parts without these members.

        Returns None if the constructor is among them, nothing is left to compare, or none is named.
        """
        rest = [step for step in self.steps if step.member not in members]
        if "__init__" in members or not _shows_anything(rest) or not members:
            return None
        remarks = [f"`{member}` is left to the tests: {why}." for member in members]
        return replace(self, steps=rest, remarks=self.remarks + remarks)
