"""Decides what a drafted check may compare of a function's result, for `grader new --from`.

A drafted check must not ask more than staff's own tests do. If the tests accept the result of
`primes(n)` in any order, the check compares `sorted(primes(n))`. functions.py and classes.py
call this module while they draft.

`seen` is what running the tests showed. The tests were run again with each *variation*, a change
to the results such as another order. `seen.free` maps each variation to the functions whose
tests still passed. A `label` is a function's name, or `Class.method`. `NotData` stands for a
value that could not be recorded. `Undraftable` says why no fair check can be drafted.
"""

from __future__ import annotations

import importlib
import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from grader.staff.draft.interface import Function
from grader.staff.draft.observation.calls import Call, NotData, Observations
from grader.staff.draft.observation.variations import UNEQUAL
from grader.staff.draft.spec_text import Value
from grader.staff.draft.strategies.values import Undraftable, are_sorted
from grader.staff.plain_data import leaves
from grader.wire.decode import Decoder

_SEQUENCES = (list, tuple, set, frozenset)
# With this many different results of one length, that length is taken to be a rule.
_MANY_RESULTS = 4
# The default errors of `pytest.approx` (relative) and `assertAlmostEqual` (absolute).
_USUAL_SHARE, _USUAL_ERROR = 1e-6, 5e-8
# The absolute tolerance where the tests accept results that are rounded differently.
_HUNDREDTH = 0.01
_ONE_OF_SEVERAL = "valid, and others may be too"


def transparent_calls(label: str, seen: Observations) -> list[Call]:
    """The tests' calls of a function, less those with an *opaque* argument.

    A function's results are opaque if the tests pass them to another function and never write one
    out, as in `width(span(1, 4))`. Students may represent such a value as they like. Raises
    Undraftable if the function gives opaque values, or takes one in every call, or if
    what it prints is one of several outputs that a test accepts.
    """
    if any(call.printed.strip() in seen.alternatives for call in seen.calls.get(label, [])):
        raise Undraftable("the tests accept any of several outputs")
    passed = _arguments([call for calls in seen.calls.values() for call in calls])
    written, opaque = _forms(seen.literals), set()
    for name, calls in seen.calls.items():
        # What a function merely hands back is the tests' own value.
        given = _forms(_results(calls)) - _arguments(calls)
        if given.isdisjoint(written) and given & passed:
            if name == label:
                raise Undraftable("the tests only pass its result on, so its form is left open")
            opaque |= given
    calls = [call for call in seen.calls.get(label, []) if opaque.isdisjoint(_arguments([call]))]
    if seen.calls.get(label) and not calls:
        raise Undraftable("the tests only pass it what another of the student's functions gave")
    return calls


def _arguments(calls: list[Call]) -> set[str]:
    return _forms(value for call in calls for value in call.values)


def _forms(values: Iterable[Any]) -> set[str]:
    """The `repr` of each text and collection. Numbers and empty values are equal by chance."""
    return {repr(value) for value in values if type(value) in (str, dict, *_SEQUENCES) and value}


def compared(call: str, label: str, seen: Observations) -> tuple[str, str]:
    """The expression that takes from a call's result only what the tests ask, and a remark on it.

    Raises Undraftable if the tests allow other answers in a way that no such expression covers.
    """
    free = {variation for variation, labels in seen.free.items() if label in labels}
    calls = seen.calls.get(label, [])
    results = _results(calls)
    # `tried` counts the values that a test compares one result with, as in `result in (a, b)`.
    if seen.tried.get(label, 0) > 1:
        raise Undraftable("the tests accept any of several results")
    # The tests pass with a result that equals nothing, so they may check only its properties.
    if UNEQUAL in free and label not in seen.tried and not _are_written(results, free, seen):
        raise Undraftable(f"the tests only check that its result is {_ONE_OF_SEVERAL}")
    if free & {"inner order", "inner container"}:
        raise Undraftable("the tests leave the order or the type of its result's parts open")
    if "order" in free:
        return f"sorted({call}{_sorting_key(results)})", "The tests take the results in any order."
    if "container" in free and all(each.gives != "set" for each in calls):
        return f"list({call})", "The tests take a list or a tuple."
    if "truth" in free:
        return f"bool({call})", "The tests ask only whether the result is true."
    return call, ""


def printing(label: str, seen: Observations) -> dict[str, Value]:
    """The keys for a function that works by printing, if the tests take its text loosely."""
    if label in seen.free.get("wording", ()):
        raise Undraftable("the tests leave open the words that it prints")
    if label in (*seen.free.get("spacing", ()), *seen.free.get("case", ())):
        return {"prints": "true", "match": "words"}
    return {}


def tolerance(labels: list[str], seen: Observations) -> dict[str, Value]:
    """The key `tolerance`, as wide as the widest that a test allows these functions' numbers."""
    # Each margin is a number in a result, and the error that a test allows in that number.
    margins = [pair for label in labels for pair in seen.margins.get(label, [])]
    wide = [(abs(number), error) for number, error in margins if _is_wide(number, error)]
    errors = [error for _, error in wide]
    if set(labels).intersection(seen.free.get("rounding", ())):
        errors.append(_HUNDREDTH)
    shares = {f"{error / size:.0e}" if size else "" for size, error in wide}
    # The errors differ but are all the same share of their numbers, so the tolerance is relative.
    if len(shares) == 1 and "" not in shares and len({f"{error:.2g}" for error in errors}) > 1:
        share = max(error / size for size, error in wide)
        return {"tolerance": {"relative": f"{share:.2g}", "absolute": f"{min(errors):.2g}"}}
    if errors:
        return {"tolerance": {"relative": f"{_USUAL_SHARE:g}", "absolute": f"{max(errors):.2g}"}}
    results = [call.result for label in labels for call in seen.calls.get(label, [])]
    is_rough = margins or (seen.is_approximate and any(map(_is_of_floats, leaves(results))))
    return {"tolerance": "1e-6"} if is_rough else {}


def _is_wide(number: float, error: float) -> bool:
    """Whether the error is over twice what `pytest.approx` and `assertAlmostEqual` allow."""
    return math.isfinite(error) and error > 2 * max(_USUAL_SHARE * abs(number), _USUAL_ERROR)


def _is_of_floats(value: Any) -> bool:
    return isinstance(value, float) or "float" in str(getattr(value, "dtype", ""))


def changed_in_place(function: Function, seen: Observations) -> list[str]:
    """The parameters whose values the function changes in place.

    Raises Undraftable unless the changed values are written out in the tests, or are sorted
    lists.
    """
    left: dict[str, list[Any]] = {}
    for call in seen.calls.get(function.name, []):
        triples = zip(function.positional, call.arguments, call.arguments_after, strict=False)
        for name, before, after in triples:
            if type(before) is not NotData and repr(before) != repr(after):
                left.setdefault(name, []).append(after)
    for values in left.values():
        if not (_are_written(values, set(), seen) or all(map(_is_in_order, values))):
            raise Undraftable(f"the tests only check that what it leaves is {_ONE_OF_SEVERAL}")
    return list(left)


def _is_in_order(value: Any) -> bool:
    return type(value) is list and (are_sorted([value]) or are_sorted([value[::-1]]))


def untested_forms(calls: list[Call], trees: list[Any]) -> list[str]:
    """The conditions, such as `expected < 0`, that an encoded result meets and no tested one."""

    def is_met(condition: str, tree: Any) -> bool:
        try:
            expected = Decoder(importlib.import_module).decode(tree)
            return bool(eval(condition, {"expected": expected}))
        except Exception:  # a result of another type
            return False

    return [form for form in _unseen_forms(calls) if any(is_met(form, tree) for tree in trees)]


def _unseen_forms(calls: list[Call]) -> Iterator[str]:
    """Python conditions on a result, named `expected`, that no result in the tests meets.

    For example, `expected < 0` if no tested result is negative. The handout may leave such a
    result open, so the drafted check skips those inputs with `skip_if`.
    """
    results = _results(calls)
    kinds = set(map(type, results))
    if results and kinds <= {int, float} and min(results) >= 0:
        yield "expected < 0"
    if not results or not kinds <= {str, dict, *_SEQUENCES}:
        return
    if "-" not in repr(results):  # a number below 0 somewhere in it
        yield "'-' in repr(expected)"
    lengths = set(map(len, results))
    if len(lengths) == 1 and len(set(map(repr, results))) >= _MANY_RESULTS:
        yield f"len(expected) != {min(lengths)}"
    elif 0 not in lengths:
        yield "len(expected) == 0"
    if gives_sorted_lists(calls):
        yield "expected != sorted(expected)"


def gives_sorted_lists(calls: list[Call]) -> bool:
    """Whether every result is a sorted list of whole numbers, or of texts."""
    results = _results(calls)
    are_lists = set(map(type, results)) == {list}
    return are_lists and set(map(type, chain(*results))) in ({int}, {str}) and are_sorted(results)


def _results(calls: list[Call]) -> list[Any]:
    return [call.result for call in calls if not call.raises and type(call.result) is not NotData]


def _sorting_key(results: list[Any]) -> str:
    """The argument with which `sorted` puts equal items in one order, however they were built."""
    items = [item for result in results if type(result) in _SEQUENCES for item in result]
    kinds = set(map(type, items))
    if kinds == {dict}:
        return ", key=lambda item: sorted(item.items())"
    if kinds and kinds <= {set, frozenset}:
        return ", key=sorted"
    try:
        sorted(items)
    except TypeError:
        return ", key=repr"
    return "" if items else ", key=repr"


def _are_written(results: list[Any], free: set[str], seen: Observations) -> bool:
    """Whether at least half of the results occur in the tests as literal collections.

    If so, the tests are taken to ask for exactly those results.
    """

    def comparable(value: Any) -> Any:
        if type(value) is dict:
            return sorted(repr((key, comparable(part))) for key, part in value.items())
        if type(value) not in _SEQUENCES:
            return value
        parts = [repr(comparable(part)) for part in value]
        is_ordered = type(value) in (list, tuple) and "order" not in free
        return parts if is_ordered else sorted(parts)

    collections = (dict, *_SEQUENCES)
    written = {repr(comparable(value)) for value in seen.literals if type(value) in collections}
    found = [type(each) in collections and repr(comparable(each)) in written for each in results]
    return 2 * sum(found) >= len(found)
