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
from grader.runtime.reports.text import escape_controls, trace_text
from grader.staff.batch.collected import Tally
from grader.staff.batch.gradebook import GRADED, Gradebook
from grader.staff.batch.report import summary
from grader.staff.batch.report.examples import Exhibit, commonest
from grader.staff.batch.report.grouping import Group

_HERE = Path(__file__).parent
_BARS = 10


def report_html(
    book: Gradebook,
    tally: Tally,
    groups: list[Group],
    shown: list[Exhibit],
    lists: list[summary.Listing],
    notices: list[str],
) -> bytes:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: escape_controls(value) if type(value) is str else value,
    )
    environment.filters |= {"points": points_text, "counted": summary.counted, "gist": summary.gist}
    environment.filters["trace"] = trace_text
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script, style, template = (
        (_HERE / f"report.{kind}").read_text("utf-8") for kind in ("js", "css", "html")
    )
    graded = sum(tally.passes.values())
    page = environment.from_string(template).render(
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup(style),
        book=book,
        graded=graded,
        figures=summary.figures(book),
        bars=_bars(summary.totals(book), book.out_of),
        passes=[
            (name, sum(count for passed, count in tally.passes.items() if passed[at]))
            for at, name in enumerate(book.points)
        ],
        shown=shown,
        commonest=commonest(shown),
        smaller=groups[len(shown) :],
        lists=lists,
        notices=notices,
        data={"students": _students(book, tally, shown), "blocks": tally.feedback.blocks()},
    )
    return page.encode()


def _bars(scores: list[float], most: float) -> list[tuple[str, int]]:
    """Full marks have a bar to themselves. Each other runs from its label up to the next."""
    width = math.ceil(most / _BARS) if most >= _BARS / 2 else (most or 1) / (_BARS / 2)
    count = math.ceil(round(most / width, 6))
    counts = [0] * (count + 1)
    for score in scores:
        bar = max(0, int(round(score / width, 6)))
        counts[count if score >= most else min(bar, count - 1)] += 1
    return list(
        zip(map(points_text, [*(n * width for n in range(count)), most]), counts, strict=True)
    )


def _students(book: Gradebook, tally: Tally, shown: list[Exhibit]) -> list[list[Any]]:
    numbers: dict[int | None, list[int]] = defaultdict(list)
    for number, exhibit in enumerate(shown, 1):
        for member in exhibit.members:
            numbers[member].append(number)
    rows = []
    for grade in book.grades:
        student = grade.student
        others = " ".join(sorted({student.roster_id, *student.aliases} - {student.id}))
        notes = [grade.problem] * (grade.total is None) + list(grade.notes)
        rows.append(
            [
                *map(escape_controls, (student.id, student.name, student.email, others)),
                grade.total,
                "" if grade.status == GRADED else grade.status,
                list(map(escape_controls, notes)),
                numbers.get(grade.entry, ()),
                None if grade.entry is None else tally.kept[grade.entry].feedback,
            ]
        )
    return rows
