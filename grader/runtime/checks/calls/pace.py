"""Finds out how many inputs a slow reference has time for."""

from __future__ import annotations

import contextlib
import random

from grader.model.results import Failed
from grader.runtime.checks.base import REFERENCE_SHARE
from grader.runtime.checks.calls.keys import PropertyKeys
from grader.runtime.checks.common.calling import CALL_REPLY, Calls
from grader.runtime.checks.common.expressions import expression_names
from grader.runtime.session.replies import read_reply
from grader.runtime.session.session import Session


def affordable(check: PropertyKeys, inputs: list[str], reference: Session) -> int:
    """How many of the inputs the reference answers in its share of the check's time.

    All, if one input is too slow by itself: leaving that out would hide a fault of the reference.
    """
    mixed = random.Random(0).sample(inputs, len(inputs))
    count = _answered(check, mixed, reference, check.timeout * REFERENCE_SHARE)
    if count == len(inputs) or not _answered(check, [mixed[count]], reference, check.timeout):
        return len(inputs)
    return max(count, 1)


def _answered(check: PropertyKeys, inputs: list[str], reference: Session, seconds: float) -> int:
    rows = [case for case in inputs for _ in range(check.repeat)]
    names = expression_names(check.expression, check.given)
    seeds = list(range(len(rows)))
    options = {"may_raise": True, "draws": "aside"}
    calls = Calls.of(check.expression, check.given, rows, names, seeds, reference, **options)
    replies = 0
    with contextlib.suppress(Failed), calls.started(reference, seconds) as job:
        for _ in rows:
            read_reply(job.line(), CALL_REPLY)
            replies += 1
    return replies // check.repeat
