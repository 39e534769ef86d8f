"""Records a `scaled` check, which tests how a function's time grows with its input's size `n`.

    scaled: {items: list(range(n))}
    call: has_duplicates(items)
    grows_at_most: n

Building calls `record`, which makes an input for each size and stores the reference's reply. The
sizes grow until the reference gets too slow, or its input or result too large. `check.each_call` is
the ordinary `call` check that judges the answer at a single size.
"""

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

# The first sizes are close together, so that exponential time shows before a run gets very long.
_SIZES = [4, 6, 8, 10, 12, 16, 20, 24, 32, 48, *(2**power for power in range(6, 19))]
# Up to this size an input's expression may fail, as a choice from `range(n // 10)` does.
_TINY = 16
# The size that must be reached to tell linear time from quadratic time.
_TO_TELL_QUADRATIC = 4096
# What one size may cost: the reference's time, and the length of the stored input or reply.
_MOST_SECONDS = 1.5
_MOST_CHARACTERS = 2_000_000
# Right code may be this many times slower than the reference. A size beyond `SMALL` is required of
# students only if such code would still finish within the timeout.
_SLOWEST_FACTOR = 1000
# Arithmetic on huge integers is not constant time, so the sizes end once a result has such a
# number.
_HUGE_INTEGER = re.compile(r'\{"int":"[^"]{100}')
_MODULES = {"random": random, "math": math, "string": string}


def record(check: ScaledKeys, _: list[str], reference: Session) -> list[Size]:
    """Returns the sizes to run. Refuses a check whose sizes end too soon to show its growth."""
    inputs = _inputs(check, reference)
    built = None
    sizes: list[Size] = []
    costs: list[list[float]] = []  # of each size, as shares of what may be spent on one
    needed = _TO_TELL_QUADRATIC if POWERS[check.grows_at_most] == 1 else SMALL
    for n, case in inputs:
        built = built or check.each_call.prepare([FixedInput(case)], reference)
        recording = _recorded(check, built, n, case, reference)
        # The reference is recursive and can go no further. The bound is then about repeated work in
        # the recursion, which small sizes are enough to show.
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
    """Whether a cost would pass its limit at the next size, if it grew by the same factor again."""
    if len(costs) < 2:
        return False
    pairs = zip(costs[-2], costs[-1], strict=True)
    # The limit is 1, and the next cost is `last * last / before`. Costs below 0.1 are too small to
    # extrapolate from.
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
    """Yields each size with its input as JSON. Skips tiny first sizes that have no valid input."""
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
    """The modules and staff's names that the `scaled` expressions may use."""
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
    """Evaluates the `scaled` expressions in order, with seeded random numbers. `n` comes first."""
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
