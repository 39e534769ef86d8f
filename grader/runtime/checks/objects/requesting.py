"""Has the sandbox make series of moves, and hands back each reply as it comes."""

from __future__ import annotations

import contextlib
import json
import marshal
from collections.abc import Iterable, Iterator
from typing import Any

from grader.runtime.checks.common.comparisons import guarded_files
from grader.runtime.checks.objects.keys import ObjectKeys
from grader.runtime.checks.objects.series import Move, Recorded, Rule
from grader.runtime.sandbox.interpreter import PLAIN_MARSHAL
from grader.runtime.sandbox.job import Job
from grader.runtime.session.replies import ERROR, OBSERVED, WRITTEN, OneOf, Where
from grader.runtime.session.session import Session

_ASIDES = {
    "after?": object,
    "written?": WRITTEN,
    "plain?": object,
    "state?": (int, int),
    **OBSERVED,
}
MOVE_REPLY = OneOf(
    {"value": object, **_ASIDES},
    {"raised": Where([str], len), **_ASIDES},
    {"error": {**ERROR, "carried": object}, **_ASIDES},
    {"unsendable": str, **_ASIDES},
    {},  # the object could not be made
)


def packed(all_series: Iterable[list[Move]]) -> bytes:
    """Series as the worker takes them."""

    def values(text: str) -> Any:
        return text if "{" in text else json.loads(text)

    rows = [
        [(m.instance, m.action, values(m.values), m.seed) for m in moves] for moves in all_series
    ]
    return marshal.dumps(rows, PLAIN_MARSHAL)


@contextlib.contextmanager
def started(
    check: ObjectKeys,
    recorded: Recorded,
    session: Session,
    series: bytes,
    *,
    in_detail: bool = False,
    survey: bool = False,
) -> Iterator[Job]:
    """The job's next lines are its replies, one for each move of the `packed` series."""
    if "actions" not in recorded.memo:
        rows = zip(check.actions, check.drawn_names, recorded.rules, strict=True)
        recorded.memo["actions"] = [
            (*action.guarded(), names, _judged_parts(check, rule)) for action, names, rule in rows
        ]
    arguments = {
        "actions": recorded.memo["actions"],
        "series": series,
        "exceptions": recorded.exceptions,
        "in_detail": in_detail,
        "guarded": recorded.guarded,
        "survey": survey,
        "fields": check.fields,
    }
    files = guarded_files(session, recorded.names)
    with session.call(
        "run.series.perform",
        arguments,
        check.timeout,
        names=recorded.names,
        files=files,
        in_bulk=True,
    ) as job:
        yield job


def _judged_parts(check: ObjectKeys, rule: Rule) -> list[str]:
    """The fields that the replies to an action must have."""
    parts = {
        "value": rule.has_result,
        "printed": rule.prints or "printed" in check.sees,
        "after": rule.changes,
        "written": rule.writes,
    }
    return [part for part, is_judged in parts.items() if is_judged]
