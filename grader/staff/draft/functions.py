"""Drafts the property of one function."""

from __future__ import annotations

from functools import partial

from grader.runtime.checks.calls.cases import Cases
from grader.staff.draft.domains import Undraftable
from grader.staff.draft.interface import Function
from grader.staff.draft.observing import Call, Observations
from grader.staff.draft.parameters import draft_parameters
from grader.staff.draft.spec_text import Check

POINTS = 5


def draft_property(function: Function, seen: Observations, *, is_approximate: bool) -> Check:
    """A comparison with the reference, which leaves open what the tests leave open."""
    if function.takes_any_number:
        raise Undraftable("it takes any number of arguments")
    calls = seen.calls.get(function.name, [])
    parameters = draft_parameters(function, calls)
    if not parameters.given:
        raise Undraftable("it has no argument to draw")
    is_fixed = all(g.strategy.startswith(("sampled_from([", "just(")) for g in parameters.given)
    if is_fixed and len(parameters.given) == 1 and calls:
        raise Undraftable("nothing but the tests' own inputs is safe to draw")
    call, remark = f"{function.name}({parameters.arguments})", ""
    free = {variation for variation, names in seen.free.items() if function.name in names}
    if "order" in free:
        call, remark = f"sorted({call}, key=repr)", "The tests take the results in any order."
    elif "container" in free and all(each.gives != "set" for each in calls):
        call, remark = f"list({call})", "The tests take a list or a tuple."
    elif "truth" in free:
        call, remark = f"bool({call})", "The tests ask only whether the result is true."
    keys: dict[str, str | list[str]] = {"call": call, "skip_refused": "true"}
    if is_approximate and any(each.gives == "float" for each in calls):
        keys["tolerance"] = "1e-6"
    name = f"{function.name} on drawn inputs"
    return Check(name, POINTS, keys, parameters.given, remark, partial(_doubt, calls))


def _doubt(calls: list[Call], cases: Cases) -> str:
    """Signs that the strategies reach beyond the inputs that the solution was written for."""
    if calls and not any(call.raises for call in calls) and cases.skipped > len(cases.inputs):
        return "The reference raises on most drawn inputs, so they miss some rule of the handout's."
    never_none = bool(calls) and all(call.gives != "NoneType" for call in calls)
    if never_none and '{"value":null}' in cases.replies:
        return "The reference gives None for some drawn inputs, which it never does in the tests."
    return ""
