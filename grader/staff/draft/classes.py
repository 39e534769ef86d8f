"""Drafts the `object` check of one class."""

from __future__ import annotations

import ast
import contextlib
import json
from dataclasses import dataclass, replace

from grader.runtime.checks.objects.series import Recorded, moves_of
from grader.staff.draft.domains import Undraftable
from grader.staff.draft.functions import POINTS
from grader.staff.draft.interface import Function, Interface
from grader.staff.draft.observing import Observations
from grader.staff.draft.parameters import Given, Parameters, draft_parameters
from grader.staff.draft.spec_text import Check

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
    source: str
    given: list[Given]
    may_raise: frozenset[str]  # the exceptions that the tests expect of it


def draft_object(
    name: str, methods: list[str], attributes: set[str], interface: Interface, seen: Observations
) -> Check:
    """A check of series of those methods and `attributes` that the tests use."""
    own = interface.methods[name]
    if "__init__" in own:
        making = draft_parameters(own["__init__"], seen.calls.get(f"{name}.__init__", []))
    elif interface.classes[name].bases or interface.classes[name].decorator_list:
        raise Undraftable("it has no `__init__` of its own that says how it is made")
    else:
        making = Parameters([], "")
    taken = {given.name for given in making.given}
    steps = []
    for method in methods:
        with contextlib.suppress(Undraftable):
            steps.append(_step(name, own[method], taken, interface, seen))
            taken |= {given.name for given in steps[-1].given}
    stored = _stored_attributes(interface.classes[name]) & attributes
    steps += [
        _Step(f"it.{attribute}", [], frozenset()) for attribute in sorted(stored - own.keys())
    ]
    if not steps:
        raise Undraftable("none of its methods takes and gives only plain data")
    if not making.given and len(steps) == 1 and not steps[0].given:
        raise Undraftable("there is nothing to draw")
    return _check(name, making, steps)


def _step(
    owner: str, method: Function, taken: set[str], interface: Interface, seen: Observations
) -> _Step:
    calls = seen.calls.get(f"{owner}.{method.name}", [])
    is_special = method.name.startswith("_")
    if (is_special and method.name not in _SPECIAL) or method.takes_any_number:
        raise Undraftable("it is no plain method")
    returns = ast.unparse(method.node.returns or ast.Constant(None)).strip("'\"")
    if {returns, *(call.gives for call in calls)} & {*interface.classes, "Self"} and not is_special:
        raise Undraftable("it gives an object of the student's")
    prefix = f"{method.name.strip('_')}_" if taken.intersection(method.parameters) else ""
    parameters = draft_parameters(method, calls, prefix)
    if is_special:
        source = _SPECIAL[method.name].format(parameters.arguments)
    elif method.decorators & {"property", "cached_property"}:
        source = f"it.{method.name}"
    else:
        source = f"it.{method.name}({parameters.arguments})"
    return _Step(source, parameters.given, frozenset(call.raises for call in calls))


def _stored_attributes(node: ast.ClassDef) -> set[str]:
    return {
        inner.attr
        for inner in ast.walk(node)
        if isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store)
        if getattr(inner.value, "id", "") == "self" and not inner.attr.startswith("_")
    }


def _check(name: str, making: Parameters, steps: list[_Step]) -> Check:
    def unexpected(recorded: Recorded) -> set[int]:
        """The actions that raise what the tests never expect of them. Number 0 makes the object."""
        allowed = [frozenset[str](), *(step.may_raise for step in steps)]
        return {
            move.action
            for case, replies in zip(recorded.inputs, recorded.replies, strict=True)
            for move, reply in zip(moves_of(case), replies, strict=False)
            if not allowed[move.action].issuperset(json.loads(reply).get("raised", ()))
        }

    def doubt(recorded: Recorded) -> str:
        raising = unexpected(recorded)
        what = ", ".join(steps[action - 1].source if action else name for action in sorted(raising))
        return f"In some series, {what} raises what no test expects." if raising else ""

    def narrowed(recorded: Recorded) -> Check | None:
        raising = unexpected(recorded)
        rest = [step for action, step in enumerate(steps, 1) if action not in raising]
        if 0 in raising or not rest:
            return None
        remark = f"{doubt(recorded)} That is left to the tests."
        return replace(_check(name, making, rest), remark=remark)

    keys: dict[str, str | list[str]] = {
        "object": f"{name}({making.arguments})",
        "steps": [step.source for step in steps],
    }
    given = [*making.given, *(each for step in steps for each in step.given)]
    return Check(f"{name} in drawn series", POINTS, keys, given, doubt=doubt, narrowed=narrowed)
