"""Builds a check of growth: makes inputs of growing sizes, for as long as the reference copes."""

from __future__ import annotations

import json
import math
import random
import re
import string
from collections.abc import Iterator
from typing import Any

from grader.model.errors import Mistake
from grader.model.results import Failed
from grader.record.calls import record_further
from grader.runtime.checks.base import FixedInput
from grader.runtime.checks.common.expressions import compiled, expression_names, trusted_origins
from grader.runtime.checks.scaled.growth import POWERS
from grader.runtime.checks.scaled.keys import ScaledKeys
from grader.runtime.checks.scaled.sizes import SMALL, Size
from grader.runtime.checks.scaled.stopwatch import stopwatch
from grader.runtime.checks.trials.records import Recording
from grader.runtime.session.session import Session
from grader.runtime.session.time_limit import Overran
from grader.wire.encode import Unsendable
from grader.wire.inputs import InputEncoder
from grader.worker import chance

# Close at first, so that exponential time shows before it is long.
_SIZES = [4, 6, 8, 10, 12, 16, 20, 24, 32, 48, *(2**power for power in range(6, 19))]
_TINY = 16  # up to here an expression may make no sense, as `range(n // 10)` doesn't
_TO_TELL_QUADRATIC = 4096
_MOST_SECONDS = 1.5
_MOST_CHARACTERS = 2_000_000
_SLOWEST_FACTOR = 1000  # code may be so many times slower than the reference
_HUGE_INTEGER = re.compile(r'\{"int":"[^"]{100}')  # arithmetic on it takes no constant time
_MODULES = {"random": random, "math": math, "string": string}


def record(check: ScaledKeys, _: list[str], reference: Session) -> list[Size]:
    """The sizes to run. Refuses a check whose sizes end too soon to tell anything."""
    inputs = _inputs(check, reference)
    built = None
    sizes: list[Size] = []
    costs: list[list[float]] = []  # of each size, as shares of what may be spent on one
    needed = _TO_TELL_QUADRATIC if POWERS[check.grows_at_most] == 1 else SMALL
    for n, case in inputs:
        built = built or check.each_call.prepare([FixedInput(case)], reference)
        recording = _recorded(check, built, n, case, reference)
        if recording is None:
            needed = SMALL  # the bound is then about repeated work in a recursion
            break
        size = Size(n, recording)
        with stopwatch(check.each_call, sizes[0] if sizes else size, reference) as watch:
            seconds = watch.time(size, check.timeout)[1]
        is_required = n <= SMALL or seconds * _SLOWEST_FACTOR < check.timeout
        sizes.append(Size(n, recording, is_required))
        if n >= SMALL and _HUGE_INTEGER.search(recording.replies[0][0]):
            needed = SMALL
            break
        characters = max(len(case), len(recording.replies[0][0]))
        costs.append([seconds / _MOST_SECONDS, characters / _MOST_CHARACTERS])
        if _next_costs_too_much(costs):
            break
    _require_size(check, sizes[-1].n if sizes else 0, needed)
    return sizes


def _recorded(
    check: ScaledKeys, built: Recording, n: int, case: str, reference: Session
) -> Recording | None:
    """The reference's reply to one input. None if it recurses too deeply for that."""
    try:
        return record_further(check.each_call, built, [FixedInput(case)], reference)
    except Failed as failed:
        if n > SMALL and failed.failure.exception == "RecursionError":
            return None
        raise


def _next_costs_too_much(costs: list[list[float]]) -> bool:
    """Whether a cost would pass its limit, if it grew once more as it last did."""
    if len(costs) < 2:
        return False
    pairs = zip(costs[-2], costs[-1], strict=True)
    return any(last > 0.1 and last * last > before for before, last in pairs)


def _require_size(check: ScaledKeys, reached: int, needed: int) -> None:
    if reached >= needed:
        return
    cause = f"The sizes end at n = {reached}, and it takes {needed} to tell `{check.grows_at_most}`"
    cause += " from faster growth."
    if check.largest < needed:
        raise Mistake(cause, "Raise `largest`, or the bound.", key=("largest",))
    raise Mistake(
        f"{cause} Beyond that the reference is too slow, or its input or result too large.",
        "Does the reference keep to this bound? Raise it, or make the input grow more slowly.",
        key=("grows_at_most",),
    )


def _inputs(check: ScaledKeys, reference: Session) -> Iterator[tuple[int, str]]:
    """Each size with its input, as that is stored."""
    scope = _scope(check, reference)
    has_begun = False
    for n in _SIZES:
        if n > check.largest:
            return
        try:
            case = _encoded(_values(check, n, scope, reference), reference)
        except Mistake:
            if has_begun or n > _TINY:
                raise
            continue
        has_begun = True
        yield n, case


def _scope(check: ScaledKeys, reference: Session) -> dict[str, Any]:
    scope: dict[str, Any] = dict(_MODULES)
    known = ["n", *_MODULES]
    for name, text in check.scaled.items():
        origins = trusted_origins(text, known, reference, secret=True, key=("scaled", name))
        scope |= reference.staff.scope(origins)
        known.append(name)
    if not any("n" in expression_names(text) for text in check.scaled.values()):
        fix = "Write them in terms of `n`, as in `list(range(n))`."
        raise Mistake("These inputs are the same at each size.", fix, key=("scaled",))
    return scope


def _values(check: ScaledKeys, n: int, scope: dict[str, Any], reference: Session) -> list[Any]:
    values: dict[str, Any] = {"n": n}
    try:
        with chance.seeded(f"{reference.materials.settings.seed} {n}"):
            for name, text in check.scaled.items():
                with reference.judging(check.timeout):
                    values[name] = eval(compiled(text), scope | values)
    except (Exception, Overran) as error:
        trouble = "takes too long" if isinstance(error, Overran) else f"raises {error!r}"
        fix = "Mend it, or end the sizes sooner with `largest`."
        raise Mistake(f"For n = {n} this {trouble}.", fix, key=("scaled", name)) from None
    return list(values.values())


def _encoded(values: list[Any], reference: Session) -> str:
    encoder = InputEncoder(reference.materials.provided_modules)
    fix = "Give plain data or provided types, and build the rest in `call` or a driver."
    try:
        case = json.dumps(encoder.encode(values), separators=(",", ":"))
    except Unsendable as problem:
        raise Mistake(f"An input {problem}.", fix, key=("scaled",)) from None
    if encoder.met_opaque:
        cause = f"An input holds a {encoder.met_opaque}, which can't be sent to the sandbox."
        raise Mistake(cause, fix, key=("scaled",))
    return case
