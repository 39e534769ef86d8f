"""Drafts the `call` check (a *property*) of one function, for `grader new --from`.

from_solution.py calls `draft_property`. The check draws arguments, and compares the student's
result with the reference's:

    given: {n: "integers(0, 20)"}
    call: factorial(n)

`seen` holds the calls that staff's own tests made, which are the evidence of what the handout
asks. `Undraftable` says why no fair check can be drafted.
"""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial

from grader.runtime.checks.trials.records import Recording, reply_of
from grader.staff.draft.interface import Function
from grader.staff.draft.observation.calls import Call, Observations
from grader.staff.draft.results import (
    changed_in_place,
    compared,
    gives_sorted_lists,
    printing,
    tolerance,
    transparent_calls,
    untested_forms,
)
from grader.staff.draft.spec_text import Check, Rival, Value
from grader.staff.draft.strategies.parameters import Parameters, draft_parameters
from grader.staff.draft.strategies.values import Undraftable

# What each drafted check with drawn inputs is worth, until staff change it.
POINTS = 5
_IGNORED = "No test looks at what it returns."


def draft_property(function: Function, seen: Observations) -> Check:
    """A comparison with the reference, which leaves open what the tests leave open."""
    calls = transparent_calls(function.name, seen)
    parameters = draft_parameters(function, calls)
    if not parameters.given:
        raise Undraftable("it has no argument to draw")
    is_fixed = all(g.strategy.startswith(("sampled_from([", "just(")) for g in parameters.given)
    if is_fixed and len(parameters.given) == 1 and calls:
        raise Undraftable("nothing but the tests' own inputs is safe to draw")
    if calls and all(call.is_unfinished for call in calls if not call.raises):
        raise Undraftable("no test takes all that it yields, which may have no end")
    keys, remark = _judged(function, parameters, seen)
    if seen.gives_nothing(function.name) and "in_place" not in keys:
        keys.update(printing(function.name, seen))
    # An input on which the reference raises is skipped.
    keys["skip_refused"] = "true"
    keys.update(tolerance([function.name], seen))
    check = Check(f"{function.name} on drawn inputs", POINTS, keys, parameters.given, remark)
    judged = [] if function.name in seen.discarded else calls  # those whose results count
    check.narrowed = partial(_narrowed, judged)
    check.yielding = partial(_with_disputed, judged) if calls else None
    return check


def _judged(
    function: Function, parameters: Parameters, seen: Observations
) -> tuple[dict[str, Value], str]:
    """The spec's keys that say what to call and what to compare, and a comment for the spec."""
    call = f"{function.name}({parameters.arguments})"
    # `discarded` has the functions whose result no test uses.
    is_ignored = function.name in seen.discarded
    gives_nothing = seen.gives_nothing(function.name)
    changed = changed_in_place(function, seen) if is_ignored or gives_nothing else []
    if not is_ignored:
        call, remark = compared(call, function.name, seen)
        return {"call": call}, remark
    names = [parameters.names[name] for name in changed if name in parameters.names]
    if names:
        return {"call": call, "in_place": names}, _IGNORED
    if not gives_nothing:
        raise Undraftable("it returns something that no test looks at")
    # This expression makes the call and always gives None, so the result is not compared.
    return {"call": f"[{call}] and None"}, _IGNORED


def _narrowed(calls: list[Call], check: Check, cases: Recording) -> Check:
    """The check, set to skip the inputs whose results have a form that no tested result has.

    `calls` are the tests' calls, and `cases` has the reference's replies to the drawn inputs.
    Raises Undraftable if the drawn inputs seem to break a precondition of the function.
    """
    if calls and not any(call.raises for call in calls) and cases.skipped > len(cases.inputs):
        raise Undraftable("the reference raises on most drawn inputs, so they miss some rule")
    never_none = bool(calls) and all(call.gives != "NoneType" for call in calls)
    if never_none and ['{"value":null}'] in cases.replies:
        raise Undraftable("the reference gives None for some drawn inputs, and for no tested input")
    trees = [json.loads(reply_of(text)).get("value") for (text,) in cases.replies]
    if not (forms := untested_forms(calls, trees)):
        return check
    keys = {**check.keys, "skip_if": " or ".join(forms)}
    remark = f"{check.remark} No test has a result like those under `skip_if`."
    return replace(check, keys=keys, remark=remark.strip(), narrowed=None)


def _with_disputed(calls: list[Call], check: Check, rivals: list[Rival]) -> Check:
    """The check, set to skip the inputs on which a rival and the reference disagree.

    A *rival* is the solution with one arbitrary choice changed, such as how a tie is broken.
    These rivals pass staff's tests, so their answers may be right too.
    """
    remark = f"{check.remark} The tests also pass with each edit under `skip_disputed`."
    keys = {**check.keys, "skip_disputed": [rival.keys for rival in rivals]}
    were_sorted = gives_sorted_lists(calls) and any(rival.addition for rival in rivals)
    if were_sorted and not str(keys["call"]).startswith("sorted("):
        keys["call"] = f"sorted({keys['call']})"
    return replace(check, keys=keys, remark=remark.strip(), narrowed=None)
