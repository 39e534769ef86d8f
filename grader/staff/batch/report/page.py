"""Writes report.html, the self-contained page for staff.

`grader batch` calls `write_report` with the `Findings` about a graded class. The page has a
histogram, the commonest mistakes and a list of students, which a *filter* (a named set of students)
narrows down. A *place* is a student's index in that list. Each student's feedback is embedded in
compressed `blocks`, which the page's script, `report.js`, unpacks on demand.
"""

from __future__ import annotations

from typing import IO, Any

from grader.runtime.reports.one_line import cut
from grader.runtime.reports.text import escape_controls
from grader.staff.batch.grades.scheme import GRADED
from grader.staff.batch.rendering import script_hash, template
from grader.staff.batch.report.doubts import ADVICE
from grader.staff.batch.report.examples import commonest
from grader.staff.batch.report.filters import Filters
from grader.staff.batch.report.findings import Findings

_STATUS_WIDTH = 120


def write_report(findings: Findings, file: IO[bytes]) -> None:
    """Streams the page into a file, since it holds every student's code and can be very large."""
    book, collected = findings.book, findings.collected
    filters = Filters(book)
    filters.add_statuses()
    banners = findings.banners()
    for key, title, lines in banners:
        places = {filters.place_of(line.student) for line in lines}
        filters.add(key, title, sorted(place for place in places if place is not None))
    for number, doubt in enumerate(findings.doubts, 1):
        filters.add(f"doubt-{number}", f"In doubt: {doubt.check}", filters.places(doubt.members))
    unfinished = findings.unfinished()
    filters.add("unattempted", "Not attempted: any check", filters.places(unfinished))
    checks, bars = list(filters.add_checks(collected)), filters.add_bars()
    pieces = template("report.html").generate(
        script_hash=script_hash("report.js"),
        findings=findings,
        book=book,
        graded=len(collected.summaries),
        advice=ADVICE,
        banners=banners,
        unfinished=len(unfinished),
        commonest=commonest(findings.examples),
        checks=checks,
        bars=bars,
        filters=filters,
        data={
            "students": _students(findings),
            "filters": {each.key: each.members for each in filters.made},
            "groups": _groups(findings, filters),
        },
        blocks=collected.spool.blocks(),
    )
    file.writelines(piece.encode() for piece in pieces)


def _students(findings: Findings) -> list[list[Any]]:
    """A row for each student, as the page's script reads it."""
    rows = []
    for grade in findings.book.grades:
        student, status = grade.student, grade.automatic.status
        others = " ".join(sorted({student.roster_id, *student.aliases} - {student.id}))
        label = "" if grade.entry is None else findings.book.cohort.entries[grade.entry].label
        summary = None if grade.entry is None else findings.collected.summaries.get(grade.entry)
        if status == GRADED and summary and "not attempted" in summary.verdicts:
            verdicts = zip(findings.book.scheme.points, summary.verdicts, strict=True)
            names = [name for name, verdict in verdicts if verdict == "not attempted"]
            status = escape_controls(cut(f"Not attempted: {'; '.join(names)}", _STATUS_WIDTH))
        rows.append(
            [
                *map(escape_controls, (student.id, student.name, student.email, others, label)),
                grade.total,
                "" if status == GRADED else status,
                [escape_controls(note) for note in grade.notes],
                [escape_controls(note) for note in student.notes],
                # Where the student's feedback is: the index of its block, and its index in the
                # block.
                findings.collected.places[student],
            ]
        )
    return rows


def _groups(findings: Findings, filters: Filters) -> list[list[Any]]:
    """A row for each group of submissions that fail in the same way, as the script reads it.

    The last two items locate the group's example: a student, and a failure in that student's
    result.
    """
    rows = []
    for group in findings.groups:
        _, member, symptom = group.sample
        rows.append(
            [
                escape_controls(symptom.line),
                escape_controls(symptom.check),
                len(group.members),
                filters.places(group.members),
                filters.places([member])[0],
                f"{symptom.outcome}-{symptom.failure}",
            ]
        )
    return rows
