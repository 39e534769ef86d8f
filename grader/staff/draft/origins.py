"""Tells what staff have given to draft from, and drafts from it."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from grader.model.errors import Mistake
from grader.model.records import Files
from grader.model.wording import counted
from grader.runtime.checks.base import Generated
from grader.runtime.compare.display import display
from grader.runtime.session.staff_code import StaffCode
from grader.runtime.submission.reading import Refused, read_files, why_unread
from grader.runtime.suite import Suite
from grader.staff.draft.drafts import settle
from grader.staff.draft.from_solution import draft_from_solution
from grader.staff.draft.source import sorted_out

_SHOWN_INPUTS = 3


def draft_assignment(name: str, path: Path) -> tuple[Files, list[str]]:
    """The files of a course that has the assignment, and what staff should know of it."""
    try:
        files = {n: data for n, data in read_files(path).items() if not why_unread(data)}
    except Refused as refusal:
        raise Mistake(f"{path} can't be used. {refusal}") from None
    draft = draft_from_solution(name, sorted_out(files))
    course, suite = settle(name, draft)
    advice = (
        f"Read what is assumed in assignments/{name}/assignment.yaml, and the handout beside it."
    )
    return course, [*_drawn_inputs(suite), *draft.notes, *draft.left_out, advice]


def _drawn_inputs(suite: Suite) -> Iterator[str]:
    with contextlib.closing(StaffCode(suite)) as staff:
        for check in suite.checks:
            if isinstance(check, Generated) and check.given:
                inputs = check.inputs(suite.prepared[check.name])
                yield f"{check.name}: {counted(len(inputs), 'input')}, such as"
                step = max(1, len(inputs) // _SHOWN_INPUTS)
                for case in inputs[step // 2 :: step][:_SHOWN_INPUTS]:
                    pairs = zip(check.given, staff.inputs(case), strict=False)
                    yield "    " + ", ".join(f"{n} = {display(value, 60)}" for n, value in pairs)
