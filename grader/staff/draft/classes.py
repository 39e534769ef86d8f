"""Drafts the `object` check of one class."""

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
from grader.staff.draft.results import compared, tolerance, unseen_forms
from grader.staff.draft.spec_text import Check, Rival, Value
from grader.staff.draft.states import lowers_a_count, require_evidence
from grader.staff.draft.strategies.parameters import Given, Parameters, draft_parameters
from grader.staff.draft.strategies.values import Undraftable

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
    member: str  # the method or the attribute
    source: str
    given: list[Given]
    calls: list[Call]  # that the tests make

    def is_unexpected(self, reply: dict[str, Any]) -> bool:
        """Whether the reference raises or gives None here, as it never does in the tests."""
        if "raised" in reply:
            return not {call.raises for call in self.calls}.issuperset(reply["raised"])
        given = {call.gives for call in self.calls if not call.raises}
        is_compared = not self.source.startswith("_ =")
        return reply == {"value": None} and is_compared and bool(given) and "NoneType" not in given

    def is_oddly_negative(self, reply: dict[str, Any]) -> bool:
        """Whether the reference gives a number below 0 here, as it never does in the tests."""
        value = reply.get("value")
        is_negative = isinstance(value, int | float) and value < 0
        return is_negative and "expected < 0" in unseen_forms(self.calls)


def draft_object(name: str, methods: list[str], interface: Interface, seen: Observations) -> Check:
    """A check of series of those methods, and of the attributes that the tests read."""
    own = interface.methods[name]
    makings = seen.calls.get(f"{name}.__init__", [])
    members = [label.partition(".")[2] for label in seen.calls if label.startswith(f"{name}.")]
    if "__init__" in own and members and not makings:
        raise Undraftable("no test makes one by calling the class")
    if "__init__" in own:
        making = draft_parameters(own["__init__"], makings)
    elif interface.classes[name].bases or interface.classes[name].decorator_list:
        raise Undraftable("it has no `__init__` of its own that says how it is made")
    else:
        making = Parameters([], "")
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
    if not steps or (not making.given and len(steps) == 1 and not steps[0].given):
        raise Undraftable(" ".join(["there is nothing to draw.", *remarks]).removesuffix("."))
    return _Series(name, making, steps, remarks, interface, seen).check()


def _step(
    owner: str, member: str, taken: set[str], interface: Interface, seen: Observations
) -> _Step:
    label = f"{owner}.{member}"
    calls = seen.calls.get(label, [])
    source, parameters = f"it.{member}", Parameters([], "")
    method = interface.methods[owner].get(member)
    if member not in _SPECIAL and _gives_own_object(method, calls, interface):
        raise Undraftable("it gives an object of the student's")
    if method:
        if method.takes_any_number:
            raise Undraftable("it takes any number of arguments")
        require_evidence(owner, member, interface, seen)
        prefix = f"{member.strip('_')}_" if taken.intersection(method.parameters) else ""
        parameters = draft_parameters(method, calls, prefix)
        if member in _SPECIAL:
            source = _SPECIAL[member].format(parameters.arguments)
        elif not method.decorators & {"property", "cached_property"}:
            source = f"it.{member}({parameters.arguments})"
    if seen.is_result_ignored(label):
        source = f"_ = {source}"
    elif member not in ("__len__", "__bool__", "__contains__"):  # Python converts their results
        source, _ = compared(source, label, seen)
    return _Step(member, source, parameters.given, calls)


def _gives_own_object(method: Function | None, calls: list[Call], interface: Interface) -> bool:
    hint = method.node.returns if method else None
    returns = ast.unparse(hint or ast.Constant(None)).strip("'\"")
    return bool({returns, *(call.gives for call in calls)} & {*interface.classes, "Self"})


def _stored_attributes(node: ast.ClassDef) -> set[str]:
    return {
        inner.attr
        for inner in ast.walk(node)
        if isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store)
        if getattr(inner.value, "id", "") == "self" and not inner.attr.startswith("_")
    }


@dataclass(frozen=True)
class _Series:
    """A drafted `object` check, which gives up the steps that turn out to be in doubt."""

    name: str
    making: Parameters
    steps: list[_Step]
    remarks: list[str]
    interface: Interface
    seen: Observations

    def check(self) -> Check:
        keys: dict[str, Value] = {
            "object": f"{self.name}({self.making.arguments})",
            "steps": [step.source for step in self.steps],
        }
        labels = [f"{self.name}.{step.member}" for step in self.steps]
        keys.update(tolerance(labels, self.seen))
        if set(labels).intersection(self.seen.free.get(ANY_ERROR, ())):
            keys["any_exception"] = "true"
        given = [*self.making.given, *(each for step in self.steps for each in step.given)]
        check = Check(f"{self.name} in drawn series", POINTS, keys, given, " ".join(self.remarks))
        check.doubt, check.narrowed = self._doubt, self._narrowed
        check.yielding = self._yielding if any(step.calls for step in self.steps) else None
        return check

    def _doubted(self, recorded: Recording) -> tuple[list[str], str]:
        """The members that lead the reference where no test goes, and a clause that says where."""
        steps = [_Step("__init__", "_ =", [], []), *self.steps]
        heard = {
            (move.action, reply)
            for case, replies in zip(recorded.inputs, recorded.replies, strict=True)
            for move, reply in zip(series_of(case), map(reply_of, replies), strict=False)
        }
        done = [(steps[action], json.loads(reply)) for action, reply in heard]
        members = sorted({step.member for step, reply in done if step.is_unexpected(reply)})
        if members:
            return members, "in some series it raises or gives None as no test expects"
        members = showing_layout({step.member: step.calls for step in self.steps}, recorded)
        if members:
            return members, "it differs for the same content, and no test asks after each change"
        negative = sorted({step.member for step, reply in done if step.is_oddly_negative(reply)})
        lowering = [s.member for s in self.steps if lowers_a_count(self.name, s.member, self.seen)]
        members = (lowering or negative) if negative else []
        return members, "in some series it leads to a number below 0, which no test does"

    def _doubt(self, recorded: Recording) -> str:
        members, why = self._doubted(recorded)
        return f"As for `{'`, `'.join(members)}`, {why}." if members else ""

    def _narrowed(self, recorded: Recording) -> Check | None:
        return self._without(*self._doubted(recorded))

    def _yielding(self, _: Check, rivals: list[Rival]) -> Check | None:
        changed = {rival.function for rival in rivals}
        members = [
            member
            for member in ("__init__", *(step.member for step in self.steps))
            if changed & self.interface.reached_from(self.name, member)
        ]
        why = f"they also pass with `{rivals[0].line}` in it"
        return self._without(members, why)

    def _without(self, members: list[str], why: str) -> Check | None:
        rest = [step for step in self.steps if step.member not in members]
        if "__init__" in members or not rest or not members:
            return None
        remarks = [f"`{member}` is left to the tests: {why}." for member in members]
        return replace(self, steps=rest, remarks=self.remarks + remarks).check()
