"""What staff should know of a batch, in the words of both the terminal and the page."""

from __future__ import annotations

import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from grader.model.results import points_text
from grader.staff.batch.grades.gradebook import ABSENT, FAULT, NOT_RUN, Change, Gradebook
from grader.staff.batch.report.examples import GroupExample, commonest

_LISTED = 10
_LINE = 110
_CALL = 60


class Listing(NamedTuple):
    """Students or files that need a look for one reason, a line for each."""

    title: str
    lines: list[str]


def totals(book: Gradebook) -> list[float]:
    """The totals of those who handed something in."""
    return [g.total for g in book.grades if g.total is not None and g.entry is not None]


def figures(book: Gradebook) -> dict[str, str]:
    """The mean, the median and how many have full marks. Empty if nobody has a total."""
    scores = totals(book)
    if not scores:
        return {}
    return {
        "mean": points_text(round(statistics.fmean(scores), 1)),
        "median": points_text(round(statistics.median(scores), 1)),
        "full": f"{sum(score >= book.out_of for score in scores):,}",
    }


def listings(book: Gradebook, changes: list[Change]) -> list[Listing]:
    """Lists those who need a look, by the reason."""

    def with_status(status: str) -> list[str]:
        return [
            ": ".join(filter(None, (grade.student.label, grade.problem)))
            for grade in book.grades
            if grade.status == status
        ]

    by_staff = book.settings.marked_by_staff
    unmarked = [
        f"{grade.student.label}: {mark.name}"
        for grade in book.grades
        if book.has_staff_marks and grade.entry is not None
        for mark, points in zip(by_staff, grade.by_staff, strict=True)
        if points is None and not mark.bonus
    ]
    noted = [
        f"{g.student.label}: {' '.join(g.student.notes)}" for g in book.grades if g.student.notes
    ]
    found = [
        Listing("No grade, since grading broke", with_status(FAULT)),
        Listing("Empty or unreadable", with_status(NOT_RUN)),
        Listing("Handed in nothing", with_status(ABSENT)),
        Listing("Not marked by staff yet", unmarked),
        Listing("With a note", noted),
        Listing("Left out of the download, by reason", _by_reason(book.cohort.left_out)),
        Listing(
            "Scores changed since the last run",
            [f"{student.label}: {before} -> {after}" for student, before, after in changes],
        ),
    ]
    return [listing for listing in found if listing.lines]


def _by_reason(left_out: dict[str, str]) -> list[str]:
    names = defaultdict(list)
    for name, why in left_out.items():
        names[why].append(name)
    return [f"{why} ({len(own):,}): {', '.join(own)}" for why, own in names.items()]


def one_line(example: GroupExample) -> str:
    """One line that tells this group from the others."""
    failure = example.failure
    call = failure.call.rpartition("\n")[2]
    if len(call) > _CALL:
        call = _cut(re.sub(r"^((?:\w+\()+).*", _without_arguments, call), _CALL)
    if failure.kind == "wrong" and failure.got and failure.expected and call:
        return f"{call} gave {_cut(failure.got, 30)}, not {_cut(failure.expected, 30)}"
    is_raised = failure.kind == "raised" and failure.exception in example.headline
    if call and failure.exception and is_raised:
        message = example.headline.partition(failure.exception)[2]
        return f"{call} raised {_cut(failure.exception + message, _LINE)}"
    return ": ".join(filter(None, (call, _cut(example.headline, _LINE))))


def terminal_lines(
    book: Gradebook, examples: list[GroupExample], lists: list[Listing], notices: list[str]
) -> Iterator[str]:
    """The summary that the command prints."""
    found = figures(book)
    if found:
        yield "Mean {mean} and median {median} of {most}; {full} with full marks.".format(
            most=points_text(book.out_of), **found
        )
    yield from notices
    if examples:
        yield "\nCommonest mistakes:"
        width = len(f"{len(examples[0].members):,}")
        for _, example in commonest(examples):
            yield f"  {len(example.members):>{width},}  {one_line(example)}"
    for title, lines in lists:
        yield f"\n{title} ({len(lines):,}):"
        yield from (f"  {_cut(line, 2 * _LINE)}" for line in lines[:_LISTED])
        if len(lines) > _LISTED:
            yield f"  and {len(lines) - _LISTED:,} more"


def _without_arguments(found: re.Match[str]) -> str:
    return f"{found[1]}...{')' * found[1].count('(')}"


def _cut(text: str, room: int) -> str:
    text = " ".join(text.splitlines())
    return text if len(text) <= room else f"{text[: room - 3]}..."
