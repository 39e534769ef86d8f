"""report.html: one page for staff, which needs no other file."""

from __future__ import annotations

import base64
import hashlib
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from grader.model.results import points_text
from grader.model.wording import counted
from grader.runtime.reports.text import escape_controls, trace_text
from grader.staff.batch.grades.gradebook import GRADED, Gradebook
from grader.staff.batch.grading.collected import Collected
from grader.staff.batch.grading.grouping import Group
from grader.staff.batch.report import summary
from grader.staff.batch.report.examples import GroupExample, commonest

_HERE = Path(__file__).parent
_BARS = 10


def report_html(
    book: Gradebook,
    collected: Collected,
    groups: list[Group],
    examples: list[GroupExample],
    lists: list[summary.Listing],
    notices: list[str],
) -> bytes:
    """The page, with its style, its script and every student's feedback inside."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: escape_controls(value) if type(value) is str else value,
    )
    environment.filters |= {"points": points_text, "counted": counted, "one_line": summary.one_line}
    environment.filters["trace"] = trace_text
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script, style, template = (
        (_HERE / f"report.{kind}").read_text("utf-8") for kind in ("js", "css", "html")
    )
    graded = sum(collected.passes.values())
    page = environment.from_string(template).render(
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup(style),
        book=book,
        graded=graded,
        figures=summary.figures(book),
        bars=_bars(summary.totals(book), book.out_of),
        passes=[
            (name, sum(count for passed, count in collected.passes.items() if passed[at]))
            for at, name in enumerate(book.points)
        ],
        examples=examples,
        commonest=commonest(examples),
        smaller=groups[len(examples) :],
        lists=lists,
        notices=notices,
        data={
            "students": _students(book, collected, examples),
            "blocks": collected.feedback.blocks(),
        },
    )
    return page.encode()


def _bars(scores: list[float], most: float) -> list[tuple[str, int]]:
    """The histogram's labels and counts.

    Full marks have a bar to themselves. Each other runs from its label up to the next.
    """
    width = math.ceil(most / _BARS) if most >= _BARS / 2 else (most or 1) / (_BARS / 2)
    count = math.ceil(round(most / width, 6))
    counts = [0] * (count + 1)
    for score in scores:
        bar = max(0, int(round(score / width, 6)))
        counts[count if score >= most else min(bar, count - 1)] += 1
    return list(
        zip(map(points_text, [*(n * width for n in range(count)), most]), counts, strict=True)
    )


def _students(
    book: Gradebook, collected: Collected, examples: list[GroupExample]
) -> list[list[Any]]:
    """A row for each student, as the page's script reads it."""
    numbers: dict[int | None, list[int]] = defaultdict(list)
    for number, example in enumerate(examples, 1):
        for member in example.members:
            numbers[member].append(number)
    rows = []
    for grade in book.grades:
        student = grade.student
        others = " ".join(sorted({student.roster_id, *student.aliases} - {student.id}))
        notes = [grade.problem, *grade.notes] if grade.total is None else grade.notes
        rows.append(
            [
                *map(escape_controls, (student.id, student.name, student.email, others)),
                grade.total,
                "" if grade.status == GRADED else grade.status,
                list(map(escape_controls, notes)),
                numbers.get(grade.entry, ()),
                None if grade.entry is None else collected.briefs[grade.entry].feedback,
            ]
        )
    return rows
